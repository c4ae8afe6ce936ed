import { expect, expectAccessible, test } from "../support/test";

test.use({ viewport: { width: 360, height: 720 } });

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with JavaScript" : "without JavaScript", () => {
    test.use({ javaScriptEnabled });

    test("the badge follows what is read, on every page", async ({ page, demo }) => {
      const id = `reader-${javaScriptEnabled}`;
      for (let number = 1; number <= 22; number++) {
        await demo.send({
          scenario: "system.announcement",
          recipients: [{ id, locale: "en" }],
          variables: { title: `Notice ${number}`, body: "Room changed." },
        });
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
      await expect(page.getByRole("button")).toHaveCount(0);
      expect(fetched.filter((url) => /\.(js|wasm)$/.test(url))).toEqual([]);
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
  const advice = page.getByText("Go back to your learning platform");
  await page.goto(`${demo.origin}/inbox`);
  await expect(advice).toBeVisible();

  await page.goto(demo.printed("Inbox:"));
  await page.goto(`${demo.origin}/inbox?token=wrong`);
  await expect(advice).toBeVisible();
  expect(page.url()).not.toContain("token");
  await expectAccessible(page);
});
