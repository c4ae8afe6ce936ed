//! Resends a delivery on request.

pub(super) mod check;
mod dead_letters;

use domain::address::Source;
use domain::wire::history::Delivery;

use domain::{Actor, AuditAction, DeliveryId, Faults, Patch, Permission, Phrase, Problem};
use store::Transaction;
use store::queue::Entry;

use self::check::{Blocker, check_resends};
use crate::catalogue::Catalogue;
use crate::delivery::{Changes, assemble_tasks, settle};
use crate::people::{field_change, normalise, upsert_from};
use crate::{Caller, Clock, Engine, Lanes, Result, Vault, audit};

impl Engine {
    /// Queues the delivery for a new decision, with the recipient's current address. Other channels are not affected.
    #[crate::boxed]
    pub async fn resend(&self, caller: &Caller, id: DeliveryId) -> Result<Delivery> {
        let actor = self.require(caller, Permission::ResendDeliveries)?;
        let (delivery, lanes) = transact!(self, |tx| {
            let lanes = resend_one(&self.vault, &self.catalogue(), &self.clock, tx, actor, id).await?;
            let deliveries = assemble_tasks(&self.vault, &self.catalogue(), tx, &[id.task], caller.language())
                .await?
                .into_iter()
                .flat_map(|task| task.deliveries);
            Ok((deliveries.into_iter().find(|delivery| delivery.id == id).ok_or_else(|| no_delivery(id))?, lanes))
        })?;
        self.wake.wake_lanes(lanes);
        Ok(delivery)
    }

    /// Saves the recipient's address for the delivery's channel and resends the delivery, in one transaction.
    #[crate::boxed]
    pub async fn correct_and_resend(&self, caller: &Caller, id: DeliveryId, address: String) -> Result<()> {
        self.require(caller, Permission::WriteRecipients)?;
        let actor = self.require(caller, Permission::ResendDeliveries)?;
        let (change, mut faults) = (field_change(id.channel, Patch::Set(address)), Faults::default());
        let mut change = change.ok_or_else(|| {
            if id.channel.is_external() {
                Problem::conflict(Phrase::new("problem-not-correctable"))
            } else {
                inbox_is_not_resent()
            }
        })?;
        normalise::change(&mut change, self.catalogue().settings.phone_region, "", &mut faults);
        faults.into_result()?;
        let lanes = transact!(self, |tx| {
            let now = self.now();
            let check = check_resends(&self.vault, &self.catalogue(), tx, &[id.task], now)
                .await?
                .remove(&id.task)
                .ok_or_else(|| no_delivery(id))?;
            let refusal = check.blocker(false).map(Blocker::refusal);
            let one_off = || refusal.unwrap_or_else(|| Problem::conflict(Phrase::new("problem-resend-one-off")));
            let recipient = check.recipient.ok_or_else(one_off)?;
            upsert_from(&self.vault, tx, &[((self.organisation_id(), &recipient), Some(&change))], Source::Staff, now)
                .await?;
            audit(tx, now, actor, AuditAction::AddressCorrected, &recipient).await?;
            resend_one(&self.vault, &self.catalogue(), &self.clock, tx, actor, id).await
        })?;
        self.wake.wake_lanes(lanes);
        Ok(())
    }
}

async fn resend_one(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    tx: &mut Transaction,
    actor: Actor,
    id: DeliveryId,
) -> Result<Lanes> {
    let (tasks, now) = ([id.task], clock.now());
    store::tasks::lock(tx, &tasks).await?;
    let state = store::deliveries::states(tx, &tasks).await?.into_iter().find(|state| state.id == id);
    let check = check_resends(vault, catalogue, tx, &tasks, now).await?.remove(&id.task);
    let (state, check) = state.zip(check).ok_or_else(|| no_delivery(id))?;
    if !id.channel.is_external() {
        return Err(inbox_is_not_resent());
    }
    if let Some(blocker) = check.blocker(matches!(actor, Actor::Staff(_))) {
        return Err(blocker.refusal());
    }
    if !state.status.is_final() {
        return Err(Problem::conflict(Phrase::new("problem-resend-unfinished")));
    }
    let mut changes = Changes::default();
    changes.resend(Entry { organisation: catalogue.id(), id, rank: check.rank, due_at: now });
    audit(tx, now, actor, AuditAction::DeliveryResent, id).await?;
    settle(vault, catalogue, tx, changes, now).await
}

fn no_delivery(id: DeliveryId) -> Problem {
    Problem::not_found(Phrase::new("problem-no-delivery").with("id", id))
}

fn inbox_is_not_resent() -> Problem {
    Problem::conflict(Phrase::new("problem-resend-inbox"))
}
