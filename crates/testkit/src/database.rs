//! A database of its own for each test, of either kind.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Connection, PgConnection, SqliteConnection};
use tempfile::TempDir;

use crate::postgres::Postgres;

static CLUSTER: LazyLock<Postgres> = LazyLock::new(|| Postgres::start(false));

pub struct Database {
    folder: TempDir,
    postgres_url: Option<String>,
}

impl Database {
    pub async fn sqlite() -> Self {
        Self { folder: TempDir::new().expect("a temporary folder"), postgres_url: None }
    }

    pub async fn postgres() -> Self {
        Self { postgres_url: Some(CLUSTER.create_database().await), ..Self::sqlite().await }
    }

    /// An empty folder, fit to be Belfry's data folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn sqlite_file(&self) -> PathBuf {
        self.folder().join("belfry.db")
    }

    pub fn postgres_url(&self) -> Option<&str> {
        self.postgres_url.as_deref()
    }

    /// The audit log, oldest first, as `staff:1 key_revoked 2`.
    pub async fn audit_log(&self) -> Vec<String> {
        let query = "SELECT TRIM(actor || ' ' || action || ' ' || subject) FROM audit_log ORDER BY id";
        let rows = match self.postgres_url() {
            Some(url) => {
                let mut connection = PgConnection::connect(url).await.expect("a connection");
                sqlx::query_scalar(query).fetch_all(&mut connection).await
            }
            None => {
                let file = SqliteConnectOptions::new().filename(self.sqlite_file());
                let mut connection = SqliteConnection::connect_with(&file).await.expect("a connection");
                sqlx::query_scalar(query).fetch_all(&mut connection).await
            }
        };
        rows.expect("the audit log")
    }
}

/// Turns each `async fn name(database: Database)` into the tests `name::sqlite` and `name::postgres`.
#[macro_export]
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn sqlite() -> impl std::process::Termination {
                $crate::database::run(async { super::$test($crate::database::Database::sqlite().await).await })
            }

            #[test]
            fn postgres() -> impl std::process::Termination {
                $crate::database::run(async { super::$test($crate::database::Database::postgres().await).await })
            }
        }
    )*};
}

/// As `#[tokio::test]` does, which cannot return a type without naming it.
pub fn run<T>(test: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap().block_on(test)
}
