//! Runs one statement on either database.

#[macro_use]
mod row;
#[macro_use]
mod value;
mod conditions;
mod helpers;
pub(crate) mod postgres;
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
    PostgresSnapshot(sqlx::Transaction<'static, Postgres>),
    Postgres(postgres::Writer),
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
        !matches!(self.0, Connection::SqlitePool(_) | Connection::Sqlite(_))
    }

    /// `column = value`, for a statement that orders by `column` and then by the rest of its index. With a plain `=`,
    /// PostgreSQL would remove the column from the `ORDER BY`, and might then scan the primary key instead.
    pub(crate) fn leading(&self, column: &str, value: &str) -> String {
        if self.is_postgres() { format!("{column} = ANY (ARRAY[{value}])") } else { format!("{column} = {value}") }
    }

    pub(crate) async fn all<T: FromRow>(&mut self, statement: Statement) -> Result<Vec<T>> {
        if statement.is_an_empty_batch() {
            return Ok(Vec::new());
        }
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
        let statement = statement.of(self.organisation());
        match &mut self.0 {
            Connection::SqlitePool(pool) => rows_of_sqlite(&pool.lend().await?, statement).await,
            Connection::Sqlite(lent) => rows_of_sqlite(lent, statement).await,
            Connection::PostgresPool(pool) if statement.is_in_index_order => unsorted_alone(pool, statement).await,
            Connection::PostgresPool(pool) => rows_of_postgres(&*pool, statement).await,
            Connection::PostgresSnapshot(transaction) => rows_within(transaction, statement).await,
            Connection::Postgres(writer) => {
                let rows = match &mut writer.begun {
                    None if statement.is_independent => rows_of_postgres(&writer.pool, statement).await,
                    Some(transaction) if statement.is_independent => rows_within(transaction, statement).await,
                    _ => rows_within(writer.up_to_date().await?, statement).await,
                };
                writer.has_failed |= rows.is_err();
                rows
            }
        }
    }
}

/// Boxed. Otherwise each statement, even on SQLite, would copy the kilobytes of its future.
#[crate::boxed]
async fn unsorted_alone(pool: &PgPool, statement: Statement) -> Result<Rows> {
    rows_and_roll_back(with_call_timeout(pool.begin_with("BEGIN; SET LOCAL enable_sort = off")).await?, statement).await
}

#[crate::boxed]
async fn begin(pool: &PgPool) -> Result<sqlx::Transaction<'static, Postgres>> {
    with_call_timeout(pool.begin()).await
}

async fn rows_of_postgres(db: impl sqlx::PgExecutor<'_>, statement: Statement) -> Result<Rows> {
    with_call_timeout(db.fetch_all(statement.for_postgres())).await.map(Rows::Postgres)
}

#[crate::boxed]
async fn rows_within(transaction: &mut sqlx::PgConnection, statement: Statement) -> Result<Rows> {
    if !statement.is_in_index_order {
        return rows_of_postgres(transaction, statement).await;
    }
    let mut savepoint = with_call_timeout(sqlx::Connection::begin(transaction)).await?;
    with_call_timeout(sqlx::Executor::execute(&mut *savepoint, "SET LOCAL enable_sort = off")).await?;
    rows_and_roll_back(savepoint, statement).await
}

/// Rolling back `scope`, a transaction or a savepoint, restores the settings.
async fn rows_and_roll_back(mut scope: sqlx::Transaction<'_, Postgres>, statement: Statement) -> Result<Rows> {
    let rows = rows_of_postgres(&mut *scope, statement).await?;
    with_call_timeout(scope.rollback()).await?;
    Ok(rows)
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
            Connection::Postgres(writer) => {
                let done = with_call_timeout(statement.for_postgres().execute(&mut **writer.up_to_date().await?)).await;
                writer.has_failed |= done.is_err();
                Ok(done?.rows_affected())
            }
            _ => unreachable!("it is only lent for reading"),
        }
    }

    /// Runs a batch that changes `table`, and reads no other that may be deferred. On PostgreSQL it waits for the next
    /// statement or the commit, which then returns any error.
    #[crate::boxed]
    pub(crate) async fn defer(&mut self, table: &'static str, statement: Statement) -> Result<()> {
        let organisation = self.organisation();
        match &mut self.0.0 {
            Connection::Postgres(writer) if !statement.is_an_empty_batch() => {
                writer.defer(table, statement.of(organisation)).await
            }
            _ => self.run(statement).await.map(drop),
        }
    }

    /// Returns how many of the rows were new. `unless_taken` is an `ON CONFLICT` clause.
    pub(crate) async fn insert_new<const N: usize>(
        &mut self,
        table: &'static str,
        columns: &'static str,
        rows: Vec<[Value; N]>,
        unless_taken: &'static str,
        are_usually_new: bool,
    ) -> Result<u64> {
        if let Connection::Postgres(writer) = &mut self.0.0
            && are_usually_new
            && writer.expect_new_keys()
        {
            let count = rows.len() as u64;
            return self.defer(table, insert(table, columns, rows, "")).await.map(|()| count);
        }
        self.run(insert(table, columns, rows, unless_taken)).await
    }

    pub fn has_several_writers(&self) -> bool {
        self.is_postgres()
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
            Connection::Postgres(writer) => writer.commit().await?,
            _ => unreachable!("it is only lent for reading"),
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
