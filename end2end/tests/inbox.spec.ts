import { expect, expectAccessible, test } from "../support/test";

test.use({ viewport: { width: 360, height: 720 } });

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with JavaScript" : "without JavaScript", () => {
    test.use({ javaScriptEnabled });

    test("the badge follows what is read, on every page", async ({ page, demo }) => {
      const id = `reader-${javaScriptEnabled}`;
      for (let number = 1; number <= 22; number++) {
        await demo.announce(id, `Notice ${number}`);
      }
      const fetched: string[] = [];
      page.on("request", (request) => fetched.push(request.url()));

      await page.goto(`data:text/html,<a href="${await demo.inboxLink(id)}">Messages</a>`);
      await page.getByRole("link").click();
      await expect(page).toHaveURL(`${demo.origin}/inbox`);
      await expect(page.getByRole("status")).toHaveText("22");

      await page.getByRole("link", { name: "Older" }).click();
      const titles = page.getByRole("heading", { level: 2 });
      await expect(titles).toHaveText(["Notice 2", "Notice 1"]);
      await page.getByRole("button", { name: "Mark as read" }).first().click();
      await expect(page.getByRole("status")).toHaveText("21");
      await expect(titles).toHaveText(["Notice 2", "Notice 1"]);
      if (javaScriptEnabled) await expectAccessible(page);

      await page.getByRole("button", { name: "Mark all as read" }).click();
      await expect(titles).toHaveCount(20);
      await expect(page.getByRole("status")).toHaveCount(0);
      await expect(page.getByRole("button", { name: /as read/ })).toHaveCount(0);
      expect(fetched.filter((url) => /console|\.wasm$/.test(url))).toEqual([]);
    });

    test("items are filtered, opened, marked unread and archived", async ({ page, demo }) => {
      const id = `sorter-${javaScriptEnabled}`;
      await demo.announce(id, "Library hours");
      await demo.remind({ id }, "Calculus II");
      await page.goto(await demo.inboxLink(id));
      const titles = page.getByRole("listitem").getByRole("heading");
      const follow = (name: string) => page.getByRole("link", { name, exact: true }).click();

      await follow("System");
      await expect(titles).toHaveText(["Library hours"]);
      await follow("Library hours");
      await expect(page.getByRole("heading", { level: 1 })).toHaveText("Library hours");
      await expect(page.getByRole("status")).toHaveText("1");
      await page.getByRole("button", { name: "Mark as unread" }).click();
      await expect(page.getByRole("status")).toHaveText("2");
      await page.getByRole("button", { name: "Archive" }).click();
      await expect(page.getByRole("heading", { name: "Nothing here" })).toBeVisible();
      await follow("All kinds");
      await follow("Unread");
      await expect(titles).toHaveText([/Calculus II/]);
      await follow("Archived");
      await expect(titles).toHaveText(["Library hours"]);
    });

    test("a double tap archives one item, and the list stays where it was", async ({
      page,
      demo,
    }) => {
      const id = `tapper-${javaScriptEnabled}`;
      for (let number = 1; number <= 12; number++) await demo.announce(id, `Notice ${number}`);
      await page.goto(await demo.inboxLink(id));
      const item = (title: string) => page.getByRole("listitem").filter({ hasText: title });
      const archive = item("Notice 4").getByRole("button", { name: "Archive" });
      await archive.hover();
      await page.mouse.down();
      await page.mouse.up();
      await page.waitForTimeout(250);
      await page.mouse.down();
      await page.mouse.up();
      await expect(item("Notice 4")).toHaveCount(0);
      await expect(item("Notice 3")).toBeInViewport();
      await page.goto(`${demo.origin}/inbox?archived=true`);
      await expect(page.getByRole("listitem").getByRole("heading")).toHaveText(["Notice 4"]);
    });

    test("Back does not undo marking an item as unread", async ({ page, demo }) => {
      await demo.announce(`back-${javaScriptEnabled}`, "Keep this");
      await page.goto(await demo.inboxLink(`back-${javaScriptEnabled}`));
      await page.getByRole("link", { name: "Keep this" }).click();
      await page.getByRole("button", { name: "Mark as unread" }).click();
      await expect(page.getByRole("heading", { level: 1 })).toHaveText("Inbox");
      await page.goBack();
      await expect(page.getByRole("heading", { level: 1 })).toHaveText("Keep this");
      await expect(page.getByRole("status")).toHaveText("1");
    });

    test("preferences are saved, and what is mandatory is locked", async ({ page, demo }) => {
      const id = `chooser-${javaScriptEnabled}`;
      await page.goto(await demo.inboxLink(id));
      await page.getByRole("link", { name: "Preferences" }).click();
      await expect(page.getByText("They cannot be turned off")).toBeVisible();
      await expect(page.getByRole("listitem").filter({ hasText: "Exam reminder" })).toBeVisible();
      await page.getByRole("group", { name: "Course" }).getByLabel("WeChat").uncheck();
      await page
        .getByRole("group", { name: "Certificate" })
        .getByLabel("As one daily summary")
        .check();
      await page.getByLabel("Quiet hours").check();
      await page.getByLabel("Until").fill("22:00");
      await page.getByLabel("Time zone").selectOption("Asia/Shanghai");
      await page.getByLabel("Language", { exact: true }).selectOption("zh-CN");
      await page.getByRole("button", { name: "Save" }).click();
      await expect(page.getByRole("alert")).toContainText("must start and end at different times");

      await page.getByLabel("Until").fill("06:30");
      await page.getByRole("button", { name: "Save" }).click();
      await expect(page.getByRole("alert")).toHaveText("设置已保存。");
      expect(await demo.api("GET", `/recipients/${id}/preferences`)).toMatchObject({
        opt_outs: [{ category: "course", channel: "wechat" }],
        digests: ["certificate"],
        quiet_hours: { from: "22:00", to: "06:30" },
        time_zone: "Asia/Shanghai",
      });
    });
  });
}

test("the inbox speaks the learner's language, whatever the browser's", async ({ page, demo }) => {
  await demo.api("PUT", "/recipients/chinese", { locale: "zh-CN" });
  await page.goto(await demo.inboxLink("chinese"));
  await expect(page.getByRole("heading", { name: "暂无消息" })).toBeVisible();
  await expectAccessible(page);
});

test("a wrong link says how to get back in, and shows nobody's inbox", async ({ page, demo }) => {
  const advice = page.getByRole("heading", { name: "You are not signed in" });
  await page.goto(`${demo.origin}/inbox`);
  await expect(advice).toBeVisible();

  await page.goto(demo.printed("Inbox:"));
  await page.goto(`${demo.origin}/inbox?token=wrong`);
  await expect(advice).toBeVisible();
  expect(page.url()).not.toContain("token");
  await expectAccessible(page);
});

test("a withdrawn or replaced item changes at once, and the focus stays", async ({
  page,
  demo,
}) => {
  const key = { biz_type: "room", biz_id: 1 };
  await demo.announce("live", "Stays");
  await demo.announce("live", "Room 1", key);
  await page.goto(await demo.inboxLink("live"));
  const titles = page.getByRole("listitem").getByRole("heading");
  await page.getByRole("link", { name: "Stays" }).focus();

  await demo.announce("live", "Room 2", { ...key, replace: true });
  await expect(titles).toHaveText(["Room 2", "Stays"]);
  await demo.api("POST", "/cancellations", { ...key, withdraw: true });
  await expect(titles).toHaveText(["Stays"]);
  await expect(page).toHaveTitle(/^\(1\) Inbox/);
  await expect(page.getByRole("link", { name: "Stays" })).toBeFocused();
});

test("without a stream the badge is polled every 30 seconds", async ({ page, demo }) => {
  await page.clock.install();
  await page.route("**/inbox/stream?*", (route) => route.fulfill({ status: 403 }));
  await page.goto(await demo.inboxLink("polled"));
  await demo.announce("polled", "Found by polling");
  await expect(page.getByRole("status")).toHaveCount(0);
  await page.clock.fastForward(30_000);
  await expect(page.getByRole("status")).toHaveText("1");
  await expect(page.getByRole("link", { name: "Found by polling" })).toBeVisible();
});

test("the first load of a full page is under 50 KB, and the bell under 15", async ({
  page,
  demo,
}) => {
  for (let number = 1; number <= 21; number++)
    await demo.remind({ id: "weighed" }, `Exam ${number}`);
  const sizes: Promise<number>[] = [];
  page.on("requestfinished", (request) =>
    sizes.push(request.sizes().then((size) => size.responseHeadersSize + size.responseBodySize)),
  );
  await page.goto(await demo.inboxLink("weighed"));
  const total = async () => (await Promise.all(sizes.splice(0))).reduce((sum, size) => sum + size);
  await expect.poll(() => sizes.length).toBeGreaterThanOrEqual(4);
  const first = await total();
  await page.goto(`${demo.origin}/widget.js`);
  await expect.poll(() => sizes.length).toBeGreaterThan(0);
  const bell = await total();
  test.info().annotations.push({ type: "bytes", description: `inbox ${first}, bell ${bell}` });
  expect(first).toBeLessThan(50_000);
  expect(bell).toBeLessThan(15_000);
});

for (const tabsCanTalk of [true, false]) {
  test(`a tab locks when another learner's link is opened${tabsCanTalk ? "" : ", even if it is not told"}`, async ({
    page,
    context,
    demo,
  }) => {
    const [first, second] = [`first-${tabsCanTalk}`, `second-${tabsCanTalk}`];
    await demo.announce(second, "Only for the second");
    await page.goto(await demo.inboxLink(first));
    const link = await demo.inboxLink(second);
    if (tabsCanTalk) await (await context.newPage()).goto(link);
    else await context.request.get(link).then(() => demo.announce(first, "For the first"));
    await expect(page).toHaveURL(`${demo.origin}/inbox/expired`);
    await expect(page.getByText("somebody else's inbox was opened")).toBeVisible();
  });
}

test("a page says at once that its session has ended", async ({ page, demo }) => {
  await page.goto(await demo.inboxLink("erased"));
  await demo.announce("erased", "Last words");
  await expect(page.getByText("Last words")).toBeVisible();
  await demo.api("DELETE", "/recipients/erased");
  await expect(page).toHaveURL(`${demo.origin}/inbox/expired`);
});
