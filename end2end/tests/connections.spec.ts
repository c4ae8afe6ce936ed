import { resolve } from "node:path";
import { test } from "../support/moodle";
import { expect, expectAccessible, inChinese, openConsole } from "../support/test";

test("an administrator connects Moodle, previews it, turns it on and accepts a held sync", async ({
  page,
  empty,
  moodle,
}) => {
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  await openConsole(page, empty, "/connections", empty.staff("admin"));
  await press("Add a connection");
  await page.getByRole("link", { name: /^Moodle/ }).click();
  await expect(page.getByText("mod/quiz:viewoverrides")).toBeVisible();
  await page.getByLabel("Address").fill(` ${moodle.url}/ `);
  await press("Save and test");
  await expect(page.getByLabel("Token", { exact: true })).toHaveAttribute("aria-invalid", "true");
  await expectAccessible(page);

  moodle.refused = "mod_quiz_get_overrides";
  await page.getByLabel("Token", { exact: true }).fill(moodle.token);
  await page.getByRole("button", { name: "Save and test" }).dblclick();
  await expect(page.getByRole("alert")).toContainText("role needs: mod/quiz:viewoverrides");
  await expectAccessible(page);
  moodle.refused = undefined;
  await page.getByRole("link", { name: "Choose courses and messages" }).click();
  await page.getByLabel("高等数学（二）").check();
  await page.getByLabel("Overdue work").selectOption("guardians");
  await page.getByLabel("Remind after the deadline").fill("1h，2d");
  await expectAccessible(page);
  await press("Save and test");
  await expect(page.getByText("Belfry can read what it needs.")).toBeVisible();
  await expect(page.getByRole("region", { name: "Settings" })).toContainText(
    /1 course.*Their guardians · 1h, 2d/,
  );

  await press("Preview");
  await expect(page.getByRole("row", { name: /Blue only/ }).first()).toContainText(/3$/);
  await expectAccessible(page);
  expect(await empty.api("GET", "/recipients")).toMatchObject({ items: [] });
  await press("Turn on");
  await expect(page.getByRole("region", { name: "Latest sync" })).toContainText(
    /Done.*New people6/,
  );

  moodle.lastLearner = 4;
  await press("Sync now");
  await expect(page.getByText("It would remove 4 of 6 people")).toBeVisible();
  await page.setViewportSize({ width: 390, height: 800 });
  await expectAccessible(page);
  await press("Accept these changes");
  await expect(page.getByRole("region", { name: "Latest sync" })).toContainText(
    /Done.*People who left4/,
  );

  await page.setViewportSize({ width: 1280, height: 720 });
  await page.getByRole("main").getByRole("link", { name: "Connections" }).click();
  await page.getByRole("link", { name: "Teachers in your sources" }).click();
  await press("Invite");
  await expect(page.locator(".shown-once code")).toContainText("/console/password");
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Has an account" }).click();
  await expect(page.getByRole("checkbox", { name: /^高等数学（二） \d/ })).toBeChecked();
});

test("a OneRoster ZIP is shown before it is stored, and the demo is fed by a connector", async ({
  page,
  ownDemo,
}) => {
  await openConsole(page, ownDemo, "/connections/new/oneroster");
  await page.getByRole("button", { name: "Save and test" }).click();
  await page
    .locator("[type=file]")
    .setInputFiles(resolve(import.meta.dirname, "../rosters/oneroster.zip"));
  await expect(page.getByRole("region", { name: "Upload a ZIP" })).toContainText("New people3");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Import" }).click();
  await expect(page.getByRole("region", { name: "Latest sync" })).toContainText(
    "New guardian links2",
  );

  await ownDemo.restart("SIGTERM", ["--demo"]);
  expect(await ownDemo.api("POST", "/connectors/canvas/sync")).toMatchObject({
    status: "done",
    changes: { deadlines_changed: 0 },
  });
  await openConsole(page, ownDemo, "/connections", ownDemo.staff("admin"));
  await inChinese(page);
  await expectAccessible(page);
  await page.getByRole("link", { name: "canvas" }).click();
  await expect(page.getByText("7003 的邮箱已略过")).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("button", { name: "删除" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "删除" }).click();
  await expect(page.getByRole("row")).toHaveCount(2);
});
