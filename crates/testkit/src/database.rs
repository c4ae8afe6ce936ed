//! A separate SQLite or PostgreSQL database for each test.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use tempfile::TempDir;

use crate::postgres::{Postgres, create_database};
use crate::templates;

pub struct Database {
    folder: TempDir,
    postgres_url: Option<String>,
}

impl Database {
    pub async fn sqlite() -> Self {
        Self { folder: TempDir::new().expect("a temporary folder"), postgres_url: None }
    }

    pub async fn postgres() -> Self {
        Self { postgres_url: Some(create_database(templates::cluster().await, "").await), ..Self::sqlite().await }
    }

    /// Copies a migrated database, which is faster than running the migrations.
    pub async fn migrated_sqlite() -> Self {
        let database = Self::sqlite().await;
        std::fs::copy(templates::sqlite().await, database.sqlite_file()).expect("the template can be copied");
        database
    }

    /// Uses English collation. [`Self::postgres`] sorts by bytes, so the tests cover both.
    pub async fn migrated_postgres() -> Self {
        let copy = format!("TEMPLATE {}", templates::postgres().await);
        Self { postgres_url: Some(create_database(templates::cluster().await, &copy).await), ..Self::sqlite().await }
    }

    pub async fn on(cluster: &Postgres) -> Self {
        Self { postgres_url: Some(cluster.create_database().await), ..Self::sqlite().await }
    }

    /// A temporary folder for use as Belfry's data folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn sqlite_file(&self) -> PathBuf {
        self.folder().join("belfry.db")
    }

    pub fn postgres_url(&self) -> Option<&str> {
        self.postgres_url.as_deref()
    }

    /// Returns the value for `BELFRY_DATABASE_URL`.
    pub fn url(&self) -> String {
        self.postgres_url.clone().unwrap_or_else(|| format!("sqlite:{}", self.sqlite_file().display()))
    }

    /// The audit log, oldest first, as `staff:1 key_revoked 2`.
    pub async fn audit_log(&self) -> Vec<String> {
        self.texts("SELECT TRIM(actor || ' ' || action || ' ' || subject) FROM audit_log ORDER BY id").await
    }

    /// Every table's name, with how many rows it has.
    pub async fn row_counts(&self) -> BTreeMap<String, u64> {
        let tables = match self.postgres_url {
            Some(_) => "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'",
            None => "SELECT name FROM sqlite_schema WHERE type = 'table'",
        };
        let mut counts = BTreeMap::new();
        for table in self.texts(tables).await {
            counts.insert(table.clone(), self.count(&table).await);
        }
        counts
    }

    /// `rows` is a table name, optionally followed by a `WHERE` clause.
    pub async fn count(&self, rows: &str) -> u64 {
        self.texts(&format!("SELECT CAST(count(*) AS TEXT) FROM {rows}")).await[0].parse().expect("a count")
    }

    /// Use this to set up a state that would take too long to reach through the API.
    pub async fn execute(&self, statement: &str) {
        self.texts(statement).await;
    }

    /// Whether a transaction is waiting: in `pg_sleep`, or with SQLite's write lock for a fifth of a second.
    pub async fn is_held_in_a_write(&self) -> bool {
        if self.postgres_url.is_some() {
            return self.count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'").await
                > 0;
        }
        let file = SqliteConnectOptions::new()
            .filename(self.sqlite_file())
            .busy_timeout(std::time::Duration::from_millis(200));
        let mut connection = SqliteConnection::connect_with(&file).await.expect("a connection");
        sqlx::raw_sql("BEGIN IMMEDIATE; ROLLBACK").execute(&mut connection).await.is_err()
    }

    /// Returns an SQL literal for these bytes.
    pub fn bytes(&self, hexadecimal: &str) -> String {
        if self.postgres_url.is_some() { format!(r"'\x{hexadecimal}'::bytea") } else { format!("x'{hexadecimal}'") }
    }

    /// The query must return one text column.
    pub async fn texts(&self, query: &str) -> Vec<String> {
        texts(self.postgres_url(), &self.sqlite_file(), query).await
    }
}

async fn texts(postgres_url: Option<&str>, sqlite_file: &Path, query: &str) -> Vec<String> {
    let query = AssertSqlSafe(query.to_owned());
    let rows = match postgres_url {
        Some(url) => {
            let mut connection = PgConnection::connect(url).await.expect("a connection");
            sqlx::query_scalar(query).fetch_all(&mut connection).await
        }
        None => {
            let file = SqliteConnectOptions::new().filename(sqlite_file);
            let mut connection = SqliteConnection::connect_with(&file).await.expect("a connection");
            sqlx::query_scalar(query).fetch_all(&mut connection).await
        }
    };
    rows.expect("the query's rows")
}

/// For a process that runs on the real clock: makes the events up to `last` a thousand days older.
pub async fn age_events(postgres_url: Option<&str>, sqlite_file: &Path, last: i64) {
    let earlier = |column| format!("{column} = {column} - 86400000000");
    let age = format!("UPDATE events SET {}, {} WHERE id <= {last}", earlier("created_at"), earlier("send_at"));
    texts(postgres_url, sqlite_file, &age).await;
}

/// Turns each `async fn name(database: Database)` into the tests `name::sqlite` and `name::postgres`. The databases
/// are migrated, unless the list begins with `empty:`.
#[macro_export]
macro_rules! on_both_databases {
    (empty: $($test:ident),* $(,)?) => { $crate::on_both_databases!(@ sqlite, postgres; $($test)*); };
    ($($test:ident),* $(,)?) => { $crate::on_both_databases!(@ migrated_sqlite, migrated_postgres; $($test)*); };
    (@ $sqlite:ident, $postgres:ident; $($test:ident)*) => {$(
        mod $test {
            #[test]
            fn sqlite() -> impl std::process::Termination {
                $crate::database::run(async { super::$test($crate::database::Database::$sqlite().await).await })
            }

            #[test]
            fn postgres() -> impl std::process::Termination {
                $crate::database::run(async { super::$test($crate::database::Database::$postgres().await).await })
            }
        }
    )*};
}

/// Runs a future as `#[tokio::test]` does. That macro does not support an `impl Trait` return type.
pub fn run<T>(test: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap().block_on(test)
}

/// How many inbox items an event has on PostgreSQL, and in how many inboxes they are.
pub async fn items_and_readers(postgres_url: &str, event: i64) -> Vec<usize> {
    let counts = "unnest(ARRAY[count(*), count(DISTINCT recipient_id)])";
    let count = format!("SELECT CAST({counts} AS TEXT) FROM inbox_items WHERE task_id >> 24 = {event}");
    texts(Some(postgres_url), Path::new(""), &count).await.iter().map(|count| count.parse().expect("a count")).collect()
}
