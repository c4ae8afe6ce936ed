//! Operations for the commands that back up, restore, move and examine an install.

mod carry_over;
mod rotation;

use std::path::Path;

pub use carry_over::{CarriedOver, CarryError};
use domain::pause::PauseSubject;
use domain::{Channel, Period, Permission};
pub use store::maintenance::backup::copy_file;
pub use store::maintenance::{Condition, Progress, examine};
use store::{Location, Store};

use crate::{Caller, Engine, Result, machine_time};

/// Enough ids for millions of tasks.
const ERAS_SKIPPED_ON_RESTORE: u8 = 64;

#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    #[error(transparent)]
    Open(#[from] store::OpenError),
    #[error("the copy broke off, and nothing of it was kept: {0}")]
    Broke(#[from] store::Error),
    #[error("Belfry has already used that database. Make an empty one for the copy")]
    TargetInUse,
}

/// Copies all rows or none. Returns the number of rows.
pub async fn copy_to_postgres(
    file: &Path,
    to: &Location,
    progress: Progress<'_>,
) -> std::result::Result<u64, CopyError> {
    let target = Store::open(to).await?;
    let mut tx = target.begin().await?;
    let rows = store::maintenance::copy::to_postgres(file, &mut tx, progress).await?.ok_or(CopyError::TargetInUse)?;
    tx.commit().await?;
    target.close().await;
    Ok(rows)
}

/// How far the clock is wrong, compared with the database's clock and with the latest event.
pub struct ClockSkew {
    /// Always zero on SQLite.
    pub from_the_database: Period,
    pub behind_the_latest_event: Period,
}

impl Engine {
    /// Pauses the outside channels, because a restored queue may contain messages that were sent after the backup.
    #[crate::boxed]
    pub async fn hold_after_restore(&self, caller: &Caller) -> Result<()> {
        self.require(caller, Permission::ManageInstall)?;
        let is_used = |channel: &Channel| self.catalogue().organisations().any(|one| one.reports_on(*channel));
        let subjects = Vec::from_iter(Channel::EXTERNAL.iter().copied().filter(is_used).map(PauseSubject::Channel));
        // A pause that staff had made holds only the default organisation's messages.
        transact!(self, |tx| Ok(store::pauses::lift(tx, &subjects).await?))?;
        for subject in &subjects {
            self.pause(caller, subject).await?;
        }
        // Skip ids that callers may hold for lost events. The random part covers earlier restores of the same backup.
        transact!(self, |tx| {
            store::eras::start_next_era(tx, ERAS_SKIPPED_ON_RESTORE).await?;
            Ok(store::eras::skip_random_ids(tx, rand::random()).await?)
        })
    }

    #[crate::boxed]
    pub async fn clock_skew(&self, caller: &Caller) -> Result<ClockSkew> {
        self.require(caller, Permission::ManageInstall)?;
        let latest = store::maintenance::latest_time(&mut self.store.reader()).await?;
        let (ours, machines) = (self.now(), machine_time());
        Ok(ClockSkew {
            from_the_database: ours.max(machines) - ours.min(machines),
            behind_the_latest_event: latest.unwrap_or(ours) - ours,
        })
    }
}
