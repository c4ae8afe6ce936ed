import { createHmac } from "node:crypto";
import type { Page } from "@playwright/test";
import type { Belfry } from "../support/belfry";
import { type MailServer, test } from "../support/stand-ins";
import {
  expect,
  expectAccessible,
  goTo,
  hydrated,
  inChinese,
  openConsole,
  submitSignIn,
} from "../support/test";

const PASSWORD = "a password of my own";

async function lendMail(belfry: Belfry, { port }: MailServer): Promise<void> {
  const settings = { host: "127.0.0.1", port, tls: "none", from: "Platform <mail@example.com>" };
  await belfry.api("PUT", "/providers/mail", { kind: "smtp", settings, shared: true });
}

async function invite(page: Page, email: string, role: RegExp, group?: string): Promise<void> {
  await goTo(page, "Staff");
  await hydrated(page);
  await page.getByRole("button", { name: "Invite somebody" }).click();
  await page.getByLabel("Email").fill(email);
  await page.getByRole("checkbox", { name: role }).check();
  if (group) await page.getByRole("checkbox", { name: group }).check();
  await page.getByRole("button", { name: "Create the link" }).click();
  await expect(page.getByText("The invitation has been mailed")).toBeVisible();
}

async function followLink(page: Page, mail: string): Promise<void> {
  await page.context().clearCookies();
  await page.goto(mail.match(/http\S+token=[\w.-]+/)?.[0] ?? "no link");
  await hydrated(page);
  await page.getByLabel("New password").fill(PASSWORD);
  await page.getByRole("button", { name: "Save and sign in" }).click();
  await expect(page.getByRole("button", { name: "Sign out", exact: true })).toBeVisible();
  await hydrated(page);
}

test("two schools each send under their own name and colours", async ({
  page,
  colleague,
  empty,
  mailServer,
}) => {
  test.slow();
  await lendMail(empty, mailServer);
  const channels = [{ channel: "in_app" }, { channel: "email" }];
  const scenario = { name: "Class news", template: "certificate.issued", channels };
  await empty.api("PUT", "/scenarios/class.news", scenario);
  await openConsole(page, empty, "/settings", empty.staff("admin"));
  await expect(page.getByText(/organisation/i).and(page.getByRole("link"))).toHaveCount(0);

  for (const [key, name, colour] of [
    ["north", "North School", "#0a7d55"],
    ["south", "South School", "#9d174d"],
  ]) {
    await page.goto(`${empty.origin}/console/organisations`);
    await hydrated(page);
    await page.getByRole("button", { name: "New organisation" }).click();
    await page.getByLabel("Name", { exact: true }).fill(name);
    await page.getByLabel("Key").fill(key);
    await page.getByRole("button", { name: "Create the organisation" }).click();
    await expect(page.getByRole("heading", { level: 1, name })).toBeVisible();
    await page.getByRole("main").getByRole("link", { name: "Staff" }).click();
    await expect(page.locator(".switcher")).toHaveText(name);
    await invite(page, `head@${key}.example.com`, /^Admin/);

    await followLink(colleague, await mailServer.mailTo(`head@${key}`));
    await expect(colleague.getByRole("link", { name: "Organisations" })).toHaveCount(0);
    await goTo(colleague, "Brand");
    await colleague.locator("[name=colour]").fill(colour);
    await colleague.getByLabel("Replies go to").fill(`office@${key}.example.com`);
    await colleague.getByRole("button", { name: "Save brand" }).click();
    await expect(colleague.getByText("Saved. Emails will")).toBeVisible();

    const own = empty.run(["key", "create", "lms", "--scope", "send", "--organisation", key]);
    for (const id of ["1", "2"]) {
      const pupil = { name: `Pupil ${id}`, email: `pupil${id}@${key}.example.com` };
      await empty.api("PUT", `/recipients/${id}`, pupil, own);
      await empty.api("PUT", `/groups/class-${id}/members`, { recipients: [id] }, own);
    }
    await invite(colleague, `teacher@${key}.example.com`, /^Teacher/, "class-1");

    await followLink(colleague, await mailServer.mailTo(`teacher@${key}`));
    await expect(colleague.getByRole("navigation").getByRole("link")).toHaveText([
      "Home",
      "Write",
      "Announcements",
      "Upcoming",
    ]);
    await goTo(colleague, "Announcements");
    await colleague.getByRole("link", { name: "Use a ready-made message" }).first().click();
    await colleague.getByLabel("Kind of message").selectOption("Class news");
    await colleague.getByLabel("Certificate", { exact: true }).fill("Swimming");
    await expect(colleague.getByRole("checkbox")).toHaveCount(1);
    await colleague.getByRole("checkbox", { name: "class-1" }).check();
    await colleague.getByRole("button", { name: "Show the forecast" }).click();
    if (key === "north") await expectAccessible(colleague);
    await colleague.getByRole("button", { name: "Send to 1 person" }).click();
    await expect(colleague.getByRole("row", { name: /Pupil 1/ })).toBeVisible();

    const mail = await mailServer.mailTo(`pupil1@${key}`);
    expect(mail).toContain(`From: "${name}" <mail@example.com>`);
    expect(mail).toContain(`Reply-To: <office@${key}.example.com>`);
    expect(mail).toContain(colour);
  }
  expect(mailServer.mails).toBe(6);
  await expectAccessible(colleague);

  await page.goto(`${empty.origin}/console/organisations`);
  await hydrated(page);
  await expectAccessible(page);
  await page
    .getByRole("row", { name: "North School" })
    .getByRole("link", { name: "Manage" })
    .click();
  await page.getByRole("button", { name: "Suspend" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Suspend" }).click();
  await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
  await inChinese(page);
  await expectAccessible(page);
});

/** What an authenticator app shows, `steps` of 30 seconds from now. */
function codeFor(secret: string, steps: number): string {
  const digits = [...secret.replaceAll(" ", "")];
  const bits = digits.map((digit) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(digit));
  const key = bits.reduce((sum, five) => sum * 32n + BigInt(five), 0n);
  const step = (Math.floor(Date.now() / 30_000) + steps).toString(16).padStart(16, "0");
  const mac = createHmac("sha1", Buffer.from(key.toString(16).padStart(40, "0"), "hex"));
  const digest = mac.update(Buffer.from(step, "hex")).digest();
  return `${(digest.readUInt32BE(digest[19] & 15) & 0x7fffffff) % 1e6}`.padStart(6, "0");
}

test("a forgotten password is replaced by mail, and a second factor is added", async ({
  page,
  empty,
  mailServer,
}) => {
  const { email } = empty.staff("admin");
  await lendMail(empty, mailServer);
  await page.goto(`${empty.origin}/console`);
  await page.getByRole("link", { name: "Forgot your password?" }).click();
  await hydrated(page);
  await page.getByLabel("Email").fill(email);
  await page.getByRole("button", { name: "Mail me a link" }).click();
  await followLink(page, await mailServer.mailTo(email));

  await page.getByRole("link", { name: email }).click();
  await page.getByRole("button", { name: "Add a second factor" }).click();
  await page.getByRole("dialog").getByLabel("Current password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  const secret = await page.getByRole("main").locator("code").innerText();
  await expectAccessible(page);
  await page.getByLabel("Code", { exact: true }).fill(codeFor(secret, 0));
  await page.getByRole("button", { name: "Turn on" }).click();
  await expect(page.getByText("Keep these codes somewhere safe")).toBeVisible();
  await expectAccessible(page);

  await page.context().clearCookies();
  await page.reload();
  await hydrated(page);
  await submitSignIn(page, email, PASSWORD);
  await page.getByLabel("Code").fill(codeFor(secret, 1));
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Sign out", exact: true })).toBeVisible();
});
