// The baseline: fastify, graphile-worker and nodemailer on PostgreSQL, with group commit. It answers the few routes of
// Belfry's that the benchmark calls. It has no authentication, encryption, preferences, limits or stored learners.
import Fastify from "fastify";
import { addTasks, inGroups, pool } from "./database.js";
import { keyOf, progress, queue, sendMailTo } from "./jobs.js";

/**
 * @template Parts
 * @typedef {import("fastify").FastifyRequest<Parts & {}>} Request
 */
/** @typedef {{scenario: string, biz_type: string, biz_id: string, channels: string[], variables: object}} Common */
/** @typedef {Common & {recipients?: number[], groups?: string[]}} Event */

const URGENT = -10;
const NORMAL = 0;
const accept = inGroups((/** @type {import("./database.js").Task[]} */ tasks) =>
  addTasks(tasks, NORMAL),
);
/** The learners are the numbers from 1, so an audience is its size. */
const groupSizes = /** @type {Map<string, number>} */ (new Map());
let everyone = 0;

const text = { type: "string" };
const eventSchema = {
  type: "object",
  required: ["scenario", "biz_type", "biz_id", "channels", "variables"],
  properties: {
    scenario: text,
    biz_type: text,
    biz_id: text,
    channels: { type: "array", items: { enum: ["in_app", "email"] } },
    recipients: { type: "array", items: { type: "integer" } },
    variables: { type: "object" },
  },
};

const app = Fastify();

app.post("/api/v1/events", { schema: { body: eventSchema } }, async (request, reply) => {
  const { scenario, biz_type, biz_id, recipients, groups, channels, variables } =
    /** @type {Event} */ (request.body);
  const [id, channel] = [`${biz_type}:${biz_id}`, channels[0]];
  if (recipients) {
    const task = { key: keyOf(id, recipients[0]), learner: recipients[0], channel, variables };
    await (scenario === "exam.reminder" ? addTasks([task], URGENT) : accept(task));
  } else {
    const learners = groups ? (groupSizes.get(groups[0]) ?? 0) : everyone;
    progress.set(id, { total: learners, succeeded: 0 });
    await queue.addJob("expand", { event: id, learners, channel, variables });
  }
  return reply.code(202).send({ id });
});

app.get("/api/v1/events/:id", async (/** @type {Request<{Params: {id: string}}>} */ { params }) => {
  const tasks = progress.get(params.id);
  return {
    status: tasks?.succeeded === tasks?.total ? "done" : "in_progress",
    duplicates: 0,
    tasks,
  };
});

app.get(
  "/api/v1/tasks",
  async (/** @type {Request<{Querystring: Record<string, string>}>} */ { query }) => {
    const { status, biz_type, limit, cursor = 0 } = query;
    const order = status === "pending" ? "" : "ORDER BY id";
    const find = `SELECT id FROM tasks WHERE status = $1 AND starts_with(key, $2) AND id > $3 ${order} LIMIT $4`;
    const { rows } = await pool.query(find, [status, `${biz_type}:`, cursor, limit]);
    return { items: rows, next: rows.at(-1)?.id };
  },
);

/** @param {import("fastify").FastifyRequest} request */
const learnerOf = (request) => [request.headers.authorization?.split(" ")[1]];

app.get("/api/v1/inbox/unread-count", async (request) => {
  const text = "SELECT count(*)::int FROM items WHERE learner = $1 AND read_at IS NULL";
  return (await pool.query({ name: "unread", text, values: learnerOf(request) })).rows[0];
});

app.get("/api/v1/inbox", async (request) => {
  const newest = "SELECT body FROM items WHERE learner = $1 ORDER BY id DESC LIMIT 1";
  return { items: (await pool.query(newest, learnerOf(request))).rows };
});

app.post(
  "/api/v1/recipients/:id/token",
  async (/** @type {Request<{Params: {id: string}}>} */ { params }) => ({
    token: params.id,
  }),
);

app.post(
  "/api/v1/recipients/bulk",
  async (/** @type {Request<{Body: {recipients: object[]}}>} */ { body }) => {
    everyone += body.recipients.length;
    return {};
  },
);

app.put(
  "/api/v1/groups/:key/members",
  async (
    /** @type {Request<{Params: {key: string}, Body: {recipients: number[]}}>} */ { params, body },
  ) => {
    groupSizes.set(params.key, body.recipients.length);
    return {};
  },
);

app.put(
  "/api/v1/providers/mail",
  async (
    /** @type {Request<{Body: {settings: {host: string, port: number}, concurrency: number}}>} */ {
      body,
    },
  ) => {
    sendMailTo(body.settings, body.concurrency);
    return {};
  },
);

console.log("Listening:", await app.listen({ host: "127.0.0.1", port: 0 }));
