import { resolve } from "node:path";

export function roster(name: string): string {
  return resolve(import.meta.dirname, "../rosters", name);
}
