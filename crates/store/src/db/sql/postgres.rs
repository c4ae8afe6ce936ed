//! A PostgreSQL transaction that needs few round trips.
//!
//! A write whose result is not needed waits, and those that wait are sent as one statement. `BEGIN` is sent only when
//! a second statement must share the transaction, so a commit that has only deferred writes is a single round trip.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sqlx::postgres::PgArguments;
use sqlx::{AssertSqlSafe, Executor, PgPool, Postgres};

use super::{Statement, with_call_timeout};
use crate::{Error, Result};

/// PostgreSQL logs each conflict as an error, and its transaction runs twice.
const CAREFUL_FOR: Duration = Duration::from_secs(60);

/// When a key that was expected to be new was last found in use.
pub(crate) type LastConflict = Arc<Mutex<Option<Instant>>>;

pub(crate) struct Writer {
    pub(super) pool: PgPool,
    pub(super) begun: Option<sqlx::Transaction<'static, Postgres>>,
    deferred: Vec<(&'static str, Statement)>,
    last_conflict: LastConflict,
    expects_new_keys: bool,
    /// PostgreSQL would answer `COMMIT` with a rollback, and with no error.
    pub(super) has_failed: bool,
}

impl Writer {
    pub fn new(pool: PgPool, last_conflict: LastConflict) -> Self {
        Self { pool, begun: None, deferred: Vec::new(), last_conflict, expects_new_keys: false, has_failed: false }
    }

    /// If true, the caller may defer a plain insert. After a conflict, the transaction is run again without that.
    pub(super) fn expect_new_keys(&mut self) -> bool {
        let is_calm = self.last_conflict.lock().expect("no holder panics").is_none_or(|at| at.elapsed() > CAREFUL_FOR);
        self.expects_new_keys |= is_calm;
        is_calm
    }

    /// The parts of one statement do not see each other's rows, so two writes to a table never share one.
    pub(super) async fn defer(&mut self, table: &'static str, statement: Statement) -> Result<()> {
        if self.deferred.iter().any(|(other, _)| *other == table) {
            self.up_to_date().await?;
        }
        self.deferred.push((table, statement));
        Ok(())
    }

    /// Returns the transaction, which has every write so far.
    pub(super) async fn up_to_date(&mut self) -> Result<&mut sqlx::Transaction<'static, Postgres>> {
        if self.begun.is_none() {
            self.begun = Some(super::begin(&self.pool).await?);
        }
        self.send_deferred().await?;
        Ok(self.begun.as_mut().expect("it has begun"))
    }

    #[crate::boxed]
    pub(super) async fn commit(mut self) -> Result<()> {
        self.send_deferred().await?;
        match self.begun {
            Some(transaction) => with_call_timeout(transaction.commit()).await,
            None => Ok(()),
        }
    }

    #[crate::boxed]
    async fn send_deferred(&mut self) -> Result<()> {
        if self.has_failed {
            return Err(Error::Aborted);
        } else if self.deferred.is_empty() {
            return Ok(());
        }
        let (mut arguments, mut writes, mut counts) = (PgArguments::default(), Vec::new(), Vec::new());
        for (table, statement) in self.deferred.drain(..) {
            writes.push(format!("changed_{table} AS ({} RETURNING 1)", statement.bind(&mut arguments)));
            // Reading them runs them in their order, which is the order of their locks.
            counts.push(format!("(SELECT count(*) FROM changed_{table})"));
        }
        let text = format!("WITH {} SELECT {}", writes.join(", "), counts.join(", "));
        let query = sqlx::query_with(AssertSqlSafe(text), arguments);
        self.has_failed = true;
        let sent = match &mut self.begun {
            Some(transaction) => transaction.execute(query),
            None => self.pool.execute(query),
        };
        match with_call_timeout(sent).await {
            Err(Error::Postgres(sqlx::Error::Database(error)))
                if self.expects_new_keys && error.is_unique_violation() =>
            {
                *self.last_conflict.lock().expect("no holder panics") = Some(Instant::now());
                Err(Error::Conflict)
            }
            sent => sent.map(|_| self.has_failed = false),
        }
    }
}
