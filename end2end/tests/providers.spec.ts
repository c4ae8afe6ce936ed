import type { Page } from "@playwright/test";
import { test } from "../support/stand-ins";
import { expect, expectAccessible, hydrated, inChinese, openConsole } from "../support/test";

async function fill(page: Page, fields: Record<string, string>): Promise<void> {
  for (const [name, value] of Object.entries(fields)) {
    await page.getByRole("textbox", { name: new RegExp(`^${name}`) }).fill(value);
  }
}

test("a mail server is tested, added, changed without its password, and deleted", async ({
  page,
  ownDemo,
  mailServer,
}) => {
  const press = (name: string) => page.getByRole("button", { name }).click();
  await openConsole(page, ownDemo, "/providers");
  await press("Add a provider");
  await expectAccessible(page);
  await page.getByRole("link", { name: "SMTP server" }).click();

  await page.getByLabel(/^Encryption/).selectOption("None");
  await fill(page, {
    Name: "sandbox-email",
    Host: "127.0.0.1",
    Port: "many",
    Sender: "Academy <no-reply@example.com>",
    Username: "belfry",
    Password: "a wrong password",
    Order: "0",
    "Rate limit": "50",
  });
  await press("Save provider");
  await expect(page.getByLabel("Name", { exact: true })).toBeFocused();
  await expect(page.locator(".fault")).toHaveText([/already in use/, /whole number/]);
  await expectAccessible(page);

  await fill(page, { Name: "main", Port: String(mailServer.port) });
  await press("Test connection");
  await expect(page.getByRole("alert")).toContainText("refused the username or password");
  await fill(page, { Password: mailServer.password });
  await press("Test connection");
  await expect(page.getByText("The connection works")).toBeVisible();
  expect(mailServer.mails).toBe(0);
  await press("Save provider");
  await expect(page.getByRole("row", { name: "main" })).toContainText("50 per 1s");
  await expectAccessible(page);

  await page.goto(`${ownDemo.origin}/console/providers/main`);
  await hydrated(page);
  expect(await page.content()).not.toContain(mailServer.password);
  await expect(page.getByLabel(/^Encryption/)).toHaveValue("none");
  await fill(page, { Host: "localhost" });
  await press("Test connection");
  await expect(page.getByLabel(/^Password/)).toHaveAccessibleDescription(/is required/);
  await fill(page, { Host: "127.0.0.1", "Daily quota": "900" });
  await press("Save provider");
  await expect(page.getByRole("row", { name: "main" })).toContainText("900");
  await ownDemo.remind({ id: "1", email: "learner@example.com" }, "Optics");
  expect(mailServer.mails).toBe(1);

  await page.getByRole("link", { name: "main" }).click();
  await fill(page, { Username: "" });
  await page.getByLabel("Remove the stored one").check();
  await press("Save provider");
  await page.getByRole("link", { name: "main" }).click();
  expect(await ownDemo.api("GET", "/providers/main")).toMatchObject({ secrets: [] });

  await press("Delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.locator("tbody tr")).toContainText(["sandbox", "sandbox", "sandbox"]);
  await expect(page.getByRole("row", { name: "main" })).toHaveCount(0);
});

test("each vendor's form stores its settings, and gives the callback URL", async ({
  page,
  ownDemo,
  vendor,
}) => {
  const secret = "NeverShownAgain0123456789abcdefghijklmnopq0";
  const token = { "Callback token": secret };
  const forms: Record<string, Record<string, string>> = {
    wechat: { AppID: "wx1", AppSecret: secret, EncodingAESKey: secret, ...token },
    aliyun_sms: {
      "AccessKey ID": "a",
      "AccessKey Secret": secret,
      "SMS signature": "明德",
      ...token,
    },
    tencent_sms: { SecretId: "a", SecretKey: secret, SDKAppID: "1400", "SMS signature": "明德" },
    twilio: {
      "Account SID": `AC${"0".repeat(32)}`,
      "Auth Token": secret,
      Sender: "+15005550006",
      "Phone regions": "us，GB",
    },
  };
  for (const [kind, fields] of Object.entries(forms)) {
    await openConsole(page, ownDemo, `/providers/new/${kind}`);
    await fill(page, { Name: kind, "API address": vendor.url, ...fields });
    await page.getByRole("button", { name: "Save provider" }).click();
    await expect(page.locator(".copyable")).toHaveText(`${ownDemo.origin}/callbacks/${kind}`);
    const secrets = Object.values(fields).filter((value) => value === secret);
    await expect(page.getByText("Stored, and never shown")).toHaveCount(secrets.length);
    await expect(page.locator("[type=password]").first()).toHaveValue("");
  }
  await expect(page.getByLabel("Phone regions")).toHaveValue("US, GB");
  await expectAccessible(page);

  await page.goto(`${ownDemo.origin}/console/providers/wechat`);
  await inChinese(page);
  vendor.answer = { errcode: 48001, errmsg: "api unauthorized" };
  await page.getByRole("button", { name: "测试连接" }).click();
  await expect(page.getByRole("alert")).toContainText(/服务商.*api unauthorized/);
  expect(JSON.parse(vendor.requests[0].body)).toMatchObject({ appid: "wx1", secret });
  await expectAccessible(page);
});

test("a new install is led to its first provider", async ({ page, empty }) => {
  await openConsole(page, empty, "/sending", empty.staff("admin"));
  await page.getByRole("main").getByRole("link", { name: "Providers" }).click();
  await expect(page.getByText("The inbox works without one")).toBeVisible();
  await page.getByRole("button", { name: "Add a provider" }).click();
  await page.getByRole("link", { name: "Sandbox" }).click();
  await fill(page, { Name: "trial" });
  await page.getByLabel("Channel").selectOption("SMS");
  await page.getByRole("button", { name: "Save provider" }).click();
  await expect(page.getByRole("row", { name: "trial" })).toContainText("SMS");
});
