//! Sends a delivery again, because somebody asked.

mod dead_letters;

use std::collections::HashMap;

use domain::access::{Actor, AuditAction, Permission};
use domain::id::{DeliveryId, PlatformId, TaskId};
use domain::request::{Faults, Patch};
use domain::wire::history::Delivery;
use domain::wire::recipient::RecipientChange;
use domain::{Channel, Phrase, Problem, Time};
use store::queue::Entry;
use store::{Reader, Transaction};

use crate::access::{Caller, audit};
use crate::deliveries::Changes;
use crate::recipients::normalise;
use crate::tasks::{Personal, is_erased};
use crate::wake::Lanes;
use crate::{Engine, Result};

/// What a resend of one of a task's deliveries would meet.
pub(crate) struct Prospect {
    /// Why there can be none, if that is so.
    hindrance: Option<Phrase>,
    has_secrets: bool,
    /// Whose stored address it would go to. `None` when the event gave its own.
    pub recipient: Option<PlatformId>,
    rank: u8,
}

impl Prospect {
    /// Staff can change an address, so a secret that they could resend would be one that they could read.
    pub fn hindrance(&self, by_staff: bool) -> Option<Phrase> {
        self.hindrance.clone().or_else(|| (by_staff && self.has_secrets).then(|| Phrase::new("problem-resend-secret")))
    }
}

impl Engine {
    /// It goes to the recipient's present address, and is decided on again. No other channel is touched.
    #[crate::boxed]
    pub async fn resend(&self, caller: &Caller, id: DeliveryId) -> Result<Delivery> {
        let actor = caller.require(Permission::MendDeliveries)?;
        let (delivery, lanes) = transact!(self, |tx| {
            let lanes = self.resend_one(tx, actor, id).await?;
            let deliveries =
                self.assemble(tx, &[id.task], caller.language()).await?.into_iter().flat_map(|task| task.deliveries);
            Ok((deliveries.into_iter().find(|delivery| delivery.id == id).ok_or_else(|| no_delivery(id))?, lanes))
        })?;
        self.wake.ring(lanes);
        Ok(delivery)
    }

    /// Stores the recipient's address on the delivery's channel, and resends it there: both or neither.
    #[crate::boxed]
    pub async fn correct_and_resend(&self, caller: &Caller, id: DeliveryId, address: String) -> Result<()> {
        caller.require(Permission::WriteRecipients)?;
        let actor = caller.require(Permission::MendDeliveries)?;
        let (mut change, mut faults) = (RecipientChange::default(), Faults::default());
        match id.channel {
            Channel::Email => change.email = Patch::Set(address),
            Channel::Sms => change.phone = Patch::Set(address),
            Channel::Wechat => change.wechat_openid = Patch::Set(address),
            Channel::InApp => return Err(inbox_is_not_resent()),
        }
        normalise::change(&mut change, self.catalogue().install.phone_region, "", &mut faults);
        faults.into_result()?;
        let lanes = transact!(self, |tx| {
            let now = self.now();
            let prospect =
                self.prospects(tx, &[id.task], now).await?.remove(&id.task).ok_or_else(|| no_delivery(id))?;
            let one_off =
                || Problem::conflict(prospect.hindrance.unwrap_or_else(|| Phrase::new("problem-resend-one-off")));
            let recipient = prospect.recipient.ok_or_else(one_off)?;
            self.upsert_recipients(tx, &[(&recipient, Some(&change))], now).await?;
            audit(tx, now, actor, AuditAction::AddressCorrected, &recipient).await?;
            self.resend_one(tx, actor, id).await
        })?;
        self.wake.ring(lanes);
        Ok(())
    }

    async fn resend_one(&self, tx: &mut Transaction, actor: Actor, id: DeliveryId) -> Result<Lanes> {
        let (tasks, now) = ([id.task], self.now());
        store::tasks::lock(tx, &tasks).await?;
        let state = store::deliveries::states(tx, &tasks).await?.into_iter().find(|state| state.id == id);
        let prospect = self.prospects(tx, &tasks, now).await?.remove(&id.task);
        let (state, prospect) = state.zip(prospect).ok_or_else(|| no_delivery(id))?;
        if !id.channel.is_outside() {
            return Err(inbox_is_not_resent());
        }
        let unfinished = (!state.status.is_final()).then(|| Phrase::new("problem-resend-unfinished"));
        if let Some(hindrance) = prospect.hindrance(matches!(actor, Actor::Staff(_))).or(unfinished) {
            return Err(Problem::conflict(hindrance));
        }
        let mut changes = Changes::default();
        changes.resend(Entry { id, rank: prospect.rank, due_at: now });
        audit(tx, now, actor, AuditAction::DeliveryResent, id).await?;
        self.settle(tx, changes, now).await
    }

    #[crate::boxed]
    pub(crate) async fn prospects(
        &self,
        db: &mut Reader,
        ids: &[TaskId],
        now: Time,
    ) -> Result<HashMap<TaskId, Prospect>> {
        let tasks = store::tasks::find(db, ids).await?;
        let events = self.load_events(db, tasks.iter().map(|task| task.id.event()).collect()).await?;
        let recipients: Vec<_> = tasks.iter().filter_map(|task| task.recipient).collect();
        let recipients = self.load_recipients(db, &recipients).await?;
        let mut prospects = HashMap::new();
        for task in tasks {
            let Some(event) = events.get(&task.id.event()) else { continue };
            let recipient = task.recipient.and_then(|id| recipients.get(&id)).map(|recipient| &**recipient);
            let expired = task.expires_at.or(event.row.expires_at).filter(|expiry| *expiry <= now);
            let hindrance = match is_erased(&task, recipient, &event.row) {
                true => Some(Phrase::new("problem-resend-erased")),
                false => expired.map(|at| Phrase::new("problem-resend-expired").with("at", at)),
            };
            let personal = Personal::of_task(&self.vault, &event.template, &task)?;
            let one_off = personal.is_some_and(|personal| personal.to != Default::default());
            let recipient = recipient.filter(|_| !one_off).map(|recipient| recipient.platform_id.clone());
            let has_secrets = event.template.source().variables.iter().any(|variable| variable.secret);
            prospects
                .insert(task.id, Prospect { hindrance, has_secrets, recipient, rank: event.scenario.priority.rank() });
        }
        Ok(prospects)
    }
}

fn no_delivery(id: DeliveryId) -> Problem {
    Problem::not_found(Phrase::new("problem-no-delivery").with("id", id))
}

fn inbox_is_not_resent() -> Problem {
    Problem::conflict(Phrase::new("problem-resend-inbox"))
}
