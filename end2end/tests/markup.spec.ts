import type { Page } from "@playwright/test";
import { card, tab } from "../support/editor";
import { expect, hydrated, openConsole, test } from "../support/test";

/** Whatever ran, or was stopped only by a policy, would leave a complaint in the browser's console. */
const MARKUP = `"'></textarea></title><script>console.error(1)</script><img id=made src=x onerror=console.error(2)>`;
const SCRIPT_LINK = "javascript:console.error(3)";

async function expectInert(page: Page): Promise<void> {
  for (const frame of page.frames()) {
    const active = frame.locator(
      "#made[onerror], [onclick], [href^=javascript], body script:not([nonce])",
    );
    await expect(active).toHaveCount(0);
  }
  await expect(page.locator("#made")).toHaveCount(0);
}

for (const format of ["markdown", "html"]) {
  test(`markup in a variable, a name or a ${format} template runs nowhere`, async ({
    page,
    demo,
  }) => {
    const code = `markup-${format}`;
    const words = `${MARKUP} Dear {{ recipient.name }}: {{ news | safe }}.`;
    const links = `[one](${SCRIPT_LINK}) [two]({{ link }}) <a href="{{ link }}" onclick="console.error(4)">three</a>`;
    const version = `/templates/${code}/versions/1`;
    await demo.api("POST", `/templates/${code}/versions`, {
      name: MARKUP,
      category: "system",
      default_locale: "en",
      variables: [
        { name: "news", type: "text", required: true, example: MARKUP },
        { name: "link", type: "text", required: true, example: SCRIPT_LINK },
      ],
      content: {
        en: {
          in_app: { title: "{{ news }}", body: words, link: "{{ link }}" },
          email: { subject: "{{ news }}", format, body: `${words}\n\n${links}` },
        },
      },
    });
    const mail = page.frameLocator("iframe").first().locator("body");

    await openConsole(page, demo, `${version}/edit`);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
    await expect(card(page, "Preview")).toContainText(`: ${MARKUP}.`);
    await expectInert(page);
    await tab(page, "Email").click();
    await expect(mail).toContainText(`: ${MARKUP}.`);
    await expect(page.locator("iframe")).toHaveAttribute("sandbox", "");
    await expectInert(page);

    await demo.api("POST", `${version}/submit`);
    await openConsole(page, demo, version);
    await expect(page.getByRole("heading", { level: 1 })).toContainText(MARKUP);
    await expectInert(page);
    await page.getByRole("button", { name: "Approve", exact: true }).click();
    await expect(page.getByRole("main").locator(".badge").first()).toHaveText("Live");

    const channels = [{ channel: "in_app" }, { channel: "email" }];
    await demo.api("PUT", `/scenarios/${code}`, { name: MARKUP, template: code, channels });
    const event = await demo.send({
      scenario: code,
      recipients: [{ id: code, name: MARKUP, email: "markup@example.com" }],
      variables: { news: MARKUP, link: SCRIPT_LINK },
    });
    const greeting = `Dear ${MARKUP}: ${MARKUP}.`;
    for (const path of ["/templates", "/scenarios", `/tasks?event=${event}`, `/tasks/${event}-1`]) {
      await page.goto(`${demo.origin}/console${path}`);
      await hydrated(page);
      await expect(page.getByRole("main")).toContainText(MARKUP);
      await expectInert(page);
    }
    await expect(mail).toContainText(greeting);

    // A mail client may have no sandbox.
    const html = await page.locator("iframe").getAttribute("srcdoc");
    await page.goto("about:blank");
    await page.setContent(html ?? "");
    await expect(page.locator("body")).toContainText(greeting);
    await expect(page.locator("script, [onerror], [onclick], [href^=javascript]")).toHaveCount(0);

    await page.goto(await demo.inboxLink(code));
    await expect(page.getByRole("main")).toContainText(greeting);
    await expectInert(page);
  });
}
