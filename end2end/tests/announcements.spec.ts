import type { Page } from "@playwright/test";
import { roster } from "../support/rosters";
import {
  expect,
  expectAccessible,
  goTo,
  inChinese,
  openConsole,
  openConsoleAs,
  test,
} from "../support/test";

async function write(page: Page, title: string): Promise<void> {
  await page.getByLabel("Title", { exact: true }).fill(title);
  await page.getByLabel("Text", { exact: true }).fill("The campus is closed today.");
}

async function confirm(page: Page, action: string): Promise<void> {
  await page.getByRole("button", { name: action }).click();
  await page.getByRole("dialog").getByRole("button", { name: action }).click();
}

test("a large announcement waits for a second person, and can be withdrawn", async ({
  page,
  colleague,
  ownDemo,
}) => {
  await openConsole(page, ownDemo, "/settings");
  await page.getByLabel("Approval is needed above").fill("5");
  await page.getByRole("button", { name: "Set the number" }).click();
  await expect(page.getByText("The settings are saved")).toBeVisible();

  await openConsoleAs(page, ownDemo, "operator", "/announcements/new");
  await page.getByRole("button", { name: "Show the forecast" }).click();
  await expect(page.getByLabel("Title", { exact: true })).toHaveAttribute("aria-invalid", "true");
  await expect(page.getByText("needs at least one group")).toBeVisible();
  await write(page, "Snow");
  await page.getByRole("radio", { name: "Everyone" }).check();
  await page.getByRole("button", { name: "Show the forecast" }).click();
  await expect(page.getByText("The audience is 8 people.")).toBeVisible();
  await write(page, "Snow <b>day</b>");
  await expect(page.getByRole("button", { name: "Ask for approval" })).toBeHidden();
  await page.getByRole("button", { name: "Show the forecast" }).click();
  await page.getByRole("button", { name: "Ask for approval" }).click();
  await expect(page.getByRole("heading", { level: 1, name: "Snow <b>day</b>" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Approve and send" })).toBeHidden();

  await openConsoleAs(colleague, ownDemo, "approver", "/announcements");
  await colleague.getByRole("link", { name: "Snow <b>day</b>" }).click();
  await confirm(colleague, "Approve and send");
  await expect(page.getByText("Finished for 8 of 8.")).toBeVisible();

  await confirm(page, "Withdraw");
  await expect(page.getByText("Removed from the inbox: 8")).toBeVisible();
  await inChinese(page);
  await expectAccessible(page);
  await colleague.goto(await ownDemo.inboxLink("9527"));
  await expect(colleague.getByText("Snow")).toHaveCount(0);
});

test("a scheduled announcement is upcoming, and can be paused and cancelled", async ({
  page,
  ownDemo,
}) => {
  await openConsoleAs(page, ownDemo, "operator", "/announcements/new");
  await write(page, "Open day");
  await page.getByRole("checkbox", { name: "statistics-101" }).check();
  await page.getByLabel("Send later").fill("2099-01-15T09:00");
  await page.getByRole("button", { name: "Show the forecast" }).click();
  await page.getByRole("button", { name: "Schedule for 5 people" }).click();
  await expect(page.getByText("Scheduled", { exact: true })).toBeVisible();

  await goTo(page, "Upcoming");
  await expect(page.getByRole("row", { name: /^Introduction to Statistics/ })).toContainText(
    "Next reminder",
  );
  await expect(page.getByRole("row", { name: /Open day/ })).toContainText("statistics-101");
  await expectAccessible(page);

  await page.getByRole("link", { name: "Open day" }).click();
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
  await confirm(page, "Cancel the rest");
  await expect(page.getByText("Cancelled", { exact: true })).toBeVisible();
  await goTo(page, "Upcoming");
  await expect(page.getByRole("row", { name: /数据保护培训/ })).toBeVisible();
  await expect(page.getByRole("link", { name: "Open day" })).toBeHidden();
  await inChinese(page);
  await expectAccessible(page);
});

test("an imported class gets what the forecast said", async ({ page, ownDemo }) => {
  const channels = [{ channel: "in_app" }, { channel: "email" }];
  await ownDemo.api("PUT", "/scenarios/class.news", {
    name: "Class news",
    template: "certificate.issued",
    channels,
  });
  await openConsole(page, ownDemo, "/recipients/import");
  await page.getByLabel("Roster", { exact: true }).setInputFiles(roster("class-gb18030.csv"));
  await page.getByLabel("Encoding").selectOption("gb18030");
  await page.locator("[name=region]").fill("CN");
  await page.locator("[name=group]").fill("高数一班");
  await page.getByRole("button", { name: "Import 3 rows" }).click();
  await page.getByRole("button", { name: "Yes, import it" }).click();
  await expect(page.getByText("3 rows imported")).toBeVisible();
  await ownDemo.api("PUT", "/recipients/002704", { email: null });

  await goTo(page, "Announcements");
  await page.getByRole("link", { name: "Use a ready-made message" }).click();
  await page.getByLabel("Kind of message").selectOption("Class news");
  await page.getByLabel("Certificate", { exact: true }).fill("高等数学");
  await page.getByLabel("Find a group").fill("高数");
  await expect(page.getByRole("checkbox")).toHaveCount(1);
  await page.getByRole("checkbox", { name: "高数一班" }).check();
  await page.getByRole("button", { name: "Show the forecast" }).click();
  const cells = (table: string) => page.locator(`.table[aria-label^=${table}] td`);
  const missed = /^(?=.*has no address on this channel: 1)(?=.*Only to a sandbox: 2)/;
  const unopened = "Only an inbox that they never opened: 3";
  await expect(cells("Forecast")).toHaveText([
    "Inbox",
    "0",
    "3",
    unopened,
    "Email",
    "0",
    "3",
    missed,
  ]);
  await expectAccessible(page);

  await page.getByRole("button", { name: "Send to 3 people" }).click();
  await expect(page.getByText("Finished for 3 of 3.")).toBeVisible();
  await expect(cells("Result")).toHaveText([
    "Inbox",
    "0",
    "3",
    "0",
    unopened,
    "Email",
    "0",
    "3",
    "0",
    missed,
  ]);
  await expectAccessible(page);
  await goTo(page, "Announcements");
  await expect(page.getByRole("row", { name: /高等数学/ })).toContainText("Done");
  await expectAccessible(page);
});
