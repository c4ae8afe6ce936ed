import {
  expect,
  expectAccessible,
  hydrated,
  openConsole,
  openConsoleAs,
  submitSignIn,
  test,
} from "../support/test";

test("signing in returns to the wanted page, and signing out ends the session", async ({
  page,
  context,
  demo,
}) => {
  const wanted = `${demo.origin}/console/tasks?status=succeeded&channel=email`;
  await page.goto(wanted);
  await hydrated(page);
  await expectAccessible(page);
  await submitSignIn(page, demo.account.email, demo.account.password);
  await expect(page).toHaveURL(wanted);

  const cookies = await context.cookies();
  expect(cookies).toMatchObject([{ path: "/console", httpOnly: true, sameSite: "Lax" }]);
  await page.getByRole("button", { name: "Sign out", exact: true }).click();
  await expect(page).toHaveURL(`${demo.origin}/console/sign-in?signed_out=true`);

  await context.addCookies(cookies);
  await page.goto(wanted);
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("each person is shown as who they are", async ({ page, colleague, demo }) => {
  const operator = await openConsoleAs(page, demo, "operator", "");
  const approver = await openConsoleAs(colleague, demo, "approver", "");
  await expect(page.locator(".viewer span")).toHaveText([operator.email, "Operator"]);
  await expect(colleague.locator(".viewer span")).toHaveText([approver.email, "Approver"]);
});

test("each sign-in gets a new session id", async ({ page, context, demo }) => {
  await openConsole(page, demo, "");
  const [before] = await context.cookies();
  await openConsole(page, demo, "");
  const [after] = await context.cookies();
  expect(after.value).not.toBe(before.value);
});

test("the way back never leaves the console", async ({ page, demo }) => {
  await page.goto(`${demo.origin}/console/sign-in?back=${demo.origin}/inbox`);
  await submitSignIn(page, demo.account.email, demo.account.password);
  await expect(page).toHaveURL(`${demo.origin}/console`);
});

test("what is typed before hydration is kept, and is not submitted", async ({ page, demo }) => {
  const bundleAskedFor = new Promise<() => Promise<void>>((resolve) => {
    page.route("**/*.wasm", (route) => resolve(() => route.continue()));
  });
  await page.goto(`${demo.origin}/console/sign-in`, { waitUntil: "commit" });
  await page.getByLabel("Email").fill(demo.account.email);
  await page.getByLabel("Password").fill(demo.account.password);
  await page.keyboard.press("Enter");
  await (await bundleAskedFor)();
  await hydrated(page);
  expect(page.url()).toBe(`${demo.origin}/console/sign-in`);

  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Home" })).toBeVisible();
});

test("wrong passwords are refused, and then slowed", async ({ page, ownDemo }) => {
  const { email, password } = ownDemo.account;
  const attempt = async (password: string) => {
    const answer = page.waitForResponse("**/console/api/sign-in");
    await submitSignIn(page, email, password);
    const status = (await answer).status();
    await expect(page.locator("[aria-busy]")).toHaveCount(0);
    return status;
  };
  await page.goto(`${ownDemo.origin}/console`);
  expect(await attempt("not the password")).toBe(401);
  await expect(page.getByRole("alert")).toContainText(/password/i);
  await expect(page.getByLabel("Email")).toHaveValue(email);

  await expect
    .poll(() => attempt("not the password"), { intervals: [0], timeout: 60_000 })
    .toBe(429);
  expect(await attempt(password)).toBe(429);
  await expect(page.getByRole("alert")).toContainText(/too many/i);
});

test("a session that ends under an open page offers a way back in", async ({
  page,
  context,
  demo,
}) => {
  await openConsole(page, demo, "/tasks");
  await context.clearCookies();
  await page.getByRole("button", { name: "Refresh" }).click();
  await expect(page.getByRole("link", { name: "Sign in again" })).toBeVisible();
});

test("the chosen language outranks the browser's, and keeps the page", async ({ page, demo }) => {
  await openConsole(page, demo, "/tasks?status=succeeded");
  await page.getByRole("button", { name: "简体中文" }).click();
  await expect(page.getByRole("heading", { name: "任务", exact: true })).toBeVisible();
  await expect(page.getByLabel("状态")).toHaveValue("succeeded");
  await hydrated(page);
  await expect(page.locator("tbody time").first()).toContainText("年");
  await expectAccessible(page);
  await page.locator(".row-link").first().click();
  await expect(page.locator(".timeline").first()).toBeVisible();
  await expectAccessible(page);
  await page.locator(".viewer button").click();
  await expect(page.getByRole("heading", { name: "登录" })).toBeVisible();
  await expectAccessible(page);
});

test("signing out empties the other tabs", async ({ page, context, demo }) => {
  await openConsoleAs(page, demo, "office", "/recipients");
  const other = await context.newPage();
  await other.goto(page.url());
  await hydrated(other);
  await page.getByRole("button", { name: "Sign out", exact: true }).click();
  await expect(other).toHaveURL(/sign-in/);
});
