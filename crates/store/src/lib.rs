//! All of Belfry's SQL, for SQLite and PostgreSQL.
//!
//! Functions take a [`Reader`] or a [`Transaction`], work on batches, and never commit: the engine owns
//! transactions. A statement is written once where both databases accept it.
//!
//! Each handle works for one organisation. A function that finds rows by a name, a key or an id that a caller gave
//! compares their `org_id` with `$org`. One that serves all organisations says so.

// Grouped by the same areas as the engine. Submodules are re-exported, so a caller writes `store::queue::lease`.
#[macro_use]
mod db;

mod admin;
mod catalogue;
mod delivery;
mod dispatch;
#[cfg(test)]
mod effort;
mod intake;
mod ops;
mod people;
mod support;
mod sync;

pub use admin::*;
pub use catalogue::*;
pub use db::*;
pub use delivery::*;
pub use dispatch::*;
pub use intake::*;
pub use ops::*;
pub use people::*;
pub use support::*;
pub use sync::*;

// sqlx's futures are large. Boxed, they are compiled here and not again wherever they are awaited.
use async_recursion::async_recursion as boxed;
pub use error::{Error, Result};
pub use open::{Location, OpenError, Store};
use sql::{
    Column, Columns, Conditions, FromRow, Statement, ToValue, Value, batch, contains, insert, insert_flat, insert_own,
    sql,
};
pub use sql::{Json, Reader, Transaction};
pub use sqlite::off_thread;

/// Encrypted bytes. The store never decrypts them.
pub type Sealed = Vec<u8>;
pub type Hash = Vec<u8>;
