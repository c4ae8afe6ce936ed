// Seeded, random HTML is pasted into the real editor, and the server renders what the editor made of it.
import type { Page } from "@playwright/test";
import { expect, openConsoleAs, test } from "../support/test";

const CASES = 60;
const WORDS = "a¦考¦🎓¦{{ 7 }}¦{%¦*¦**¦_¦~~¦`¦[¦](¦<b>¦&amp;¦\\¦|¦#¦-¦1.¦>".split("¦");
const INLINE = [
  "b",
  "i",
  "s",
  "u",
  "code",
  "font color=red",
  "span style='font-weight:700' onclick='alert(1)'",
  "a href='https://example.com/(a)'",
  "a href='javascript:alert(1)'",
];
const BLOCKS = ["p", "div", "h1", "h5", "pre", "p class=MsoNormal"];
const NESTS = ["blockquote", "ul>li", "ol>li", "table>tr>td colspan=2", "section"];
const NO_WORDS = [
  "<br>",
  "<img src=x onerror='alert(1)'>",
  "<script>alert(1)</script>",
  "<!--alert(1)-->",
  "<span hidden>alert(1)</span>",
];

/** Gives HTML, and the words that a reader sees in it. */
function sample(seed: number): [string, string] {
  let [state, words] = [seed * 7919, ""];
  const pick = <Item>(items: Item[]): Item => {
    state = (state * 48271) % 2147483647;
    return items[state % items.length];
  };
  const some = (make: () => string) => Array.from({ length: pick([1, 2, 3]) }, make).join("");
  const wrap = (tags: string, inner: () => string): string => {
    const [tag, ...rest] = tags.split(">");
    const content = some(rest.length ? () => wrap(rest.join(">"), inner) : inner);
    return `<${tag}>${content}</${tag.split(" ")[0]}>`;
  };
  const text = () => {
    const word = pick(WORDS);
    words += word;
    return word.replaceAll("&", "&amp;").replaceAll("<", "&lt;") + pick(["", " ", ...NO_WORDS]);
  };
  const inline = () => (pick([true, false]) ? text() : wrap(pick(INLINE), text));
  const leaf = () => wrap(pick(BLOCKS), inline);
  const html = some(() => (pick([true, false]) ? leaf() : wrap(pick(NESTS), leaf)));
  return [html, squeezed(words)];
}

const squeezed = (text: string) => text.replace(/\s/g, "");

/** Gives the editor's document after the paste. */
function paste(page: Page, kind: string, html: string, text: string): Promise<object> {
  return page.evaluate(
    async ([kind, html, text]) => {
      const element = document.body.appendChild(document.createElement("div"));
      const { editorCalls } = self as unknown as Record<string, { mount: CallableFunction }>;
      const options = { kind, label: "", described: "", files: "", fields: {}, texts: {} };
      let made = "";
      await editorCalls.mount(element, JSON.stringify(options), (json: string) => (made = json));
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/html", html);
      clipboardData.setData("text/plain", text);
      element
        .querySelector("[contenteditable]")
        ?.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
      element.remove();
      return JSON.parse(made);
    },
    [kind, html, text],
  );
}

test("pasted words stay words on each channel", async ({ page, demo, complaints }) => {
  await openConsoleAs(page, demo, "operator", "/write");
  await expect(page.getByRole("textbox", { name: "Subject" })).toBeVisible();
  const call = async (name: string, data: object) => {
    const headers = { origin: demo.origin };
    const answer = await page.request.post(`${demo.origin}/console/api/${name}`, { headers, data });
    await expect(answer).toBeOK();
    return answer.json();
  };
  const shown = (html: string) =>
    page.evaluate(
      (html) => new DOMParser().parseFromString(html, "text/html").body.textContent ?? "",
      html,
    );
  const { request } = await call("open-letter", {});
  for (let seed = 1; seed <= CASES; seed++) {
    const [html, words] = sample(seed);
    const start = [...words].slice(0, 20).join("");
    const [body, line] = [
      await paste(page, "letter", html, words),
      await paste(page, "line", html, start),
    ];
    request.letter.words = [{ locale: "en", subject: line, body, short: line }];
    request.letter.channels = ["email", "sms"];
    const { messages } = await call("preview-letter", { request, shown: [0, 0] });
    const on = (channel: string) =>
      messages.find((one: { channel: string }) => one.channel === channel);
    expect(squeezed(await shown(on("in_app").html)), html).toBe(words);
    expect(squeezed(await shown(on("email").html)), html).toContain(words);
    expect([on("in_app").title, on("email").subject, on("sms").text.split(" ")[0]]).toEqual([
      start,
      start,
      start,
    ]);
    expect(JSON.stringify(messages), html).not.toContain("alert(1)");

    const source = await call("document-as-source", { document: body });
    const document = await call("source-as-document", { source });
    expect(await call("document-as-source", { document }), html).toBe(source);
  }
  // Chromium reports a handler that it only parses.
  complaints.splice(
    0,
    Infinity,
    ...complaints.filter((one) => !one.includes("inline event handler")),
  );
});
