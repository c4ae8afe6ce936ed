//! Keeps a second server off a SQLite file, where the two would only take turns at its one writer, and every server
//! away from a command that needs the database to itself.

use std::fs::{File, TryLockError};

use anyhow::{Context, bail};
use engine::{Engine, Location};

use crate::settings::Settings;

/// It holds until it is dropped, or the process ends in any way. PostgreSQL has none.
pub type Claim = Option<File>;

pub fn claim_to_serve(database: &Location) -> anyhow::Result<Claim> {
    claim(
        database,
        "Stop that one, or give this one its own --data-dir. Several nodes need PostgreSQL (--database-url)",
    )
}

pub fn claim_for_a_command(database: &Location) -> anyhow::Result<Claim> {
    claim(database, "Stop it first")
}

pub async fn open_alone(settings: &Settings) -> anyhow::Result<(Engine, Claim)> {
    let claim = claim_for_a_command(&settings.existing_database()?)?;
    let engine = settings.open().await?;
    if claim.is_none()
        && let Some(node) = engine.nodes(&engine.command_line()).await?.iter().find(|node| !node.silent)
    {
        bail!(
            "the node {} is running. Stop every node first; one that was killed counts for 20 seconds more",
            node.name
        );
    }
    Ok((engine, claim))
}

fn claim(database: &Location, advice: &str) -> anyhow::Result<Claim> {
    let Location::Sqlite(file) = database else { return Ok(None) };
    // Beside the file itself, by whichever link it was reached.
    let path = file.canonicalize().as_ref().unwrap_or(file).with_added_extension("serving");
    let cannot_lock = || format!("cannot lock {}", path.display());
    let lock = File::create(&path).with_context(cannot_lock)?;
    match lock.try_lock() {
        Ok(()) => Ok(Some(lock)),
        Err(TryLockError::WouldBlock) => bail!("another server is using {}. {advice}", file.display()),
        Err(TryLockError::Error(error)) => Err(error).with_context(cannot_lock),
    }
}
