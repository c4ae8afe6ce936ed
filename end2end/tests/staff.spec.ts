import type { Page } from "@playwright/test";
import {
  expect,
  expectAccessible,
  goTo,
  hydrated,
  inChinese,
  openConsole,
  openConsoleAs,
  submitSignIn,
  test,
} from "../support/test";

async function shownOnce(page: Page, name: string): Promise<string> {
  return page.getByRole("group", { name, exact: true }).locator("code").innerText();
}

test("somebody is invited, given another role, and deactivated", async ({
  page,
  colleague,
  demo,
}) => {
  await openConsole(page, demo, "/staff");
  await page.getByRole("button", { name: "Invite somebody" }).click();
  await page.getByLabel("Email").fill("invited@example.com");
  await page.getByRole("button", { name: "Create the link" }).click();
  await expect(page.getByRole("dialog")).toContainText("choose at least one");
  await page.getByRole("checkbox", { name: /^Operator/ }).check();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Create the link" }).click();
  const link = await shownOnce(page, "Link");
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("row", { name: "invited@example.com" })).toContainText("Invited");
  await expectAccessible(page);

  await colleague.goto(link);
  await hydrated(colleague);
  await expectAccessible(colleague);
  await colleague.getByLabel("New password").fill("a password of my own");
  await colleague.getByRole("button", { name: "Save and sign in" }).click();
  await expect(colleague.getByRole("heading", { name: "Home" })).toBeVisible();
  await hydrated(colleague);
  await expect(colleague.getByRole("link", { name: "Staff" })).toHaveCount(0);

  await page.getByRole("link", { name: "invited@example.com" }).click();
  await page.getByRole("checkbox", { name: /^Operator/ }).uncheck();
  await page.getByRole("checkbox", { name: /^Support/ }).check();
  await page.getByRole("button", { name: "Save roles" }).click();
  await expect(page.getByText("The roles are saved")).toBeVisible();
  await expectAccessible(page);
  await goTo(colleague, "Brand");
  await colleague.getByRole("button", { name: "Save brand" }).click();
  await expect(colleague.getByRole("alert")).toContainText("Your role does not allow this");

  await page.getByRole("button", { name: "Deactivate" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Deactivate" }).click();
  await expect(page.getByRole("button", { name: "Reactivate" })).toBeVisible();
  await colleague.reload();
  await expect(colleague.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await colleague.goto(link);
  await expect(colleague.getByRole("alert")).toContainText("This link has been used");
});

test("the last administrator is told why they must stay", async ({ page, ownDemo }) => {
  await openConsole(page, ownDemo, "/staff/1");
  await page.getByRole("button", { name: "Deactivate" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Deactivate" }).click();
  await expect(page.getByRole("dialog")).toContainText("This is the last administrator");
  await expectAccessible(page);
});

test("a password is changed by its owner, and reset by a link", async ({
  page,
  colleague,
  demo,
}) => {
  const { email, password } = await openConsoleAs(colleague, demo, "support", "");
  await colleague.getByRole("link", { name: email }).click();
  await colleague.getByLabel("Current password").fill("not my password");
  await colleague.getByLabel("New password").fill("my second password");
  await colleague.getByRole("button", { name: "Change password" }).click();
  await expect(colleague.getByLabel("Current password")).toHaveAttribute("aria-invalid", "true");
  await expectAccessible(colleague);
  await colleague.getByLabel("Current password").fill(password);
  await colleague.keyboard.press("Enter");
  await expect(colleague.getByText("Your password is changed")).toBeVisible();
  await expect(colleague.getByLabel("New password")).toHaveValue("");

  await openConsole(page, demo, "/staff");
  await page.getByRole("link", { name: email }).click();
  await page.getByRole("button", { name: "Create a reset link" }).click();
  await colleague.goto(await shownOnce(page, "Link"));
  await colleague.getByLabel("New password").fill("my third password");
  await colleague.getByRole("button", { name: "Save and sign in" }).click();
  await colleague.getByRole("button", { name: "Sign out", exact: true }).click();
  await submitSignIn(colleague, email, "my third password");
  await expect(colleague.getByRole("heading", { name: "Home" })).toBeVisible();
});

test("a key is shown once, shows its use, and is revoked", async ({ page, demo }) => {
  await openConsole(page, demo, "/keys");
  await page.getByRole("button", { name: "New key" }).click();
  await page.getByLabel("Name").fill("Exam <b>service</b>");
  await page.getByRole("checkbox", { name: /^Read/ }).check();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Create key" }).click();
  const key = await shownOnce(page, "Key");
  await page.keyboard.press("Escape");
  const row = page.getByRole("row", { name: "Exam <b>service</b>" });
  await expect(row).toContainText("Never");

  const headers = { authorization: `Bearer ${key}` };
  const call = async () => (await fetch(`${demo.origin}/api/v1/tasks`, { headers })).status;
  expect(await call()).toBe(200);
  await page.reload();
  await expect(row).not.toContainText("Never");
  expect(await page.content()).not.toContain(key);

  await row.getByRole("button", { name: "Revoke" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await expect(row).toContainText("Revoked");
  expect(await call()).toBe(401);
  await expectAccessible(page);
});

test("the screens of access read in Chinese", async ({ page, demo }) => {
  await openConsole(page, demo, "/staff");
  await inChinese(page);
  for (const path of ["staff", "staff/1", "keys", "account"]) {
    await page.goto(`${demo.origin}/console/${path}`);
    await hydrated(page);
    await expect(page.getByRole("main")).toContainText(/角色|密钥/);
    await expectAccessible(page);
  }
});
