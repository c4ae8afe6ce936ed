import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import type { Belfry } from "../support/belfry";
import { type MailServer, test } from "../support/stand-ins";
import {
  expect,
  expectAccessible,
  goTo,
  inChinese,
  openConsole,
  openConsoleAs,
} from "../support/test";

async function search(page: Page, text: string): Promise<void> {
  await page.getByRole("searchbox").fill(text);
  await page.keyboard.press("Enter");
}

async function sendThrough({ port }: MailServer, demo: Belfry): Promise<void> {
  const settings = { host: "127.0.0.1", port, tls: "none", from: "no-reply@example.com" };
  await demo.api("PUT", "/providers/mail", { kind: "smtp", settings });
  await demo.api("DELETE", "/providers/sandbox-email");
}

function certificate(id: number, recipients: unknown[]): object {
  const variables = { certificate_name: "First aid" };
  return { scenario: "certificate.issued", biz_type: "award", biz_id: id, recipients, variables };
}

test("support goes from a phone number to the cause, mends it and sees it arrive", async ({
  page,
  colleague,
  ownDemo: belfry,
  mailServer: mail,
}) => {
  await sendThrough(mail, belfry);
  mail.refusals.set("zhao@exmaple.com", "550 5.1.1 no such user");
  const learner = { id: "zhao", name: "赵云", email: "zhao@exmaple.com", phone: "+8613912345678" };
  await belfry.remind(learner, "Horsemanship");

  await openConsoleAs(page, belfry, "support", "/support");
  await search(page, "139 1234 5678");
  const answer = page.getByRole("region", { name: "What to tell the learner" });
  await expect(answer).toContainText(/reached the inbox at \d\d:\d\d and is unread/);
  await expect(answer).toContainText(
    "Email was skipped: the provider could not reach that address",
  );
  await expect(page.getByRole("region", { name: "赵云" })).toContainText("z***@exmaple.com");
  await expectAccessible(page);

  await answer.getByRole("button", { name: "Correct the email" }).click();
  await page.getByLabel("Corrected address").fill("zhao at example.com");
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Corrected address")).toHaveAttribute("aria-invalid", "true");
  await page.getByLabel("Corrected address").fill("zhao@example.com");
  await page.keyboard.press("Enter");
  await expect(answer).toContainText("Email was sent to z***@example.com");
  expect(mail.mails).toBe(1);

  await answer.getByRole("link", { name: "Open the task" }).click();
  const email = page.getByRole("region", { name: "Email" });
  await expect(email.getByRole("listitem")).toContainText(["no such user", "Sent"]);
  await expect(page.getByRole("region", { name: "Inbox" }).getByRole("listitem")).toHaveCount(1);
  await expect(page.getByRole("region", { name: "WeChat" }).getByRole("listitem")).toHaveCount(0);
  await email.getByRole("button", { name: "Reveal" }).click();
  await expect(email).toContainText("zhao@example.com");
  await expectAccessible(page);

  await page.getByRole("link", { name: "zhao", exact: true }).click();
  const timeline = page.getByRole("region", { name: "Timeline" }).getByRole("listitem");
  await expect(timeline).toContainText(["Email address set to", "Exam reminder"]);
  await inChinese(page);
  await expect(page.getByRole("region", { name: "给学员的答复" })).toContainText("送达收件箱");
  await expectAccessible(page);

  await openConsole(colleague, belfry, "/audit");
  await colleague.getByRole("link", { name: "support-1@example.com" }).first().click();
  await expect(colleague.locator("tbody tr")).toHaveText([
    /Revealed an address/,
    /Resent a delivery/,
    /Corrected an address/,
    /Signed in/,
  ]);
  await expectAccessible(colleague);
});

test("an object's page and the overview lead to their rows, which can be exported", async ({
  page,
  demo,
}) => {
  await demo.send(certificate(7001, [{ id: "award-1", name: "=1+1" }, "award-2"]));
  await openConsoleAs(page, demo, "support", "/support");
  await search(page, "7001");
  await page.getByRole("link", { name: "award 7001" }).click();
  const missed = page.getByRole("region", { name: "Missed, by cause" });
  await expect(missed).toContainText("has no address");
  await expectAccessible(page);
  await missed.getByRole("link", { name: "2" }).click();
  await expect(page.locator("tbody tr")).toContainText(["award-2", "=1+1"]);
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export CSV" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain(",award-1,'=1+1,");

  await goTo(page, "Overview");
  const byTemplate = page.getByRole("region", { name: "By template" });
  const tasks = byTemplate.getByRole("row", { name: "course.published" }).getByRole("link").first();
  await expect(tasks).toHaveText("8");
  await expectAccessible(page);
  await tasks.click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Tasks");
  await expect(page.locator("tbody tr")).toHaveCount(8);
  await page.goBack();
  await page.getByRole("link", { name: "30 days", exact: true }).click();
  await expect(page.getByRole("link", { name: /sent, .* failed/ })).toHaveCount(30);
  await inChinese(page);
  await expectAccessible(page);
});

test("dead letters are retried by cause, and the call log shows what was posted", async ({
  page,
  ownDemo: belfry,
  mailServer: mail,
}) => {
  await sendThrough(mail, belfry);
  mail.verdict = "552 5.3.4 message too large";
  const learners = [1, 2, 3].map((id) => ({ id: `dead-${id}`, email: `dead${id}@example.com` }));
  await belfry.send(certificate(7002, learners));
  mail.verdict = undefined;

  await openConsoleAs(page, belfry, "support", "/dead-letters");
  await expect(page.locator("tbody tr")).toContainText(["message too large"]);
  await expectAccessible(page);
  await page.getByRole("link", { name: "3", exact: true }).click();
  await expect(page.getByLabel("Dead letters").filter({ hasText: "In the list" })).toHaveValue(
    "true",
  );
  await expect(page.locator("tbody tr")).toHaveCount(3);
  await page.goBack();
  await page.getByRole("button", { name: "Retry" }).click();
  const dialog = page.getByRole("dialog", { name: "Retry 3 deliveries?" });
  await dialog.getByRole("button", { name: "Retry" }).click();
  await expect(
    page.getByText("Queued again: 3. Skipped as expired, replaced or secret: 0."),
  ).toBeVisible();
  await expect(page.getByText("There are no dead letters")).toBeVisible();
  await expect.poll(() => mail.mails).toBe(3);

  await goTo(page, "Call log");
  await page.getByLabel("Route").fill("/api/v1/events");
  await page.keyboard.press("Enter");
  await expect(page.locator("tbody tr")).toHaveCount(1);
  await page.getByText("POST /api/v1/events").click();
  await expect(page.locator("tbody pre")).toContainText("d***@example.com");
  await expectAccessible(page);
});

test("an administrator exports a learner's data and erases it", async ({ page, demo }) => {
  await demo.remind({ id: "leaver", name: "Leaver", email: "leaver@example.com" }, "Ethics");
  await openConsole(page, demo, "/explain?recipient=leaver");
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export their data" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain("leaver@example.com");

  await page.getByRole("button", { name: "Erase" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Erase" }).click();
  await expect(page.getByText("The data of the learner leaver has been erased")).toBeVisible();
  await page.goto(`${demo.origin}/console/tasks?recipient=leaver`);
  await page.getByRole("link", { name: "leaver" }).click();
  await expect(page.getByRole("region", { name: "Email" })).toContainText("Sent");
  await expect(page.getByRole("main")).not.toContainText(/Leaver|Ethics/);
});

test("a name alone shows each recent topic with its own verdict", async ({ page, demo }) => {
  await demo.remind({ id: "topics", name: "Wen Topics" }, "Logic");
  await demo.api("PUT", "/groups/topics/members", { recipients: ["topics"] });
  await demo.api("PUT", "/deadlines/exam/topics", {
    scenario: "exam.reminder",
    at: "2099-01-15T09:00:00Z",
    remind_before: ["24h"],
    groups: ["topics"],
    variables: { exam_name: "Rhetoric" },
  });
  const refused = { scenario: "course.published", groups: ["topics"] };
  await expect(demo.api("POST", "/events", refused)).rejects.toThrow("course_name");
  await openConsoleAs(page, demo, "support", "/support");
  await search(page, "wen topics");
  const recent = page.getByRole("region", { name: "Recent and upcoming" }).last();
  await expect(recent.locator(".badge")).toContainText(["Event refused", "Waiting", "Reached"]);
  await expectAccessible(page);
  await recent.getByRole("link").first().click();
  const answer = page.getByRole("region", { name: "What to tell the learner" });
  await expect(answer).toContainText("No reminder has been sent to them yet");
  await inChinese(page);
  await expectAccessible(page);
});

test("an export takes the filters that are typed and not yet applied", async ({ page, demo }) => {
  await demo.announce("exported", "Mine", { channels: ["in_app"] });
  await openConsoleAs(page, demo, "support", "/tasks");
  await page.locator("[name=recipient]").fill("exported");
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export CSV" }).click();
  const lines = readFileSync(await (await download).path(), "utf8")
    .trim()
    .split("\n");
  expect(lines.slice(1)).toEqual([expect.stringContaining(",exported,")]);
});
