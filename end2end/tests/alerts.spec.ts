import { test } from "../support/stand-ins";
import { expect, expectAccessible, inChinese, openConsole, openConsoleAs } from "../support/test";

test("a robot is added, tested, and told of trouble", async ({ page, ownDemo, vendor }) => {
  const press = (name: string) => page.getByRole("button", { name }).click();
  const webhook = "/robot/send?access_token=NeverShownAgain";
  await openConsole(page, ownDemo, "/alerts");
  await expect(page.getByText("Nobody receives alerts yet")).toBeVisible();
  await expectAccessible(page);

  await press("Add a target");
  await page.getByLabel("Name").fill("on call");
  await page.getByLabel("Signing secret").fill("a signing secret");
  await press("Save target");
  await expect(page.locator(".fault")).toHaveText([/only letters/, /is required/]);
  await expectAccessible(page);
  await page.getByLabel("Name").fill("on-call");
  await page.getByLabel("Webhook URL").fill(vendor.url + webhook);
  await press("Save target");
  await expect(page.getByRole("row", { name: "on-call" })).toContainText("DingTalk");

  await press("Send a test");
  await expect(page.getByText("The test is sent")).toBeVisible();
  expect(vendor.requests).toMatchObject([
    { url: expect.stringContaining("&sign="), body: expect.stringContaining("Test alert") },
  ]);

  await press("Edit");
  await expect(page.getByLabel("Webhook URL")).toHaveValue("");
  await press("Save target");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect(ownDemo.api("POST", "/events", { scenario: "exam.reminder" })).rejects.toThrow();
  await expect
    .poll(() => vendor.requests[1])
    .toMatchObject({
      url: expect.stringContaining(webhook),
      body: expect.stringContaining("was refused"),
    });

  vendor.answer = { errcode: 310000, errmsg: "sign not match" };
  await press("Send a test");
  await expect(page.getByText("Its latest message failed")).toContainText("sign not match");
  await expect(page.getByRole("row", { name: "was refused" })).toContainText("Active");
  await expectAccessible(page);

  await press("Delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("Nobody receives alerts yet")).toBeVisible();
});

test("mailboxes are shown masked, and only to administrators", async ({
  page,
  colleague,
  ownDemo,
}) => {
  await openConsole(page, ownDemo, "/alerts");
  await inChinese(page);
  for (const outcome of ["o***@example.com, t***@example.com", "已被使用"]) {
    await page.getByRole("button", { name: "添加告警接收方" }).click();
    await page.getByLabel("名称").fill("office");
    await page.getByLabel("类型").selectOption("邮件");
    await page.getByLabel("邮箱地址").fill("one@example.com，two@example.com");
    await page.keyboard.press("Enter");
    await expect(page.getByText(outcome)).toBeVisible();
    await expectAccessible(page);
  }

  await openConsoleAs(colleague, ownDemo, "operator", "/alerts");
  await expect(colleague.getByRole("heading", { level: 2 })).toHaveText(["History", "No alerts"]);
});

test("support finds a suppressed address and lifts it", async ({ page, colleague, ownDemo }) => {
  const detail = "550 5.1.1 <b>No such user</b>";
  await ownDemo.api("POST", "/bounces", { email: "gone@example.com", detail });
  await ownDemo.api("POST", "/bounces", { email: "cross@example.com", kind: "complaint" });
  await openConsoleAs(colleague, ownDemo, "operator", "/suppressions");
  await expect(colleague.getByRole("table").getByRole("button")).toHaveCount(0);
  await inChinese(colleague);
  await expectAccessible(colleague);

  await openConsoleAs(page, ownDemo, "support", "/suppressions");
  const rows = page.locator("tbody tr");
  await expect(rows).toHaveText([/c\*\*\*@example.com.*spam/, /Bounced.*<b>No such user/, /^a/]);
  await expectAccessible(page);
  await page.getByLabel("Full address").fill("gone");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("Full address: must be an email address");
  await page.getByLabel("Full address").fill("gone@example.com");
  await page.keyboard.press("Enter");
  await expect(rows).toHaveCount(1);

  await page.getByRole("button", { name: "Remove" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(page.getByText("This address is not suppressed")).toBeVisible();
  await page.getByRole("link", { name: "Clear" }).click();
  await expect(rows).toHaveText([/spam/, /^a/]);
});
