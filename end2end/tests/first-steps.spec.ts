import { exec } from "node:child_process";
import { promisify } from "node:util";
import { test } from "../support/stand-ins";
import { expect, expectAccessible, goTo, inChinese, openConsoleAs } from "../support/test";

test("the list leads from set-up to the first real mail", async ({ page, empty, mailServer }) => {
  const list = page.getByRole("region", { name: "Getting started" });
  const home = () => goTo(page, "Home");
  await openConsoleAs(page, empty, "admin", "");
  await expectAccessible(page);

  await list.getByRole("link", { name: "Add an email provider" }).click();
  await page.getByLabel("Name", { exact: true }).fill("main");
  await page.locator("[name='settings/host']").fill("127.0.0.1");
  await page.locator("[name='settings/port']").fill(`${mailServer.port}`);
  await page.locator("[name='settings/tls']").selectOption("none");
  await page.locator("[name='settings/from']").fill("no-reply@example.com");
  await page.locator("main [type=submit]").click();
  await expect(page).not.toHaveURL(/new/);

  const pupils = empty.write("pupils.csv", "Student ID,Email,Class\n1,ada@example.com,7A\n");
  empty.run(["recipients", "import", pupils]);
  await home();
  await list.getByRole("link", { name: "Write" }).click();
  await page.getByRole("checkbox", { name: "7A" }).check();
  for (const name of ["Subject", "Text", "Your name"])
    await page.getByRole("textbox", { name, exact: true }).fill("Hello");
  await page.getByRole("button", { name: "Send…" }).click();
  await page.getByRole("button", { name: "Send to 1 person" }).click();
  await mailServer.mailTo("ada@example.com", "Hello");

  await home();
  await list.locator("a[href$=alerts]").click();
  await page.getByRole("button", { name: "Add a target" }).click();
  await page.getByLabel("Name").fill("office");
  await page.getByLabel("Webhook URL").fill("http://127.0.0.1:1/robot");
  await page.getByRole("button", { name: "Save target" }).click();
  await expect(page.getByRole("row", { name: "office" })).toBeVisible();

  await home();
  await list.getByRole("link", { name: "Create a key" }).click();
  await page.getByRole("button", { name: "New key" }).click();
  await page.getByRole("dialog").getByLabel("Name").fill("lms");
  await page.getByRole("dialog").locator("[type=submit]").click();
  const key = await page.locator(".shown-once code").innerText();
  await page.keyboard.press("Escape");

  await home();
  const command = await list.locator("code").innerText();
  await expectAccessible(page);
  await promisify(exec)(command, { env: { PATH: process.env.PATH, BELFRY_KEY: key } });
  await expect(list.getByText("Done")).toHaveCount(6);
  await expect.poll(() => mailServer.mails).toBe(2);

  await inChinese(page);
  await expectAccessible(page);
  await page.getByRole("button", { name: "隐藏此清单" }).click();
  await expect(page.getByText("快速上手")).toHaveCount(0);
});
