//! Changes the secret key, in one transaction, and then encrypts every stored value again under a new data key.
//!
//! The old data keys are kept, so every value stays readable, and the second step can be interrupted and resumed.

use domain::{AuditAction, Permission};
use store::maintenance::{Progress, sealed};

use crate::admin::reseal_signing_secret;
use crate::{Caller, Engine, Resealed, Result, SecretKey, audit, vault};

const UNFINISHED: &str = "rotation_unfinished";

impl Engine {
    /// All nodes must be stopped first. This engine does not load the new keys, so open a new engine afterwards.
    #[crate::boxed]
    pub async fn change_secret_key(&self, caller: &Caller, new: &SecretKey) -> Result<()> {
        let actor = self.require(caller, Permission::ManageInstall)?;
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let keys = vault::rotate(store::settings::data_keys(tx).await?, &self.config.secret_key, new)?;
            store::settings::replace_data_keys(tx, &keys).await?;
            store::settings::set(tx, UNFINISHED, &true).await?;
            audit(tx, self.now(), actor, AuditAction::SecretKeyChanged, "").await
        })
    }

    #[crate::boxed]
    pub async fn is_rotation_unfinished(&self, caller: &Caller) -> Result<bool> {
        self.require(caller, Permission::ManageInstall)?;
        Ok(store::settings::setting(&mut self.store.reader(), UNFINISHED).await?.unwrap_or(false))
    }

    /// Safe while nodes are running. Returns the number of damaged values, which are left unchanged.
    #[crate::boxed]
    pub async fn finish_rotation<'a>(&'a self, caller: &'a Caller, progress: Progress<'a>) -> Result<u64> {
        self.require(caller, Permission::ManageInstall)?;
        let (db, walks) = (&mut self.store.reader(), sealed::walks());
        let (mut done, mut total, mut damaged, mut resealer) = (0, 0, 0, self.vault.resealer());
        for walk in &walks {
            total += walk.length(db).await?;
        }
        for mut walk in walks {
            while let cells = walk.next(db).await?
                && !cells.is_empty()
            {
                let mut changes = Vec::new();
                for cell in &cells {
                    match cell.sealed.as_deref().map(&mut resealer) {
                        Some(Resealed::As(new)) => changes.push((cell, new)),
                        Some(Resealed::Damaged) => damaged += 1,
                        Some(Resealed::Already) | None => {}
                    }
                }
                if !changes.is_empty() {
                    transact!(self, |tx| Ok(walk.replace(tx, &changes).await?))?;
                }
                done += cells.len() as u64;
                progress(done.min(total), total);
            }
        }
        for organisation in
            self.refresh_catalogue().await?.organisations().filter(|one| one.settings.embedding.signing.is_some())
        {
            transact!(self.within(organisation.id()), |tx| {
                store::settings::revise(tx).await?;
                reseal_signing_secret(&self.vault, tx).await
            })?;
        }
        transact!(self, |tx| Ok(store::settings::set(tx, UNFINISHED, &false).await?))?;
        Ok(damaged)
    }
}
