import { createDecipheriv, createECDH, type ECDH, hkdfSync, randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { program } from "../playwright.config";
import { test } from "../support/site";
import { expect, expectAccessible, openConsole } from "../support/test";

test.use({
  viewport: { width: 360, height: 720 },
  permissions: ["notifications"],
  // The headless shell shows no notifications.
  launchOptions: { executablePath: program("chromium"), args: ["--disable-gpu"] },
});

/** What a browser does with a push, as RFC 8291 has it. */
function decrypt(body: Buffer, own: ECDH, auth: Buffer): string {
  const [salt, sender] = [body.subarray(0, 16), body.subarray(21, 86)];
  const info = Buffer.concat([Buffer.from("WebPush: info\0"), own.getPublicKey(), sender]);
  const secret = Buffer.from(hkdfSync("sha256", own.computeSecret(sender), auth, info, 32));
  const derive = (name: string, size: number) =>
    Buffer.from(hkdfSync("sha256", secret, salt, `Content-Encoding: ${name}\0`, size));
  const cipher = createDecipheriv("aes-128-gcm", derive("aes128gcm", 16), derive("nonce", 12));
  cipher.setAuthTag(body.subarray(-16));
  const text = Buffer.concat([cipher.update(body.subarray(86, -16)), cipher.final()]);
  return text.subarray(0, text.lastIndexOf(2)).toString();
}

test("a learner turns push on, the service worker shows a message, and signing out ends it", async ({
  page,
  ownDemo: demo,
  site,
}) => {
  const [own, auth, pushes] = [createECDH("prime256v1"), randomBytes(16), [] as string[]];
  const keys = { p256dh: own.generateKeys("base64url"), auth: auth.toString("base64url") };
  const service = await site(async (request, response) => {
    pushes.push(decrypt(await buffer(request), own, auth));
    response.writeHead(201).end();
  });
  const settings = { other_services: [service] };
  await demo.api("PUT", "/providers/web-push", { kind: "web_push", settings });
  // A real subscription would call the browser's vendor.
  await page.addInitScript(
    (subscription) => {
      PushManager.prototype.subscribe = async () => subscription as unknown as PushSubscription;
    },
    { endpoint: `${service}/device`, keys },
  );

  await page.goto(demo.printed("Inbox:"));
  await page.goto(`${demo.origin}/inbox/reach`);
  await page.getByRole("button", { name: "Get my calendar link" }).click();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Turn on for this device" }).click();
  await expect(page.getByText("(this device)")).toBeVisible();
  await expectAccessible(page);

  // A page cannot read the badge back.
  const [worker] = page.context().serviceWorkers();
  await worker.evaluate("navigator.setAppBadge = async (count) => { self.badge = count; }; 0");
  await worker.evaluate(`const show = registration.showNotification.bind(registration);
    registration.showNotification = async (...all) => { await show(...all); self.hasShown = true; }; 0`);
  const tools = await page.context().newCDPSession(page);
  const registered = new Promise<string>((resolve) =>
    tools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => {
      if (first) resolve(first.registrationId);
    }),
  );
  await tools.send("ServiceWorker.enable");
  await demo.remind({ id: "9527" }, "Optics");
  await expect.poll(() => pushes).toHaveLength(1);
  const message = { origin: demo.origin, registrationId: await registered, data: pushes[0] };
  await tools.send("ServiceWorker.deliverPushMessage", message);
  // Listing notifications while one is being shown can race with it.
  await expect.poll(() => worker.evaluate("self.hasShown")).toBe(true);
  const shown = () =>
    page.evaluate(async () => {
      const notifications = await (await navigator.serviceWorker.ready).getNotifications();
      return notifications.map(({ title, body, data }) => ({ title, body, data }));
    });
  await expect.poll(shown).toMatchObject([{ title: expect.stringContaining("Optics"), body: "" }]);
  expect(await worker.evaluate("self.badge")).toBeGreaterThan(0);
  await page.goto((await shown())[0].data);
  await expect(page.getByRole("article")).toContainText("Optics");

  await page.goto(`${demo.origin}/inbox`);
  await page.getByRole("button", { name: "Sign out", exact: true }).click();
  await demo.remind({ id: "9527" }, "Algebra");
  expect(pushes).toHaveLength(1);
});

test("staff add a second mailbox, and remove it", async ({ page, demo }) => {
  await demo.api("PUT", "/recipients/two-mailboxes", { email: "school@example.com" });
  await openConsole(page, demo, "/recipients/one?id=two-mailboxes");
  await page.getByRole("button", { name: "Add an address" }).click();
  await page.getByRole("dialog").getByRole("textbox").fill("home@example.com");
  await page.keyboard.press("Enter");
  const row = page.getByRole("listitem").filter({ hasText: "h***@example.com" });
  await expect(row).toBeVisible();
  await expectAccessible(page);
  await row.getByRole("button", { name: "Remove" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(row).toHaveCount(0);
});
