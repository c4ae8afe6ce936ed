import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "@playwright/test";
import { button, card, draft, field, saved, stored, tab } from "../support/editor";
import {
  expect,
  expectAccessible,
  expectOnlyAborted,
  goTo,
  hydrated,
  inChinese,
  openConsoleAs,
  test,
} from "../support/test";

const preview = (page: Page) => card(page, "Preview");
const checks = (page: Page) => card(page, "Checks");

test("variables and formatting are put in by a click, and the mail follows", async ({
  page,
  demo,
}) => {
  await openConsoleAs(page, demo, "operator", await draft(demo, "clicks"));
  await button(page, "Add a variable").click();
  await page.keyboard.type("seats");
  const row = card(page, "Variables")
    .getByRole("row")
    .filter({ has: page.locator(":focus") });
  await row.getByLabel("Type").selectOption("number");
  await card(page, "Variables").getByLabel("Example").last().fill("40");
  await expect(checks(page)).toContainText("The variable “seats” is not used anywhere.");

  await tab(page, "Email").click();
  await button(page, "Source").click();
  const body = field(page, "Text");
  await body.fill("There are  seats");
  await body.evaluate((area: HTMLTextAreaElement) => area.setSelectionRange(10, 10));
  await button(page, "Seats").click();
  await body.evaluate((area: HTMLTextAreaElement) => area.setSelectionRange(0, 6));
  await button(page, "Bold").click();
  await expect(body).toHaveValue("**There** are {{ seats }} seats");
  const mail = page.frameLocator("iframe");
  await expect(mail.locator("strong", { hasText: "There" })).toBeVisible();
  await expect(checks(page)).not.toContainText("seats");
  await expectAccessible(page);

  await tab(page, "Phone").click();
  await body.press("Control+z");
  await expect(body).toHaveValue("There are {{ seats }} seats");
  await expect(mail.locator("strong", { hasText: "There" })).toHaveCount(0);
  await expect(tab(page, "Phone")).toHaveAttribute("aria-selected", "true");
  await button(page, "HTML").click();
  await body.fill("<h2>{{ seats }} seats</h2>");
  await expect(mail.locator("h2")).toHaveText("40 seats");
  await tab(page, "Plain text").click();
  await expect(preview(page).locator("pre")).toContainText("40 seats");

  await saved(page);
  const { variables, content } = await stored(demo, "clicks");
  expect(variables.at(-1)).toMatchObject({ name: "seats", type: "number", example: 40 });
  expect(content.en.email).toMatchObject({ format: "html", body: "<h2>{{ seats }} seats</h2>" });
  await inChinese(page);
  await expect(field(page, "标题")).toHaveValue("{{ course }}即将开课");
  await expectAccessible(page);
});

test("checks name the line and the column, and an error stops a submission", async ({
  page,
  demo,
}) => {
  await openConsoleAs(page, demo, "operator", await draft(demo, "checks"));
  await expect(checks(page)).toContainText("No errors");
  const body = field(page, "Text");
  await body.fill("Hello,\n你好 {{ cuorse }}");
  await expect(checks(page)).toContainText("There is no variable named “cuorse”.");
  await expect(checks(page)).toContainText("English · Inbox · Text · line 2, column 7");
  await expect(body).toHaveAttribute("aria-invalid", "true");
  await expectAccessible(page);

  await tab(page, "简体中文").click();
  await button(page, "Submit for review").click();
  await expect(page.getByRole("dialog")).toContainText("One error must be fixed first");
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /cuorse/ })
    .click();
  await expect(body).toBeFocused();
  await expect(body).toHaveJSProperty("selectionStart", 13);

  await body.fill("{% for a in range(9999) %}{% for b in range(9999) %}x{% endfor %}{% endfor %}");
  await expect(checks(page)).toContainText("so it was stopped");
  await body.fill("{{ course");
  await expect(checks(page)).toContainText("is never closed");
  await body.fill("Mended");
  await field(page, "Title").fill("{{ course }}".padEnd(300, "!"));
  await expect(preview(page)).toContainText("Some text was shortened");
  await button(page, "Remove English").click();
  await button(page.getByRole("dialog"), "Remove English").click();
  await expect(checks(page)).toContainText("There is no content in");
  await expect(checks(page)).toContainText("No errors");

  await button(page, "Add a language").click();
  await expect(page.getByRole("option", { name: "Japanese" })).toBeAttached();
  await page.getByRole("dialog").getByLabel("Language", { exact: true }).selectOption("en");
  await button(page.getByRole("dialog"), "Add").click();
  await expect(tab(page, "English")).toHaveAttribute("aria-selected", "true");
  await expect(field(page, "Title")).toHaveValue("{{ course }}即将开课");
});

test("the preview takes a recipient's locale and zone, and a real event's values", async ({
  page,
  ownDemo,
}) => {
  await ownDemo.remind({ id: "wang", locale: "zh-CN", time_zone: "America/New_York" }, "Topology");
  await openConsoleAs(page, ownDemo, "operator", "/templates/exam.reminder/versions/1");
  await button(page, "Copy to a new draft").click();
  await expect(preview(page)).toContainText("Calculus II");
  await page.getByLabel("With values from").selectOption({ index: 1 });
  await expect(preview(page)).toContainText("Topology");
  await page.getByLabel("As the recipient with this id").fill("wang");
  await expect(preview(page)).toContainText("2099年1月14日 星期三 20:00");
  await page.getByLabel("As the recipient with this id").fill("nobody");
  await expect(preview(page)).toContainText("No recipient has that id");

  await page.getByLabel("As the recipient with this id").clear();
  await page.getByLabel("With values from").selectOption({ index: 0 });
  await tab(page, "Email").click();
  await expect(page.frameLocator("iframe").locator("body")).toContainText("Calculus II");
  await expectAccessible(page);
});

test("a mail goes between the visual editor and its source", async ({ page, demo }) => {
  await openConsoleAs(page, demo, "operator", await draft(demo, "visual"));
  await tab(page, "Email").click();
  const body = field(page, "Text");
  await expect(body).toHaveText("See you there.");
  await body.press("Control+a");
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Control+b");
  await page.keyboard.type("2 * 3 for ");
  await button(page, "Course").click();
  await expect(page.frameLocator("iframe").locator("strong")).toContainText("2 * 3 for");
  await expectAccessible(page);
  await button(page, "Source").click();
  await expect(body).toHaveValue(/2 \\\* 3 for .*\{\{ course \}\}/);
  await body.fill("# {{ course }}");
  await button(page, "Visual").click();
  await expect(body.getByRole("heading")).toHaveText("Course");

  await button(page, "Source").click();
  const loop = "{% for n in range(2) %}{{ n }}{% endfor %}";
  await body.fill(loop);
  await saved(page);
  await page.reload();
  await tab(page, "Email").click();
  await expect(page.getByText("only the source can show")).toBeVisible();
  await expect(body).toHaveValue(loop);
});

test("an SMS is counted in parts, and bound to each vendor's template", async ({ page, demo }) => {
  await openConsoleAs(page, demo, "operator", await draft(demo, "texts"));
  await tab(page, "SMS").click();
  await button(page, "Write it").click();
  await field(page, "Text").fill("课".repeat(65));
  await expect(preview(page)).toContainText("65 characters: 2 parts on the Chinese mainland");

  await page.getByLabel("Use an Aliyun template").check();
  await field(page, "Aliyun template code").fill("SMS_1");
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is how Aliyun writes a variable.
  await field(page, "Add one of its variables").fill("${lesson}");
  await page.keyboard.press("Enter");
  await expect(page.locator("textarea:focus")).toBeVisible();
  await button(page, "Course").click();
  await page.getByLabel("Use a Tencent Cloud template").check();
  await field(page, "Tencent Cloud template id").fill("77");
  await button(page, "Add a parameter").click();
  await field(page, "{1}").fill("B12");
  await expect(preview(page)).toContainText("Tencent Cloud template 77");
  await expectAccessible(page);

  await saved(page);
  expect((await stored(demo, "texts")).content.en.sms).toMatchObject({
    aliyun: { template_code: "SMS_1", params: { lesson: "{{ course }}" } },
    tencent: { template_id: "77", params: ["B12"] },
  });
});

test("a WeChat card takes its keywords from the account's template", async ({ page, ownDemo }) => {
  await openConsoleAs(page, ownDemo, "operator", await draft(ownDemo, "cards"));
  await tab(page, "WeChat").click();
  await button(page, "Write it").click();
  await field(page, "Add a keyword").fill("thing1");
  await button(page, "Add").click();
  await field(page, "thing1").fill("{{ course }}");
  await button(page, "Choose from your account").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("WeChat");
  await page.keyboard.press("Escape");

  const content = "课程名称：{{thing7.DATA}}\n上课时间：{{time2.DATA}}";
  const template_list = [{ template_id: "T-1", title: "上课提醒", content }];
  const answer = JSON.stringify({ access_token: "a-token", expires_in: 7200, template_list });
  const account = createServer((_, response) => response.end(answer)).listen(0, "127.0.0.1");
  await once(account.unref(), "listening");
  const base_url = `http://127.0.0.1:${(account.address() as AddressInfo).port}`;
  const settings = { app_id: "wx1", app_secret: "a secret", base_url };
  await ownDemo.api("PUT", "/providers/wechat", { kind: "wechat", settings });
  await button(page, "Choose from your account").click();
  await page.getByRole("button", { name: /上课提醒/ }).click();
  account.close();

  await expect(field(page, "WeChat template id")).toHaveValue("T-1");
  await expect(field(page, "课程名称 · thing7")).toHaveValue("{{ course }}");
  await field(page, "上课时间 · time2").fill("soon");
  await expect(checks(page)).toContainText("WeChat accepts only a date or a time");
  await field(page, "上课时间 · time2").fill("2027-01-15 09:00");
  await expect(preview(page)).toContainText("课程名称Algebra");
  await expectAccessible(page);
});

test("two people on one draft never overwrite each other", async ({ page, colleague, demo }) => {
  const path = await draft(demo, "shared");
  await openConsoleAs(page, demo, "operator", path);
  const other = await openConsoleAs(colleague, demo, "operator", path);
  await field(colleague, "Title").fill("Their {{ course }}");
  await field(colleague, "Text").fill("Their body");
  await field(colleague, "Name").fill("Their name");
  await saved(colleague);

  await field(page, "Title").fill("My {{ course }}");
  await field(page, "Text").fill("My body");
  await expect(page.getByRole("alert")).toContainText(other.email);
  expect((await stored(demo, "shared")).content.en.in_app.body).toBe("Their body");
  await button(page, "Combine the changes").click();
  await page.getByRole("group", { name: /Title/ }).getByLabel("Theirs").check();
  await expectAccessible(page);
  await button(page, "Combine and save").click();
  await saved(page);
  expect(await stored(demo, "shared")).toMatchObject({
    name: "Their name",
    content: { en: { in_app: { title: "Their {{ course }}", body: "My body" } } },
  });
  await expect(field(page, "Title")).toHaveValue("Their {{ course }}");
  expect((await stored(demo, "shared", 2)).content.en.in_app).toMatchObject({
    title: "My {{ course }}",
    body: "Their body",
  });

  // Nobody submits words that they have not seen.
  await button(colleague, "Submit for review").click();
  await button(colleague, "Submit").click();
  await button(colleague, "Save mine as a new draft").click();
  await expect(colleague).toHaveURL(/versions\/3\/edit$/);
  await expect(field(colleague, "Text")).toHaveValue("Their body");
});

test("what could not be saved outlives a reload", async ({ page, demo, complaints }) => {
  await openConsoleAs(page, demo, "operator", await draft(demo, "outage"));
  await page.route("**/save-draft", (route) => route.abort());
  await field(page, "Text").fill("Typed in a tunnel");
  await expect(page.getByText("Not saved")).toBeVisible();
  page.once("dialog", (leaving) => leaving.accept());
  await page.reload();
  await hydrated(page);
  await expect(field(page, "Text")).toHaveValue("Typed in a tunnel");
  await page.unroute("**/save-draft");
  await saved(page);
  expect((await stored(demo, "outage")).content.en.in_app.body).toBe("Typed in a tunnel");
  expectOnlyAborted(complaints);

  await field(page, "Text").fill("Typed on the way out");
  await goTo(page, "Tasks");
  const body = async () => (await stored(demo, "outage")).content.en.in_app.body;
  await expect.poll(body).toBe("Typed on the way out");
});

test("a test goes to oneself, marked, and stays out of the history", async ({ page, demo }) => {
  const { email } = await openConsoleAs(page, demo, "operator", await draft(demo, "trial"));
  await tab(page, "Email").click();
  await field(page, "Subject").fill("Just typed: {{ course }}");
  await button(page, "Send a test").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(`The test will be sent to ${email}.`);
  await button(dialog, "Send").click();
  await expect(dialog).toContainText("[Test] Just typed: Algebra");
  await expect(dialog).toContainText("is a sandbox, so nothing was really sent");
  await expectAccessible(page);
  expect(await demo.api("GET", "/tasks?template=trial")).toMatchObject({ items: [] });

  await openConsoleAs(page, demo, "approver", "/templates/account.verification_code/versions/1");
  await button(page, "Send a test").click();
  await dialog.getByLabel("SMS").check();
  await field(page, "Your phone number").fill("+86 138");
  await button(dialog, "Send").click();
  await expect(dialog).toContainText("is not a valid phone number");
  await field(page, "Your phone number").fill("+86 138 0013 8000");
  await button(dialog, "Send").click();
  await expect(dialog.locator(".message-bubble")).toContainText("[Test]");
});

test("only an operator edits, and only a draft", async ({ page, demo }) => {
  await openConsoleAs(page, demo, "approver", await draft(demo, "closed"));
  await expect(page.getByText("This version cannot be edited")).toBeVisible();
  await openConsoleAs(page, demo, "operator", "/templates/exam.reminder/versions/1/edit");
  await expect(page.getByText("only a draft can be edited")).toBeVisible();
  await expectAccessible(page);
});
