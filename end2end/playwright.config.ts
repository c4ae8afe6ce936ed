import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

export function program(name: string): string {
  return (
    process.env.CHROMIUM ??
    execFileSync("sh", ["-c", `command -v ${name}`])
      .toString()
      .trim()
  );
}

export default defineConfig({
  testDir: "tests",
  forbidOnly: true,
  workers: 2,
  // A debug bundle is slow to load on a busy machine.
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    actionTimeout: 30_000,
    locale: "en-GB",
    timezoneId: "Asia/Shanghai",
    screenshot: "only-on-failure",
    launchOptions: {
      // The tests take a quarter less time in the headless shell than in the whole browser.
      executablePath: program("chromium-headless-shell"),
      args: [
        "--disable-gpu",
        "--disable-quic",
        // Each page loads the large debug bundle, and runs little of it.
        "--js-flags=--wasm-lazy-validation --no-wasm-tier-up --no-wasm-dynamic-tiering",
        // This keeps a mail's sandboxed frame in the page's process. Playwright can lose step with
        // a frame of another process that is redrawn, as a live preview is.
        "--disable-site-isolation-trials",
      ],
    },
  },
});
