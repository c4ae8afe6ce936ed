//! What the bare database can do: three rows for each message, as many to a commit as the row's workload allows.

use std::time::{Duration, Instant};

use anyhow::Result;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection};
use testkit::postgres::Postgres;

use super::LEARNERS;
use super::report::Figure;
use super::table::Row;
use crate::Database;

const LASTING: Duration = Duration::from_secs(2);
const TABLES: &str = "
    CREATE TABLE learners (id INTEGER PRIMARY KEY);
    CREATE TABLE tasks (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, learner INTEGER NOT NULL, status TEXT NOT NULL);
    CREATE INDEX tasks_by_learner ON tasks (learner, id);
    CREATE TABLE deliveries (id INTEGER PRIMARY KEY, status TEXT NOT NULL);
    CREATE TABLE items (id INTEGER PRIMARY KEY, learner INTEGER NOT NULL, body TEXT NOT NULL);
    CREATE INDEX items_by_learner ON items (learner, id)";

pub async fn measure(row: Row, database: Database) -> Result<Figure> {
    let (folder, (_cluster, url)) =
        (tempfile::tempdir()?, Postgres::if_wanted(database == Database::Postgres, true).await);
    if let Some(url) = url {
        let mut connection = PgConnection::connect(&url).await?;
        return write(row, async |text| sqlx::raw_sql(AssertSqlSafe(text)).execute(&mut connection).await.map(drop))
            .await;
    }
    let file = SqliteConnectOptions::new().filename(folder.path().join("floor.db")).create_if_missing(true);
    let mut connection = file.journal_mode(SqliteJournalMode::Wal).connect().await?;
    write(row, async |text| sqlx::raw_sql(AssertSqlSafe(text)).execute(&mut connection).await.map(drop)).await
}

async fn write(row: Row, mut run: impl AsyncFnMut(String) -> sqlx::Result<()>) -> Result<Figure> {
    let numbers = format!("WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < {LEARNERS})");
    run(format!("{TABLES}; {numbers} INSERT INTO learners SELECT id FROM n; ANALYZE learners")).await?;
    let (at_once, began, mut written) = ([64, 1_000, 32, 1, 1][row as usize], Instant::now(), 0);
    while written + at_once <= LEARNERS && began.elapsed() < LASTING {
        let some = format!("FROM learners WHERE id > {written} AND id <= {}", written + at_once);
        run(format!(
            "BEGIN; INSERT INTO tasks SELECT id, 'event/' || (1000000 + id), id, 'succeeded' {some};
             INSERT INTO deliveries SELECT id, 'sent' {some};
             INSERT INTO items SELECT id, id, 'Hello Learner ' || id || ', the platform is closed on Sunday.' {some}; COMMIT"
        ))
        .await?;
        written += at_once;
    }
    let rate = Figure::rate("the bare database, a second", written, began.elapsed());
    Ok(if row.is_a_rate() { rate } else { Figure::new("the bare database, ms", 1e3 / rate.value) })
}
