import { expect, type Locator } from "@playwright/test";

const MOST_PRESSES = 150;

/** The key that brings the focus nearer to the element, or nothing once it is there. */
function nextKey(element: Element): string {
  const focused = document.activeElement ?? document.body;
  if (focused === element) return "";
  const isBefore = focused.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_PRECEDING;
  // Tab visits only one button of a toolbar or of a group of radios.
  const group = element.closest(
    element.matches("[type=radio]") ? "fieldset" : "[role=toolbar], [role=tablist]",
  );
  if (group?.contains(focused)) return isBefore ? "ArrowLeft" : "ArrowRight";
  return isBefore ? "Shift+Tab" : "Tab";
}

/** Moves the focus to the control with keys alone. Fails at a trap, or if the keys pass it by. */
export async function tabTo(control: Locator): Promise<void> {
  await expect(control).toBeEnabled();
  for (let presses = 0; presses < MOST_PRESSES; presses++) {
    const key = await control.evaluate(nextKey);
    if (!key) return;
    await control.page().keyboard.press(key);
  }
  const focused = await control.page().evaluate(() => document.activeElement?.outerHTML);
  throw new Error(`The keys do not reach ${control}. The focus is on ${focused?.slice(0, 200)}`);
}

/** Goes to a link or a button and presses Enter, or to a checkbox or a radio and presses Space. */
export async function activate(control: Locator): Promise<void> {
  await tabTo(control);
  const isInput = await control.evaluate((element) => element.matches("input"));
  await control.page().keyboard.press(isInput ? "Space" : "Enter");
}

export async function typeInto(control: Locator, text: string): Promise<void> {
  await tabTo(control);
  await control.page().keyboard.type(text);
}

/** For fields whose keys depend on the browser's language, such as dates. */
export async function enter(control: Locator, value: string): Promise<void> {
  await tabTo(control);
  await control.fill(value);
}
