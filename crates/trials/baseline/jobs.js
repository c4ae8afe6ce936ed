// The baseline's queue: a job for each recipient, and one that makes a broadcast's.
import { Logger, run } from "graphile-worker";
import Handlebars from "handlebars";
import nodemailer from "nodemailer";
import { addTasks, connect, inGroups, storeOutcomes } from "./database.js";

const TASKS_IN_A_CHUNK = 1000;
const BULK = 10;

const title = Handlebars.compile("News of {{what}}");
const body = Handlebars.compile("Hello {{name}}, there is news of {{what}} on your course page.");
// About 2 KB with its headers.
const letter = Handlebars.compile(
  `Hello {{name}}, there is news of {{what}}.\n${"Read the whole of it on your course page, when you have the time.\n".repeat(26)}`,
);

/** How many of each broadcast's outcomes are committed. In memory, so that asking costs nothing. */
export const progress = /** @type {Map<string, {total: number, succeeded: number}>} */ (new Map());

const finish = inGroups(storeOutcomes);
/** @type {ReturnType<typeof nodemailer.createTransport>} */
let mailer;

/**
 * @param {{host: string, port: number}} server
 * @param {number} maxConnections
 */
export function sendMailTo({ host, port }, maxConnections) {
  const pooling = { pool: /** @type {const} */ (true), maxConnections, maxMessages: Infinity };
  mailer = nodemailer.createTransport({
    host,
    port,
    name: "localhost",
    ignoreTLS: true,
    ...pooling,
  });
}

/**
 * @param {string} event
 * @param {number} learner
 */
export const keyOf = (event, learner) => `${event}/${String(learner).padStart(10, "0")}`;

/** @type {import("graphile-worker").Task} */
async function deliver(payload, { job }) {
  const task = /** @type {import("./database.js").Task & {id: number}} */ (payload);
  const words = { what: Object.values(task.variables)[0], name: `Learner ${task.learner}` };
  const outcome = { id: task.id, attempt: job.attempts };
  if (task.channel === "email") {
    const to = `learner${task.learner}@example.com`;
    await mailer.sendMail({
      from: "no-reply@example.com",
      to,
      subject: title(words),
      text: letter(words),
    });
    await finish(outcome);
  } else {
    await finish({ ...outcome, title: title(words), body: body(words) });
  }
  const counts = progress.get(task.key.split("/")[0]);
  if (counts) counts.succeeded += 1;
}

/** @type {import("graphile-worker").Task} */
async function expand(payload) {
  const { event, learners, ...common } =
    /** @type {{event: string, learners: number, channel: string, variables: object}} */ (payload);
  for (let first = 1; first <= learners; first += TASKS_IN_A_CHUNK) {
    const length = Math.min(TASKS_IN_A_CHUNK, learners - first + 1);
    const ids = Array.from({ length }, (_, index) => first + index);
    await addTasks(
      ids.map((learner) => ({ key: keyOf(event, learner), learner, ...common })),
      BULK,
    );
  }
}

export const queue = await run({
  pgPool: connect(4),
  taskList: { deliver, expand },
  parsedCronItems: [],
  noHandleSignals: true,
  logger: new Logger(() => (level, message) => {
    if (level === "error") console.error(message);
  }),
  // Enough jobs at once to fill each shared commit, fetched and completed in batches.
  preset: {
    worker: {
      concurrentJobs: 500,
      localQueue: { size: 500 },
      completeJobBatchDelay: 50,
      failJobBatchDelay: 50,
    },
  },
});
