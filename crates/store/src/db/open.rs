//! Connects to a database, migrates its schema, and hands out connections.

use domain::OrganisationId;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection as _, PgPool, SqlSafeStr};

use crate::sql::postgres::{LastConflict, Writer};
use crate::sql::{Connection, Owner, with_call_timeout};
use crate::sqlite::{self, Pool};
use crate::{Reader, Result, Transaction};

pub(crate) static SQLITE_MIGRATIONS: LazyLock<Migrator> = LazyLock::new(|| migrator("sqlite/"));
static POSTGRES_MIGRATIONS: LazyLock<Migrator> = LazyLock::new(|| migrator("postgres/"));

/// Not `sqlx::migrate!`, for which all of sqlx and SQLite would be compiled a second time.
#[derive(rust_embed::Embed)]
#[folder = "../../migrations"]
struct MigrationFiles;

fn migrator(folder: &str) -> Migrator {
    let read = |path: &str| {
        let (version, name) = path.strip_prefix(folder)?.strip_suffix(".sql")?.split_once('_')?;
        let sql = String::from_utf8(MigrationFiles::get(path)?.data.into()).expect("a migration is UTF-8");
        let (version, name) = (version.parse().expect("a migration is numbered"), name.replace('_', " ").into());
        Some(Migration::new(version, name, MigrationType::Simple, AssertSqlSafe(sql).into_sql_str(), false))
    };
    Migrator::with_migrations(MigrationFiles::iter().filter_map(|path| read(&path)).collect())
}

/// How long to wait for a connection, or for another process's write, before returning 503.
pub(crate) const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
/// The first version with `pg_current_snapshot()`.
const LEAST_POSTGRES: u32 = 13;
const POSTGRES_CONNECTIONS: u32 = 8;

/// Writers only look up rows by key. Without these settings, PostgreSQL caches plans made while the tables were
/// empty, and keeps scanning them as they grow. The timeouts release the locks of a frozen node.
const POSTGRES_WRITER_SETTINGS: &str = "
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET enable_material = off; SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET idle_in_transaction_session_timeout = '10s'; SET tcp_user_timeout = '10s'";
const POSTGRES_READER_SETTINGS: &str =
    "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off";

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(domain::Secret),
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot open the database: {0}")]
    Connect(#[from] sqlx::Error),
    #[error("cannot open the database: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("cannot read the database: {0}")]
    Read(#[from] crate::Error),
    #[error("cannot lock the database's folder: {0}")]
    Lock(#[from] std::io::Error),
    #[error("a newer version of Belfry has used this database (its step {0} is unknown here): run that version")]
    Newer(i64),
    #[error("the server is PostgreSQL {0}, and Belfry needs {LEAST_POSTGRES} or later")]
    OldPostgres(u32),
    #[error(
        "the connection pooler shares one session between clients, so Belfry's timeouts and locks would not hold. \
         Set PgBouncer's pool_mode to session, or connect directly"
    )]
    SharedSessions,
    #[error("cannot migrate the database: {0}")]
    Migrate(MigrateError),
}

impl From<MigrateError> for OpenError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(step) => Self::Newer(step),
            error => Self::Migrate(error),
        }
    }
}

#[derive(Clone)]
pub struct Store(Pools, Owner);

#[derive(Clone)]
enum Pools {
    Sqlite { writer: Pool, readers: Pool },
    Postgres { writers: PgPool, readers: PgPool, last_conflict: LastConflict },
}

impl Store {
    #[crate::boxed]
    pub async fn open(location: &Location) -> std::result::Result<Self, OpenError> {
        match location {
            Location::Sqlite(file) => migrate_sqlite(file).await?,
            Location::Postgres(url) => {
                let mut connection = postgres_options(url)?.connect().await?;
                check_version(&connection)?;
                POSTGRES_MIGRATIONS.run_direct(None, &mut connection, false).await?;
                connection.close().await?;
            }
        }
        Self::open_as_it_is(location).await
    }

    /// Opens the database without creating or migrating it.
    pub async fn open_as_it_is(location: &Location) -> std::result::Result<Self, OpenError> {
        let pools = match location {
            Location::Sqlite(file) => {
                Pools::Sqlite { writer: Pool::of_one_writer(file)?, readers: Pool::of_readers(file)? }
            }
            Location::Postgres(url) => open_postgres(postgres_options(url)?).await?,
        };
        Ok(Self(pools, Owner { organisation: OrganisationId::DEFAULT, spans_all: false }))
    }

    /// A handle that works for one organisation.
    pub fn within(&self, organisation: OrganisationId) -> Self {
        Self(self.0.clone(), Owner { organisation, spans_all: false })
    }

    /// A handle that finds events in every organisation.
    pub fn spanning(&self) -> Self {
        Self(self.0.clone(), Owner { spans_all: true, ..self.1 })
    }

    pub fn organisation(&self) -> OrganisationId {
        self.1.organisation
    }

    /// Whether transactions run side by side.
    pub fn has_several_writers(&self) -> bool {
        matches!(self.0, Pools::Postgres { .. })
    }

    /// Each statement sees what is committed when it starts.
    pub fn reader(&self) -> Reader {
        Reader(
            match &self.0 {
                Pools::Sqlite { readers, .. } => Connection::SqlitePool(readers.clone()),
                Pools::Postgres { readers, .. } => Connection::PostgresPool(readers.clone()),
            },
            self.1,
        )
    }

    /// All statements see the same snapshot. It holds a connection, so drop it before taking another reader.
    #[crate::boxed]
    pub async fn snapshot(&self) -> Result<Reader> {
        Ok(Reader(
            match &self.0 {
                Pools::Sqlite { readers, .. } => Connection::Sqlite(readers.begin("BEGIN").await?),
                Pools::Postgres { readers, .. } => {
                    let begin = readers.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
                    Connection::PostgresSnapshot(with_call_timeout(begin).await?)
                }
            },
            self.1,
        ))
    }

    /// SQLite has a single writer connection, so never begin a second transaction while holding one.
    #[crate::boxed]
    pub async fn begin(&self) -> Result<Transaction> {
        let connection = match &self.0 {
            Pools::Sqlite { writer, .. } => Connection::Sqlite(writer.begin("BEGIN IMMEDIATE").await?),
            Pools::Postgres { writers, last_conflict, .. } => {
                Connection::Postgres(Writer::new(writers.clone(), last_conflict.clone()))
            }
        };
        Ok(Transaction(Reader(connection, self.1), Vec::new()))
    }

    /// Whether this is SQLite, and nobody in this process is waiting for its writer.
    pub fn may_keep_writer(&self) -> bool {
        matches!(&self.0, Pools::Sqlite { writer, .. } if !writer.is_wanted())
    }

    /// Empties SQLite's write-ahead log, which holds old versions of pages. Returns `false` if a reader still needs it.
    #[crate::boxed]
    pub async fn empty_log(&self) -> Result<bool> {
        let Pools::Sqlite { writer, .. } = &self.0 else { return Ok(true) };
        writer.lend().await?.call(sqlite::empty_log).await
    }

    /// For short work that mostly uses the database. On SQLite it runs on its own thread, so it finishes even if
    /// this future is dropped.
    pub async fn run_blocking<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> T {
        match &self.0 {
            Pools::Sqlite { .. } => sqlite::run_blocking(work).await,
            Pools::Postgres { .. } => work.await,
        }
    }

    #[crate::boxed]
    pub async fn close(&self) {
        match &self.0 {
            Pools::Sqlite { writer, readers } => {
                readers.close().await;
                // The last connection to close writes the log back into the database file.
                writer.close().await;
            }
            Pools::Postgres { writers, readers, .. } => {
                readers.close().await;
                writers.close().await;
            }
        }
    }
}

/// The numbers of the migrations, which are the same for both databases.
pub(crate) fn known_steps() -> impl Iterator<Item = i64> {
    SQLITE_MIGRATIONS.iter().map(|step| step.version)
}

async fn migrate_sqlite(file: &Path) -> std::result::Result<(), OpenError> {
    // sqlx does not lock SQLite while it migrates, and `belfry key create` may start together with `belfry serve`.
    let lock = File::create(file.with_extension("lock"))?;
    let _lock = tokio::task::spawn_blocking(|| lock.lock().map(|()| lock)).await.map_err(std::io::Error::other)??;

    let options = SqliteConnectOptions::new().filename(file).create_if_missing(true).busy_timeout(BUSY_TIMEOUT);
    // A table that is rebuilt must leave no copy in the free pages.
    let options = options.pragma("secure_delete", "on");
    let mut first = options.journal_mode(SqliteJournalMode::Wal).disable_statement_logging().connect().await?;
    SQLITE_MIGRATIONS.run_direct(None, &mut first, false).await?;
    Ok(first.close().await?)
}

pub(crate) fn postgres_options(url: &domain::Secret) -> sqlx::Result<PgConnectOptions> {
    let options: PgConnectOptions = url.expose().parse()?;
    // PgBouncer rejects `extra_float_digits`, and Belfry stores no floats.
    Ok(options
        .extra_float_digits(None)
        .application_name("belfry")
        .statement_cache_capacity(256)
        .disable_statement_logging())
}

fn check_version(connection: &sqlx::PgConnection) -> std::result::Result<(), OpenError> {
    let major = connection.server_version_num().map(|number| number / 10_000);
    major.filter(|major| *major < LEAST_POSTGRES).map_or(Ok(()), |major| Err(OpenError::OldPostgres(major)))
}

async fn open_postgres(options: PgConnectOptions) -> std::result::Result<Pools, OpenError> {
    // Connect directly first: a pool would report only its own timeout, and hide why the connection failed.
    let first = options.connect().await?;
    check_version(&first)?;
    first.close().await?;

    let pool = |settings: &'static str| {
        PgPoolOptions::new()
            .max_connections(POSTGRES_CONNECTIONS)
            .acquire_timeout(BUSY_TIMEOUT)
            .after_connect(move |connection, _| {
                Box::pin(async move { sqlx::Executor::execute(connection, settings).await.map(drop) })
            })
            // Skip the ping for a connection that was used in the last second.
            .test_before_acquire(false)
            .before_acquire(|connection, pooled| {
                Box::pin(async move { Ok(pooled.idle_for < Duration::from_secs(1) || connection.ping().await.is_ok()) })
            })
            .connect_lazy_with(options.clone())
    };
    Ok(Pools::Postgres {
        writers: pool(POSTGRES_WRITER_SETTINGS),
        readers: pool(POSTGRES_READER_SETTINGS),
        last_conflict: LastConflict::default(),
    })
}
