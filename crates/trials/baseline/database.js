// The baseline's tables, and writes that share commits.
import pg from "pg";

/** @typedef {{key: string, learner: number, channel: string, variables: object}} Task */
/** @typedef {{id: number, attempt: number, title?: string, body?: string}} Outcome */

/** @param {number} max */
export function connect(max) {
  // Plans that are cached while the tables are empty would go on scanning them, also in joins.
  // What is turned off makes some plans look dear enough to compile, which takes half a second.
  const options = [
    "enable_seqscan",
    "enable_bitmapscan",
    "enable_hashjoin",
    "enable_mergejoin",
    "jit",
  ]
    .map((name) => `-c ${name}=off`)
    .join(" ");
  return new pg.Pool({ connectionString: process.env.DATABASE_URL, max, options })
    .on("error", console.error)
    .on("connect", (client) => client.on("error", console.error));
}

export const pool = connect(10);

await pool.query(`
  CREATE TABLE tasks (
    id bigserial PRIMARY KEY, key text NOT NULL UNIQUE, learner bigint NOT NULL, channel text NOT NULL,
    variables jsonb NOT NULL, status text NOT NULL DEFAULT 'pending', at timestamptz NOT NULL DEFAULT now());
  CREATE INDEX ON tasks (status, at);
  CREATE INDEX ON tasks (learner, id);
  CREATE TABLE attempts (
    id bigserial PRIMARY KEY, task bigint NOT NULL, number int NOT NULL, outcome text NOT NULL,
    at timestamptz NOT NULL DEFAULT now());
  CREATE TABLE items (
    id bigserial PRIMARY KEY, learner bigint NOT NULL, task bigint NOT NULL, title text NOT NULL,
    body text NOT NULL, read_at timestamptz, at timestamptz NOT NULL DEFAULT now());
  CREATE INDEX ON items (learner, id)`);

/**
 * Stores the tasks that are new, each with its job, in one statement.
 * @param {Task[]} tasks
 * @param {number} priority Lower goes first.
 */
export async function addTasks(tasks, priority) {
  const text = `
    WITH added AS (
      INSERT INTO tasks (key, learner, channel, variables)
      SELECT * FROM json_to_recordset($1) AS given (key text, learner bigint, channel text, variables jsonb)
      ON CONFLICT (key) DO NOTHING RETURNING id, key, learner, channel, variables)
    SELECT count(*) FROM graphile_worker.add_jobs(ARRAY(
      SELECT ('deliver', to_json(added), NULL, NULL, NULL, NULL, $2::smallint, NULL)::graphile_worker.job_spec
      FROM added))`;
  await pool.query({ name: "addTasks", text, values: [JSON.stringify(tasks), priority] });
}

/** @param {Outcome[]} outcomes */
export async function storeOutcomes(outcomes) {
  const text = `
    WITH ended AS (
      UPDATE tasks SET status = 'succeeded'
      FROM json_to_recordset($1) AS given (id bigint, attempt int, title text, body text)
      WHERE tasks.id = given.id AND status <> 'succeeded' RETURNING given.*, learner, channel),
    shown AS (
      INSERT INTO items (learner, task, title, body)
      SELECT learner, id, title, body FROM ended WHERE channel = 'in_app')
    INSERT INTO attempts (task, number, outcome) SELECT id, attempt, 'sent' FROM ended`;
  await pool.query({ name: "storeOutcomes", text, values: [JSON.stringify(outcomes)] });
}

/**
 * Rows that come during one write go together in the next.
 * @template Row
 * @param {(rows: Row[]) => Promise<void>} write
 * @returns {(row: Row) => Promise<void>} Settles with the row's commit.
 */
export function inGroups(write) {
  /** @type {{rows: Row[], written: Promise<void>} | undefined} */
  let forming;
  /** @type {Promise<unknown>} */
  let previous = Promise.resolve();
  return (row) => {
    if (!forming) {
      /** @type {Row[]} */
      const rows = [];
      const written = previous
        .then(() => new Promise(setImmediate))
        .then(() => {
          forming = undefined;
          return write(rows);
        });
      forming = { rows, written };
      previous = written.catch(() => {});
    }
    forming.rows.push(row);
    return forming.written;
  };
}
