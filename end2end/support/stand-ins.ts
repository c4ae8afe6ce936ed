import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, createServer, type Server } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test as base, expect } from "./test";

/** Undoes the base64 and the quoted-printable of a mail's parts. */
function decoded(mail: string): string {
  const fromBase64 = (_: string, part: string) => Buffer.from(part, "base64").toString();
  const fromHex = (_: string, code: string) => String.fromCharCode(Number.parseInt(code, 16));
  const unquoted = mail.replaceAll("=\n\n", "= \n\n").replaceAll(/=\n(?!--)/g, "");
  return unquoted.replace(/=([0-9A-F]{2})/g, fromHex).replace(/base64\n\n([^-]*)/g, fromBase64);
}

/** Takes any mail, from whoever logs in with `password`. */
export class MailServer {
  port = 0;
  password = "the mail password";
  /** Each mail that it took, as sent. */
  readonly taken: string[] = [];
  /** Replies to RCPT, by the address. */
  readonly refusals: Map<string, string> = new Map();
  /** While it is set, the refusal of every mail's content. */
  verdict?: string;

  readonly server: Server = createServer((socket) => {
    const say = (reply: string) => socket.write(`${reply}\r\n`);
    let inData = false;
    let data = "";
    say("220 stand-in");
    const lines = createInterface({ input: socket, crlfDelay: Number.POSITIVE_INFINITY });
    lines.on("error", () => socket.destroy());
    lines.on("line", (line) => {
      if (!inData) {
        inData = line === "DATA";
        say(inData ? "354 Go on" : this.reply(line));
      } else if (line === ".") {
        inData = false;
        if (!this.verdict) this.taken.push(data);
        data = "";
        say(this.verdict ?? "250 Taken");
      } else {
        data += `${line}\n`;
      }
    });
  });

  get mails(): number {
    return this.taken.length;
  }

  /** Waits for the newest mail to this address that holds `words`, and gives it decoded. */
  async mailTo(address: string, words = ""): Promise<string> {
    const find = () =>
      this.taken.map(decoded).findLast((mail) => mail.includes(address) && mail.includes(words));
    await expect.poll(find).toBeDefined();
    return find() ?? "";
  }

  private reply(command: string): string {
    if (command.startsWith("EHLO")) return "250-stand-in\r\n250 AUTH PLAIN";
    if (command.startsWith("RCPT")) return this.refusals.get(command.split(/[<>]/)[1]) ?? "250 OK";
    if (!command.startsWith("AUTH")) return "250 OK";
    const isRight = atob(command.split(" ")[2]).endsWith(`\0${this.password}`);
    return isRight ? "235 Welcome" : "535 5.7.8 Wrong password";
  }
}

const TOKEN = { access_token: "a-token-of-the-stand-in", expires_in: 7200 };

/** A vendor's API or a chat robot. It grants WeChat's token, and gives all else one `answer`. */
export class Vendor {
  port = 0;
  answer: object = { errcode: 0, errmsg: "ok" };
  readonly requests: { url: string; body: string }[] = [];

  readonly server: Server = createHttpServer(async (request, response) => {
    this.requests.push({ url: request.url ?? "", body: await text(request) });
    const answer = request.url?.endsWith("/stable_token") ? TOKEN : this.answer;
    response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
  });

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }
}

function listening<StandIn extends { server: Server; port: number }>(Kind: new () => StandIn) {
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  return async ({}, use: (standIn: StandIn) => Promise<void>): Promise<void> => {
    const standIn = new Kind();
    await once(standIn.server.listen(0, "127.0.0.1"), "listening");
    standIn.port = (standIn.server.address() as AddressInfo).port;
    await use(standIn);
    standIn.server.close();
  };
}

export const test = base.extend<{ mailServer: MailServer; vendor: Vendor }>({
  mailServer: listening(MailServer),
  vendor: listening(Vendor),
});
