import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/**
 * Runs these rules, or every one that is on by default and WCAG 2.2's size of targets.
 * A mail's frame runs no script, so axe skips it.
 */
export async function violations(
  evaluate: (script: string) => Promise<unknown>,
  runOnly?: string[],
): Promise<unknown> {
  if (!(await evaluate("'axe' in self"))) await evaluate(`${AXE};0`);
  const rules = runOnly ? undefined : { "target-size": { enabled: true } };
  const options = { iframes: false, resultTypes: ["violations"], runOnly, rules };
  return evaluate(`axe.run(${JSON.stringify(options)}).then(({ violations }) =>
    violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => id + ": " + html)))`);
}
