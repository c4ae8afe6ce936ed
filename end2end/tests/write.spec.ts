import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import type { Belfry } from "../support/belfry";
import { activate, enter, tabTo, typeInto } from "../support/keyboard";
import { roster } from "../support/rosters";
import { type MailServer, test } from "../support/stand-ins";
import {
  expect,
  expectAccessible,
  goTo,
  hydrated,
  inChinese,
  openConsoleAs,
} from "../support/test";

const FAMILIES =
  "Student ID,Name,Class,Parent name,Parent email\n001,Ada,7A,Ann,ann@example.com\n002,Ben,7A,Bob,bob@example.com\n";
const PICTURE = readFileSync(roster("../../style/icon.png"));
const WORD = `<p class=MsoTitle>Trip</p><p class=MsoNormal style='color:red'>Bring <b>boots</b> *now* for 10<sup>3</sup><o:p></o:p></p>
  <p style='mso-list:l0 level1'><span style='mso-list:Ignore'>·<span>&nbsp;</span></span>Lunch</p>
  <p style='mso-list:l0 level1'><span style='mso-list:Ignore'>·</span>Coat</p>
  <table><tr><td colspan=2><p>Bus</p></td><td>Seat</td></tr><tr><td>a</td><td>b</td><td>c</td></tr></table>
  <script>alert(1)</script><img src=x><a href="javascript:alert(1)">{{ 7 * 7 }}</a>`;

const file = (name: string, content: string | Buffer) => ({
  name,
  mimeType: "",
  buffer: Buffer.from(content),
});
const press = (page: Page, name: string | RegExp) =>
  activate(page.getByRole("button", { name, exact: true }).last());
const box = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });

async function choose(
  page: Page,
  button: string,
  chosen: string | ReturnType<typeof file>,
): Promise<void> {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, button)]);
  await chooser.setFiles(chosen);
}

async function school(belfry: Belfry, { port }: MailServer): Promise<void> {
  const settings = { host: "127.0.0.1", port, tls: "none", from: "office@example.com" };
  await belfry.api("PUT", "/providers/main", { kind: "smtp", settings });
  belfry.run(["recipients", "import", belfry.write("families.csv", FAMILIES)]);
}

async function begin(page: Page, subject: string): Promise<void> {
  await activate(page.getByRole("radio", { name: /^Guardians|^Their guardians/ }));
  await enter(box(page, "Your name"), "The office");
  await typeInto(box(page, "Subject"), subject);
}

async function send(page: Page): Promise<void> {
  await press(page, "Send…");
  await activate(
    page.getByRole("dialog").getByRole("button", { name: /^(Send to|Schedule for) 2 people/ }),
  );
  await expect(page).toHaveURL(/announcements\/\d/);
}

test("a first letter with a picture and a PDF reaches a class's parents", async ({
  page,
  empty,
  mailServer,
}) => {
  await page.goto(empty.printed("Set up:"));
  await hydrated(page);
  await enter(page.getByLabel("School or organisation"), "Riverside");
  await enter(page.getByLabel("Email"), "head@example.com");
  await enter(page.getByLabel("Password"), "long enough to pass");
  await press(page, "Finish set-up");
  await expect(page.getByRole("heading", { name: "Home" })).toBeVisible();
  await hydrated(page);
  await expect(page.locator(".side nav :is(a, summary):visible")).toHaveCount(8);
  await activate(page.getByRole("link", { name: "Add an email provider" }));
  await enter(page.getByLabel("Name", { exact: true }), "main");
  await enter(page.locator("[name='settings/host']"), "127.0.0.1");
  await enter(page.locator("[name='settings/port']"), `${mailServer.port}`);
  await page.locator("[name='settings/tls']").selectOption("none");
  await enter(page.locator("[name='settings/from']"), "office@example.com");
  await press(page, "Save provider");
  await expect(page).not.toHaveURL(/new/);
  await goTo(page, "Home");
  await activate(page.getByRole("link", { name: "Import a roster" }));
  await page.getByLabel("Roster", { exact: true }).setInputFiles(file("families.csv", FAMILIES));
  await press(page, "Import 2 rows");
  await press(page, "Yes, import it");
  await expect(page.getByText("2 rows imported")).toBeVisible();

  await goTo(page, "Write");
  await activate(page.getByRole("checkbox", { name: "7A" }));
  await begin(page, "Trip for ");
  await press(page, "Learner's name");
  await tabTo(box(page, "Text"));
  await page.keyboard.press("End");
  await box(page, "Text").evaluate((body, html) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/html", html);
    clipboardData.setData("text/plain", "Trip");
    body.dispatchEvent(
      new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }),
    );
  }, WORD);
  await expect(box(page, "Text")).toContainText("for 10³");
  await press(page, "Picture");
  await page.getByRole("dialog").getByLabel("File").setInputFiles(file("bus.png", PICTURE));
  await enter(page.getByLabel("Description"), "The bus");
  await page.keyboard.press("Enter");
  await expect(box(page, "Text").getByRole("img", { name: "The bus" })).toBeVisible();
  await press(page, "Add a button");
  await enter(page.getByRole("dialog").getByLabel("Text"), "Pay now");
  await enter(page.getByRole("dialog").getByLabel("Address"), "example.com/pay");
  await page.keyboard.press("Enter");
  await choose(page, "Attach a file", file("同意书.pdf", "%PDF-1.7"));
  await expect(page.getByText("同意书.pdf")).toBeVisible();
  await expect(page.getByText("Draft saved")).toBeVisible();

  await page.reload();
  await expect(page.getByText("The audience is 2 people.")).toBeVisible();
  await activate(page.getByRole("checkbox", { name: "Email" }));
  await expect(page.getByText("Nothing would leave the inbox")).toBeVisible();
  await activate(page.getByRole("checkbox", { name: "Email" }));
  await expect(page.getByText("Nothing would leave the inbox")).toBeHidden();
  await expectAccessible(page);
  await press(page, "Send to me");
  await mailServer.mailTo("To: <head@example.com>", "[Test] Trip for Ada");
  await send(page);

  const mail = await mailServer.mailTo("bob@example.com", "Trip for Ben");
  expect(mail).toMatch(/Reply-To: <head@example.com>/);
  expect(mail).toMatch(
    /<h1.*>Trip<\/h1>[\s\S]*<strong>boots<\/strong> \*now\*[\s\S]*<li.*>Lunch<\/li>[\s\S]*\{\{ 7 \* 7 \}\}/,
  );
  expect(mail).not.toMatch(/alert\(|color:red/);
  expect(mailServer.taken.at(-1)).toMatch(/Content-ID: <\w+>[\s\S]*application\/pdf/);

  await page.setViewportSize({ width: 360, height: 720 });
  await activate(page.getByRole("link", { name: "Copy" }));
  await expect(box(page, "Text").getByRole("row").first().getByRole("cell")).toHaveText([
    "Bus",
    "",
    "Seat",
  ]);
  await inChinese(page);
  await expect(page.getByText("Trip for Ada")).toBeVisible();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  await expectAccessible(page);

  for (const list of ["scenarios", "templates"]) {
    await page.goto(`${empty.origin}/console/${list}`);
    await expect(page.locator(".row-link").first()).toBeVisible();
    await expect(page.locator(".row-link").filter({ hasText: /[a-z]/i })).toHaveText([]);
  }

  const { items } = await empty.api<{ items: { recipient: string }[] }>("GET", "/tasks");
  await page.goto(await empty.inboxLink(items[0].recipient));
  await activate(page.getByRole("link", { name: /^Trip for/ }));
  await expect(page.getByRole("img", { name: "The bus" })).not.toHaveJSProperty("naturalWidth", 0);
  await expect(page.locator(".files li")).toHaveText([/同意书.pdf/]);
  await expectAccessible(page);
});

test("each family gets only its own marks from a workbook", async ({ page, empty, mailServer }) => {
  await school(empty, mailServer);
  await openConsoleAs(page, empty, "office", "/write");
  await choose(page, "Choose a spreadsheet", file("marks.csv", "Id,Mark\n001,A\n001,B\n404,C\n"));
  await begin(page, "Marks");
  await expect(page.getByRole("alert").getByRole("listitem")).toHaveText([
    /Row 3: .* also in row 2/,
    /Row 4: no learner has the id 404/,
  ]);
  await choose(page, "Choose a spreadsheet", roster("marks.xlsx"));
  await typeInto(box(page, "Text"), "Result: ");
  await press(page, "Mark");
  await press(page, "Fee");
  const preview = page.getByRole("region", { name: "Preview" });
  await expect(preview).toContainText(/For Ada \(1 of 2\).*Result: 85.5%£1,200.50/);
  await press(page, "Next");
  await expect(preview).toContainText(/For Ben \(2 of 2\).*Result: 60.0%£80.00/);
  await expectAccessible(page);
  await send(page);
  expect(await mailServer.mailTo("ann@example.com", "85.5%")).not.toContain("60.0%");
  expect(await mailServer.mailTo("bob@example.com", "60.0%")).not.toContain("85.5%");
  await mailServer.mailTo("ann@example.com", "Ada");
  expect(mailServer.mails).toBe(2);

  await goTo(page, "Write");
  await enter(box(page, "Subject"), "First");
  await expect(page).toHaveURL(/draft=/);
  await goTo(page, "Write");
  await expect(box(page, "Subject")).toHaveText("");
  await page.goBack();
  await expect(box(page, "Subject")).toHaveText("First");
});

test("a weekly notice keeps its time across a clock change", async ({
  page,
  empty,
  mailServer,
}) => {
  await school(empty, mailServer);
  await openConsoleAs(page, empty, "admin", "/settings");
  await enter(page.getByLabel("Time zone"), "Europe/London");
  await page.keyboard.press("Enter");
  await expect(page.getByText("The settings are saved")).toBeVisible();
  await goTo(page, "Write");
  await activate(page.getByRole("checkbox", { name: "7A" }));
  await begin(page, "Swimming");
  await typeInto(box(page, "Text"), "Bring a towel.");
  await activate(page.getByRole("radio", { name: "Every week" }));
  await activate(page.getByRole("checkbox", { name: "Monday" }));
  for (const [label, value] of [
    ["First day", "2099-03-20"],
    ["Last day", "2099-04-14"],
    ["At", "08:00"],
    ["Not on", "2099-04-06"],
  ]) {
    await enter(page.getByLabel(label, { exact: true }).first(), value);
  }
  await send(page);
  const repeat = page.url();
  // This browser is in Shanghai.
  await expect(
    page.getByRole("region", { name: /^Unchanged days to come/ }).locator("time"),
  ).toHaveText([/23.*16:00/, /30.*15:00/, /13.*15:00/]);
  await expectAccessible(page);
  await activate(page.getByRole("link", { name: "Change" }).nth(1));
  await typeInto(box(page, "Text"), "Gala! ");
  await send(page);
  await page.goto(repeat);
  await expect(
    page.getByRole("region", { name: "Changed and skipped days" }).getByRole("listitem"),
  ).toHaveText(["2099-03-30: replaced by another message", "2099-04-06: skipped"]);
  await goTo(page, "Home");
  await expect(page.getByRole("row", { name: /Swimming/ })).toHaveCount(3);
  await expectAccessible(page);

  await page.goto("about:blank");
  await empty.restart("SIGKILL", [], "2099-03-30 07:00:01 UTC");
  await mailServer.mailTo("ann@example.com", "Gala!");
  await mailServer.mailTo("bob@example.com", "Gala!");
  await empty.restart("SIGTERM", [], "2099-04-13 07:00:01 UTC");
  await expect.poll(() => mailServer.mails).toBe(4);
});

test("an exam timetable is imported, with one move and one extension", async ({
  page,
  empty,
  mailServer,
}) => {
  await school(empty, mailServer);
  await openConsoleAs(page, empty, "office", "/upcoming");
  await activate(page.getByRole("link", { name: "Import a timetable" }));
  const timetable = (date: string) =>
    file(
      "exams.csv",
      `Exam,Class,Date,Time\nOptics,7A,2099-01-15,09:00\nAlgebra,7a,${date},2 pm\n`,
    );
  await choose(page, "Choose a spreadsheet", timetable("03/04/2099"));
  await press(page, "Check it");
  await expect(page.getByRole("alert")).toContainText(/Row 3: .* is not a clear date/);
  await choose(page, "Choose a spreadsheet", timetable("2099/1/16"));
  await expect(page.getByRole("alert")).toBeHidden();
  await press(page, "Check it");
  await expect(page.getByRole("row", { name: /Algebra/ })).toContainText("New");
  await expectAccessible(page);
  await press(page, "Import 2 deadlines");

  await activate(page.getByRole("table").getByRole("link", { name: "Optics" }));
  const setTime = async (time: string) => {
    await enter(page.getByRole("dialog").locator("[name=at]"), time);
    await press(page, "Save the time");
  };
  await press(page, "Move");
  await setTime("2099-01-20T10:00");
  await expect(page.getByRole("row", { name: "Ada" })).toContainText(/20.*10:00.*19.*10:00/);
  await activate(
    page.getByRole("row", { name: "Ben" }).getByRole("button", { name: "Give an extension" }),
  );
  await setTime("2099-01-19T10:00");
  await expect(page.getByText("Must be later than the deadline")).toBeVisible();
  await setTime("2099-01-27T10:00");
  await expect(page.getByRole("row", { name: "Ben" })).toContainText(/27.*Extension.*26/);
  await expectAccessible(page);

  await goTo(page, "Upcoming");
  await press(page, "Add a deadline");
  await enter(box(page, "Exam"), "Spelling");
  await enter(
    page.getByLabel("Due"),
    `${new Date(Date.now() + 8 * 3_600_000).toISOString().slice(0, 10)}T23:59`,
  );
  await activate(page.getByRole("checkbox", { name: "7A" }));
  await expectAccessible(page);
  await press(page, "Add a deadline");
  await expect(page.getByRole("heading", { name: "Spelling" })).toBeVisible();
  await goTo(page, "Upcoming");
  await expect(page.locator(".calendar [aria-current]")).toContainText("Spelling");
  await expectAccessible(page);

  await page.goto("about:blank");
  await empty.restart("SIGKILL", [], "2099-01-22 00:00 UTC");
  await openConsoleAs(page, empty, "support", "/upcoming");
  await expect(page.getByRole("region", { name: /^Passed/ }).getByRole("link")).toHaveText([
    "Optics",
  ]);
  await enter(page.getByLabel("Find anything"), "ad");
  await page.keyboard.press("Enter");
  await expect(
    page.getByRole("main").getByRole("link", { name: /^(Ada|Dead letters)/ }),
  ).toHaveCount(2);
  await expectAccessible(page);
});
