import type { Page, Request } from "@playwright/test";
import { button, card, draft, field, saved, stored, tab } from "../support/editor";
import {
  expect,
  expectAccessible,
  expectOnlyAborted,
  goTo,
  openConsole,
  openConsoleAs,
  test,
} from "../support/test";

test("two people's paragraphs are combined, and the side that loses a clash is kept", async ({
  page,
  colleague,
  demo,
}) => {
  const path = await draft(demo, "paragraphs");
  await openConsoleAs(page, demo, "operator", path);
  await field(page, "Text").fill("One\n\nTwo\n\nThree");
  await saved(page);
  await openConsoleAs(colleague, demo, "operator", path);
  await field(colleague, "Text").fill("Their one\n\nTheir two\n\nThree");
  await saved(colleague);

  await field(page, "Text").fill("One\n\nMy two\n\nMy three");
  await button(page, "Combine the changes").click();
  await expectAccessible(page);
  await button(page, "Combine and save").click();
  await saved(page);
  const { body } = (await stored(demo, "paragraphs")).content.en.in_app;
  expect(body).toBe("Their one\n\nMy two\n\nMy three");
  await page.getByRole("link", { name: /kept in draft 2/ }).click();
  await expect(field(page, "Text")).toHaveValue("Their one\n\nTheir two\n\nMy three");
});

test("discarding a draft names the colleague whose work it deletes", async ({
  page,
  colleague,
  demo,
}) => {
  const path = await draft(demo, "discarded");
  await openConsoleAs(page, demo, "operator", path);
  const other = await openConsoleAs(colleague, demo, "operator", path);
  await field(colleague, "Text").fill("An hour of work");
  await saved(colleague);
  await button(page, "Discard").click();
  await expect(page.getByRole("dialog")).toContainText(other.email);
  await expectAccessible(page);
});

test("a save that fails on leaving the editor is said", async ({ page, demo, complaints }) => {
  await openConsoleAs(page, demo, "operator", await draft(demo, "left"));
  await page.route("**/save-draft", (route) => route.abort());
  page.on("dialog", (leaving) => leaving.accept());
  await field(page, "Text").fill("Typed just before leaving");
  await goTo(page, "Groups");
  await expect(page.getByText("Your last changes to left were not saved")).toBeVisible();
  await page.unroute("**/save-draft");
  await page.getByRole("link", { name: /were not saved/ }).click();
  await expect(field(page, "Text")).toHaveValue("Typed just before leaving");
  expectOnlyAborted(complaints);
});

test("a form refuses a stale save, and asks before unsaved changes are left", async ({
  page,
  colleague,
  ownDemo,
}) => {
  await openConsole(page, ownDemo, "/groups");
  await goTo(page, "Brand");
  const name = page.locator("[name=name]");
  await name.fill("Mine");
  await openConsole(colleague, ownDemo, "/brand");
  for (const theirs of ["Theirs", "Theirs again"]) {
    await colleague.locator("[name=name]").fill(theirs);
    const answer = colleague.waitForResponse("**/save-brand");
    await colleague.locator("main [type=submit]").click();
    expect((await answer).status()).toBe(200);
  }
  await page.locator("main [type=submit]").click();
  await expect(page.getByRole("alert")).toContainText("Somebody has changed this");
  await expectAccessible(page);

  const questions: string[] = [];
  page.on("dialog", (leaving) => {
    questions.push(leaving.message());
    return questions.length < 3 ? leaving.dismiss() : leaving.accept();
  });
  await goTo(page, "Groups");
  await page.evaluate(() => history.back());
  await expect.poll(() => questions.length).toBe(2);
  await expect(page).toHaveURL(/brand$/);
  await expect(name).toHaveValue("Mine");
  await goTo(page, "Groups");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Groups");
  expect(questions[0]).toContain("not saved");
});

test("an announcement whose answer is lost is sent once", async ({ page, ownDemo, complaints }) => {
  await openConsoleAs(page, ownDemo, "operator", "/announcements/new");
  await field(page, "Title").fill("Only once");
  await field(page, "Text").fill("Please.");
  await page.getByRole("checkbox", { name: "statistics-101" }).check();
  await button(page, "Show the forecast").click();
  await page.route("**/announce", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, "Send to 5 people").click();
  await expect(page.getByRole("alert")).toBeVisible();
  await button(page, "Send to 5 people").click();
  await expect(page.getByText("Finished for 5 of 5.")).toBeVisible();
  await goTo(page, "Announcements");
  await expect(page.getByRole("link", { name: "Only once" })).toHaveCount(1);
  expectOnlyAborted(complaints);
});

test("an author withdraws a submission, and reads a rejection in the editor", async ({
  page,
  demo,
}) => {
  const version = "/templates/second.try/versions/1";
  await openConsoleAs(page, demo, "operator", await draft(demo, "second.try"));
  await field(page, "Text").fill("My words");
  await saved(page);
  await demo.api("POST", `${version}/submit`);
  await page.goto(`${demo.origin}/console${version}`);
  await button(page, "Withdraw and edit").click();
  await expect(field(page, "Text")).toHaveValue("My words");

  await demo.api("POST", `${version}/submit`);
  const reviewer = demo.run(["key", "create", "strict reviewer", "--scope", "admin"]);
  await demo.api("POST", `${version}/reject`, { comment: "Say which room." }, reviewer);
  await goTo(page, "Templates");
  await expect(card(page, "Templates")).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("link", { name: /strict reviewer rejected version 1/ }).click();
  await button(page, "Copy to a new draft").click();
  await expect(field(page, "Text")).toBeVisible();
  await expect(page.getByText("Say which room.")).toBeVisible();
  await expectAccessible(page);
});

for (const control of ["Sign out", "中文", "Belfry", "Back"]) {
  test(`the last words of a letter are saved when "${control}" leaves it`, async ({
    page,
    ownDemo,
  }) => {
    await openConsole(page, ownDemo, "/groups");
    await goTo(page, "Write");
    await field(page, "Subject").fill("First words");
    await expect(page).toHaveURL(/draft=/);
    const address = page.url();
    const questions: string[] = [];
    page.on("dialog", (leaving) => {
      questions.push(leaving.type());
      return leaving.accept();
    });
    const subject = await field(page, "Subject").elementHandle();
    const save = page.waitForResponse((each) => isSaveOf("Last words", each.request()));
    await subject?.fill("Last words");
    const role = control === "Belfry" ? "link" : "button";
    if (control === "Back") await page.evaluate(() => history.back());
    else await page.locator(".side").getByRole(role, { name: control }).click();
    await expect.poll(() => subject?.isVisible().catch(() => false)).toBe(false);
    await save;
    expect(questions).toEqual([]);

    await page.evaluate(() => sessionStorage.clear());
    await page.context().clearCookies();
    await openConsole(page, ownDemo, "/groups");
    await page.goto(address);
    await expect(page.getByRole("textbox", { name: /^(Subject|主题)$/ })).toHaveText("Last words");
  });
}

function isSaveOf(words: string, request: Request): boolean {
  return request.url().endsWith("/save-letter") && (request.postData() ?? "").includes(words);
}

test("a letter's unsaved words survive a reload, and a save that fails on leaving", async ({
  page,
  ownDemo,
  complaints,
}) => {
  page.on("dialog", (leaving) => leaving.accept());
  const withoutSaves = async (words: string, leave: () => Promise<unknown>) => {
    await page.route("**/save-letter", (route) => route.abort());
    await field(page, "Subject").fill(words);
    await leave();
    await expect(page.getByText("Not saved yet")).toBeVisible();
    await expect(field(page, "Subject")).toHaveText(words);
    await page.unroute("**/save-letter");
    await expect(page.getByText("Draft saved")).toBeVisible({ timeout: 15_000 });
  };
  await openConsole(page, ownDemo, "/groups");
  await goTo(page, "Write");
  await withoutSaves("Never stored", () => page.reload());
  await withoutSaves("Stored before", () => page.reload());
  await withoutSaves("Left behind", async () => {
    await goTo(page, "Groups");
    await page.getByRole("link", { name: /were not saved/ }).click();
  });

  await goTo(page, "Write");
  await expect(field(page, "Subject")).toHaveText("");
  await goTo(page, "Home");
  await expect(page.locator("main a[href*='draft=']")).toHaveText(["Left behind"]);
  expectOnlyAborted(complaints);
});

test("two tabs on one letter each keep their own words", async ({ page, context, ownDemo }) => {
  await openConsole(page, ownDemo, "/write");
  await field(page, "Subject").fill("Shared");
  await expect(page).toHaveURL(/draft=/);
  const other = await context.newPage();
  await other.goto(page.url());
  await field(other, "Subject").fill("From the other tab");
  await expect(other.getByText("Saving")).toBeVisible();
  await expect(other.getByText("Draft saved")).toBeVisible();
  await field(page, "Subject").fill("From this tab");
  await expect(page.getByText("yours is now a separate one")).toBeVisible();
  await page.reload();
  await expect(field(page, "Subject")).toHaveText("From this tab");
  await other.reload();
  await expect(field(other, "Subject")).toHaveText("From the other tab");
});

/** Presses Send directly after typing, and holds back the answer. Gives the function that lets it through. */
async function sendWithoutAnAnswer(page: Page): Promise<() => Promise<void>> {
  await field(page, "Subject").fill("Trip");
  await field(page, "Your name").fill("The office");
  await page.getByRole("checkbox", { name: "statistics-101" }).check();
  await expect(page.getByText("Draft saved")).toBeVisible();
  await page.route("**/save-letter", (route) => route.abort());
  await field(page, "Text").fill("Bring a coat.");
  await button(page, "Send…").click();
  const send = page.getByRole("dialog").getByRole("button", { name: /^Send/ });
  await expect(send).toBeVisible();
  await page.unroute("**/save-letter");
  const held = new Promise<() => Promise<void>>((resolve) =>
    page.route("**/announce", async (route) => {
      const response = await route.fetch();
      resolve(() => route.fulfill({ response }));
    }),
  );
  await send.click();
  return held;
}

test("a letter that was sent without an answer does not come back as a draft", async ({
  page,
  ownDemo,
  complaints,
}) => {
  page.on("dialog", (leaving) => leaving.accept());
  await openConsole(page, ownDemo, "/write");
  await sendWithoutAnAnswer(page);
  await page.reload();
  const gone = page.getByText("already been sent or discarded");
  await expect(gone).toBeVisible();

  await goTo(page, "Write");
  await field(page, "Subject").fill("Another");
  await expect(page.getByText("Draft saved")).toBeVisible();
  await page.goBack();
  await expect(gone).toBeVisible();
  await expect(field(page, "Subject")).toHaveCount(0);
  expectOnlyAborted(complaints);
});

test("a late answer does not take the author out of their next letter", async ({
  page,
  ownDemo,
  complaints,
}) => {
  await openConsole(page, ownDemo, "/groups");
  await goTo(page, "Write");
  const answer = await sendWithoutAnAnswer(page);
  await page.goBack();
  await goTo(page, "Write");
  await expect(field(page, "Subject")).toHaveText("");
  await answer();
  await field(page, "Subject").fill("Another");
  await expect(page.getByText("Draft saved")).toBeVisible();
  await expect(page).toHaveURL(/write\?draft=/);
  expectOnlyAborted(complaints);
});

test("a template's last visual edit survives a reload, and is saved before signing out", async ({
  page,
  demo,
  complaints,
}) => {
  page.on("dialog", (leaving) => leaving.accept());
  const body = async () => (await stored(demo, "reloaded")).content.en.email.body;
  await openConsoleAs(page, demo, "operator", await draft(demo, "reloaded"));
  await tab(page, "Email").click();
  await page.route("**/document-as-source", (route) => route.abort());
  await field(page, "Text").fill("Before the reload");
  await page.reload();
  await page.unroute("**/document-as-source");
  await tab(page, "Email").click();
  await expect(field(page, "Text")).toHaveText("Before the reload");
  await expect.poll(body).toContain("Before the reload");

  await field(page, "Text").fill("Before signing out");
  await button(page, "Sign out").click();
  await expect(page).toHaveURL(/sign-in/);
  expect(await body()).toContain("Before signing out");
  expectOnlyAborted(complaints);
});
