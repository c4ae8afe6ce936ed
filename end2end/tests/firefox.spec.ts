// Playwright drives only its own build of Firefox, so Puppeteer drives the system's, by WebDriver BiDi.

import puppeteer, { type Page } from "puppeteer-core";
import { program } from "../playwright.config";
import { violations } from "../support/axe";
import { test as base, expect } from "../support/test";

async function expectAccessible(page: Page): Promise<void> {
  expect(await violations((script) => page.evaluate(script))).toEqual([]);
}

const press = (page: Page, kind: string, text: string) =>
  page.locator(`${kind} ::-p-text(${text})`).click();

const expectText = (page: Page, text: string) =>
  expect
    .poll(() =>
      page
        .evaluate(() => document.querySelector("main")?.textContent)
        .catch(() => "a page is loading"),
    )
    .toContain(text);

const test = base.extend<{ firefox: Page }>({
  firefox: async ({ complaints }, use) => {
    const browser = await puppeteer.launch({
      browser: "firefox",
      executablePath: program("firefox-esr || command -v firefox"),
      defaultViewport: { width: 1280, height: 1200 },
    });
    const page = await browser.newPage();
    page.on("pageerror", (error) => complaints.push(`${error}`));
    await use(page);
    await browser.close();
  },
});

test("a letter is written and read in Firefox", async ({ empty, firefox: page }) => {
  const pupils = empty.write("pupils.csv", "Student ID,Name,Class\n001,Ada,7A\n");
  empty.run(["recipients", "import", pupils]);
  const { email, password } = empty.staff("office");
  await page.goto(`${empty.origin}/console/write`);
  await page.waitForSelector("body[data-hydrated]");
  await page.type("[name=email]", email);
  await page.type("[name=password]", `${password}\n`);
  await page.locator("[role=textbox][aria-label=Text]").click();
  await page.keyboard.type("Bring ");
  await page.keyboard.down("Control");
  await page.keyboard.press("b");
  await page.keyboard.up("Control");
  await page.keyboard.type("boots");
  await press(page, "main", "7A");
  await page.locator("[name='letter/from']").fill("The office");
  await page.locator("[role=textbox][aria-label=Subject]").click();
  await page.keyboard.type("Trip");
  await expectText(page, "The audience is 1 person.");
  await expectAccessible(page);
  await press(page, "main", "Send…");
  await press(page, "dialog[open]", "Send to 1");
  await expectText(page, "Finished for 1 of 1.");

  await page.setViewport({ width: 360, height: 720 });
  await page.goto(await empty.inboxLink("001"));
  await expectAccessible(page);
  await press(page, "main", "Trip");
  await expectText(page, "Mark as unread");
  expect(await page.$eval("main strong", (bold) => bold.textContent)).toBe("boots");
  await expectAccessible(page);
  await press(page, "body", "Preferences");
  await expectText(page, "Quiet hours");
  await press(page, "main", "Quiet hours");
  await expectAccessible(page);
  await page.locator("main .save button").click();
  await expect
    .poll(() => empty.api("GET", "/recipients/001/preferences"))
    .toMatchObject({ quiet_hours: { from: "22:00" } });
});
