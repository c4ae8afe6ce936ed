// Keeps one of the learner's own pages up to date. The server draws everything but the count.

const drawn = () => document.querySelector("main")?.dataset;
const whose = drawn()?.whose;
let redraws = 0;

/** @param {number} count */
function showCount(count) {
  navigator.setAppBadge?.(count).catch(() => {});
  const badge = /** @type {HTMLElement} */ (document.querySelector(".count"));
  if (badge.textContent?.trim() === String(count)) return;
  badge.textContent = String(count);
  badge.hidden = count === 0;
  badge.setAttribute("aria-label", badge.dataset.label?.replace("#", String(count)) ?? "");
  document.title = (count ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
}

/** The session has ended, or is now somebody else's. */
function lock() {
  document.body.hidden = true;
  location.replace("/inbox/expired");
}

/** @param {Promise<Response>} asked This page, as the server would draw it now. */
async function redraw(asked) {
  const turn = ++redraws;
  const response = await asked;
  if (response.status === 401) return lock();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const main = /** @type {HTMLElement | null} */ (fresh.querySelector("main[data-version]"));
  if (!main) throw new Error(`The inbox responded with HTTP ${response.status}.`);
  if (main.dataset.whose !== whose) return lock();
  if (turn !== redraws || main.dataset.version === drawn()?.version) return;
  // A comment that is being typed is worth more than a fresh page.
  const comment = document.querySelector("textarea");
  if (comment && comment.value !== comment.defaultValue) return;
  const focused = document.activeElement?.id;
  document.querySelector("main")?.replaceWith(main);
  showCount(Number(fresh.querySelector(".count")?.textContent));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

// A press in the list is sent from here, so that the page stays where it is.
document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.closest(".items")) return;
  event.preventDefault();
  redraw(fetch(form.action, { method: "POST" })).catch(() => form.submit());
});

// A browser has one session for all its tabs, so the latest learner's tab locks the others.
const tabs = new BroadcastChannel("belfry-inbox");
tabs.onmessage = ({ data }) => data === whose || lock();
tabs.postMessage(whose);
document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.id.startsWith("sign-out")) tabs.postMessage("");
});

followInbox(
  (route, signal) => fetch(`/inbox/${route}?whose=${whose}`, { signal }),
  (count, version) => {
    showCount(count);
    const source = drawn()?.source;
    if (source && drawn()?.version !== version && !document.hidden) {
      redraw(fetch(source)).catch(() => {});
    }
  },
  lock,
);
