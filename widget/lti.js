// Takes the steps of an LTI launch. A frame may have no cookies, so there the token stays in this
// script, which fetches the inbox's pages and shows them.

const notice = /** @type {HTMLElement} */ (document.querySelector("main"));
const values = JSON.parse(notice.dataset.values ?? "null");
const isFramed = top !== self;
const PROOF = "belfry-lti-proof";

/** @param {string} [text] */
function showFailure(text = notice.dataset.failed) {
  /** @type {HTMLElement} */ (notice.querySelector("p")).textContent = text ?? "";
  document.body.replaceChildren(notice);
}

/** A frame may be denied storage, but keeps its name from page to page. A tab does not. */
function logIn() {
  if (isFramed) self.name = values.proof;
  else sessionStorage.setItem(PROOF, values.proof);
  location.replace(values.url);
}

async function launch() {
  const proof = isFramed ? self.name : (sessionStorage.getItem(PROOF) ?? "");
  const body = new URLSearchParams({ ...values, proof });
  const response = await fetch("enter", { method: "POST", body });
  const answer = await response.json();
  if (!response.ok) showFailure(answer.detail);
  else if (isFramed) await runInbox(answer.token);
  else location.replace(answer.inbox_url);
}

/** @param {Document} fresh */
function replacePage(fresh) {
  for (const link of fresh.querySelectorAll("link[rel=stylesheet]")) {
    if (![...document.head.children].some((own) => own.isEqualNode(link)))
      document.head.append(link);
  }
  // The platform signs its user in and out.
  fresh.querySelector(".session")?.remove();
  const focused = document.activeElement?.id;
  document.title = fresh.title;
  document.documentElement.lang = fresh.documentElement.lang;
  document.body.replaceWith(fresh.body);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {string} token */
async function runInbox(token) {
  const headers = { authorization: `Bearer ${token}` };
  /** @type {(address: string, init?: RequestInit) => Promise<Response>} */
  const ask = (address, init) => fetch(address, { ...init, headers, credentials: "omit" });
  let waiting = 0;

  /** @type {(address: string, init?: RequestInit) => Promise<void>} */
  async function show(address, init) {
    const turn = ++waiting;
    try {
      const response = await ask(address, init);
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      if (response.status === 401) showFailure();
      else if (turn === waiting) replacePage(fresh);
    } finally {
      if (turn === waiting) waiting = 0;
    }
  }

  /** @param {HTMLAnchorElement} link */
  async function save({ href, download }) {
    const response = await ask(href);
    if (!response.ok) return show(href);
    const file = URL.createObjectURL(
      new Blob([await response.blob()], { type: "application/octet-stream" }),
    );
    Object.assign(document.createElement("a"), { href: file, download }).click();
    setTimeout(() => URL.revokeObjectURL(file), 60_000);
  }

  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a");
    if (!link || link.origin !== location.origin) return;
    event.preventDefault();
    if (link.download) {
      save(link).catch(() => showFailure());
    } else if (/^https?:/i.test(link.dataset.to ?? "")) {
      open(link.dataset.to, "_blank", "noopener");
      ask(link.href, { redirect: "manual" }).catch(() => {});
    } else {
      show(link.href).then(
        () => scrollTo(0, 0),
        () => showFailure(),
      );
    }
  });
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.target);
    const fields = [...new FormData(form, event.submitter)].map(([name, value]) => [
      name,
      `${value}`,
    ]);
    show(form.action, { method: "POST", body: new URLSearchParams(fields) }).catch(() =>
      showFailure(),
    );
  });

  await show("/inbox");
  followInbox(
    (route, signal) => ask(`/inbox/${route}`, { signal }),
    (_, version) => {
      const [page, comment] = [
        document.querySelector("main")?.dataset,
        document.querySelector("textarea"),
      ];
      const isBusy = waiting > 0 || comment?.value !== comment?.defaultValue;
      if (page?.source && page.version !== version && !isBusy) show(page.source).catch(() => {});
    },
    showFailure,
  );
}

if (notice.dataset.step === "login") logIn();
if (notice.dataset.step === "launch") launch().catch(() => showFailure());
if (notice.dataset.step === "registered") {
  (opener ?? parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
}
