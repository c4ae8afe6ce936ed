import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import type { Belfry } from "../support/belfry";
import { type MailServer, test } from "../support/stand-ins";
import {
  expect,
  expectAccessible,
  goTo,
  hydrated,
  inChinese,
  openConsoleAs,
} from "../support/test";

const PHONE = { width: 390, height: 844 };
test.use({ viewport: PHONE });

const ROSTER = `Student ID,Name,Class,Parent 1 Name,Parent 1 Email,Parent 2 Name,Parent 2 Email
1,Ann Li,7A,Mei Li,mei@example.com,,
2,Bob Li,7A,Mei Li,mei@example.com,,
3,Cai Wu,7A,Jun Wu,jun@example.com,Lan Wu,lan@example.com
4,Dan Roe,7B,,,,
`;

async function addMail(belfry: Belfry, { port }: MailServer): Promise<void> {
  const settings = { host: "127.0.0.1", port, tls: "none", from: "office@example.com" };
  await belfry.api("PUT", "/providers/mail", { kind: "smtp", settings });
}

async function importRoster(page: Page, text: string): Promise<void> {
  const file = { name: "pupils.csv", mimeType: "text/csv", buffer: Buffer.from(text) };
  await page.getByLabel("Roster", { exact: true }).setInputFiles(file);
}

function itemLink(mail: string): string {
  return mail.match(/http:[^\s"]+\/m\/[\w-]{24}/)?.[0] ?? "no link";
}

async function expectToFit(page: Page): Promise<void> {
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
  await expectAccessible(page);
}

test("an office asks for consent, and a parent answers for each twin from the mail", async ({
  page,
  colleague: parent,
  empty,
  mailServer,
}) => {
  test.slow();
  await addMail(empty, mailServer);
  await parent.setViewportSize(PHONE);
  await openConsoleAs(page, empty, "office", "/recipients/import");
  await importRoster(page, ROSTER);
  await expect(page.getByText("New guardians: 3. New links to a learner: 4.")).toBeVisible();
  await page.getByRole("button", { name: "Import 4 rows" }).click();
  await expect(page.getByRole("dialog")).toContainText("2 new groups: 7A, 7B.");
  await page.getByRole("button", { name: "Yes, import it" }).click();
  await expect(page.getByText("4 rows imported")).toBeVisible();

  await goTo(page, "Announcements");
  await page.getByRole("link", { name: "Use a ready-made message" }).click();
  await page.getByLabel("Kind of message").selectOption("Consent");
  await page.getByLabel("activity").fill("Zoo trip");
  await page.getByLabel("details").fill("We leave at 09:00 on Friday.");
  await page.getByRole("checkbox", { name: "7A" }).check();
  await expect(page.getByRole("radio", { name: "Their guardians" })).toBeChecked();
  await page.getByRole("button", { name: "Show the forecast" }).click();
  await expect(page.getByRole("button", { name: /^Send to/ })).toBeVisible();
  await expectToFit(page);
  await page.getByRole("button", { name: /^Send to/ }).click();

  await parent.goto(itemLink(await mailServer.mailTo("mei@example.com", "Ann Li")));
  await parent.getByLabel("Comment").fill("No nuts, please");
  await parent.getByRole("button", { name: "Yes" }).dblclick();
  await expect(parent.getByText("Your answer: Yes")).toBeVisible();
  await expectToFit(parent);
  await parent.goto(itemLink(await mailServer.mailTo("mei@example.com", "Bob Li")));
  await parent.getByRole("button", { name: "No", exact: true }).click();
  await expect(parent.getByText("Your answer: No")).toBeVisible();

  const list = (name: string) => page.getByRole("region", { name, exact: true });
  await expect(list("Yes")).toContainText(/Ann Li.*No nuts, please/);
  await expect(list("No")).toContainText("Bob Li");
  await page.getByRole("button", { name: "Remind this one" }).click();
  for (const name of ["jun", "lan"]) await mailServer.mailTo(`${name}@example.com`, "Reminder:");
  expect(mailServer.mails).toBe(6);
  await expectToFit(page);

  const results = async () => {
    const download = page.waitForEvent("download");
    await page.getByRole("link", { name: "Export" }).click();
    const text = readFileSync(await (await download).path(), "utf8");
    return text.match(/^\d,[\w ]+,\w+/gm);
  };
  expect(await results()).toEqual(["1,Ann Li,yes", "2,Bob Li,no", "3,Cai Wu,none"]);
  await list("Not seen").getByRole("button", { name: "Record" }).click();
  await page.getByRole("dialog").getByRole("radio", { name: "Yes" }).check();
  await page.getByRole("button", { name: "Record an answer" }).click();
  await expect(list("Yes")).toContainText("recorded by staff");

  await page.getByRole("link", { name: "Change it and ask again" }).click();
  await expect(page.getByLabel("activity")).toHaveValue("Zoo trip");
  await page.getByLabel("details").fill("We now leave on Monday.");
  await page.getByRole("button", { name: "Show the forecast" }).click();
  await page.getByRole("button", { name: /^Send to/ }).click();
  await mailServer.mailTo("mei@example.com", "Monday");

  await parent.reload();
  await expect(parent.getByText("This question has closed")).toBeVisible();
  await parent.getByRole("link", { name: "See all your messages" }).click();
  await parent.getByLabel("Email or phone number").fill("Mei@example.com");
  await expectToFit(parent);
  await parent.getByRole("button", { name: "Send me a code" }).click();
  const mail = await mailServer.mailTo("ei@example.com", "verification code");
  const code = mail.match(/[ >](\d{6})[ .<]/);
  await parent.reload();
  await parent.getByLabel("Code", { exact: true }).fill(code?.[1] ?? "no code");
  await expectToFit(parent);
  await parent.getByRole("button", { name: "Sign in" }).click();
  await parent.getByRole("link", { name: "Bob Li", exact: true }).click();
  await expect(parent.getByText("About Bob Li")).toHaveCount(2);
  await expectToFit(parent);
  await parent.getByRole("button", { name: "Yes" }).click();
  await expect(parent.getByText("Your answer: Yes")).toBeVisible();
  await expect(list("Yes")).toContainText("Bob Li");
  await parent.getByRole("button", { name: "Sign out", exact: true }).click();
  await expect(parent.getByRole("link", { name: "Sign in with a code" })).toBeVisible();
});

test("an emergency takes three presses, and the drill says what to mend", async ({
  page,
  colleague,
  empty,
  mailServer,
}) => {
  await addMail(empty, mailServer);
  await openConsoleAs(page, empty, "admin", "/recipients/import");
  await importRoster(page, ROSTER);
  await page.getByRole("button", { name: "Import 4 rows" }).click();
  await page.getByRole("button", { name: "Yes, import it" }).click();
  await expect(page.getByText("4 rows imported")).toBeVisible();
  await page.getByLabel("Replace the groups").check();
  await importRoster(page, "id,class\n1,7A\n2,7A");
  await expect(page.getByRole("region", { name: "Members who leave" })).toContainText("Cai Wu");

  await goTo(page, "Drill");
  await expect(page.getByText("No adult can be reached for 1 of 4 learners.")).toBeVisible();
  await expectToFit(page);
  await page.getByRole("link", { name: "Add a guardian" }).click();
  await page.getByRole("button", { name: "Add a guardian" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name", { exact: true }).fill("Pat Roe");
  await dialog.getByLabel("Email").fill("pat@example.com");
  await dialog.getByRole("button", { name: "Add a guardian" }).click();
  await expect(page.getByRole("link", { name: "Pat Roe" })).toBeVisible();
  await expectToFit(page);

  await page.goto(`${empty.origin}/console`);
  await hydrated(page);
  for (const control of [
    page.getByRole("link", { name: "Emergency" }),
    page.getByRole("button", { name: "Lockdown" }),
    page.getByRole("button", { name: "Send now" }),
  ]) {
    await expect(control).toBeInViewport();
    await expectToFit(page);
    await control.click();
  }
  await colleague.goto(itemLink(await mailServer.mailTo("mei@example.com", "lockdown")));
  await colleague.getByRole("button", { name: "I have seen this" }).click();
  await expect(page.getByText("No adult has acknowledged for 2 learners")).toBeVisible();
  await expectToFit(page);
  await page.getByRole("button", { name: "Send the all-clear" }).click();
  await page.getByRole("button", { name: "Send now" }).click();
  await mailServer.mailTo("pat@example.com", "All clear");
  await inChinese(page);
  await expectToFit(page);
});
