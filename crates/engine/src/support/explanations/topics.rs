//! What a learner may be asking about: their latest messages, and messages that were meant for them but never created.

use std::cmp::Reverse;

use domain::wire::history::{Question, Task};
use domain::{EventId, Period, PlatformId, Time};
use store::events::EventRow;
use store::expansions::AudienceSpec;
use store::groups::Membership;
use store::history::objects::{self, Broadcast, Object};
use store::refusals::{EVERYONE, RefusalRow, group_audience};
use store::{Json, Reader};

use super::message_name;
use crate::Result;
use crate::catalogue::Catalogue;
use crate::people::{Recipient, Wording, was_in};

const LATEST_TOPICS: usize = 10;
/// This many upcoming deadlines are also listed, however long ago they were set.
const NEXT_DEADLINES: u32 = 5;
/// A learner who left a group this shortly before a broadcast may still expect to receive it.
const LEFT_WITHIN: Period = Period::days(7);
const REFUSALS_LOOKED_AT: u32 = 20;
const NOTES_LOOKED_AT: u32 = 200;
/// Across the whole organisation. An older broadcast that included the learner is still found through its task.
const BROADCASTS_SEARCHED: u32 = 1_000;

/// The learner that a question is about. `recipient` is `None` if the id is unknown.
pub(super) struct Learner {
    pub id: PlatformId,
    pub recipient: Option<Recipient>,
    pub memberships: Vec<Membership>,
    pub has_guardians: bool,
    /// The latest events that named the learner, but were duplicates and created no task.
    pub repeats: Vec<EventRow>,
    pub wording: Wording,
}

#[derive(Clone, PartialEq)]
pub(super) enum Subject {
    Object(PlatformId, PlatformId),
    /// An event that has no business object.
    Event(EventId),
    /// A refused request for this scenario that had no business object.
    Refusal(String),
    Nothing,
}

pub(super) struct Topic {
    pub subject: Subject,
    pub name: String,
    /// The time of the latest activity.
    pub at: Time,
}

impl Subject {
    pub fn asked_in(question: &Question) -> Option<Self> {
        Self::of(&question.biz_type, &question.biz_id).or(question.event.map(Self::Event))
    }

    fn of(biz_type: &Option<PlatformId>, biz_id: &Option<PlatformId>) -> Option<Self> {
        Some(Self::Object(biz_type.clone()?, biz_id.clone()?))
    }

    pub fn of_refusal(row: &RefusalRow) -> Self {
        Self::of(&row.biz_type, &row.biz_id).unwrap_or_else(|| Self::Refusal(row.scenario.clone()))
    }

    pub fn object(&self) -> Option<Object<'_>> {
        match self {
            Self::Object(biz_type, biz_id) => Some((biz_type, biz_id)),
            _ => None,
        }
    }

    pub fn event(&self) -> Option<EventId> {
        match self {
            Self::Event(event) => Some(*event),
            _ => None,
        }
    }
}

impl Learner {
    pub async fn load(db: &mut Reader, id: PlatformId, recipient: Option<Recipient>, wording: Wording) -> Result<Self> {
        let (mut memberships, mut has_guardians, mut repeats) = Default::default();
        if let Some(Recipient { id, .. }) = recipient {
            memberships = store::groups::memberships_of(db, id).await?;
            has_guardians = !store::guardians::of_learners(db, &[id]).await?.is_empty();
            let notes = store::notes::of(db, id, (Time::default(), Time::NEVER), NOTES_LOOKED_AT).await?;
            repeats = store::events::find(db, &Vec::from_iter(notes.iter().filter_map(|note| note.repeat))).await?;
        }
        Ok(Self { id, recipient, memberships, has_guardians, repeats, wording })
    }

    pub fn is_in(&self, audience_spec: &AudienceSpec, at: Time) -> bool {
        self.recipient.as_ref().is_some_and(|recipient| was_in(audience_spec, recipient, &self.memberships, at))
    }

    /// Whether the refused event would have included this learner.
    pub fn was_meant_by(&self, refusal: &RefusalRow) -> bool {
        let Some(audience) = &refusal.audience else { return refusal.named };
        let groups = self
            .memberships
            .iter()
            .filter(|membership| group_audience(&membership.key) == *audience)
            .map(|membership| membership.group);
        self.is_in(
            &AudienceSpec { everyone: audience == EVERYONE, groups: groups.collect(), ..AudienceSpec::default() },
            refusal.at,
        )
    }

    /// Newest first.
    pub async fn refusals(&self, db: &mut Reader) -> Result<Vec<RefusalRow>> {
        let mut audiences = Vec::from_iter(self.memberships.iter().map(|membership| group_audience(&membership.key)));
        audiences.push(EVERYONE.to_owned());
        let mut rows = store::refusals::latest_for(db, &self.id, &audiences, REFUSALS_LOOKED_AT).await?;
        rows.retain(|row| self.was_meant_by(row));
        Ok(rows)
    }
}

/// Newest first. `tasks` are the learner's latest.
#[crate::boxed]
pub(super) async fn recent_topics(
    catalogue: &Catalogue,
    db: &mut Reader,
    learner: &Learner,
    tasks: &[Task],
) -> Result<Vec<Topic>> {
    let now = learner.wording.now;
    // A message that is not yet due is dated by when it was posted.
    let latest = |created_at: Time, send_at: Time| if send_at <= now { send_at } else { created_at };
    let mut topics = Vec::from_iter(tasks.iter().map(|task| Topic {
        subject: Subject::of(&task.biz_type, &task.biz_id).unwrap_or(Subject::Event(task.event)),
        name: message_name(catalogue, &task.scenario, &task.template),
        at: latest(task.created_at, task.send_at),
    }));
    for row in learner.refusals(db).await? {
        let is_retry = |task: &Task| *task.scenario == *row.scenario && task.created_at >= row.at;
        if row.biz_id.is_some() || !tasks.iter().any(is_retry) {
            let name = message_name(catalogue, &row.scenario, "");
            topics.push(Topic { subject: Subject::of_refusal(&row), name, at: row.at });
        }
    }
    let Some(recipient) = &learner.recipient else { return Ok(newest_of_each(topics)) };

    let broadcasts = objects::latest_broadcasts(db, BROADCASTS_SEARCHED).await?.into_iter();
    let theirs = broadcasts.filter(|Broadcast { audience_spec: Json(audience), send_at, .. }| {
        let recent =
            learner.memberships.iter().filter(|one| one.removed_at.is_none_or(|left| left + LEFT_WITHIN > *send_at));
        audience.everyone || recent.into_iter().any(|one| audience.groups.contains(&one.group))
    });
    let theirs: Vec<EventId> = theirs.map(|one| one.event).take(LATEST_TOPICS).collect();
    topics.extend(store::events::find(db, &theirs).await?.iter().map(|event| Topic {
        subject: Subject::of(&event.biz_type, &event.biz_id).unwrap_or(Subject::Event(event.id)),
        name: message_name(catalogue, &event.scenario, &event.template),
        at: latest(event.created_at, event.send_at),
    }));
    let mut topics = newest_of_each(topics);
    for deadline in store::deadlines::groups::upcoming_for(db, recipient.id, now, NEXT_DEADLINES).await? {
        let (subject, name) =
            (Subject::Object(deadline.biz_type, deadline.biz_id), message_name(catalogue, &deadline.scenario, ""));
        if topics.iter().all(|topic| topic.subject != subject) {
            topics.push(Topic { subject, name, at: deadline.updated_at });
        }
    }
    topics.sort_by_key(|topic| Reverse(topic.at));
    Ok(topics)
}

fn newest_of_each(mut all: Vec<Topic>) -> Vec<Topic> {
    all.sort_by_key(|topic| Reverse(topic.at));
    let mut kept = Vec::<Topic>::new();
    for topic in all {
        if kept.len() < LATEST_TOPICS && kept.iter().all(|other| other.subject != topic.subject) {
            kept.push(topic);
        }
    }
    kept
}
