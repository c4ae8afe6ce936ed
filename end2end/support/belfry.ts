import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect } from "@playwright/test";
import { Nginx } from "./nginx";
import { freePort } from "./port";

const TARGET: string = process.env.CARGO_TARGET_DIR ?? resolve(import.meta.dirname, "../../target");
const BINARY: string = process.env.BELFRY_BINARY ?? join(TARGET, "debug/belfry");
const THROUGH_NGINX: boolean = process.env.THROUGH === "nginx";

export type Role =
  "teacher" | "office" | "support" | "operator" | "approver" | "emergency" | "admin";
export type Account = { email: string; password: string };

/** The debug binary, serving a folder of its own on a free port. */
export class Belfry {
  private readonly folder: string = mkdtempSync(join(tmpdir(), "belfry-"));
  // The developer's own settings must not point a test at real data.
  private readonly env: NodeJS.ProcessEnv = { BELFRY_DATA_DIR: this.folder };
  private server: ChildProcess;
  private output = "";
  private log = "";
  private key?: string;
  private accounts = 0;

  private constructor(
    flags: string[],
    /** Its own, behind any proxy. */
    readonly port: number,
    private readonly proxy?: Nginx,
  ) {
    this.env.BELFRY_LISTEN = `127.0.0.1:${port}`;
    if (proxy) {
      this.env.BELFRY_PUBLIC_URL = `http://127.0.0.1:${proxy.port}`;
      this.env.BELFRY_TRUSTED_PROXIES = "127.0.0.1";
    }
    this.server = this.serve(flags);
  }

  private serve(flags: string[], clock?: string): ChildProcess {
    const [program, ...command] = [
      ...(clock ? ["datefudge", clock] : []),
      BINARY,
      "serve",
      ...flags,
    ];
    const server = spawn(program, command, { env: { ...this.env, PATH: process.env.PATH } });
    server.stdout?.on("data", (text: Buffer) => {
      this.output += text;
    });
    server.stderr?.on("data", (text: Buffer) => {
      this.log += text;
    });
    return server;
  }

  static async start(kind: "demo" | "empty"): Promise<Belfry> {
    const port = await freePort();
    const proxy = THROUGH_NGINX ? new Nginx(await freePort(), `127.0.0.1:${port}`) : undefined;
    const belfry = new Belfry(kind === "demo" ? ["--demo"] : [], port, proxy);
    const lastLine = kind === "demo" ? /^\s*curl .*\n/m : /^\s*Set up:.*\n/m;
    try {
      await expect.poll(() => belfry.output + belfry.log, { timeout: 60_000 }).toMatch(lastLine);
    } catch (error) {
      await belfry.stop();
      throw error;
    }
    return belfry;
  }

  async stop(): Promise<void> {
    if (this.server.kill("SIGKILL")) await once(this.server, "exit");
    await this.proxy?.stop();
    rmSync(this.folder, { recursive: true });
  }

  /** Ends the server with this signal, and starts another on the same port and data, whose clock may be set. */
  async restart(
    signal: "SIGTERM" | "SIGKILL",
    flags: string[] = [],
    clock?: string,
  ): Promise<void> {
    this.server.kill(signal);
    await once(this.server, "exit");
    const before = this.output.length;
    this.server = this.serve(flags, clock);
    await expect.poll(() => this.output.slice(before), { timeout: 60_000 }).toContain("Console:");
  }

  /** The rest of the line of `serve`'s output that starts with `label`. */
  printed(label: string): string {
    const lines = this.output.split("\n").map((line) => line.trim());
    const line = lines.find((line) => line.startsWith(label));
    if (!line) throw new Error(`serve did not print "${label}":\n${this.output}`);
    return line.slice(label.length).trim();
  }

  get origin(): string {
    return new URL(this.printed("Console:")).origin;
  }

  /** The demo's administrator. */
  get account(): Account {
    const [email, password] = this.printed("Sign in:").split(" / ");
    return { email, password };
  }

  /** Makes a new staff account with these roles. */
  staff(...roles: Role[]): Account {
    const email = `${roles.join("-")}-${++this.accounts}@example.com`;
    const password = "a staff password";
    const flags = roles.flatMap((role) => ["--role", role]);
    this.run(["staff", "create", email, ...flags], password);
    return { email, password };
  }

  /** Saves a file beside its data, and gives the path. */
  write(name: string, content: string): string {
    writeFileSync(join(this.folder, name), content);
    return join(this.folder, name);
  }

  /** Runs another command of the binary on the same data. */
  run(args: string[], input = ""): string {
    return execFileSync(BINARY, args, { env: this.env, input }).toString().trim();
  }

  /** Calls `/api/v1` with an admin key unless given another, and expects success. */
  async api<Answer>(method: string, path: string, body?: object, key?: string): Promise<Answer> {
    this.key ??= this.run(["key", "create", "tests", "--scope", "admin"]);
    const response = await fetch(`${this.origin}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${key ?? this.key}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    expect(response.ok, `${method} ${path}: ${text}`).toBe(true);
    return text ? JSON.parse(text) : (undefined as Answer);
  }

  /** Posts an event and waits until every delivery is final. Gives the event's id. */
  async send(event: object): Promise<string> {
    const { id } = await this.api<{ id: string }>("POST", "/events", event);
    const status = async () => (await this.api<{ status: string }>("GET", `/events/${id}`)).status;
    await expect.poll(status).toBe("done");
    return id;
  }

  /** Sends one learner an exam reminder, by inbox and mail. */
  remind(recipient: object, exam: string): Promise<string> {
    return this.send({
      scenario: "exam.reminder",
      recipients: [recipient],
      variables: { exam_name: exam, at: "2099-01-15T09:00:00+08:00" },
    });
  }

  /** Puts an announcement in one learner's inbox. */
  announce(recipient: string, title: string, more: object = {}): Promise<string> {
    const variables = { title, body: "Room changed." };
    return this.send({
      scenario: "system.announcement",
      recipients: [recipient],
      variables,
      ...more,
    });
  }

  async inboxLink(recipient: string): Promise<string> {
    const path = `/recipients/${recipient}/token`;
    return (await this.api<{ inbox_url: string }>("POST", path)).inbox_url;
  }
}
