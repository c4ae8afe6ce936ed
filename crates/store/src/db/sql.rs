//! Runs one statement on either database.

#[macro_use]
mod row;
#[macro_use]
mod value;
mod conditions;
mod helpers;
mod statement;

use domain::OrganisationId;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

pub(crate) use conditions::{Conditions, contains, owners};
use domain::statistics::Observation;
use row::Rows;
pub(crate) use row::{Column, Columns, FromRow};
use sqlx::{PgPool, Postgres};
pub(crate) use statement::{Statement, batch, insert, insert_flat, insert_own, sql};
pub use value::Json;
pub(crate) use value::{ToValue, Value};

use crate::sqlite::{Pool, PooledConnection};
use crate::{Error, Result};

/// Without a timeout, a connection that is lost without an error would block for ever.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) async fn with_call_timeout<T>(call: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    Ok(tokio::time::timeout(CALL_TIMEOUT, call).await.map_err(|_| Error::Silence)??)
}

pub(crate) enum Connection {
    SqlitePool(Pool),
    Sqlite(PooledConnection),
    PostgresPool(PgPool),
    Postgres(sqlx::Transaction<'static, Postgres>),
}

pub struct Reader(pub(crate) Connection, pub(crate) Owner);

/// The organisation that a handle works for. It is the value of `$org` in every statement.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub organisation: OrganisationId,
    /// For background work and shared commits: events are found by id in every organisation.
    pub spans_all: bool,
}

/// Rolls back unless it is committed. It can be used wherever a [`Reader`] is expected.
pub struct Transaction(pub(crate) Reader, pub(crate) Vec<Observation>);

impl Reader {
    pub fn organisation(&self) -> OrganisationId {
        self.1.organisation
    }

    /// Makes the following statements work for another organisation.
    pub fn switch_to(&mut self, organisation: OrganisationId) {
        self.1.organisation = organisation;
    }

    /// Makes the following statements find events in every organisation.
    pub fn span_organisations(&mut self) {
        self.1.spans_all = true;
    }

    pub(crate) fn spans_organisations(&self) -> bool {
        self.1.spans_all
    }

    pub(crate) fn is_postgres(&self) -> bool {
        matches!(self.0, Connection::PostgresPool(_) | Connection::Postgres(_))
    }

    /// `column = value`, for a statement that orders by `column` and then by the rest of its index. With a plain `=`,
    /// PostgreSQL would remove the column from the `ORDER BY`, and might then scan the primary key instead.
    pub(crate) fn leading(&self, column: &str, value: &str) -> String {
        if self.is_postgres() { format!("{column} = ANY (ARRAY[{value}])") } else { format!("{column} = {value}") }
    }

    pub(crate) async fn all<T: FromRow>(&mut self, statement: Statement) -> Result<Vec<T>> {
        self.rows(statement).await?.each().map(|mut columns| T::from_row(&mut columns)).collect()
    }

    pub(crate) async fn optional<T: FromRow>(&mut self, statement: Statement) -> Result<Option<T>> {
        Ok(self.all(statement).await?.into_iter().next())
    }

    pub(crate) async fn one<T: FromRow>(&mut self, statement: Statement) -> Result<T> {
        self.optional(statement).await?.ok_or(Error::NoRow)
    }

    #[crate::boxed]
    async fn rows(&mut self, statement: Statement) -> Result<Rows> {
        if statement.is_an_empty_batch() {
            return Ok(Rows::Postgres(Vec::new()));
        }
        let statement = statement.of(self.organisation());
        let fetch = match &mut self.0 {
            Connection::SqlitePool(pool) => return rows_of_sqlite(&pool.lend().await?, statement).await,
            Connection::Sqlite(lent) => return rows_of_sqlite(lent, statement).await,
            Connection::PostgresPool(pool) if statement.is_in_index_order => {
                return unsorted(with_call_timeout(pool.begin()).await?, statement).await;
            }
            Connection::Postgres(outer) if statement.is_in_index_order => {
                return unsorted(with_call_timeout(sqlx::Connection::begin(&mut **outer)).await?, statement).await;
            }
            Connection::PostgresPool(pool) => sqlx::Executor::fetch_all(&*pool, statement.for_postgres()),
            Connection::Postgres(transaction) => {
                sqlx::Executor::fetch_all(&mut **transaction, statement.for_postgres())
            }
        };
        Ok(Rows::Postgres(with_call_timeout(fetch).await?))
    }
}

/// Runs with sorting disabled. Rolling back `scope`, a transaction or a savepoint, restores the setting.
async fn unsorted(mut scope: sqlx::Transaction<'_, Postgres>, statement: Statement) -> Result<Rows> {
    with_call_timeout(sqlx::Executor::execute(&mut *scope, "SET LOCAL enable_sort = off")).await?;
    let rows = with_call_timeout(sqlx::Executor::fetch_all(&mut *scope, statement.for_postgres())).await?;
    with_call_timeout(scope.rollback()).await?;
    Ok(Rows::Postgres(rows))
}

async fn rows_of_sqlite(lent: &PooledConnection, statement: Statement) -> Result<Rows> {
    let is_key_lookup = statement.is_key_lookup;
    let read = move |connection: &rusqlite::Connection| {
        let (mut cells, mut width) = (Vec::new(), 1);
        statement.on_sqlite(connection, &mut |bound| {
            width = bound.column_count();
            let mut rows = bound.raw_query();
            while let Some(row) = rows.next()? {
                for column in 0..width {
                    cells.push(row.get(column)?);
                }
            }
            Ok(())
        })?;
        Ok(Rows::Sqlite { cells, width })
    };
    if is_key_lookup { lent.call_here(read) } else { lent.call(read).await }
}

impl Transaction {
    /// Returns the number of rows changed.
    #[crate::boxed]
    pub(crate) async fn run(&mut self, statement: Statement) -> Result<u64> {
        let statement = statement.of(self.organisation());
        match &mut self.0.0 {
            _ if statement.is_an_empty_batch() => Ok(0),
            Connection::Sqlite(lent) => {
                lent.call(move |connection| {
                    let mut changed = 0;
                    statement.on_sqlite(connection, &mut |bound| bound.raw_execute().map(|count| changed += count))?;
                    Ok(changed as u64)
                })
                .await
            }
            Connection::Postgres(transaction) => {
                Ok(with_call_timeout(statement.for_postgres().execute(&mut **transaction)).await?.rows_affected())
            }
            Connection::SqlitePool(_) | Connection::PostgresPool(_) => unreachable!("a pool is only lent for reading"),
        }
    }

    /// A locking clause for PostgreSQL. SQLite needs none, because its single writer locks the whole database.
    pub(crate) fn locking(&self, clause: &'static str) -> &'static str {
        if self.is_postgres() { clause } else { "" }
    }

    /// Keeps observations in memory. `commit` returns them, and a rollback discards them.
    pub fn observe(&mut self, observations: impl IntoIterator<Item = Observation>) {
        self.1.extend(observations);
    }

    /// Returns once the commit is on disk.
    #[crate::boxed]
    pub async fn commit(self) -> Result<Vec<Observation>> {
        match self.0.0 {
            Connection::Sqlite(lent) => {
                _ = lent.call(|connection| connection.prepare_cached("COMMIT")?.raw_execute()).await?
            }
            Connection::Postgres(transaction) => with_call_timeout(transaction.commit()).await?,
            Connection::SqlitePool(_) | Connection::PostgresPool(_) => {
                unreachable!("a pool is only lent for reading")
            }
        }
        Ok(self.1)
    }
}

impl Deref for Transaction {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.0
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Reader {
        &mut self.0
    }
}
