import { expect, hydrated, openConsole, test } from "../support/test";

test("a post from anywhere but our own pages is refused", async ({ page, demo }) => {
  await openConsole(page, demo, "");
  const strangers: Record<string, string>[] = [
    { origin: "http://other.example" },
    { origin: "null" },
    { origin: demo.origin, "sec-fetch-site": "same-site" },
    {},
  ];
  const paths = ["/console/sign-out", "/console/language", "/console/api/tasks", "/inbox/read-all"];
  for (const headers of strangers) {
    for (const path of paths) {
      const answer = await page.request.post(demo.origin + path, { headers, data: { query: [] } });
      expect(answer.status(), `${path} ${JSON.stringify(headers)}`).toBe(403);
    }
  }

  await page.goto(
    `data:text/html,<form method=post action=${demo.origin}/console/sign-out><button>Go</button>`,
  );
  await page.getByRole("button").click();
  await expect(page.getByText("did not come from one of Belfry's own pages")).toBeVisible();
  await page.goto(`${demo.origin}/console`);
  await expect(page.getByRole("heading", { name: "Home" })).toBeVisible();
});

test("a learner's session opens nothing in the console", async ({ page, context, demo }) => {
  const tasks = () =>
    page.request.post(`${demo.origin}/console/api/tasks`, {
      headers: { origin: demo.origin },
      data: { query: [] },
    });
  expect((await tasks()).status()).toBe(401);

  await page.goto(demo.printed("Inbox:"));
  const [cookie] = await context.cookies();
  await context.addCookies([{ ...cookie, name: "belfry_console", path: "/console" }]);
  expect((await tasks()).status()).toBe(403);
  await page.goto(`${demo.origin}/console`);
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("markup in a name or a variable stays text", async ({ page, demo }) => {
  const markup = `</title></script><img src=x id=planted onerror="alert(1)">`;
  const event = await demo.remind(
    { id: "markup", name: markup, email: "markup@example.com" },
    markup,
  );
  const planted = page.locator("#planted");

  await openConsole(page, demo, `/tasks?event=${event}`);
  await expect(planted).toHaveCount(0);
  await page.getByRole("link", { name: markup }).click();
  await expect(page.getByRole("region", { name: "Inbox" })).toContainText(markup);
  // Again, as the server draws it.
  await page.reload();
  await hydrated(page);
  expect(await page.title()).toContain(markup);
  await expect(page.frameLocator("iframe").locator("body")).toContainText(markup);
  await expect(page.frameLocator("iframe").locator("#planted")).toHaveCount(0);
  await expect(planted).toHaveCount(0);

  await page.goto(await demo.inboxLink("markup"));
  await expect(page.getByRole("listitem")).toContainText(markup);
  await expect(planted).toHaveCount(0);
});

test("pages are never stored or framed, and assets are kept for ever", async ({ page, demo }) => {
  for (const address of [demo.printed("Inbox:"), `${demo.origin}/console`]) {
    const headers = (await page.goto(address))?.headers();
    expect(headers?.["cache-control"]).toBe("no-store");
    expect(headers?.["content-security-policy"]).toMatch(
      /default-src 'none'.*frame-ancestors 'none'/,
    );
  }
  const styles = await page.locator("link[rel=stylesheet]").getAttribute("href");
  expect((await page.request.get(demo.origin + styles)).headers()).toMatchObject({
    "cache-control": expect.stringContaining("immutable"),
    "content-encoding": "br",
  });
});

test("an unknown address gets a page that says so", async ({ page, demo }) => {
  await openConsole(page, demo, "");
  for (const path of ["/nowhere", "/console/nowhere", "/console/tasks/x"]) {
    expect((await page.goto(demo.origin + path))?.status()).toBe(404);
    await expect(page.getByRole("heading", { name: "Page not found" })).toBeVisible();
  }
  expect((await page.goto(`${demo.origin}/console/tasks/999999-1`))?.status()).toBe(404);
  await hydrated(page);
  await expect(page.getByRole("alert")).toBeVisible();
});
