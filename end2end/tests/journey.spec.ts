import type { Page } from "@playwright/test";
import { button, card, field, tab } from "../support/editor";
import { expect, expectAccessible, goTo, openConsoleAs, test } from "../support/test";

async function submit(page: Page): Promise<void> {
  await button(page, "Submit for review").click();
  await button(page.getByRole("dialog"), "Submit").click();
  await expect(page.getByRole("main").locator(".badge").first()).toHaveText("In review");
}

test("words go from an operator, past an approver, to learners, and back", async ({
  page,
  colleague,
  ownDemo,
}) => {
  const titles = async (book: string): Promise<string[]> => {
    const recipients = [
      { id: "ann", locale: "en" },
      { id: "bo", locale: "zh-CN" },
    ];
    await ownDemo.send({ scenario: "library.overdue", recipients, variables: { book } });
    const newest = async ({ id }: { id: string }) => {
      const { token } = await ownDemo.api<{ token: string }>("POST", `/recipients/${id}/token`);
      const headers = { authorization: `Bearer ${token}` };
      return (await (await fetch(`${ownDemo.origin}/api/v1/inbox`, { headers })).json()).items[0]
        .title;
    };
    return Promise.all(recipients.map(newest));
  };
  const approve = async (): Promise<void> => {
    await button(colleague, "Approve").click();
    await expect(colleague.getByRole("main").locator(".badge").first()).toHaveText("Live");
  };

  await openConsoleAs(page, ownDemo, "operator", "/templates");
  await page.getByRole("link", { name: "New template" }).click();
  await field(page, "Name").fill("Overdue book");
  await field(page, "Code").fill("exam.reminder");
  await page.getByRole("checkbox", { name: /^Email/ }).uncheck();
  await button(page, "Create and write").click();
  await expect(field(page, "Code")).toHaveAttribute("aria-invalid", "true");
  await expectAccessible(page);
  await field(page, "Code").fill("library.overdue");
  await button(page, "Create and write").click();

  await field(page, "Title").fill("{{ book }} is overdue");
  await expect(card(page, "Checks")).toContainText("There is no variable named “book”.");
  await expectAccessible(page);
  await button(page, "Add a variable").click();
  await field(page, "Variable").fill("book");
  await field(page, "Example").fill("Middlemarch");
  await expect(card(page, "Preview")).toContainText("Middlemarch is overdue");
  await tab(page, "简体中文").click();
  await field(page, "Title").click();
  await button(page, "Book").click();
  await page.keyboard.insertText("已逾期");
  await expect(card(page, "Checks")).toContainText("No errors");
  await submit(page);

  await openConsoleAs(colleague, ownDemo, "approver", "/reviews");
  await colleague.getByRole("link", { name: "Overdue book" }).click();
  await expect(colleague.getByRole("main")).toContainText("Middlemarch is overdue");
  await approve();

  await page.getByRole("link", { name: "library.overdue" }).click();
  await page.getByRole("link", { name: "Use in a new scenario" }).click();
  await field(page, "Code").fill("library.overdue");
  await button(page, "Create scenario").click();
  await expect(page).toHaveURL(/scenarios\/library.overdue$/);
  expect(await titles("Emma")).toEqual(["Emma is overdue", "Emma已逾期"]);

  await page.goto(`${ownDemo.origin}/console/templates/library.overdue`);
  await button(page, "New draft").click();
  await field(page, "Title").fill("{{ book }} is late");
  await submit(page);
  await goTo(colleague, "Reviews");
  await colleague.getByRole("link", { name: "Overdue book" }).click();
  await expect(card(colleague, "Changes").locator("del")).toHaveText("overdue");
  await expect(card(colleague, "Changes").locator("ins")).toHaveText("late");
  await approve();
  expect(await titles("Ulysses")).toEqual(["Ulysses is late", "Ulysses已逾期"]);

  await page.goto(`${ownDemo.origin}/console/templates/library.overdue/versions/1`);
  await page.getByRole("button", { name: /^Roll back/ }).click();
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^Roll back/ })
    .click();
  await expect(page.getByRole("main").locator(".badge").first()).toHaveText("Live");
  expect(await titles("Beloved")).toEqual(["Beloved is overdue", "Beloved已逾期"]);
});
