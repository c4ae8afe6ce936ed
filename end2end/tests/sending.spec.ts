import type { Locator, Page } from "@playwright/test";
import type { Belfry } from "../support/belfry";
import { test } from "../support/stand-ins";
import {
  expect,
  expectAccessible,
  goTo,
  inChinese,
  openConsole,
  openConsoleAs,
} from "../support/test";

function row(page: Page, table: string, name: string): Locator {
  return page.getByRole("region", { name: table }).getByRole("row", { name });
}

async function pause(page: Page, within: Locator): Promise<void> {
  await within.getByRole("button", { name: "Pause" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Pause" }).click();
  await expect(within.getByRole("button", { name: "Resume" })).toBeVisible();
}

/** Posts an event without waiting for it. */
async function post(belfry: Belfry, addresses: object): Promise<void> {
  await belfry.api("POST", "/events", {
    scenario: "exam.reminder",
    recipients: [{ id: "waiting", locale: "en", ...addresses }],
    variables: { exam_name: "Optics", at: "2099-01-15T09:00:00+08:00" },
  });
}

/** Gives the built-in exam reminder the id of a WeChat template, which it comes without. */
async function bindToWechat(belfry: Belfry): Promise<void> {
  type Version = { source: { content: { en: { wechat: { template_id: string } } } } };
  const versions = "/templates/exam.reminder/versions";
  const { source } = await belfry.api<Version>("GET", `${versions}/1`);
  source.content.en.wechat.template_id = "UNKNOWN";
  await belfry.api("POST", versions, source);
  await belfry.api("POST", `${versions}/2/submit`, {});
  const approver = belfry.run(["key", "create", "approver", "--scope", "admin"]);
  await belfry.api("POST", `${versions}/2/approve`, {}, approver);
}

test("a provider that is down shows its error and its backlog, and then its recovery", async ({
  page,
  ownDemo,
  mailServer,
}) => {
  const server = { host: "127.0.0.1", port: mailServer.port, tls: "none", from: "a@example.com" };
  const settings = { ...server, username: "belfry", password: "a new password" };
  await ownDemo.api("DELETE", "/providers/sandbox-email");
  await ownDemo.api("PUT", "/providers/main", { kind: "smtp", daily_quota: 4, settings });
  await openConsole(page, ownDemo, "/sending");
  const main = row(page, "Providers", "main");
  await expect(main).toContainText("Healthy");

  await post(ownDemo, { email: "waiting@example.com" });
  await expect(main).toContainText("Down");
  await expect(row(page, "Providers", "Last error")).toContainText("Wrong password");
  await expect(row(page, "Channels", "Email")).toContainText("No provider is working: 1");
  await expectAccessible(page);

  mailServer.password = settings.password;
  await pause(page, main);
  await main.getByRole("button", { name: "Resume" }).click();
  await expect(main).toContainText(/Healthy.*1 \/ 4/);
  expect(mailServer.mails).toBe(1);
});

test("a pause holds messages, is shown on every screen, and is lifted", async ({
  page,
  colleague,
  ownDemo,
}) => {
  await openConsole(page, ownDemo, "/sending");
  const mail = row(page, "Channels", "Email");
  await pause(page, mail);
  await post(ownDemo, { email: "waiting@example.com" });
  await expect(mail).toContainText("Sending is paused: 1");

  // Neither the dialog nor the focus is lost to a refresh.
  await page.getByRole("button", { name: "Pause all sending" }).click();
  await page.waitForResponse("**/console/api/sending");
  await expectAccessible(page);
  await page.getByRole("dialog").getByRole("button", { name: "Pause" }).click();
  const resumeAll = page.getByRole("button", { name: "Resume all sending" });
  await expect(resumeAll).toBeFocused();
  await expect(page.getByText("All sending is paused")).toBeVisible();

  await openConsoleAs(colleague, ownDemo, "support", "/tasks");
  await expect(colleague.getByText("Paused: all sending · the Email channel")).toBeVisible();
  await expectAccessible(colleague);
  await colleague.getByRole("link", { name: "See what is waiting" }).click();
  await expect(row(colleague, "Channels", "Email")).toContainText(ownDemo.account.email);
  await expect(colleague.getByRole("main").getByRole("button")).toHaveCount(0);

  await resumeAll.click();
  await expect(page.getByText("Sending is on")).toBeVisible();
  await mail.getByRole("button", { name: "Resume" }).click();
  await expect(mail.getByRole("cell")).toHaveText([
    "Email",
    "Sandbox only: nothing is sent",
    "0",
    "0",
    "Pause",
  ]);
  await goTo(colleague, "Tasks");
  await expect(colleague.getByRole("row", { name: "waiting" })).toContainText("Succeeded");
  await expect(colleague.getByText("Paused:")).toHaveCount(0);
});

test("a template that the vendor refuses is paused, and an operator resumes it", async ({
  page,
  ownDemo,
  vendor,
}) => {
  const settings = { app_id: "wx1", app_secret: "the app secret", base_url: vendor.url };
  await ownDemo.api("DELETE", "/providers/sandbox-wechat");
  await ownDemo.api("PUT", "/providers/school", { kind: "wechat", settings });
  await bindToWechat(ownDemo);
  vendor.answer = { errcode: 40037, errmsg: "invalid template_id" };
  await post(ownDemo, { wechat_openid: "oSampleOpenId1" });

  await openConsoleAs(page, ownDemo, "operator", "/sending");
  const paused = row(page, "Paused templates", "exam.reminder");
  await expect(paused).toContainText(/WeChat.*invalid template_id/);
  await expect(page.getByRole("main").getByRole("button")).toHaveText(["Resume"]);
  await expectAccessible(page);

  await inChinese(page);
  await expect(row(page, "渠道", "微信")).toContainText("该模板在此渠道已暂停：1");
  await expectAccessible(page);
  vendor.answer = { errcode: 0, msgid: 1 };
  await page.getByRole("button", { name: "恢复" }).click();
  await expect(page.getByRole("heading", { name: "已暂停的模板" })).toHaveCount(0);
  await expect
    .poll(() => vendor.requests.filter(({ url }) => url.includes("send")))
    .toHaveLength(2);
});

test("a channel is running only while a real provider can send", async ({
  page,
  ownDemo,
  mailServer,
}) => {
  await openConsole(page, ownDemo, "/sending");
  const email = row(page, "Channels", "Email").first();
  await expect(email).toContainText("Sandbox only");
  await ownDemo.api("DELETE", "/providers/sandbox-email");
  await expect(email).toContainText("No provider");
  const server = { host: "127.0.0.1", port: mailServer.port, tls: "none", from: "a@example.com" };
  const settings = { ...server, username: "belfry", password: "a wrong password" };
  await ownDemo.api("PUT", "/providers/main", { kind: "smtp", settings });
  await post(ownDemo, { email: "waiting@example.com" });
  await expect(email).toContainText("Stopped: nothing can be sent now");
  await expectAccessible(page);
});
