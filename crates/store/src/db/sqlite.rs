//! SQLite's connections, and the threads on which their calls run.
//!
//! sqlx would pass every statement and row to a thread and back, which takes longer than most statements do.

use std::path::Path;
use std::sync::{Arc, Mutex};

use deadpool::unmanaged::Object;
use rusqlite::{Connection, OpenFlags};

use crate::open::BUSY_TIMEOUT;
use crate::{Error, Result};

const READERS: usize = 4;
const STATEMENTS_KEPT: usize = 256;

/// `secure_delete = fast` overwrites deleted data when that needs no extra write. Checkpoints are rare, so a page
/// that changes often is written to the log many times but copied to the database file once.
const WRITER_SETTINGS: &str = "
    PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA temp_store = memory; PRAGMA cache_size = -6000;
    PRAGMA secure_delete = fast; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 67108864";
const READER_SETTINGS: &str = "PRAGMA temp_store = memory; PRAGMA cache_size = -1000";

tokio::task_local! {
    static MAY_BLOCK: ();
}

/// Connections are handed out in order of request.
#[derive(Clone)]
pub(crate) struct Pool {
    connections: deadpool::unmanaged::Pool<Connection>,
    /// Each caller holds a weak reference while it waits. The pool's own count of them is always zero.
    waiters: Arc<()>,
}

/// A connection taken from the pool. It is shared with the running call, which may outlive its caller.
#[derive(Clone)]
pub(crate) struct PooledConnection(Arc<Mutex<Loan>>);

struct Loan(Object<Connection>);

impl Pool {
    pub fn of_one_writer(file: &Path) -> rusqlite::Result<Self> {
        Self::open(file, OpenFlags::SQLITE_OPEN_READ_WRITE, WRITER_SETTINGS, 1)
    }

    pub fn of_readers(file: &Path) -> rusqlite::Result<Self> {
        Self::open(file, OpenFlags::SQLITE_OPEN_READ_ONLY, READER_SETTINGS, READERS)
    }

    fn open(file: &Path, access: OpenFlags, settings: &str, size: usize) -> rusqlite::Result<Self> {
        let open = |_| {
            let connection = Connection::open_with_flags(file, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
            connection.busy_timeout(BUSY_TIMEOUT)?;
            connection.set_prepared_statement_cache_capacity(STATEMENTS_KEPT);
            connection.execute_batch(settings).map(|()| connection)
        };
        let connections = (0..size).map(open).collect::<rusqlite::Result<Vec<_>>>()?;
        Ok(Self { connections: connections.into(), waiters: Arc::default() })
    }

    pub async fn lend(&self) -> Result<PooledConnection> {
        let _waiter = Arc::downgrade(&self.waiters);
        let connection =
            tokio::time::timeout(BUSY_TIMEOUT, self.connections.get()).await.ok().and_then(|lent| lent.ok());
        Ok(PooledConnection(Arc::new(Mutex::new(Loan(connection.ok_or(Error::Silence)?)))))
    }

    pub async fn begin(&self, begin: &'static str) -> Result<PooledConnection> {
        let lent = self.lend().await?;
        lent.call(move |connection| connection.prepare_cached(begin)?.raw_execute()).await?;
        Ok(lent)
    }

    pub fn is_wanted(&self) -> bool {
        Arc::weak_count(&self.waiters) > 0
    }

    /// Waits for the connections that are in use.
    pub async fn close(&self) {
        let mut connections = Vec::new();
        while self.connections.status().size > 0 {
            connections.extend(self.connections.remove().await);
        }
        self.connections.close();
        off_thread(|| drop(connections)).await;
    }
}

impl PooledConnection {
    pub async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let lent = self.clone();
        if MAY_BLOCK.try_get().is_ok() { self.call_here(call) } else { off_thread(move || lent.call_here(call)).await }
    }

    pub fn call_here<T>(&self, call: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        Ok(call(&self.0.lock().expect("a call that panics ends its loan").0)?)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if !self.0.is_autocommit()
            && let Err(error) = self.0.execute_batch("ROLLBACK")
        {
            tracing::error!(%error, "a transaction could not be rolled back");
        }
    }
}

/// Waits only briefly for readers, because writers are blocked during the wait.
pub(crate) fn empty_log(connection: &Connection) -> rusqlite::Result<bool> {
    connection.busy_timeout(std::time::Duration::from_millis(50))?;
    let busy = connection.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
    connection.busy_timeout(BUSY_TIMEOUT)?;
    Ok(!busy?)
}

/// A connection that sees the file as it is now, for as long as it stays open.
pub(crate) fn open_snapshot(file: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.execute_batch("BEGIN")?;
    connection.query_one("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    Ok(connection)
}

/// Runs `work` on its own thread, where SQLite calls are made directly.
pub(crate) async fn run_blocking<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let runtime = tokio::runtime::Handle::current();
    off_thread(move || runtime.block_on(MAY_BLOCK.scope((), work))).await
}

/// Runs work that would block an async thread. If the work panics, the caller panics too.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop this future.
        Err(Err(_)) => std::future::pending().await,
    }
}
