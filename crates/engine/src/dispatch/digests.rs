//! Combines a learner's deliveries that are due for their digest into one mail.
//!
//! One member, the carrier, is sent like any other mail, and the other members share its outcome. Members are
//! collected again for each attempt, so a digest never includes a message that was read, withdrawn or opted out of.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use domain::decide::Decision;
use domain::history::Reason;
use domain::message::InAppMessage;
use domain::template::Category;
use domain::{Channel, Period, TaskId, Time};
use store::Transaction;
use store::digests::Member;
use store::queue::QueueRow;
use store::recipients::RecipientRowId;

use super::due::{Due, load_details};
use crate::catalogue::Catalogue;
use crate::delivery::{Changes, Next, Situation};
use crate::{Result, Vault};

/// If two nodes each lock part of a digest, both back off for a random time up to this limit.
const LONGEST_BACK_OFF_MS: i64 = 1_000;

#[derive(Default)]
pub(super) struct Digest {
    pub entries: Vec<InAppMessage>,
    pub categories: BTreeSet<Category>,
}

struct DigestBuilder<'a> {
    vault: &'a Vault,
    catalogue: &'a Catalogue,
    changes: &'a mut Changes,
    /// Maps each existing digest member to its carrier.
    carriers: HashMap<TaskId, TaskId>,
    joining: Vec<Member>,
    /// The deliveries that the claim continues with: carriers, and deliveries that are in no digest.
    to_claim: Vec<Due>,
    now: Time,
}

/// Returns `due` with each digest's members replaced by one carrier, which holds the digest.
pub(super) async fn gather_digests(
    vault: &Vault,
    tx: &mut Transaction,
    catalogue: &Catalogue,
    due: Vec<Due>,
    changes: &mut Changes,
    now: Time,
) -> Result<Vec<Due>> {
    let claimed: Vec<TaskId> = due.iter().map(|due| due.row.id.task).collect();
    let carriers = store::digests::carriers(tx, &claimed).await?.into_iter().collect();
    let (joining, to_claim) = Default::default();
    let mut builder = DigestBuilder { vault, catalogue, changes, carriers, joining, to_claim, now };
    let (mut ready, mut leaving) = (BTreeMap::<RecipientRowId, Vec<Due>>::new(), Vec::new());
    for due in due {
        if let Some(recipient) = builder.due_for_digest_of(&due) {
            ready.entry(recipient).or_default().push(due);
        } else {
            leaving.extend(builder.is_member(&due).then_some(due.row.id.task));
            builder.to_claim.push(due);
        }
    }

    let recipients: Vec<RecipientRowId> = ready.keys().copied().collect();
    let (mut others, contested) = lock_the_rest(tx, &recipients, &claimed).await?;
    // Skip rows that have already failed because they could not be read.
    others.retain(|row| !builder.changes.has(row.id));
    let others = load_details(vault, catalogue, tx, &others, builder.changes).await?;
    let other_ids: Vec<TaskId> = others.iter().map(|due| due.row.id.task).collect();
    builder.carriers.extend(store::digests::carriers(tx, &other_ids).await?);
    for due in others {
        if let Some(recipient) = builder.due_for_digest_of(&due) {
            ready.entry(recipient).or_default().push(due);
        } else if builder.is_member(&due) {
            leaving.push(due.row.id.task);
            builder.postpone(due, now);
        }
    }
    for (recipient, last_day) in store::digests::last_days(tx, &recipients).await? {
        let ready = ready.remove(&recipient).unwrap_or_default();
        if contested.contains(&recipient) {
            let again = now + Period::from_millis(rand::random_range(1..=LONGEST_BACK_OFF_MS));
            ready.into_iter().for_each(|due| builder.postpone(due, again));
        } else {
            builder.make_digest(recipient, ready, last_day);
        }
    }
    let DigestBuilder { joining, mut to_claim, .. } = builder;
    store::digests::leave(tx, &leaving).await?;
    store::digests::join(tx, &joining).await?;
    to_claim.sort_by_key(|due| due.event.scenario.priority.rank());
    Ok(to_claim)
}

/// Locks the recipients' other digest mail. Also returns the recipients for whom some of it could not be locked.
async fn lock_the_rest(
    tx: &mut Transaction,
    recipients: &[RecipientRowId],
    claimed: &[TaskId],
) -> Result<(Vec<QueueRow>, HashSet<RecipientRowId>)> {
    let claimed: HashSet<TaskId> = claimed.iter().copied().collect();
    let mut waiting = store::digests::waiting(tx, recipients).await?;
    waiting.retain(|(_, task)| !claimed.contains(task));
    let tasks: Vec<TaskId> = waiting.iter().map(|(_, task)| *task).collect();
    let mut rows = store::queue::lock_idle_of_tasks(tx, &tasks).await?;
    rows.retain(|row| row.id.channel == Channel::Email);
    let locked: HashSet<TaskId> = rows.iter().map(|row| row.id.task).collect();
    let contested = waiting.iter().filter(|(_, task)| !locked.contains(task)).map(|(who, _)| *who).collect();
    Ok((rows, contested))
}

impl DigestBuilder<'_> {
    fn is_member(&self, due: &Due) -> bool {
        self.carriers.contains_key(&due.row.id.task)
    }

    /// Returns the recipient if this delivery is due and belongs in their digest.
    fn due_for_digest_of(&self, due: &Due) -> Option<RecipientRowId> {
        let situation = Situation::new(self.catalogue, &due.event, &due.target);
        let ready = (self.is_member(due) || due.is_for_a_digest(&situation, self.now))
            && !due.event.row.cancelled
            && due.decide(&situation, self.now) == Decision::Send;
        Some(due.target.recipient.as_ref()?.id).filter(|_| ready)
    }

    fn postpone(&mut self, due: Due, until: Time) {
        self.changes.add(due.row, Next::Wait(until, Some(Reason::Digest)), false);
    }

    fn make_digest(&mut self, recipient: RecipientRowId, ready: Vec<Due>, last_day: Option<String>) {
        let mut members = Vec::new();
        for due in ready {
            let situation = Situation::new(self.catalogue, &due.event, &due.target);
            let clock = situation.digest_clock(Channel::Email).filter(|_| !self.is_member(&due));
            let day = clock.map(|clock| clock.day_at(self.now).to_string());
            let expiry = situation.expires_at().unwrap_or(Time::NEVER);
            // At most one digest a day, even if the learner has changed their digest time or zone since it was sent.
            match clock.filter(|_| day <= last_day).map(|clock| clock.next_after(self.now)) {
                Some(next) if next < expiry => self.postpone(due, next),
                Some(_) => self.to_claim.push(due),
                None => match situation.summary() {
                    Ok(entry) => {
                        let category = situation.category();
                        members.push((due, entry, category, day.unwrap_or_default(), expiry));
                    }
                    Err(error) => {
                        self.changes.fail_to_render(self.vault, &due.event.row, &due.row, error, self.now);
                    }
                },
            }
        }
        // Keep the same carrier if possible, so that the digest keeps its retry count and Message-ID.
        let was_carrier = |task: &TaskId| self.carriers.get(task) == Some(task);
        let tasks = members.iter().map(|(due, ..)| due.row.id.task);
        let Some(carrier) = tasks.min_by_key(|task| (!was_carrier(task), *task)) else { return };

        members.sort_by_key(|(due, ..)| due.row.id.task);
        let (mut digest, mut sender) = (Digest::default(), None);
        for (mut due, entry, category, day, expiry) in members {
            due.row.ready_at.get_or_insert(self.now);
            let task = due.row.id.task;
            digest.entries.push(entry);
            digest.categories.insert(category);
            self.joining.push(Member { task, carrier, recipient, day });
            if task == carrier {
                sender = Some(due);
            } else if due.row.due_at != expiry || due.row.gate.is_some() {
                self.postpone(due, expiry);
            }
        }
        self.to_claim.extend(sender.map(|mut due| {
            due.digest = Some(digest);
            due
        }));
    }
}
