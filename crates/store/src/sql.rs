//! Runs one statement on either database.

#[macro_use]
mod row;
#[macro_use]
mod value;
mod conditions;
mod statement;

use std::ops::{Deref, DerefMut};
use std::time::Duration;

pub(crate) use conditions::{Conditions, containing};
use domain::statistics::Observation;
pub(crate) use row::{Column, Columns, FromRow};
use sqlx::{AssertSqlSafe, Either, PgPool, Postgres, Sqlite, SqlitePool};
pub(crate) use statement::{Statement, batch, insert, sql};
pub use value::Json;
pub(crate) use value::{ToValue, Value};

use crate::{Error, Result};

/// A link that dies in silence would otherwise be waited on for ever.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

pub(crate) async fn unless_silent<T>(call: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    Ok(tokio::time::timeout(LONGEST_SILENCE, call).await.map_err(|_| Error::silence())??)
}

pub(crate) enum Connection {
    SqlitePool(SqlitePool),
    Sqlite(sqlx::Transaction<'static, Sqlite>),
    PostgresPool(PgPool),
    Postgres(sqlx::Transaction<'static, Postgres>),
}

pub struct Reader(pub(crate) Connection);

/// Rolls back unless it is committed. It can stand wherever a [`Reader`] can.
pub struct Transaction(pub(crate) Reader, pub(crate) Vec<Observation>);

/// Evaluates `$body` with `$pool` or `$transaction` for the reader's own kind of database.
macro_rules! on_connection {
    ($reader:expr, $statement:expr, |$executor:ident, $query:ident, $wrap:ident| $body:expr) => {{
        macro_rules! sqlite {
            ($target:expr) => {
                for (text, arguments) in $statement.for_sqlite() {
                    let ($executor, $query) = ($target, sqlx::query_with(AssertSqlSafe(text), arguments));
                    let $wrap = Either::Left;
                    $body;
                }
            };
        }
        macro_rules! postgres {
            ($target:expr) => {
                if let Some((text, arguments)) = $statement.for_postgres() {
                    let ($executor, $query) = ($target, sqlx::query_with(AssertSqlSafe(text), arguments));
                    let $wrap = Either::Right;
                    $body;
                }
            };
        }
        match &mut $reader.0 {
            Connection::SqlitePool(pool) => sqlite!(&*pool),
            Connection::Sqlite(transaction) => sqlite!(&mut **transaction),
            Connection::PostgresPool(pool) => postgres!(&*pool),
            Connection::Postgres(transaction) => postgres!(&mut **transaction),
        }
    }};
}

impl Reader {
    pub(crate) fn is_postgres(&self) -> bool {
        matches!(self.0, Connection::PostgresPool(_) | Connection::Postgres(_))
    }

    pub(crate) async fn all<T: FromRow>(&mut self, statement: Statement) -> Result<Vec<T>> {
        self.rows(statement).await?.iter().map(|row| T::from_row(&mut Columns::of(row))).collect()
    }

    pub(crate) async fn optional<T: FromRow>(&mut self, statement: Statement) -> Result<Option<T>> {
        Ok(self.all(statement).await?.into_iter().next())
    }

    pub(crate) async fn one<T: FromRow>(&mut self, statement: Statement) -> Result<T> {
        self.optional(statement).await?.ok_or_else(|| sqlx::Error::RowNotFound.into())
    }

    #[crate::boxed]
    async fn rows(&mut self, statement: Statement) -> Result<Vec<row::Row>> {
        let mut rows = Vec::new();
        on_connection!(self, statement, |executor, query, wrap| {
            rows.extend(unless_silent(query.fetch_all(executor)).await?.into_iter().map(wrap))
        });
        Ok(rows)
    }
}

impl Transaction {
    /// Answers how many rows were changed.
    #[crate::boxed]
    pub(crate) async fn run(&mut self, statement: Statement) -> Result<u64> {
        let mut changed = 0;
        on_connection!(self.0, statement, |executor, query, wrap| {
            let count: Either<u64, u64> = wrap(unless_silent(query.execute(executor)).await?.rows_affected());
            changed += count.into_inner()
        });
        Ok(changed)
    }

    /// A locking clause for PostgreSQL. SQLite's one writer already holds everything.
    pub(crate) fn locking(&self, clause: &'static str) -> &'static str {
        if self.is_postgres() { clause } else { "" }
    }

    /// Writes nothing: the commit hands them back, and a rollback forgets them.
    pub fn observe(&mut self, observations: impl IntoIterator<Item = Observation>) {
        self.1.extend(observations);
    }

    /// Returns once the commit is on disk.
    #[crate::boxed]
    pub async fn commit(self) -> Result<Vec<Observation>> {
        match self.0.0 {
            Connection::Sqlite(transaction) => transaction.commit().await?,
            Connection::Postgres(transaction) => unless_silent(transaction.commit()).await?,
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
