use domain::scenario::DeliverTo;
use domain::wire::question::EventQuestion;
use domain::{Actor, Channel, Code, EventId, FileId, OrganisationId, PlatformId, Time};

use crate::deadlines::DeadlineRowId;
use crate::{Hash, Json, Reader, Result, Sealed, Transaction, batch, counter, sql};

record! {
    pub struct EventRow {
        pub id: EventId,
        pub scenario: Code,
        pub scenario_revision: u32,
        pub template: Code,
        pub template_version: u32,
        pub biz_type: Option<PlatformId>,
        pub biz_id: Option<PlatformId>,
        pub occasion: String,
        pub channels: Option<Json<Vec<Channel>>>,
        /// `None` once erased.
        pub sealed_variables: Option<Sealed>,
        pub created_at: Time,
        pub send_at: Time,
        pub expires_at: Option<Time>,
        pub occurred_at: Option<Time>,
        pub reached: u32,
        pub duplicates: u32,
        pub caller: Actor,
        pub idempotency_key: Option<String>,
        pub request_hash: Option<Hash>,
        pub replaces: bool,
        /// For a deadline's reminder or notice: the deadline time that it announces.
        pub deadline_at: Option<Time>,
        pub cancelled: bool,
        /// After a roll-back, the version used for the remaining deliveries.
        pub restored_version: Option<u32>,
        pub organisation: OrganisationId,
        /// These two differ from `organisation` for what it inherits.
        pub scenario_owner: OrganisationId,
        pub template_owner: OrganisationId,
        pub deliver_to: DeliverTo,
        pub question: Option<Json<EventQuestion>>,
        /// For the reminder of a question, and for an all-clear: the event that came first.
        pub follows: Option<EventId>,
        pub is_emergency: bool,
        pub attachments: Option<Json<Vec<FileId>>>,
        /// The deadline whose calendar entry it carries, and the entry's sequence number.
        pub calendar: Option<Json<(DeadlineRowId, u32)>>,
        /// Its words are in its variables, and not in its template.
        pub is_letter: bool,
    }
}

impl EventRow {
    pub fn attachments(&self) -> &[FileId] {
        self.attachments.as_ref().map_or(&[], |ids| &ids.0)
    }

    /// The event whose question this one asks, or asks again as a reminder.
    pub fn asked_in(&self) -> Option<EventId> {
        self.question.as_ref().map(|_| self.follows.unwrap_or(self.id))
    }

    /// The version used for deliveries that are not sent yet.
    pub fn current_version(&self) -> u32 {
        self.restored_version.unwrap_or(self.template_version)
    }
}

const COLUMNS: &str = "id, scenario, scenario_revision, template, template_version, biz_type, biz_id, occasion, \
    channels, sealed_variables, created_at, send_at, expires_at, occurred_at, reached, duplicates, caller, \
    idempotency_key, request_hash, replaces, deadline_at, cancelled, restored_version, org_id, scenario_org_id, \
    template_org_id, deliver_to, question, follows, is_emergency, attachments, calendar, is_letter";

pub async fn draw_ids(tx: &mut Transaction, count: usize) -> Result<Vec<EventId>> {
    Ok(counter::draw(tx, "event_ids", count).await?.into_iter().map(EventId).collect())
}

/// Skips an event whose idempotency key was used by the same caller or with the same body. Returns the number added.
pub async fn add(tx: &mut Transaction, events: &[&EventRow]) -> Result<u64> {
    let rows = events.iter().map(|event| {
        values![
            event.id,
            event.scenario,
            event.scenario_revision,
            event.template,
            event.template_version,
            event.biz_type,
            event.biz_id,
            event.occasion,
            event.channels,
            event.sealed_variables,
            event.created_at,
            event.send_at,
            event.expires_at,
            event.occurred_at,
            event.reached,
            event.duplicates,
            event.caller,
            event.idempotency_key,
            event.request_hash,
            event.replaces,
            event.deadline_at,
            event.cancelled,
            event.restored_version,
            event.organisation,
            event.scenario_owner,
            event.template_owner,
            event.deliver_to,
            event.question,
            event.follows,
            event.is_emergency,
            event.attachments,
            event.calendar,
            event.is_letter,
        ]
    });
    tx.insert_new("events", COLUMNS, rows.collect(), "ON CONFLICT DO NOTHING", true).await
}

/// Finds only in the organisations that the handle spans. This is what keeps tasks and deliveries to their owner.
pub async fn find(db: &mut Reader, ids: &[EventId]) -> Result<Vec<EventRow>> {
    let own = if db.spans_organisations() { "" } else { "AND @no_index(org_id) = $org" };
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN events WHERE id = wanted {own}");
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

/// Newest first, excluding letters and erased events.
pub async fn latest_of_template(db: &mut Reader, template: &Code, limit: u32) -> Result<Vec<EventRow>> {
    let latest = format!(
        "SELECT {COLUMNS} FROM events WHERE template = $1 AND org_id = $org AND sealed_variables IS NOT NULL
             AND NOT is_letter
         ORDER BY id DESC LIMIT @any_limit($2)"
    );
    db.all(sql(latest, values![template, limit]).in_index_order()).await
}

/// The template's events that may still send in one of these versions, each with its number of queued deliveries.
/// They include the events of organisations that inherit the template.
pub async fn unfinished_in(db: &mut Reader, template: &Code, versions: &[u32]) -> Result<Vec<(EventId, u64)>> {
    let versions = Vec::from_iter(versions.iter().chain(&[0]).map(u32::to_string)).join(", ");
    let find = format!(
        "SELECT event, CAST(sum(queued) AS BIGINT) FROM (
            SELECT @event_of(task_id) AS event, 1 AS queued FROM queue
            UNION ALL SELECT event_id, 0 FROM expansions UNION ALL SELECT @event_of(task_id), 0 FROM dead_letters
         ) unfinished GROUP BY event
         HAVING (SELECT template_org_id = $org AND template = $1
                 AND coalesce(restored_version, template_version) IN ({versions}) FROM events WHERE id = event)
         ORDER BY event"
    );
    db.all(sql(find, values![template])).await
}

/// An event that is not due yet has sent nothing, so its `template_version` is replaced instead.
pub async fn restore_version(tx: &mut Transaction, events: &[EventId], version: u32, now: Time) -> Result<()> {
    let set = "UPDATE events SET restored_version = CASE WHEN send_at <= now THEN version END,
                   template_version = CASE WHEN send_at <= now THEN template_version ELSE version END
               FROM batch WHERE id = wanted";
    tx.run(batch("wanted, version, now", events.iter().map(|id| values![id, version, now]), set)).await.map(drop)
}

/// Events scheduled for later, soonest first, starting after this time and id.
pub async fn scheduled(db: &mut Reader, (at, id): (Time, EventId), limit: u32) -> Result<Vec<EventId>> {
    let find = "SELECT id FROM events WHERE org_id = $org AND send_at > created_at AND NOT cancelled AND (send_at, id) > ($1, $2)
                ORDER BY send_at, id LIMIT @any_limit($3)";
    db.all(sql(find, values![at, id, limit])).await
}

pub async fn by_idempotency_keys(db: &mut Reader, keys: &[(OrganisationId, &str)]) -> Result<Vec<EventRow>> {
    let find =
        format!("SELECT {COLUMNS} FROM batch CROSS JOIN events WHERE idempotency_key = wanted AND org_id = whose");
    db.all(batch("whose, wanted", keys.iter().map(|(whose, key)| values![whose, key]), find)).await
}

pub async fn free_idempotency_keys(tx: &mut Transaction, ids: &[EventId]) -> Result<()> {
    let free = "UPDATE events SET idempotency_key = NULL, request_hash = NULL WHERE id IN (SELECT id FROM batch)";
    tx.run(batch("id", ids.iter().map(|id| values![id]), free)).await.map(drop)
}

/// Adds to an event's counts of recipients reached, and of the duplicates among them.
pub async fn count(tx: &mut Transaction, id: EventId, reached: u32, duplicates: u32) -> Result<()> {
    let count =
        "UPDATE events SET reached = reached + more, duplicates = duplicates + again FROM batch WHERE id = wanted";
    tx.defer("events", batch("wanted, more, again", [values![id, reached, duplicates]], count)).await
}

/// Deletes an event that this transaction added and then rejected.
pub async fn take_back(tx: &mut Transaction, id: EventId) -> Result<()> {
    tx.run(sql("DELETE FROM events WHERE id = $1", values![id])).await.map(drop)
}

/// The latest emergencies and all-clears, newest first.
pub async fn of_emergencies(db: &mut Reader, limit: u32) -> Result<Vec<EventRow>> {
    let find =
        format!("SELECT {COLUMNS} FROM events WHERE org_id = $org AND is_emergency ORDER BY id DESC LIMIT {limit}");
    db.all(sql(find, [])).await
}

pub async fn lock(tx: &mut Transaction, id: EventId) -> Result<Option<EventRow>> {
    let lock =
        format!("SELECT {COLUMNS} FROM events WHERE id = $1 AND @no_index(org_id) = $org {}", tx.locking("FOR UPDATE"));
    tx.optional(sql(lock, values![id])).await
}

pub async fn set_question(tx: &mut Transaction, id: EventId, question: &EventQuestion) -> Result<()> {
    tx.run(sql("UPDATE events SET question = $2 WHERE id = $1", values![id, Json(question)])).await.map(drop)
}

/// The reminders and all-clears of these events.
pub async fn following(db: &mut Reader, events: &[EventId]) -> Result<Vec<EventId>> {
    let find = "SELECT id FROM batch CROSS JOIN events WHERE follows = wanted AND follows IS NOT NULL";
    db.all(batch("wanted", events.iter().map(|id| values![id]), find)).await
}

/// Among the organisation's latest events.
pub async fn any_by_a_service(db: &mut Reader) -> Result<bool> {
    let latest = format!(
        "SELECT caller FROM events WHERE {} ORDER BY org_id DESC, id DESC LIMIT 100",
        db.leading("org_id", "$org")
    );
    Ok(db.all::<Actor>(sql(latest, [])).await?.iter().any(|caller| matches!(caller, Actor::Key(_) | Actor::Broker)))
}
