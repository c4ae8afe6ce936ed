import { test } from "../support/moodle";
import { expect, expectAccessible, openConsole } from "../support/test";

test("a registered platform opens the inbox in its frame, with no cookie", async ({
  page,
  ownDemo,
  moodle,
  complaints,
}) => {
  const settings = { url: moodle.url, token: moodle.token };
  await ownDemo.api("PUT", "/connectors/moodle", { kind: "moodle", settings, enabled: false });
  await ownDemo.api("POST", "/connectors/moodle/sync");
  await ownDemo.announce("3", "Room change", {
    variables: { title: "Room change", body: "Room 4.", url: `${moodle.url}/room` },
  });
  await ownDemo.announce("4", "For somebody else");
  await openConsole(page, ownDemo, "/connections/moodle");
  await page.getByRole("button", { name: "Make a registration address" }).click();
  const address = await page.locator(".shown-once code").innerText();
  await expectAccessible(page);

  const frame = page.frameLocator("iframe");
  const register = (site: string) =>
    page.goto(moodle.framing(`${address}?openid_configuration=${site}/configuration`));
  await register(moodle.url.replace("localhost", "127.0.0.1"));
  await expect(frame.getByText("can register with this address")).toBeVisible();
  await register(moodle.url);
  await expect(page).toHaveTitle("org.imsglobal.lti.close");
  await register(moodle.url);
  await expect(frame.getByText("has been used or has expired")).toBeVisible();

  await page.context().clearCookies();
  const browser = await page.context().newCDPSession(page);
  await browser.send("Network.enable");
  await browser.send("Network.setCookieControls", { enableThirdPartyCookieRestriction: true });
  const open = (path: string) => page.goto(moodle.framing(path));
  await open("/launch?user=3");
  await expect(frame.getByRole("heading", { level: 2 })).toHaveText(["Room change"]);
  await ownDemo.announce("3", "Just in");
  await frame.getByRole("link", { name: "Just in" }).click();
  await frame.getByRole("article").getByRole("button", { name: "Archive" }).click();
  await expect(frame.getByRole("heading", { level: 2 })).toHaveText(["Room change"]);
  const [tab] = await Promise.all([
    page.context().waitForEvent("page"),
    frame.getByRole("link", { name: "Open" }).click(),
  ]);
  await expect(tab).toHaveURL(`${moodle.url}/room`);
  await tab.close();
  await expect(frame.getByRole("button", { name: "Mark as unread" })).toBeVisible();
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/lti.png` });
  await frame.getByRole("link", { name: "Preferences" }).click();
  await frame.getByLabel("Language").selectOption("zh-CN");
  await frame.getByRole("button", { name: "Save" }).click();
  await expect(frame.getByRole("alert")).toHaveText("设置已保存。");
  expect(await page.context().cookies()).toEqual([]);

  // The same launch again, in its own frame and in another that never began it.
  await page
    .locator("iframe")
    .evaluate((own: HTMLIFrameElement) => own.setAttribute("src", "/replay"));
  await expect(frame.getByText("open the inbox from your course again")).toBeVisible();
  await open("/replay");
  await expect(frame.getByText("open the inbox from your course again")).toBeVisible();
  await open("/launch?user=11");
  await expect(frame.getByText("You have no inbox here")).toBeVisible();
  for (const [name, check] of [
    ["iss", "iss"],
    ["aud", "aud"],
    ["https://purl.imsglobal.org/spec/lti/claim/deployment_id", "deployment_id"],
  ]) {
    moodle.claims = { [name]: "another" };
    await open("/launch?user=3");
    await expect(frame.getByText(`its “${check}” is wrong`)).toBeVisible();
  }
  moodle.claims = {};

  // The same server under another name is another site, which may not frame it.
  await page.goto(moodle.framing("/launch?user=3").replace("localhost", "127.0.0.1"));
  await expect.poll(() => complaints.join()).toContain("frame-ancestors");
  complaints.length = 0;

  await page.goto(`${moodle.url}/launch?user=4`);
  await expect(page).toHaveURL(`${ownDemo.origin}/inbox`);
  await expect(page.getByRole("heading", { level: 2 })).toHaveText(["For somebody else"]);
});
