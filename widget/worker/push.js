// The inbox's service worker. It shows each push, and caches nothing.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("push", (event) => {
  const { title, body, url, tag, unread, lang } = event.data?.json() ?? {};
  const shown = worker.registration.showNotification(title, {
    body,
    tag,
    lang: lang ?? "",
    data: url,
  });
  const counted = unread === null ? undefined : navigator.setAppBadge?.(unread).catch(() => {});
  event.waitUntil(Promise.all([shown, counted]));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(worker.clients.openWindow(event.notification.data ?? "/inbox"));
});
