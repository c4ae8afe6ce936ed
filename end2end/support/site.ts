import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { test as base } from "./test";

type Site = (answer: RequestListener) => Promise<string>;

/** `site` serves another origin for the length of a test, and gives its address. */
export const test = base.extend<{ site: Site }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  site: async ({}, use) => {
    const server = createServer();
    await use(async (answer) => {
      await once(server.on("request", answer).listen(0, "127.0.0.1"), "listening");
      return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    });
    server.close().closeAllConnections();
  },
});
