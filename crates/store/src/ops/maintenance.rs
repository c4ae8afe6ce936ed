//! Operations on a whole database: checking it, copying it, and visiting all of its encrypted values.

pub mod backup;
mod connection;
pub mod copy;
pub mod newer;
pub mod purge;
mod schema;
pub mod sealed;

use domain::Time;

use crate::open::{OpenError, known_steps, postgres_options};
use crate::{Location, Reader, Result, Store, sql};

const FIRST_DAMAGE: &str = "SELECT quick_check FROM pragma_quick_check WHERE quick_check <> 'ok' LIMIT 1";

/// A callback that receives the amount done and the total.
pub type Progress<'a> = &'a mut (dyn FnMut(u64, u64) + Send);

/// The result of checking a database.
pub struct Condition {
    /// The database has none of Belfry's tables.
    pub is_empty: bool,
    /// Migrations that the next start will run.
    pub steps_behind: usize,
    /// The first error that SQLite's `quick_check` finds.
    pub damage: Option<String>,
    /// PostgreSQL settings that are off, and so let a commit return before it is on disk.
    pub unsafe_settings: Vec<String>,
    /// PostgreSQL is on another machine, and `sslmode` does not verify its certificate.
    pub is_unverified: bool,
}

/// Creates nothing, and changes nothing.
#[crate::boxed]
pub async fn examine(location: &Location) -> std::result::Result<Condition, OpenError> {
    let mut is_unverified = false;
    if let Location::Postgres(url) = location {
        let options = postgres_options(url)?;
        if connection::shares_sessions(&options).await? {
            return Err(OpenError::SharedSessions);
        }
        is_unverified = connection::is_unverified(&options);
    }
    let store = Store::open_as_it_is(location).await?;
    let found = inspect(&mut store.reader()).await;
    store.close().await;
    let (steps, condition) = found?;
    if let Some(step) = steps.iter().find(|step| !known_steps().any(|known| known == **step)) {
        return Err(OpenError::Newer(*step));
    }
    Ok(Condition { steps_behind: known_steps().count() - steps.len(), is_unverified, ..condition })
}

async fn inspect(db: &mut Reader) -> Result<(Vec<i64>, Condition)> {
    let [is_empty, damage, unsafe_settings] = match db.is_postgres() {
        true => [
            "SELECT to_regclass('data_keys') IS NULL",
            "SELECT '' WHERE FALSE",
            "SELECT name FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'off'",
        ],
        false => {
            ["SELECT count(*) = 0 FROM sqlite_schema WHERE name = 'data_keys'", FIRST_DAMAGE, "SELECT '' WHERE FALSE"]
        }
    };
    let is_empty = db.one(sql(is_empty, [])).await?;
    let steps = if is_empty { Vec::new() } else { db.all(sql("SELECT version FROM _sqlx_migrations", [])).await? };
    let (damage, unsafe_settings) = (db.optional(sql(damage, [])).await?, db.all(sql(unsafe_settings, [])).await?);
    Ok((steps, Condition { is_empty, steps_behind: 0, damage, unsafe_settings, is_unverified: false }))
}

/// When the latest event was accepted.
pub async fn latest_time(db: &mut Reader) -> Result<Option<Time>> {
    db.one(sql("SELECT max(created_at) FROM events", [])).await
}
