// Keeps one of the learner's own pages up to date. The server draws everything but the count.

let redraws = 0;

/** @param {number} count */
function showCount(count) {
  const badge = /** @type {HTMLElement} */ (document.querySelector(".count"));
  if (badge.textContent?.trim() === String(count)) return;
  badge.textContent = String(count);
  badge.hidden = count === 0;
  badge.setAttribute("aria-label", badge.dataset.label?.replace("#", String(count)) ?? "");
  document.title = (count ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
}

/** @param {string} source */
async function redraw(source) {
  const turn = ++redraws;
  const html = await (await fetch(source)).text();
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const main = fresh.querySelector("main[data-version]");
  if (!main || turn !== redraws) return;
  const focused = document.activeElement?.id;
  document.querySelector("main")?.replaceWith(main);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

followInbox(
  (route, signal) => fetch(`/inbox/${route}`, { signal }),
  (count, version) => {
    showCount(count);
    const drawn = document.querySelector("main")?.dataset;
    if (drawn?.source && drawn.version !== version && !document.hidden) {
      redraw(drawn.source).catch(() => {});
    }
  },
);
