import { expect, expectAccessible, goTo, hydrated, inChinese, test } from "../support/test";

test("the printed link sets an install up, once", async ({ page, empty }) => {
  await page.goto(empty.origin);
  await expect(page.getByText("Open the link that “belfry serve” printed")).toBeVisible();

  await page.goto(empty.printed("Set up:"));
  await expect(page.getByLabel("Time zone")).toHaveValue("Asia/Shanghai");
  await page.getByLabel("School or organisation").fill("Riverside Academy");
  await page.getByLabel("Email").fill("admin@example.com");
  await page.getByLabel("Password").fill("short");
  await page.getByLabel("Phone region").fill("CN");
  await page.getByLabel("简体中文").check();
  await page.getByLabel("Let authors approve their own templates").check();
  await page.getByRole("button", { name: "Finish set-up" }).click();

  await expect(page.getByLabel("Password")).toHaveAttribute("aria-invalid", "true");
  await expect(page.getByLabel("Password")).toBeFocused();
  await expect(page.getByLabel("School or organisation")).toHaveValue("Riverside Academy");
  await expectAccessible(page);

  await page.getByLabel("Password").fill("long enough to pass");
  await page.getByRole("button", { name: "Finish set-up" }).click();
  await expect(page.getByText("Nothing waits for you")).toBeVisible();
  await expectAccessible(page);

  await goTo(page, "Settings");
  await expect(page.getByLabel("Let authors approve their own templates")).toBeChecked();

  const phone = "138 0013 8000";
  await empty.api("PUT", "/recipients/1", { phone });
  expect(await empty.api("GET", "/recipients/1")).toMatchObject({ phone: "+8613800138000" });

  await page.context().clearCookies();
  const again = await page.request.get(empty.printed("Set up:"), {
    headers: { "accept-language": "fr" },
  });
  expect(again.url()).toBe(`${empty.origin}/console/sign-in`);
  expect(await again.text()).toContain('lang="zh-CN"><head');
});

test("a wrong link sets nothing up", async ({ page, empty }) => {
  await page.goto(`${empty.origin}/console/setup?token=guess`);
  await hydrated(page);
  await page.getByLabel("School or organisation").fill("Riverside Academy");
  await page.getByLabel("Email").fill("admin@example.com");
  await page.getByLabel("Password").fill("long enough to pass");
  await page.getByRole("button", { name: "Finish set-up" }).click();
  await expect(page.getByRole("alert")).toBeVisible();
  await inChinese(page);
  await expectAccessible(page);

  await page.goto(`${empty.origin}/console`);
  await expect(page).toHaveURL(`${empty.origin}/console/setup`);
});
