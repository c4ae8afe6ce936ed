//! Lists dead letters by cause, and retries or dismisses all that have the same cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use domain::view::support::{DeadLetterCause, DeadLetterProgress, DeadLetters, Remedy};
use domain::{AuditAction, DeliveryId, Permission, TaskId};
use store::Json;
use store::dead_letters::CauseRow;
use store::queue::Entry;

use super::check::{Blocker, check_resends};
use crate::delivery::{Changes, assemble_attempts, settle};
use crate::people::RECIPIENTS_IN_A_CHUNK;
use crate::{Caller, Engine, Lanes, Result, audit};

const ERRORS_SAMPLED: u32 = 100;

impl Engine {
    #[crate::boxed]
    pub async fn dead_letters(&self, caller: &Caller) -> Result<Vec<DeadLetters>> {
        self.require(caller, Permission::ReadHistory)?;
        let db = &mut self.store.snapshot().await?;
        let causes = store::dead_letters::by_cause(db, self.now()).await?;
        let latest: Vec<TaskId> = causes.iter().map(|cause| cause.latest).collect();
        let checks = check_resends(&self.vault, &self.catalogue(), db, &latest, self.now()).await?;
        let mut described = Vec::new();
        for CauseRow { cause: Json(cause), count, expired, latest, latest_at } in causes {
            let sample = store::dead_letters::of_cause(db, &cause, latest, ERRORS_SAMPLED).await?;
            let attempts = assemble_attempts(&self.vault, db, &sample, caller.language()).await?;
            let mut errors = BTreeMap::<String, u64>::new();
            for error in sample.iter().filter_map(|task| attempts.get(&task.on(cause.channel))?.last()?.error.clone()) {
                *errors.entry(error).or_default() += 1;
            }
            let mut errors = Vec::from_iter(errors);
            errors.sort_by_key(|(_, count)| Reverse(*count));
            let is_secret = checks.get(&latest).and_then(|one| one.blocker(true)) == Some(Blocker::Secret);
            let sampled = sample.len() as u64;
            described.push(DeadLetters { cause, count, expired, is_secret, latest, latest_at, errors, sampled });
        }
        Ok(described)
    }

    /// Handles one batch, in descending order from task `from`. The caller repeats with the returned `next`, so it
    /// can show progress, and a delivery that fails again meanwhile is not handled twice.
    #[crate::boxed]
    pub async fn resolve_dead_letters(
        &self,
        caller: &Caller,
        cause: &DeadLetterCause,
        remedy: Remedy,
        from: TaskId,
    ) -> Result<DeadLetterProgress> {
        let actor = self.require(caller, Permission::ResendDeliveries)?;
        let (progress, lanes) = transact!(self, |tx| {
            let (now, step) = (self.now(), RECIPIENTS_IN_A_CHUNK);
            let mut tasks = store::dead_letters::of_cause(tx, cause, from, step as u32 + 1).await?;
            let next = tasks.get(step).copied();
            tasks.truncate(step);
            store::tasks::lock(tx, &tasks).await?;
            // Somebody else may have resolved some of them before we took the locks.
            let ids: Vec<DeliveryId> = tasks.iter().map(|task| task.on(cause.channel)).collect();
            let ids = store::dead_letters::among(tx, &ids).await?;
            let (done, action, lanes) = match remedy {
                Remedy::Dismiss => {
                    (store::dead_letters::remove(tx, &ids).await?, AuditAction::DeadLettersDismissed, Lanes::default())
                }
                Remedy::Retry => {
                    let (checks, mut changes, mut done) =
                        (check_resends(&self.vault, &self.catalogue(), tx, &tasks, now).await?, Changes::default(), 0);
                    for &id in &ids {
                        if let Some(check) = checks.get(&id.task).filter(|one| one.blocker(true).is_none()) {
                            changes.resend(Entry {
                                organisation: self.organisation_id(),
                                id,
                                rank: check.rank,
                                due_at: now,
                            });
                            done += 1;
                        }
                    }
                    (
                        done,
                        AuditAction::DeadLettersRetried,
                        settle(&self.vault, &self.catalogue(), tx, changes, now).await?,
                    )
                }
            };
            if done > 0 {
                audit(tx, now, actor, action, format!("{} {} {} ×{done}", cause.template, cause.channel, cause.status))
                    .await?;
            }
            Ok((DeadLetterProgress { done, left_out: ids.len() as u64 - done, next }, lanes))
        })?;
        self.wake.wake_lanes(lanes);
        Ok(progress)
    }
}
