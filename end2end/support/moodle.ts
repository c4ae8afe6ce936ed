import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { test as base } from "./site";

const ROOT: string = resolve(import.meta.dirname, "../..");
const RECORDINGS: string = join(ROOT, "crates/testkit/recordings/moodle");
const PYTHON: string = process.env.BELFRY_TEST_PYTHON ?? join(ROOT, "target/python/bin/python");
const ASSIGNMENTS: string[] =
  "essay team teamall hidden restricted nodue marked lab grouponly gated offline blind".split(" ");
const BATCH = "tool_mobile_call_external_functions";
const TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration";
/** The recorded times are moved, so that today is 10 January 2027. */
const SHIFT: number = Math.round((Date.now() - Date.parse("2027-01-10T12:00Z")) / 1000);

/** The first recording whose name begins so. */
function recorded(start: string): string {
  const file =
    readdirSync(RECORDINGS)
      .sort()
      .find((name) => name.startsWith(start)) ?? start;
  const answer = readFileSync(join(RECORDINGS, file), "utf8");
  return answer.replace(/\b1(79|80)\d{7}\b/g, (time) => String(Number(time) + SHIFT));
}

/** The recorded Moodle. Its LTI messages are made by the Python library lti1p3platform. */
export class Moodle {
  url = "";
  readonly token = "a-token-of-the-stand-in";
  /** A function for which the token lacks a capability. */
  refused?: string;
  /** Only learners up to this id are enrolled. */
  lastLearner = 8;
  /** They replace those of the next launches. */
  claims: object = {};
  /** The fields of the latest launch. */
  launch: Record<string, string> = {};
  private tool = { initiate_login_uri: "", redirect_uris: [""] };
  private readonly keys = generateKeyPairSync("rsa", { modulusLength: 2048 });

  readonly listener: RequestListener = async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", this.url);
    const answer = this.answer(pathname, Object.fromEntries(searchParams), await text(request));
    response.setHeader("content-type", "text/html; charset=utf-8");
    response.end(typeof answer === "string" ? answer : JSON.stringify(answer));
  };

  /** A page that frames `address`. Its title shows a message from the frame. */
  framing(address: string): string {
    return `${this.url}/page?${new URLSearchParams({ address })}`;
  }

  private answer(path: string, query: Record<string, string>, body: string): string | object {
    switch (path) {
      case "/webservice/rest/server.php":
        return this.call(Object.fromEntries(new URLSearchParams(body)));
      case "/page":
        return `<script>onmessage = ({ data }) => { document.title = data.subject; };</script>
          <iframe title="Tool" width="700" height="600" src="${query.address}"></iframe>`;
      case "/configuration": {
        const [authorization_endpoint, registration_endpoint, jwks_uri] = [
          "auth",
          "register",
          "keys",
        ].map((page) => `${this.url}/${page}`);
        return { issuer: this.url, authorization_endpoint, registration_endpoint, jwks_uri };
      }
      case "/register":
        this.tool = JSON.parse(body);
        return { client_id: "belfry", [TOOL]: { deployment_id: "1" } };
      case "/keys":
        return this.lti("keys", query);
      case "/launch":
        return `<script>location.replace(${JSON.stringify(this.lti("login", query))});</script>`;
      case "/auth":
        this.launch = this.lti("launch", query);
        return this.launchForm();
      case "/replay":
        return this.launchForm();
      default:
        return "";
    }
  }

  private launchForm(): string {
    const inputs = ["id_token", "state"].map(
      (name) => `<input name=${name} value=${this.launch[name]}>`,
    );
    return `<form method=post action=${this.launch.launch_url}>${inputs.join("")}</form><script>document.forms[0].submit();</script>`;
  }

  private lti(step: string, query: object): Record<string, string> {
    const settings = {
      iss: this.url,
      client_id: "belfry",
      deployment_id: "1",
      oidc_login_url: this.tool.initiate_login_uri,
      launch_url: this.tool.redirect_uris[0],
      platform_public_key: this.keys.publicKey.export({ type: "spki", format: "pem" }),
      platform_private_key: this.keys.privateKey.export({ type: "pkcs8", format: "pem" }),
    };
    const input = JSON.stringify({ step, settings, query, claims: this.claims });
    const script = join(ROOT, "crates/testkit/python/lti_platform.py");
    return JSON.parse(execFileSync(PYTHON, [script], { input }).toString());
  }

  private call(form: Record<string, string>): string | object {
    const name = form.wsfunction;
    if (form.wstoken !== this.token) return recorded("core_webservice_get_site_info.error");
    if (name === this.refused) return recorded("core_group_get_course_groups.error");
    const assignment = ASSIGNMENTS[Number(form.assignid) - 1];
    const batched = (recording: string) =>
      JSON.parse(recorded(`${BATCH}.${recording}.`)).responses.map(({ data }: { data: string }) =>
        JSON.parse(data),
      );
    switch (name) {
      case "core_webservice_get_site_info":
        // Some sites do not allow batches.
        return recorded(`${name}.ok`).replace(BATCH, "");
      case "core_enrol_get_enrolled_users":
        return JSON.parse(recorded(name)).filter(
          ({ id }: { id: number }) => id <= this.lastLearner || id > 8,
        );
      case "mod_assign_get_participant":
        return batched(`get_participant_${assignment}`).find(
          ({ id }: { id: number }) => id === Number(form.userid),
        );
      case "mod_quiz_get_user_attempts":
        return batched("get_user_attempts")[Number(form.userid) - 3];
      case "mod_assign_list_participants":
      case "mod_assign_get_submission_status":
        return recorded(`${name}.${assignment}`);
      default:
        return recorded(`${name}.`);
    }
  }
}

/** It is on `localhost`, which is another site than Belfry's 127.0.0.1. */
export const test = base.extend<{ moodle: Moodle }>({
  moodle: async ({ site }, use) => {
    const moodle = new Moodle();
    moodle.url = (await site(moodle.listener)).replace("127.0.0.1", "localhost");
    await use(moodle);
  },
});
