import { button, card, field } from "../support/editor";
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

test("a roster saved from a Chinese spreadsheet is imported", async ({ page, ownDemo }) => {
  await openConsoleAs(page, ownDemo, "support", "/recipients");
  await inChinese(page);
  await page.getByRole("link", { name: "导入名单" }).click();
  await page.getByLabel("名单", { exact: true }).setInputFiles(roster("class-gb18030.csv"));
  await expect(page.getByRole("alert")).toContainText("不是 UTF-8 编码");
  await expectAccessible(page);
  await page.getByLabel("编码").selectOption("gb18030");
  await expect(page.getByLabel("将“学号”读作")).toHaveValue("id");
  await expect(card(page, "未导入的行")).toContainText("请选择地区");
  await page.locator("[name=region]").fill("CN");
  await expect(card(page, "预计结果")).toContainText("3 行可以导入。1 行有错误");
  await expect(card(page, "未导入的行").getByRole("row", { name: /^6 / })).toContainText(
    "1.23E+17",
  );
  await page.getByLabel("加入分组").fill("高数一班");
  await expectAccessible(page);

  await button(page, "导入 3 行").click();
  await expect(page.getByRole("dialog")).toContainText("高数一班");
  await button(page, "确认导入").click();
  await expect(page.getByText("已导入 3 行，其中新增 3 人。")).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("link", { name: "查看接收人" }).click();
  await expect(page.getByText("3 名成员")).toBeVisible();
  await expectAccessible(page);
  const stored = { name: "李明", phone: "+8613800138000", email: "liming@example.com" };
  expect(await ownDemo.api("GET", "/recipients/002701")).toMatchObject(stored);
});

test("a workbook's sheet and columns are chosen, and a long import shows its progress", async ({
  page,
  ownDemo,
}) => {
  await openConsoleAs(page, ownDemo, "support", "/recipients/import");
  const file = page.getByLabel("Roster", { exact: true });
  await file.setInputFiles(roster("class.xlsx"));
  await expect(page.getByText("Several sheets contain a roster: 一班, 二班.")).toBeVisible();
  await page.getByLabel("Sheet").selectOption("二班");
  await expect(card(page, "The first rows")).toContainText("赵磊");
  await page.getByLabel("Read 家长 as").selectOption("Name");
  await expect(page.getByLabel("Read 姓名 as")).toHaveValue("");
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
  await expectAccessible(page);
  await button(page, "Import 1 row").click();
  await expect(page.getByText("1 row imported")).toBeVisible();
  expect(await ownDemo.api("GET", "/recipients/002801")).toMatchObject({ name: "赵建国" });

  const rows = Array.from({ length: 30_000 }, (_, id) => `bare-${id}\tLearner ${id}\n`);
  await file.setInputFiles({
    name: "bare.txt",
    mimeType: "text/plain",
    buffer: Buffer.from(rows.join("")),
  });
  await expect(page.getByText("could not find the column of ids")).toBeVisible();
  await page.getByLabel("Header row").fill("0");
  await page.getByLabel("Read Column 1 as").selectOption("Id");
  await button(page, "Import 30000 rows").click();
  await expect(page.getByRole("progressbar", { name: /[1-9]\d* of 30000 rows/ })).toBeVisible();
  await expect(page.getByText("30000 rows imported")).toBeVisible({ timeout: 60_000 });
});

test("support staff find, add and correct a recipient, and an admin erases them", async ({
  page,
  demo,
}) => {
  const id = "2027/甲 #1";
  await openConsoleAs(page, demo, "support", "/recipients");
  await expectAccessible(page);
  await button(page, "Add a recipient").click();
  const dialog = page.getByRole("dialog");
  await field(page, "Id").fill("9527");
  await field(page, "Name").fill("Zhou Xun");
  await field(page, "Email").fill("zhou@example.com");
  await button(dialog, "Add a recipient").click();
  await expect(dialog).toContainText("is already in use");
  await field(page, "Id").fill(id);
  await button(dialog, "Add a recipient").click();
  await expect(card(page, "Details")).toContainText("z***@example.com");

  await page.getByRole("navigation").getByRole("link", { name: "Recipients" }).click();
  await page.getByLabel("Id, name, email or phone").fill("zhou@example.com");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("row")).toHaveCount(2);
  await page.getByRole("link", { name: "Zhou Xun" }).click();
  await button(page, "Edit").click();
  await expect(field(page, "Email")).toHaveValue("zhou@example.com");
  const path = `/recipients/${encodeURIComponent(id)}`;
  await demo.api("PUT", path, { locale: "zh-CN" });
  await field(page, "Email").clear();
  await field(page, "Phone").fill("+86 138");
  await button(page, "Save").click();
  await expect(dialog).toContainText("is not a valid phone number");
  await expectAccessible(page);
  await field(page, "Phone").fill("+86 137 0013 7000");
  await button(page, "Save").click();
  await expect(card(page, "Details")).toContainText("137****7000");
  expect(await demo.api("GET", path)).toMatchObject({ email: null, locale: "zh-CN" });

  await openConsole(page, demo, `/recipients/one?id=${encodeURIComponent(id)}`);
  await expectAccessible(page);
  await button(page, "Erase").click();
  await button(dialog, "Erase").click();
  await expect(page.getByRole("heading", { name: "Recipients" })).toBeVisible();
  expect(await demo.api("GET", "/recipients?search=Zhou")).toMatchObject({ items: [] });
});

test("an operator keeps a group, and an event reaches it", async ({ page, demo }) => {
  await openConsoleAs(page, demo, "operator", "/groups");
  await button(page, "New group").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Group key").fill("choir");
  await button(page, "Create group").click();
  await expect(page.getByText("This group has no members")).toBeVisible();
  await expectAccessible(page);
  await button(page, "Add members").click();
  await field(page, "Recipient ids").fill("alto\nbass, tenor\n");
  await button(dialog, "Add members").click();
  await expect(dialog).toContainText("3 ids belong to no recipient");
  await expectAccessible(page);
  await button(dialog, "Create new recipients and add all").click();
  await button(page.getByRole("row", { name: "bass" }), "Remove").click();
  await expect(page.getByText("2 members", { exact: true })).toBeVisible();
  await button(page, "Rename").click();
  await field(page, "Name").fill("School choir");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "School choir" })).toBeVisible();
  await expectAccessible(page);

  const variables = { title: "Rehearsal", body: "At six." };
  const event = await demo.send({ scenario: "system.announcement", groups: ["choir"], variables });
  expect(await demo.api("GET", `/events/${event}`)).toMatchObject({ tasks: { total: 2 } });

  await page.getByRole("link", { name: "alto" }).click();
  await expect(card(page, "Groups")).toContainText("School choir");
  await expect(button(page, "Edit")).toHaveCount(0);
  await goTo(page, "Groups");
  await expect(page.getByRole("row", { name: "School choir choir 2" })).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("link", { name: "School choir" }).click();
  await button(page, "Delete group").click();
  await button(dialog, "Delete group").click();
  await expect(page.getByRole("heading", { name: "Groups", exact: true })).toBeVisible();
  expect(await demo.api("GET", "/groups?search=choir")).toMatchObject({ items: [] });
});

test("an import asks before it renames many, and finds a group by its name", async ({
  page,
  demo,
}) => {
  const ids = ["kin-1", "kin-2", "kin-3"];
  for (const id of ids) await demo.api("PUT", `/recipients/${id}`, { name: `Pupil ${id}` });
  await demo.api("PUT", "/groups/y7", { name: "Year Seven" });
  await openConsoleAs(page, demo, "support", "/recipients/import");
  const rows = ids.map((id) => `${id},Parent of ${id},${id}@example.com`).join("\n");
  const buffer = Buffer.from(`id,name,Contact\n${rows}\nkin-4,New pupil,`);
  await page
    .getByLabel("Roster", { exact: true })
    .setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer });
  await expect(page.getByText("New people: 1. Changed: 3. Unchanged: 0.")).toBeVisible();
  await expect(page.getByText("The column “Contact” looks like")).toBeVisible();
  await expect(card(page, "The first changes")).toContainText("Pupil kin-1");
  await page.locator("[name=group]").fill("year seven");
  await expectAccessible(page);
  await button(page, "Import 4 rows").click();
  await expect(page.getByRole("dialog")).toContainText("replaces the stored name or address of 3");
  await expect(page.getByRole("dialog")).not.toContainText("new group");
  await expectAccessible(page);
  expect(await demo.api("GET", "/recipients/kin-1")).toMatchObject({ name: "Pupil kin-1" });
  await button(page, "Yes, import it").click();
  await expect(page.getByText("4 rows imported")).toBeVisible();
  expect(await demo.api("GET", "/groups/y7")).toMatchObject({ members: 4 });
});
