// Turns push on for this browser, when its user presses the button.

if ("serviceWorker" in navigator && "PushManager" in self)
  document.documentElement.dataset.push = "";

/** A name by which its owner can tell this device from their others. */
function deviceName() {
  const first = (/** @type {string[]} */ names) =>
    names.find((name) => navigator.userAgent.includes(name));
  const system = first(["iPhone", "iPad", "Android", "CrOS", "Windows", "Mac", "Linux"]);
  const browser = first(["Edg", "Firefox", "Chrome", "Safari"])?.replace("Edg", "Edge");
  return [system, browser].filter(Boolean).join(" · ") || undefined;
}

/** @param {DOMStringMap} button */
async function subscribe({ key = "", worker = "", action = "" }) {
  if ((await Notification.requestPermission()) !== "granted") return "denied";
  await navigator.serviceWorker.register(worker, { scope: "/inbox" });
  const { pushManager } = await navigator.serviceWorker.ready;
  // Another organisation's key may be in use, and a browser has only one subscription for the inbox.
  const options = { userVisibleOnly: true, applicationServerKey: key };
  const subscription = await pushManager.subscribe(options).catch(async () => {
    await (await pushManager.getSubscription())?.unsubscribe();
    return pushManager.subscribe(options);
  });
  const body = JSON.stringify({ value: subscription, label: deviceName() });
  return (await fetch(action, { method: "POST", body })).ok ? "" : "failed";
}

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLButtonElement) || target.id !== "push") return;
  target.disabled = true;
  const trouble = await subscribe(target.dataset).catch(() => "failed");
  target.disabled = false;
  if (!trouble) return location.reload();
  const news = /** @type {HTMLElement} */ (document.getElementById("push-trouble"));
  [news.textContent, news.hidden] = [target.dataset[trouble] ?? "", false];
});
