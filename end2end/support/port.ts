import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";

/**
 * A port that stays free until its server binds it, and again during a restart.
 * It is below the range from which the system gives ports to other sockets. Each worker takes the
 * UDP port of the same number first, and keeps it until it exits.
 */
export async function freePort(): Promise<number> {
  for (let port = 20_000; port < 32_000; port++) {
    const claim = createSocket("udp4").unref();
    try {
      await once(claim.bind(port, "127.0.0.1"), "listening");
      const server = createServer().listen(port, "127.0.0.1");
      await once(server, "listening");
      await once(server.close(), "close");
      return port;
    } catch {
      claim.close();
    }
  }
  throw new Error("no port is free");
}
