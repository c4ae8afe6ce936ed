//! Deadlines: the platform sets a time once, and Belfry derives the reminders from it.
//!
//! A deadline stores no list of reminders, only the time of its next check (`remind_at`). A change sets that to now.
//! The check creates an event for the reminder that applies at that time. The event's business key prevents repeats.

pub(super) mod audience;
pub(super) mod describe;
pub(super) mod exceptions;
mod new_members;
mod notices;
mod own_events;
mod page;
mod reminders;
mod sweeps;
mod timetable;
mod typed_times;

use domain::wire::Stored;
use domain::wire::deadline::{Deadline, DeadlineCancellation, DeadlineRequest};
use domain::wire::event::{Addressee, EventRequest};
use domain::{Actor, AuditAction, EventId, Faults, Loose, Period, Permission, Phrase, Problem, Time, limits};
use store::deadlines::{DeadlineRow, DeadlineRowId, HandIns, NoticeKind};
use store::history::objects::Object;
use store::{Json, Transaction};

use self::describe::describe_deadline;
use crate::people::{Change, RecipientRef, name_of, note_changes, upsert_recipients};
use crate::{Caller, Engine, Purpose, RefusalContext, Result, audit};

impl Engine {
    #[crate::boxed]
    pub async fn save_deadline<'a>(
        &'a self,
        caller: &Caller,
        object: Object<'a>,
        request: Loose<DeadlineRequest>,
    ) -> Result<Stored<Deadline>> {
        let actor = self.require(caller, Permission::EditDeadlines)?;
        let DeadlineRequest { scenario, recipients, groups, everyone, notify, .. } = &request.value;
        let about = RefusalContext::new(scenario, Some(object), recipients, groups, *everyone);
        let notify = *notify != Some(false);
        let new = self.check_deadline(actor, object, request).await;
        let new = new.inspect_err(|problem| self.note_refusal(about, problem))?;
        let (row, created) = transact!(self, |tx| {
            self.audit_staff(tx, actor, object).await?;
            self.store_deadline(tx, &new, notify).await
        })?;
        self.wake.expanders();
        self.sweep_after(&row).await?;
        Ok(Stored {
            value: describe_deadline(&self.vault, &self.catalogue(), &self.clock, &mut self.store.reader(), row)
                .await?,
            created,
        })
    }

    #[crate::boxed]
    pub async fn cancel_deadline<'a>(
        &'a self,
        caller: &Caller,
        object: Object<'a>,
        request: Loose<DeadlineCancellation>,
    ) -> Result<()> {
        let actor = self.require(caller, Permission::CancelEvents)?;
        let notify = request.checked()?.notify != Some(false);
        let row = transact!(self, |tx| {
            let row = lock_in_force(tx, object).await?;
            self.audit_staff(tx, actor, object).await?;
            self.store_cancellation(tx, DeadlineRow { caller: actor, ..row }, notify).await
        })?;
        self.wake.expanders();
        self.sweep_after(&row).await
    }

    /// Changes only the time, so that it undoes no other change.
    #[crate::boxed]
    pub async fn move_deadline<'a>(
        &'a self,
        caller: &Caller,
        object: Object<'a>,
        at: Time,
        notify: bool,
    ) -> Result<()> {
        let caller = self.require(caller, Permission::EditDeadlines)?;
        let (row, _) = transact!(self, |tx| {
            let old = lock_in_force(tx, object).await?;
            let mut variables: domain::Object = self.vault.unseal(Purpose::Variables, &old.sealed_variables)?;
            variables.insert("at".to_owned(), at.to_string().into());
            self.audit_staff(tx, caller, object).await?;
            let sealed_variables = self.vault.seal(Purpose::Variables, &variables);
            self.store_deadline(tx, &DeadlineRow { at, sealed_variables, caller, ..old }, notify).await
        })?;
        self.wake.expanders();
        self.sweep_after(&row).await
    }

    async fn audit_staff(&self, tx: &mut Transaction, actor: Actor, object: Object<'_>) -> Result<()> {
        match actor {
            Actor::Staff(_) => audit(tx, self.now(), actor, AuditAction::DeadlineChanged, name_of(object)).await,
            _ => Ok(()),
        }
    }

    /// Returns the stored row, and whether it is new. Call `sweep_after` once the transaction has been committed.
    #[crate::boxed]
    pub(crate) async fn store_deadline(
        &self,
        tx: &mut Transaction,
        new: &DeadlineRow,
        notify: bool,
    ) -> Result<(DeadlineRow, bool)> {
        let now = self.now();
        let mut row = DeadlineRow { updated_at: now, remind_at: Some(now), ..new.clone() };
        if let Some(id) = store::deadlines::add(tx, &row).await? {
            row.id = id;
            store::deadlines::groups::save(tx, &row).await?;
            return Ok((row, true));
        }
        let old = store::deadlines::lock(tx, new.business_object()).await?.ok_or_else(Problem::internal)?;
        (row.id, row.unswept, row.sequence) = (old.id, old.unswept.clone(), old.sequence);
        row.hand_ins = HandIns { connector: new.hand_ins.connector.or(old.hand_ins.connector), ..old.hand_ins };
        self.follow_change(tx, &old, &mut row, notify, now).await?;
        store::deadlines::update(tx, std::slice::from_ref(&row)).await?;
        Ok((row, old.cancelled))
    }

    /// The transaction must have locked the row. Call `sweep_after` once it has been committed.
    #[crate::boxed]
    pub(crate) async fn store_cancellation(
        &self,
        tx: &mut Transaction,
        mut row: DeadlineRow,
        notify: bool,
    ) -> Result<DeadlineRow> {
        let now = self.now();
        (row.cancelled, row.updated_at, row.remind_at) = (true, now, Some(now));
        row.sequence = store::deadlines::raise_sequence(tx, row.id).await?;
        note_changes(&self.vault, tx, [Change::of_deadline(self.organisation_id(), &row)], now).await?;
        if stop_events(tx, &mut row, |_| true).await? && notify {
            self.notify_reminded(tx, &row, NoticeKind::Cancelled, now).await?;
        }
        store::deadlines::update(tx, std::slice::from_ref(&row)).await?;
        Ok(row)
    }

    /// Validates the deadline with the same checks as its reminders, and creates the recipients that it names.
    pub(crate) async fn check_deadline(
        &self,
        caller: Actor,
        object: Object<'_>,
        request: Loose<DeadlineRequest>,
    ) -> Result<DeadlineRow> {
        let Loose { value: mut request, mut faults } = request;
        check_offsets(&mut request.remind_before, &mut request.remind_after, &mut faults);
        check_recipients(&request, &mut faults);
        let DeadlineRequest { only_some, remind_after_to, calendar, .. } = request;
        let DeadlineRequest {
            scenario,
            at,
            remind_before,
            remind_after,
            recipients,
            groups,
            everyone,
            mut variables,
            channels,
            deliver_to,
            ..
        } = request;
        let at = at.in_zone(&self.catalogue().settings.zone);
        variables.insert("at".to_owned(), at.to_string().into());
        let value = EventRequest {
            scenario,
            recipients,
            groups,
            everyone,
            variables,
            channels,
            deliver_to,
            ..Default::default()
        };
        let submission = self.check_in_advance(caller, Loose { value, faults }).await?;

        let (references, mut audience_spec): (Vec<RecipientRef<'_>>, _) =
            (submission.references().collect(), submission.audience_spec.clone());
        if !references.is_empty() {
            let saved = transact!(self, |tx| upsert_recipients(&self.vault, tx, &references, self.now()).await)?;
            audience_spec.listed.extend(saved.recipients.values().map(|recipient| recipient.id));
        }

        Ok(DeadlineRow {
            id: DeadlineRowId::default(),
            biz_type: object.0.clone(),
            biz_id: object.1.clone(),
            scenario: submission.event.row.scenario.clone(),
            at,
            remind_before: Json(remind_before),
            audience_spec: Json(audience_spec),
            channels: submission.event.row.channels.clone(),
            sealed_variables: self.vault.seal(Purpose::Variables, &submission.event.given),
            caller,
            updated_at: Time::default(),
            cancelled: false,
            remind_at: None,
            unswept: Json::default(),
            deliver_to,
            only_some,
            remind_after: Json(remind_after),
            remind_after_to,
            hand_ins: HandIns::default(),
            calendar,
            sequence: 0,
        })
    }

    async fn follow_change(
        &self,
        tx: &mut Transaction,
        old: &DeadlineRow,
        new: &mut DeadlineRow,
        notify: bool,
        now: Time,
    ) -> Result<()> {
        let plan = |row: &DeadlineRow| {
            let offsets = (row.remind_before.clone(), row.remind_after.clone(), row.remind_after_to);
            (row.at, row.only_some, row.deliver_to, offsets, row.audience_spec.clone(), row.scenario.clone())
        };
        if !old.cancelled && plan(old) == plan(new) {
            new.remind_at = old.remind_at;
            let variables =
                |row: &DeadlineRow| self.vault.unseal::<domain::Object>(Purpose::Variables, &row.sealed_variables).ok();
            if (&old.channels, old.calendar) == (&new.channels, new.calendar) && variables(old) == variables(new) {
                new.updated_at = old.updated_at;
            }
            return Ok(());
        }
        store::deadlines::groups::save(tx, new).await?;
        if old.cancelled {
            store::deadlines::exceptions::clear(tx, old.id).await?;
        }
        store::deadlines::exceptions::recheck_extensions(tx, old.id, new.at, now).await?;
        if old.cancelled || old.at != new.at {
            new.sequence = store::deadlines::raise_sequence(tx, new.id).await?;
            note_changes(&self.vault, tx, [Change::of_deadline(self.organisation_id(), new)], now).await?;
            // Messages about a learner's own time, or an extension that still applies, are still correct.
            let at = new.at;
            let is_stale = |stated: Time| old.cancelled || stated == old.at || (old.at..at).contains(&stated);
            if stop_events(tx, new, is_stale).await? && notify {
                let from = (!old.cancelled).then_some(old.at);
                self.notify_reminded(tx, new, NoticeKind::Moved { from }, now).await?;
            }
        } else if new.only_some && !old.only_some {
            stop_events(tx, new, |stated| stated == old.at).await?;
        }
        Ok(())
    }
}

/// Also sorts each list in the order in which its reminders are due.
pub(crate) fn check_offsets(before: &mut Vec<Period>, after: &mut Vec<Period>, faults: &mut Faults) {
    for (index, _) in before.iter().enumerate().filter(|(_, before)| **before == Period::ZERO) {
        faults.add(format!("/remind_before/{index}"), Phrase::new("fault-no-time-to-remind"));
    }
    for (index, _) in after.iter().enumerate().filter(|(_, after)| **after > limits::OVERDUE) {
        faults.add(format!("/remind_after/{index}"), Phrase::new("fault-at-most").with("max", limits::OVERDUE));
    }
    for (pointer, offsets) in [("/remind_before", &mut *before), ("/remind_after", after)] {
        if offsets.len() > limits::REMINDERS {
            faults.add(pointer, Phrase::new("fault-too-many").count("max", limits::REMINDERS));
        }
        offsets.sort();
        offsets.dedup();
    }
    before.reverse();
}

fn check_recipients(request: &DeadlineRequest, faults: &mut Faults) {
    for (index, addressee) in request.recipients.iter().enumerate() {
        let Addressee::Described(described) = addressee else { continue };
        for (field, given) in [
            ("to", described.to.is_some()),
            ("variables", !described.variables.is_empty()),
            ("attachments", !described.attachments.is_empty()),
        ] {
            if given {
                faults.add(format!("/recipients/{index}/{field}"), Phrase::new("fault-not-for-deadlines"));
            }
        }
    }
}

/// Stops the deadline's unfinished events that mention a stale time. Returns whether the deadline has any events.
async fn stop_events(
    tx: &mut Transaction,
    deadline: &mut DeadlineRow,
    is_stale: impl Fn(Time) -> bool,
) -> Result<bool> {
    let events = store::deadlines::events(tx, deadline).await?;
    let stale: Vec<EventId> = events.iter().filter(|(_, stated)| is_stale(*stated)).map(|(event, _)| *event).collect();
    let unfinished = store::cancellations::unfinished(tx, &stale).await?;
    store::cancellations::mark_events(tx, &unfinished).await?;
    deadline.unswept.0.extend(unfinished);
    Ok(!events.is_empty())
}

async fn lock_in_force(tx: &mut Transaction, object: Object<'_>) -> Result<DeadlineRow> {
    in_force(store::deadlines::lock(tx, object).await?, object)
}

fn in_force(row: Option<DeadlineRow>, (biz_type, biz_id): Object<'_>) -> Result<DeadlineRow> {
    let missing = || Problem::not_found(Phrase::new("problem-no-deadline").with("type", biz_type).with("id", biz_id));
    row.filter(|row| !row.cancelled).ok_or_else(missing)
}
