//! Keeps a second server off a SQLite file, where the two would only take turns at its one writer.

use std::fs::{File, TryLockError};

use anyhow::{Context, bail};
use engine::Location;

/// The claim holds until the answer is dropped, or the process ends in any way. PostgreSQL needs none.
pub fn claim(database: &Location) -> anyhow::Result<Option<File>> {
    let Location::Sqlite(file) = database else { return Ok(None) };
    // Beside the file itself, by whichever link it was reached.
    let path = file.canonicalize().as_ref().unwrap_or(file).with_added_extension("serving");
    let cannot_lock = || format!("cannot lock {}", path.display());
    let lock = File::create(&path).with_context(cannot_lock)?;
    match lock.try_lock() {
        Ok(()) => Ok(Some(lock)),
        Err(TryLockError::WouldBlock) => bail!(
            "another server is using {}. Stop that one, or give this one its own --data-dir. \
             Several nodes need PostgreSQL (--database-url)",
            file.display()
        ),
        Err(TryLockError::Error(error)) => Err(error).with_context(cannot_lock),
    }
}
