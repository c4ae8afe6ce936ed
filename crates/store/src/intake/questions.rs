//! Answers, and the times at which questions are checked for a reminder.

use domain::{Actor, EventId, OrganisationId, Time};

use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Sealed, Transaction, batch, insert, sql};

record! {
    pub struct AnswerRow {
        pub id: i64,
        pub event: EventId,
        pub subject: RecipientRowId,
        pub by: RecipientRowId,
        pub choice: String,
        pub at: Time,
        pub recorded_by: Option<Actor>,
        pub shared_address: bool,
        pub sealed_record: Sealed,
    }

    /// An answer without its record, for counting.
    pub struct ChoiceRow {
        pub id: i64,
        pub subject: RecipientRowId,
        pub by: RecipientRowId,
        pub choice: String,
    }
}

impl AnswerRow {
    pub fn choice(&self) -> ChoiceRow {
        ChoiceRow { id: self.id, subject: self.subject, by: self.by, choice: self.choice.clone() }
    }
}

const COLUMNS: &str = "event_id, subject_id, recipient_id, choice, at, recorded_by, shared_address, sealed_record";

pub async fn add(tx: &mut Transaction, answers: &[AnswerRow]) -> Result<()> {
    let rows = answers
        .iter()
        .map(|a| values![a.event, a.subject, a.by, a.choice, a.at, a.recorded_by, a.shared_address, a.sealed_record]);
    tx.run(insert("answers", COLUMNS, rows, "")).await.map(drop)
}

pub async fn find(db: &mut Reader, ids: &[i64]) -> Result<Vec<AnswerRow>> {
    let find = format!("SELECT id, {COLUMNS} FROM batch CROSS JOIN answers WHERE id = wanted");
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

pub async fn choices(db: &mut Reader, event: EventId) -> Result<Vec<ChoiceRow>> {
    db.all(sql("SELECT id, subject_id, recipient_id, choice FROM answers WHERE event_id = $1", values![event])).await
}

/// The answers to each question about its learner.
pub async fn about(db: &mut Reader, wanted: &[(EventId, RecipientRowId)]) -> Result<Vec<AnswerRow>> {
    let find =
        format!("SELECT id, {COLUMNS} FROM batch CROSS JOIN answers WHERE event_id = asked AND subject_id = who");
    db.all(batch("asked, who", wanted.iter().map(|(event, who)| values![event, who]), find)).await
}

pub async fn given_by(db: &mut Reader, recipients: &[RecipientRowId]) -> Result<Vec<AnswerRow>> {
    let find = format!("SELECT id, {COLUMNS} FROM batch CROSS JOIN answers WHERE recipient_id = who");
    db.all(batch("who", recipients.iter().map(|who| values![who]), find)).await
}

pub async fn schedule(tx: &mut Transaction, checks: &[(EventId, OrganisationId, Time)]) -> Result<()> {
    let rows = checks.iter().map(|(event, organisation, at)| values![event, organisation, at]);
    tx.run(insert("question_reminders", "event_id, org_id, due_at", rows, "")).await.map(drop)
}

/// The question of any organisation whose check has been due for longest.
pub async fn due(db: &mut Reader, now: Time) -> Result<Option<(EventId, OrganisationId)>> {
    let find = "SELECT event_id, org_id FROM question_reminders WHERE due_at <= $1 ORDER BY due_at LIMIT 1";
    db.optional(sql(find, values![now])).await
}

/// Returns `false` if another node has taken it.
pub async fn take(tx: &mut Transaction, event: EventId, now: Time) -> Result<bool> {
    let take = "DELETE FROM question_reminders WHERE event_id = $1 AND @no_index(due_at) <= $2";
    Ok(tx.run(sql(take, values![event, now])).await? == 1)
}

pub async fn unschedule(tx: &mut Transaction, events: &[EventId]) -> Result<()> {
    let remove = "DELETE FROM question_reminders WHERE event_id IN (SELECT wanted FROM batch)";
    tx.run(batch("wanted", events.iter().map(|id| values![id]), remove)).await.map(drop)
}
