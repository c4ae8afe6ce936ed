import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const EXAMPLE: string = resolve(import.meta.dirname, "../../deploy/nginx.conf");

/** nginx with the manual's own example, less its TLS. */
export class Nginx {
  private readonly folder: string = mkdtempSync(join(tmpdir(), "belfry-nginx-"));
  private readonly server: ChildProcess;

  constructor(
    readonly port: number,
    upstream: string,
  ) {
    const site = readFileSync(EXAMPLE, "utf8")
      .replace("127.0.0.1:3000", upstream)
      .replace("443 ssl http2", `127.0.0.1:${port}`)
      .replace(/^ *ssl_.*/gm, "")
      .replace("/var/log/nginx", this.folder);
    const kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    const scratch = kinds.map((kind) => `${kind}_temp_path ${kind};`).join(" ");
    const whole = `daemon off; pid pid; events {} http { access_log off; ${scratch}\n${site}}`;
    writeFileSync(join(this.folder, "nginx.conf"), whole);
    // Started as root, its workers run as another user.
    chmodSync(this.folder, 0o755);
    const env = { PATH: `${process.env.PATH}:/usr/sbin` };
    this.server = spawn("nginx", ["-p", this.folder, "-c", "nginx.conf", "-e", "errors"], { env });
  }

  async stop(): Promise<void> {
    if (this.server.kill()) await once(this.server, "exit");
    rmSync(this.folder, { recursive: true });
  }
}
