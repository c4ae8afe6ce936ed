import { execFileSync } from "node:child_process";
import type { Locator, Page } from "@playwright/test";
import {
  expect,
  expectAccessible,
  inChinese,
  openConsole,
  openConsoleAs,
  test,
} from "../support/test";

const TO_THE_INBOX = { template: "certificate.issued", channels: [{ channel: "in_app" }] };

const button = (page: Page, name: string): Locator =>
  page.getByRole("button", { name, exact: true });
const step = (page: Page, number: number): Locator =>
  page.getByRole("group", { name: `Channel ${number}`, exact: true });

test("an operator builds a policy, and its curl line works", async ({ page, demo }) => {
  await openConsoleAs(page, demo, "operator", "/scenarios");
  await expectAccessible(page);
  await page.getByRole("link", { name: "New scenario" }).click();
  await page.getByLabel("Code", { exact: true }).fill("exam resit");
  await page.getByLabel("Name", { exact: true }).fill("Resit");
  await page.getByLabel("Template", { exact: true }).selectOption("exam.reminder");
  await page.getByLabel("Priority").selectOption("Bulk");
  await button(page, "Add a channel").click();
  await button(page, "Add a channel").click();
  await step(page, 2).getByLabel("When").selectOption("As a fallback");
  await button(page, "Remove retry 2").click();
  await page.getByLabel("Expires after (optional)", { exact: true }).fill("12");
  await page.getByLabel("Unit: Expires after").selectOption("hours");
  await page.getByLabel("Expires at the time").selectOption("at");
  await page.getByLabel("If it is unclear").selectOption("Do not send it again");
  await page.getByLabel("Mandatory").check();
  await page.getByLabel("Use quiet hours").check();
  await page.getByLabel("Quiet until").fill("06:30");
  await button(page, "Add a cap").click();
  await page.getByLabel("At most", { exact: true }).fill("5");

  await button(page, "Create scenario").click();
  await expect(page.getByText("may contain only letters")).toBeVisible();
  await expect(step(page, 2)).toContainText("needs a channel other than the inbox before it");
  await expectAccessible(page);

  await page.getByLabel("Code", { exact: true }).fill("exam.resit");
  await button(page, "Move channel 3 up").click();
  const words = page.getByRole("region", { name: "Summary" });
  await expect(words).toContainText("Sends immediately by Inbox and WeChat.");
  await expect(words).toContainText("If sending by WeChat does not succeed, sends by Email.");
  await expect(words).toContainText("retried after 1 minute, 15 minutes and 1 hour.");
  await button(page, "Create scenario").click();
  await expect(page.getByRole("heading", { name: "Resit" })).toBeVisible();
  expect(await demo.api("GET", "/scenarios/exam.resit")).toMatchObject({
    template: "exam.reminder",
    priority: "bulk",
    mandatory: true,
    channels: [
      { channel: "in_app" },
      { channel: "wechat" },
      { channel: "email", when: "fallback" },
    ],
    retry: ["1m", "15m", "1h"],
    expires_after: "12h",
    expires_with: "at",
    on_unknown: "hold",
    cap: [{ limit: 5, per: "24h", by: "recipient" }],
    quiet_hours: { from: "22:00", to: "06:30" },
  });

  const call = page.getByRole("region", { name: "For the calling service" }).locator("code");
  const key = demo.run(["key", "create", "resits", "--scope", "send"]);
  const env = { PATH: process.env.PATH, BELFRY_KEY: key };
  const answer = execFileSync("sh", ["-c", await call.innerText()], { env, stdio: "pipe" });
  const event = await demo.api("GET", `/events/${JSON.parse(answer.toString()).id}`);
  expect(event).toMatchObject({ tasks: { total: 1, expired: 0 } });

  await inChinese(page);
  await expect(page.getByText("如果微信未能送达，改用邮件发送。")).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("main").getByRole("link", { name: "场景", exact: true }).click();
  await expect(page.getByRole("link", { name: "Resit" })).toBeVisible();
  await expectAccessible(page);
});

test("a change is kept with its author, and never overwrites another", async ({ page, demo }) => {
  await demo.api("PUT", "/scenarios/shared", TO_THE_INBOX);
  const { email } = await openConsoleAs(page, demo, "operator", "/scenarios/shared");
  await page.getByLabel("Mandatory").check();
  await button(page, "Save changes").click();
  const latest = page.getByRole("region", { name: "Changes" }).getByRole("listitem").first();
  await expect(latest).toContainText(`Changed by ${email}`);
  await expect(latest.locator("del")).toHaveText("Learners may opt out.");
  await expect(latest.locator("ins")).toHaveText("Learners cannot opt out.");
  await expectAccessible(page);

  await demo.api("PUT", "/scenarios/shared", { ...TO_THE_INBOX, name: "Theirs" });
  const name = page.getByLabel("Name", { exact: true });
  await name.fill("Mine");
  await button(page, "Save changes").click();
  await expect(page.getByRole("alert")).toContainText("tests changed this scenario");
  await expect(name).toHaveValue("Mine");
  await button(page, "Discard and load the latest").click();
  await expect(name).toHaveValue("Theirs");
  await expect(page.getByLabel("Mandatory")).not.toBeChecked();
});

test("a channel is kept for those who have not read", async ({ page, demo }) => {
  await demo.api("PUT", "/scenarios/nudge", TO_THE_INBOX);
  await openConsole(page, demo, "/scenarios/nudge");
  await button(page, "Add a channel").click();
  await step(page, 2).getByLabel("When").selectOption("If unread");
  await step(page, 2).getByLabel("Still unread after", { exact: true }).fill("2");
  await step(page, 2).getByLabel("Unit: Still unread after").selectOption("hours");
  await page.getByLabel("Expires after (optional)", { exact: true }).fill("90");
  await button(page, "Save changes").click();
  await expect(step(page, 2)).toContainText("must be shorter than the expiry");

  await page.getByLabel("Expires after (optional)", { exact: true }).clear();
  await button(page, "Save changes").click();
  await expect(page.locator("ins")).toHaveText(
    "If the inbox item is still unread after 2 hours, sends by Email.",
  );
  expect(await demo.api("GET", "/scenarios/nudge")).toMatchObject({
    channels: [{ channel: "in_app" }, { channel: "email", when: "unread", after: "2h" }],
    expires_after: null,
  });
  await inChinese(page);
  await page.goto(`${demo.origin}/console/new-scenario?template=exam.reminder`);
  await expect(page.getByLabel("模板", { exact: true })).toHaveValue("exam.reminder");
  await expect(button(page, "创建场景")).toBeEnabled();
  await expectAccessible(page);
});

test("a template that asks more of services is taken only on purpose", async ({ page, demo }) => {
  await demo.api("PUT", "/scenarios/switched", TO_THE_INBOX);
  await openConsole(page, demo, "/scenarios/switched");
  await page.getByLabel("Template", { exact: true }).selectOption("system.announcement");
  await button(page, "Add a channel").click();
  await button(page, "Add a channel").click();
  await expect(page.getByText("WeChat will be skipped")).toBeVisible();
  await button(page, "Save changes").click();
  const demands = page.getByRole("dialog").getByRole("listitem");
  await expect(demands).toHaveText(["title · Text", "body · Text"]);
  await expectAccessible(page);
  expect(await demo.api("GET", "/scenarios/switched")).toMatchObject({ revision: 1 });
  await button(page, "Services are ready: switch").click();
  await expect(page.getByText("Uses the template system.announcement.")).toBeVisible();
});

test("support staff read a scenario, and cannot change it", async ({ page, demo }) => {
  await openConsoleAs(page, demo, "support", "/scenarios/account.verification_code");
  await expect(page.getByText("within 30 seconds, sends by Email")).toBeVisible();
  await expect(page.getByLabel("Priority")).toBeDisabled();
  await expect(button(page, "Save changes")).toHaveCount(0);
  await expectAccessible(page);
});
