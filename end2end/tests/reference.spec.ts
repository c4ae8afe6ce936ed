import { expect, test } from "../support/test";

test("the API reference asks no other host, and shows its examples", async ({ page, demo }) => {
  const origins = new Set<string>();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  await page.goto(`${demo.origin}/api/docs`);
  await page.getByText("Post an event", { exact: true }).click();
  await expect(page.locator(".opblock-body").getByText("Calculus II")).toBeVisible();
  expect([...origins]).toEqual([demo.origin]);
});
