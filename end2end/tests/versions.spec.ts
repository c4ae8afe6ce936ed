import type { Locator, Page } from "@playwright/test";
import type { Belfry } from "../support/belfry";
import {
  expect,
  expectAccessible,
  goTo,
  hydrated,
  inChinese,
  openConsole,
  openConsoleAs,
  test,
} from "../support/test";

const COURSE = { name: "course", type: "text", required: true, example: "Algebra" };
const ROOM = { name: "room", type: "text", required: true, example: "B12" };

const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole("button", { name, exact: true });
const card = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });

function source(title: string, more: object = {}): object {
  const wording = (title: string, body: string) => ({
    in_app: { title, body },
    email: { subject: title, body },
  });
  const content = {
    en: wording(title, "See you there."),
    "zh-CN": wording("{{ course }}即将开课", "到时见。"),
  };
  const basics = { name: "Class starts", category: "course", default_locale: "en" };
  return { ...basics, variables: [COURSE], content, ...more };
}

/** Puts a version in review, and gives its path. */
async function propose(belfry: Belfry, code: string, source: object): Promise<string> {
  const versions = `/templates/${code}/versions`;
  const { version } = await belfry.api<{ version: number }>("POST", versions, source);
  await belfry.api("POST", `${versions}/${version}/submit`);
  return `${versions}/${version}`;
}

/** Makes each title live in turn, under a scenario of the same code. */
async function publish(belfry: Belfry, code: string, ...titles: string[]): Promise<void> {
  const key = belfry.run(["key", "create", `approver of ${code}`, "--scope", "admin"]);
  const approval = { method: "POST", headers: { authorization: `Bearer ${key}` } };
  for (const title of titles) {
    const path = await propose(belfry, code, source(title));
    expect((await fetch(`${belfry.origin}/api/v1${path}/approve`, approval)).status).toBe(200);
  }
  const channels = [{ channel: "in_app" }];
  await belfry.api("PUT", `/scenarios/${code}`, { template: code, channels });
}

/** Posts an event for a learner whose id is the scenario's code. */
function announce(belfry: Belfry, code: string, course: string): Promise<string> {
  return belfry.send({ scenario: code, recipients: [code], variables: { course } });
}

test("an approver reads the changes and the replay, and approves", async ({ page, ownDemo }) => {
  await publish(ownDemo, "class", "{{ course }} starts soon");
  await announce(ownDemo, "class", "Geometry");
  await propose(ownDemo, "class", source("{{ course }} starts today"));

  await openConsoleAs(page, ownDemo, "approver", "/templates");
  await expect(page.getByRole("link", { name: /Version 2\s*In review/ })).toBeVisible();
  await expectAccessible(page);
  await goTo(page, "Reviews");
  await expect(card(page, "Reviews")).toContainText("tests");
  await expectAccessible(page);
  await page.getByRole("link", { name: "Class starts" }).click();

  const changes = card(page, "Changes");
  await expect(changes).toContainText("English · Inbox · Title");
  await expect(changes.getByRole("cell").first()).toHaveText("{{ course }} starts soon");
  await expect(changes.locator("ins")).toHaveText(["today", "today"]);
  await changes.getByRole("tab", { name: "Rendered result" }).click();
  await expect(changes.getByRole("cell").last()).toHaveText("Algebra starts today");
  await expect(card(page, "Replay")).toContainText("Geometry starts today");
  await expectAccessible(page);

  await button(page, "Approve").click();
  await expect(page.getByRole("main").locator(".badge")).toHaveText("Live");
  await goTo(page, "Reviews");
  await expect(page.getByRole("heading", { name: "Nothing to review" })).toBeVisible();
  await expectAccessible(page);
});

test("a version that would break a caller is rejected", async ({ page, colleague, demo }) => {
  await publish(demo, "rooms", "{{ course }} starts soon");
  await announce(demo, "rooms", "Geometry");
  const demanding = source("{{ course }} is in {{ room }}", { variables: [COURSE, ROOM] });
  const path = await propose(demo, "rooms", demanding);

  const { email } = await openConsoleAs(page, demo, "approver", path);
  await expect(card(page, "Replay")).toContainText("tests: 1 event");
  await expect(card(page, "Replay")).toContainText("Variable room: is required");
  await expectAccessible(page);
  await button(page, "Approve").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("Services must now send “room”");
  await expectAccessible(page);
  await button(dialog, "Cancel").click();

  await button(page, "Reject").click();
  await button(dialog, "Reject").click();
  await expect(dialog).toContainText("must not be empty");
  await dialog.getByRole("textbox").fill("The timetable sends no room.");
  await expectAccessible(page);
  await button(dialog, "Reject").click();
  await expect(page.getByText(`Rejected by ${email}`)).toBeVisible();

  await openConsoleAs(colleague, demo, "operator", "/templates/rooms");
  await expect(card(colleague, "Versions")).toContainText("The timetable sends no room.");
  await colleague.getByRole("link", { name: "Version 2" }).click();
  await button(colleague, "Copy to a new draft").click();
  await expect(colleague).toHaveURL(/\/templates\/rooms\/versions\/3\/edit$/);
  const draft = "/templates/rooms/versions/3";
  expect(await demo.api("GET", draft)).toMatchObject({ status: "draft", source: demanding });

  await colleague.goto(`${demo.origin}/console${draft}`);
  await button(colleague, "Discard").click();
  await button(colleague.getByRole("dialog"), "Discard").click();
  await expect(colleague.getByRole("heading", { name: "Templates" })).toBeVisible();
  expect(await demo.api("GET", "/templates/rooms")).toMatchObject({
    versions: [{ status: "rejected" }, { status: "live" }],
  });
});

test("a template's first version is all new to its reviewer", async ({ page, demo }) => {
  const path = await propose(demo, "first", source("{{ course }} starts soon"));
  await openConsoleAs(page, demo, "approver", path);
  await expect(card(page, "Changes")).toContainText("Nothing is live yet");
  await expect(card(page, "Changes").locator("ins").first()).toHaveText("{{ course }} starts soon");
  await expectAccessible(page);
  await button(page, "Approve").click();
  await expect(page.getByRole("main").locator(".badge")).toHaveText("Live");
  await expect(card(page, "Changes")).toHaveCount(0);
});

test("an author is told which setting would let them approve", async ({ page, demo }) => {
  await openConsole(page, demo, "/templates/training.due");
  await button(page, "New draft").click();
  await expect(page).toHaveURL(/\/versions\/2\/edit$/);
  await demo.api("POST", "/templates/training.due/versions/2/submit");
  await page.goto(`${demo.origin}/console/templates/training.due/versions/2`);
  await expect(card(page, "Decision")).toContainText("BELFRY_SELF_APPROVAL");
  await expect(button(page, "Approve")).toHaveCount(0);
});

test("rolling back brings the old words to the next event", async ({ page, demo }) => {
  await publish(demo, "back", "{{ course }} in the old words", "{{ course }} in the new words");
  await announce(demo, "back", "Geometry");
  await openConsoleAs(page, demo, "operator", "/templates/back");
  await expectAccessible(page);
  await button(page, "Roll back").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("would still be accepted");
  await expectAccessible(page);
  await button(dialog, "Roll back").click();
  await expect(card(page, "Versions").locator(".badge")).toHaveText(["Superseded", "Live"]);

  await page.getByRole("link", { name: "Version 2" }).click();
  await button(page, "Run the replay").click();
  await expect(card(page, "Replay").locator("ins")).toHaveText("new");

  await announce(demo, "back", "Calculus");
  await page.goto(await demo.inboxLink("back"));
  await expect(page.getByRole("listitem")).toContainText([
    "Calculus in the old words",
    "Geometry in the new words",
  ]);
});

test("a template is disabled after showing what uses it", async ({ page, demo }) => {
  await publish(demo, "paused", "{{ course }} starts soon");
  await announce(demo, "paused", "Geometry");
  await openConsoleAs(page, demo, "operator", "/templates/paused");
  await button(page, "Disable").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByRole("link")).toHaveText("paused");
  await expect(dialog.locator("time")).toBeVisible();
  await expectAccessible(page);
  await button(dialog, "Disable").click();
  await expect(button(page, "Enable")).toBeVisible();
  await expect(announce(demo, "paused", "Calculus")).rejects.toThrow("which is disabled");

  await card(page, "Used by").getByRole("link", { name: "paused" }).click();
  await expect(page.getByText("every event for this scenario is refused")).toBeVisible();
  await page.getByRole("link", { name: "Open the template" }).click();
  await button(page, "Enable").click();
  await button(dialog, "Enable").click();
  await expect(page.getByText("Version 1 is live")).toBeVisible();
  await announce(demo, "paused", "Calculus");
});

test("markup stays text, and the screens read in Chinese", async ({ page, demo }) => {
  const markup = `</title></script><img src=x id=planted onerror="alert(1)">`;
  await publish(demo, "markup", "{{ course }}");
  await announce(demo, "markup", markup);
  const path = await propose(demo, "markup", source(`${markup} {{ course }}`, { name: markup }));
  await openConsoleAs(page, demo, "approver", "");
  await inChinese(page);

  const screens = [
    ["/templates", "待审核"],
    ["/templates/markup", "第 1 版已上线"],
    ["/reviews", markup],
    [path, `${markup} ${markup}`],
  ];
  for (const [screen, words] of screens) {
    await page.goto(`${demo.origin}/console${screen}`);
    await hydrated(page);
    await expect(page.getByRole("main")).toContainText(words);
    await expect(page.locator("#planted")).toHaveCount(0);
    await expectAccessible(page);
  }
  const mail = page.frameLocator("iframe");
  await expect(mail.getByText("See you there.")).toBeVisible();
  await expect(mail.locator("#planted")).toHaveCount(0);
});
