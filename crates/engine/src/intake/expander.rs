//! Turns a broadcast into tasks, in chunks. The cursor commits with its chunks, so a crash neither
//! loses nor repeats a recipient. An event that cannot be expanded is postponed, so that it does not block others.
//!
//! On PostgreSQL a large audience is divided into parts, which any expander on any node may take.

mod read_ahead;

use domain::scenario::DeliverTo;
use domain::{Actor, AnnouncementId, EventId, Phrase, Problem, TaskId};
use read_ahead::ReadAhead;
use std::sync::atomic::Ordering;
use store::expansions::ExpansionRow;
use store::recipients::RecipientRowId;
use store::{Json, Transaction};

use super::announcements::recount::hold_for_approval;
use super::deadlines::audience::filter_affected;
use super::questions::follow_question;
use crate::catalogue::Catalogue;
use crate::delivery::{Audience, fan_out, load_events, next_targets, with_guardians};
use crate::people::RECIPIENTS_IN_A_CHUNK;
use crate::{Clock, Engine, Incident, Lanes, RETRY_AFTER, Result, Vault, count_incidents, is_permanent_error};

/// Enough for two expanders on each of four nodes.
const MOST_PARTS: i64 = 8;

impl Engine {
    /// Returns whether there was any work.
    pub(crate) async fn expand_chunk(&self) -> Result<bool> {
        // Another event's chunk would hold SQLite's only writer between the chunks of an emergency.
        Ok(self.expand_if_due(true).await? || self.expand_if_due(false).await?)
    }

    /// A second loop, which renders one part's chunk while the database writes another's.
    pub(crate) async fn expand_another_chunk(&self) -> Result<bool> {
        Ok(self.store.has_several_writers() && self.expand_chunk().await?)
    }

    /// Urgent events have their own loop, so that a slow chunk of another event cannot delay them.
    pub(crate) async fn expand_urgent_chunk(&self) -> Result<bool> {
        self.expand_if_due(true).await
    }

    async fn expand_if_due(&self, is_urgent: bool) -> Result<bool> {
        let mut due = store::expansions::due(&mut self.store.reader(), is_urgent, self.now()).await?;
        if due.is_empty() {
            return Ok(false);
        }
        let (catalogue, last) = (self.refresh_catalogue().await?, &self.last_expanded[usize::from(is_urgent)]);
        due.retain(|(_, organisation)| !catalogue.of(*organisation).is_suspended());
        // Within a priority, organisations take turns. Another node may hold one's only event.
        due.sort_by_cached_key(|(rank, organisation)| {
            (*rank, organisation.0 <= last.load(Ordering::Relaxed), *organisation)
        });
        for (_, organisation) in due {
            let chunk = self.store.run_blocking(self.within(organisation).expand_next(is_urgent));
            let expanded = if is_urgent { self.wake.ahead_of_lanes(chunk).await } else { chunk.await };
            if expanded? {
                last.store(organisation.0, Ordering::Relaxed);
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn expand_next(self, is_urgent: bool) -> Result<bool> {
        let (mut chosen, mut held) = (None, None);
        let expanded = transact!(self, |tx| {
            chosen = store::expansions::lock_next(tx, is_urgent, self.now()).await?;
            let (mut lanes, mut ahead) = (Lanes::default(), ReadAhead::new(&self));
            let Some(part) = chosen else { return Ok(lanes) };
            let mut catalogue = self.catalogue();
            loop {
                lanes |= expand_part(&self.vault, &catalogue, &self.clock, tx, part, &mut ahead, &mut held).await?;
                if !ahead.goes_on() {
                    return Ok(lanes);
                }
                catalogue = self.refresh_catalogue().await?;
            }
        });
        match (expanded, chosen) {
            (Err(problem), Some((event, _))) if is_permanent_error(&problem) => self.postpone_expansion(event).await?,
            (expanded, _) => self.wake.wake_lanes(expanded?),
        }
        if chosen.is_some_and(|(_, up_to)| up_to != RecipientRowId::LAST) {
            // The other loop can take another part.
            self.wake.expander.notify_one();
        }
        if let Some(announcement) = held {
            // The error is ignored: if the announcement can no longer be sent, its page shows why.
            _ = self.refresh_forecast(announcement).await;
        }
        Ok(chosen.is_some())
    }

    async fn postpone_expansion(&self, event: EventId) -> Result<()> {
        tracing::error!(%event, "an event cannot be expanded, and is put off");
        let incidents =
            [Incident::unreadable(self.organisation_id(), Phrase::new("alert-unreadable-event").with("event", event))];
        transact!(self, |tx| {
            let now = self.now();
            store::expansions::postpone(tx, event, now + RETRY_AFTER).await?;
            count_incidents(&self.vault, tx, &incidents, now).await
        })
    }
}

/// `held` is set if the event is an announcement that must be approved first.
async fn expand_part(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    tx: &mut Transaction,
    (id, up_to): (EventId, RecipientRowId),
    ahead: &mut ReadAhead<'_>,
    held: &mut Option<AnnouncementId>,
) -> Result<Lanes> {
    let now = clock.now();
    let parts = store::expansions::of_events(tx, &[id]).await?;
    let mut expansion = parts.into_iter().find(|part| part.up_to == up_to).ok_or_else(Problem::internal)?;
    // Locks the deadline before reading the event, to see whether a change of deadline has cancelled the event.
    let deadline_id = expansion.deadline.as_ref().map(|Json((id, _))| *id);
    let deadline = store::deadlines::lock_by_row_ids(tx, deadline_id.as_slice()).await?.pop();
    let event = &load_events(vault, catalogue, tx, [id].into()).await?.remove(&id).ok_or_else(Problem::internal)?;
    if matches!(event.row.caller, Actor::Staff(_))
        && !event.row.cancelled
        && expansion.last_recipient == Default::default()
    {
        *held = hold_for_approval(vault, clock, tx, event, &expansion.audience_spec.0).await?;
        if held.is_some() {
            return Ok(Lanes::default());
        }
    }
    let deadline_is_gone = deadline_id.is_some() && deadline.is_none();
    let (mut targets, mut next) = match event.row.cancelled || deadline_is_gone {
        true => Default::default(),
        false if let Some(chunk) = ahead.take().await => chunk?,
        false => {
            next_targets(
                vault,
                tx,
                &expansion.audience_spec.0,
                (expansion.last_recipient, up_to),
                &expansion.passed_over.0,
            )
            .await?
        }
    };
    // A deadline or an earlier question may give each target other variables.
    if let Some(last) = next.filter(|_| deadline_id.is_none() && event.row.follows.is_none()) {
        ahead.start(event, &expansion, last);
    }
    if let Some((deadline, Json((_, notice_kind)))) = deadline.zip(expansion.deadline.clone()) {
        targets = filter_affected(tx, &deadline, notice_kind, event, targets, now).await?;
    }
    let learners = follow_question(vault, tx, event, targets, now).await?;
    let mut targets = with_guardians(vault, tx, event, learners).await?;
    let last_number = expansion.last_number.unwrap_or(event.row.reached);
    let room = (TaskId::LAST_NUMBER - last_number) as usize;
    if targets.len() > room {
        tracing::error!(event = %id, "the event has reached the most recipients that one can");
        targets.truncate(room);
        ahead.take().await;
        next = None;
    }

    let reached = targets.len() as u32;
    let audience = Audience { first_number: last_number + 1, ..Audience::new(event, targets) };
    let (tallies, lanes) = fan_out(vault, catalogue, tx, &[audience], now).await?;
    store::events::count(tx, id, reached, tallies[0].duplicates).await?;
    let Some(last) = next else { return Ok(store::expansions::finish_part(tx, &expansion).await.map(|()| lanes)?) };
    expansion.last_recipient = last;
    match &mut expansion.last_number {
        Some(number) => *number += reached,
        // Siblings are combined, and a deadline is locked, across the whole audience.
        None if tx.has_several_writers()
            && event.row.deliver_to == DeliverTo::Learner
            && deadline_id.is_none()
            && (last_number + reached) as usize >= RECIPIENTS_IN_A_CHUNK =>
        {
            divide(tx, &mut expansion, last_number + reached).await?;
        }
        None => {}
    }
    store::expansions::advance(tx, &expansion).await?;
    Ok(lanes)
}

/// Makes `whole` the last of several parts, if enough is left. A part gets a task number for each id in its range.
async fn divide(tx: &mut Transaction, whole: &mut ExpansionRow, last_number: u32) -> Result<()> {
    let (first, last) = (whole.last_recipient.0, store::expansions::last_member(tx, &whole.audience_spec.0).await?.0);
    let count = ((last - first) / RECIPIENTS_IN_A_CHUNK as i64).min(MOST_PARTS);
    // Half of the numbers stay free for recipients who join meanwhile.
    if count < 2 || i64::from(last_number) + last - first > i64::from(TaskId::LAST_NUMBER / 2) {
        return Ok(());
    }
    let start = |part: i64| (last - first) * part / count;
    let mut parts = Vec::from_iter((0..count).map(|part| ExpansionRow {
        last_recipient: RecipientRowId(first + start(part)),
        up_to: RecipientRowId(first + start(part + 1)),
        last_number: Some(last_number + start(part) as u32),
        ..whole.clone()
    }));
    *whole = ExpansionRow { up_to: whole.up_to, ..parts.pop().expect("there are several") };
    Ok(store::expansions::add_parts(tx, &parts).await?)
}
