//! A database of its own for each test, of either kind.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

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
}

/// Turns each `async fn name(database: Database)` into the tests `name::sqlite` and `name::postgres`.
#[macro_export]
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() -> impl std::process::Termination {
                super::$test($crate::database::Database::sqlite().await).await
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres() -> impl std::process::Termination {
                super::$test($crate::database::Database::postgres().await).await
            }
        }
    )*};
}
