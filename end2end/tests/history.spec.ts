import { execSync } from "node:child_process";
import { expect, expectAccessible, hydrated, openConsole, test } from "../support/test";

test("the printed curl line reaches the learner's inbox and the history", async ({
  page,
  demo,
}) => {
  await page.goto(demo.printed("Inbox:"));
  const before = Number(await page.getByRole("status").textContent());

  const { id } = JSON.parse(
    execSync(`curl ${demo.printed("curl ")}`, { stdio: "pipe" }).toString(),
  );
  await expect(async () => {
    await page.reload();
    expect(await page.getByRole("status").textContent()).toBe(String(before + 1));
  }).toPass();
  await expect(page.getByRole("listitem").first()).toContainText(/Exam|考试/);

  await openConsole(page, demo, `/tasks?event=${id}`);
  await expect(page.locator("tbody tr")).toContainText(["Exam reminder"]);
});

test("filters live in the address", async ({ page, demo }) => {
  const id = "50%25 & more";
  await demo.remind({ id, name: "Filtered", email: "filtered@example.com" }, "Optics");
  await openConsole(page, demo, "/tasks");
  await expectAccessible(page);
  const rows = page.locator("tbody tr");

  await page.getByLabel("Recipient id").fill(id);
  await page.keyboard.press("Enter");
  await expect(rows).toHaveText([/Filtered/]);
  await page.getByLabel("Status").selectOption("Failed");
  await expect(page.getByText("No task matches")).toBeVisible();

  await page.goBack();
  await expect(page.getByLabel("Status")).toHaveValue("");
  await expect(rows).toHaveText([/Filtered/]);
  await page.reload();
  await hydrated(page);
  await expect(page.getByLabel("Recipient id")).toHaveValue(id);
  await expect(rows).toHaveText([/Filtered/]);

  await page.getByRole("link", { name: "Clear" }).click();
  await expect(page.getByLabel("Recipient id")).toHaveValue("");
  await page.getByText("More filters").click();
  await page.getByLabel("Email").fill("filtered@example.com");
  await page.getByLabel("Accepted from").fill("2020-01-01T08:00");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(rows).toHaveText([/Filtered/]);
  expect(new URL(page.url()).searchParams.get("from")).toBe("2020-01-01T00:00:00Z");
  await page.reload();
  await expect(page.getByLabel("Accepted from")).toHaveValue("2020-01-01T08:00");

  await page.getByLabel("Template version").fill("latest");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(page.getByRole("alert")).toContainText("Template version: must be a whole number");
  await expectAccessible(page);
});

test("paging keeps the filters", async ({ page, demo }) => {
  const event = await demo.send({
    scenario: "system.announcement",
    recipients: Array.from({ length: 53 }, (_, number) => `paged-${number}`),
    variables: { title: "Library hours", body: "Open late this week." },
  });
  await openConsole(page, demo, `/tasks?event=${event}`);
  await expect(page.locator("tbody tr")).toHaveCount(50);
  await page.getByRole("link", { name: "Older" }).click();
  await expect(page.locator("tbody tr")).toHaveCount(3);
  await page.getByRole("link", { name: "Newest" }).click();
  await expect(page.locator("tbody tr")).toHaveCount(50);
});

test("a task shows its deliveries, attempts and words", async ({ page, context, demo }) => {
  const learner = { id: "shown", name: "Shown", email: "shown@example.com", locale: "en" };
  const event = await demo.remind(learner, "Topology");
  await openConsole(page, demo, `/tasks?event=${event}`);
  await page.getByRole("link", { name: "Shown" }).click();

  await expect(page.getByRole("region", { name: "Inbox" })).toContainText("Topology");
  await expect(page.getByRole("region", { name: "WeChat" })).toContainText("has no address");
  const mail = page.getByRole("region", { name: "Email" });
  await expect(mail).toContainText("s***@example.com");
  await expect(mail.getByRole("listitem")).toContainText(["Sandbox"]);
  await expect(mail.frameLocator("iframe").locator("body")).toContainText("Topology");
  await expectAccessible(page);

  await mail.getByRole("tab", { name: "Desktop" }).press("End");
  await expect(mail.getByRole("tab", { name: "Plain text" })).toBeFocused();
  await expect(mail.locator("pre")).toBeVisible();

  const accepted = page.getByRole("region", { name: "Details" }).locator("time").first();
  const instant = new Date((await accepted.getAttribute("datetime")) ?? "");
  await expect(accepted).toContainText(
    instant.toLocaleTimeString("en-GB", { timeZone: "Asia/Shanghai" }),
  );

  await page.getByRole("button", { name: "Channel policy" }).click();
  await expect(page.getByRole("dialog")).toContainText("Urgent");
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("button", { name: "Channel policy" })).toBeFocused();

  await context.grantPermissions(["clipboard-read"]);
  await page.getByRole("region", { name: "Details" }).getByRole("button").first().click();
  await expect(page.getByRole("status")).toHaveText("Copied");
  expect(page.url()).toContain(
    `/tasks/${await page.evaluate(() => navigator.clipboard.readText())}`,
  );

  await page.setViewportSize({ width: 360, height: 720 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});
