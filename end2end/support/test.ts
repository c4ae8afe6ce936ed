import { basename, join } from "node:path";

import {
  type Browser,
  type BrowserContext,
  test as base,
  expect,
  type Page,
} from "@playwright/test";
import { violations } from "./axe";
import { type Account, Belfry, type Role } from "./belfry";

export { expect };

/** Chromium logs every refusal, which screens word and tests ask for. */
const REFUSAL = /^Failed to load resource: the server responded with a status of 4\d\d/;

type PerTest = {
  /** An install with nothing in it. */
  empty: Belfry;
  /** A demo for a test that would spoil the shared one. */
  ownDemo: Belfry;
  /** What the browser complained of. A test fails unless it ends empty. */
  complaints: string[];
  /** A second person's browser, with cookies of its own. */
  colleague: Page;
};

function serving(kind: "demo" | "empty") {
  return async (
    { browser }: { browser: Browser },
    use: (belfry: Belfry) => Promise<void>,
  ): Promise<void> => {
    const belfry = await Belfry.start(kind);
    await use(belfry);
    // An open page would complain that its server has gone.
    const pages = browser.contexts().flatMap((context) => context.pages());
    await Promise.all(pages.map((page) => page.close()));
    await belfry.stop();
  };
}

function listen(context: BrowserContext, complaints: string[]): void {
  context.on("weberror", (error) => complaints.push(error.error().message));
  // Hydration faults and breaches of the content security policy arrive here too.
  context.on("console", (message) => {
    const serious = ["error", "warning"].includes(message.type());
    if (serious && !REFUSAL.test(message.text())) complaints.push(message.text());
  });
}

/** `demo` is shared by a worker's tests, so each uses recipients of its own. */
export const test = base.extend<PerTest, { demo: Belfry }>({
  demo: [serving("demo"), { scope: "worker" }],
  ownDemo: serving("demo"),
  empty: serving("empty"),
  complaints: [
    async ({ context }, use) => {
      const complaints: string[] = [];
      listen(context, complaints);
      await use(complaints);
      expect(complaints).toEqual([]);
    },
    { auto: true },
  ],
  colleague: async ({ browser, complaints }, use) => {
    const context = await browser.newContext();
    listen(context, complaints);
    await use(await context.newPage());
    await context.close();
  },
});

export async function hydrated(page: Page): Promise<void> {
  await expect(page.locator("body[data-hydrated]")).toBeAttached();
}

export async function submitSignIn(page: Page, email: string, password: string): Promise<void> {
  await page.locator("[name=email]").fill(email);
  await page.locator("[name=password]").fill(password);
  await page.locator("[type=submit]").click();
}

/** Signs in without the form, and opens a page of the console. */
export async function openConsole(
  page: Page,
  belfry: Belfry,
  path: string,
  account: Account = belfry.account,
): Promise<void> {
  const signedIn = await page.request.post(`${belfry.origin}/console/api/sign-in`, {
    headers: { origin: belfry.origin },
    data: account,
  });
  await expect(signedIn).toBeOK();
  await page.goto(`${belfry.origin}/console${path}`);
  await hydrated(page);
}

/** Opens a page of the console as a new staff member of one role, and gives their account. */
export async function openConsoleAs(
  page: Page,
  belfry: Belfry,
  role: Role,
  path: string,
): Promise<Account> {
  const account = belfry.staff(role);
  await openConsole(page, belfry, path, account);
  return account;
}

let pictures = 0;

/**
 * Checks the page as it stands, light and dark.
 * With `SCREENSHOTS` set to a folder, it also saves a picture of each there.
 */
export async function expectAccessible(page: Page): Promise<void> {
  const picture = `${basename(base.info().file, ".spec.ts")}-${base.info().line}-${++pictures}`;
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    if (process.env.SCREENSHOTS) {
      const path = join(process.env.SCREENSHOTS, `${picture}-${colorScheme}.png`);
      await page.screenshot({ path, fullPage: true, caret: "initial" });
    }
    // Only the colours differ in the dark.
    const runOnly = colorScheme === "dark" ? ["color-contrast", "link-in-text-block"] : undefined;
    const found = await violations((script) => page.evaluate(script), runOnly);
    expect(found, colorScheme).toEqual([]);
  }
}

/** Turns the console to Chinese, for the rest of the test. */
export async function inChinese(page: Page): Promise<void> {
  await page.locator("button[name=language][value=zh-CN]").click();
  await expect(page.locator("html")).toHaveAttribute("lang", "zh-CN");
  await hydrated(page);
}

/** Follows a link of the navigation, which may be in a fold. */
export async function goTo(page: Page, name: string): Promise<void> {
  const link = page.locator(".side nav").getByRole("link", { name, includeHidden: true }).first();
  if (await link.isHidden()) await link.locator("xpath=../summary").click();
  await link.click();
}

/** For a test that aborts requests. Clears the complaints about those, and fails on any other. */
export function expectOnlyAborted(complaints: string[]): void {
  expect(complaints.splice(0).filter((each) => !each.includes("net::ERR_FAILED"))).toEqual([]);
}
