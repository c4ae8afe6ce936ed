//! Writes new tasks with their deliveries. An inbox item that is due is delivered in the same transaction.

use std::collections::{HashMap, HashSet};

use domain::cap::CapVerdict;
use domain::decide::Decision;
use domain::history::{DeliveryStatus, Reason, TaskStatus};
use domain::{Channel, FileId, Phrase, Problem, TaskId, Time};
use store::Transaction;
use store::deliveries::{AttemptRow, DeliveryRow};
use store::inbox::NewItem;
use store::queue::Entry;
use store::recipients::RecipientRowId;
use store::tasks::TaskRow;
use store::webhooks::messages::WebhookEvent;

use super::attempts::render_failure;
use super::counting::NewTaskCounts;
use super::plan::Plan;
use super::{
    Audience, Changes, InboxWriter, Planner, Situation, cancel_unsent, queue_webhook_events, settle, spare_siblings,
};
use crate::catalogue::Catalogue;
use crate::{Incident, Lanes, Purpose, Result, Vault, count_incidents};

#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub duplicates: u32,
    /// The duplicates that have a recipient id.
    pub repeated: Vec<RecipientRowId>,
    /// Set if a cap rejected the event: the time from which the cap allows it.
    pub rejected_until: Option<Time>,
}

impl Tally {
    fn add_duplicate(&mut self, recipient: Option<RecipientRowId>) {
        self.duplicates += 1;
        self.repeated.extend(recipient);
    }
}

/// One task's rows. They are written only if the task's unique key is not in use.
struct NewTask {
    audience: usize,
    row: TaskRow,
    related: RelatedRows,
}

#[derive(Default)]
struct RelatedRows {
    deliveries: Vec<DeliveryRow>,
    attempts: Vec<AttemptRow>,
    incidents: Vec<Incident>,
    queue: Vec<Entry>,
    inbox: Vec<NewItem>,
    cap_uses: Vec<(String, Time, TaskId)>,
    files: Vec<FileId>,
    /// The recipient cannot be read. Every delivery is queued and then failed, which makes it a dead letter.
    unreadable: bool,
}

/// Returns a tally for each audience, and the lanes to wake after the commit. Only the first audience replaces tasks.
#[crate::boxed]
pub(crate) async fn fan_out(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    audiences: &[Audience<'_>],
    now: Time,
) -> Result<(Vec<Tally>, Lanes)> {
    let mut planner = Planner::new(vault, audiences, now);
    planner.lock(tx).await?;
    planner.load_history(tx, false).await?;
    let mut tallies = vec![Tally::default(); audiences.len()];
    let mut tasks = make_tasks(vault, catalogue, planner, audiences, &mut tallies, now)?;

    let duplicates = add_tasks(vault, catalogue, tx, &tasks, audiences, now).await?;
    tasks.retain(|task| {
        let added = !duplicates.contains(&task.row.id);
        if !added {
            tallies[task.audience].add_duplicate(task.row.recipient);
        }
        added
    });

    let mut all = RelatedRows::default();
    let (mut latest, mut new_tasks) = (Vec::new(), NewTaskCounts::default());
    let (mut of_deadlines, mut file_uses, mut unreadable) = (Vec::new(), Vec::new(), Changes::default());
    for NewTask { audience, row, related } in tasks {
        let event = audiences[audience].event;
        new_tasks.add(&event.row, &related.deliveries, now);
        if event.scenario.latest_only && !related.queue.is_empty() {
            let addresses: Vec<_> =
                related.deliveries.iter().filter_map(|delivery| delivery.address_hash.clone()).collect();
            latest.push((addresses, row.recipient, &event.row.scenario, row.id));
        }
        if let (Some(_), Some(recipient), Some(biz_type), Some(biz_id)) =
            (event.row.deadline_at, row.recipient, &event.row.biz_type, &event.row.biz_id)
            && !related.queue.is_empty()
        {
            of_deadlines.push(store::deadlines::tasks::NewTask {
                organisation: event.row.organisation,
                id: row.id,
                recipient,
                object: (biz_type, biz_id),
            });
        }
        if related.unreadable {
            related.queue.iter().for_each(|entry| unreadable.fail_to_read(entry.organisation, entry.id));
        }
        all.deliveries.extend(related.deliveries);
        all.attempts.extend(related.attempts);
        all.incidents.extend(related.incidents);
        all.queue.extend(related.queue);
        all.inbox.extend(related.inbox);
        all.cap_uses.extend(related.cap_uses);
        file_uses.extend(related.files.into_iter().map(|file| (row.id, file)));
    }
    tx.observe(new_tasks.into_observations());
    store::deliveries::add(tx, &all.deliveries).await?;
    store::deliveries::add_attempts(tx, &all.attempts).await?;
    store::queue::add(tx, &all.queue).await?;
    store::deadlines::tasks::keep_in_order(tx, &of_deadlines).await?;
    store::caps::add_uses(tx, &all.cap_uses).await?;
    store::files::add_uses(tx, &Vec::from_iter(file_uses.iter().map(|(task, file)| (*task, file)))).await?;
    if !unreadable.is_empty() {
        settle(vault, catalogue, tx, unreadable, now).await?;
    }
    for (addresses, recipient, scenario, newer) in latest {
        let mut superseded = store::tasks::queued_to(tx, &addresses, scenario, newer).await?;
        if let Some(recipient) = recipient {
            superseded.extend(store::tasks::queued_for(tx, recipient, scenario, newer).await?);
        }
        cancel_unsent(vault, catalogue, tx, &superseded, now).await?;
    }
    store::inbox::add(tx, &all.inbox, now).await?;
    let owners = HashMap::<_, _>::from_iter(audiences.iter().map(|one| (one.event.row.id, one.event.row.organisation)));
    let webhook_event =
        |row: &DeliveryRow| (owners[&row.id.task.event()], WebhookEvent::Ended(row.id, row.status, row.reason));
    queue_webhook_events(catalogue, tx, all.deliveries.iter().map(webhook_event), now).await?;
    count_incidents(vault, tx, &all.incidents, now).await?;

    let mut lanes = Lanes::default();
    all.queue.iter().for_each(|entry| lanes.add(entry.id.channel));
    Ok((tallies, lanes))
}

/// Inserts the tasks, and returns the duplicates. A replacing task takes its key from an earlier event's task.
async fn add_tasks(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    tasks: &[NewTask],
    audiences: &[Audience<'_>],
    now: Time,
) -> Result<HashSet<TaskId>> {
    let (mut offered, mut duplicates) = (Vec::from_iter(tasks), HashSet::new());
    // Every node inserts keys in the same order, to avoid deadlocks.
    offered.sort_by_key(|task| &task.row.unique_key);
    loop {
        let rows: Vec<&TaskRow> = offered.iter().map(|task| &task.row).collect();
        if store::tasks::add(tx, &rows, !audiences.iter().any(|one| one.event.row.replaces)).await? == rows.len() as u64
        {
            return Ok(duplicates);
        }
        let keys: Vec<&str> = rows.iter().filter_map(|row| row.unique_key.as_deref()).collect();
        let holders: HashMap<String, TaskId> = store::tasks::holding(tx, &keys).await?.into_iter().collect();
        let mut superseded = Vec::new();
        offered.retain(|NewTask { audience, row, .. }| match row.unique_key.as_ref().map(|key| holders.get(key)) {
            None => false,
            // A cancellation has freed the key since the insert.
            Some(None) => true,
            Some(Some(&holder)) if holder < row.id && audiences[*audience].event.row.replaces => {
                superseded.push(holder);
                true
            }
            Some(Some(&holder)) => {
                duplicates.extend((holder != row.id).then_some(row.id));
                false
            }
        });
        let superseded = spare_siblings(tx, &superseded).await?;
        store::subjects::uncombine(tx, &superseded).await?;
        cancel_unsent(vault, catalogue, tx, &superseded, now).await?;
        store::cancellations::free_replaced_keys(tx, &superseded).await?;
        store::inbox::withdraw(tx, &superseded, Reason::Replaced).await?;
    }
}

fn make_tasks(
    vault: &Vault,
    catalogue: &Catalogue,
    mut planner: Planner<'_>,
    audiences: &[Audience<'_>],
    tallies: &mut [Tally],
    now: Time,
) -> Result<Vec<NewTask>> {
    let mut inbox = InboxWriter::new(vault);
    let mut tasks = Vec::new();
    for (index, audience) in audiences.iter().enumerate() {
        for (target, number) in audience.targets.iter().zip(audience.first_number..) {
            let too_many = || Problem::conflict(Phrase::new("fault-too-many").count("max", TaskId::LAST_NUMBER));
            let id = TaskId::new(audience.event.row.id, number).ok_or_else(too_many)?;
            let situation = Situation::new(catalogue, audience.event, target);
            match planner.plan(&situation, id) {
                None => tallies[index].add_duplicate(target.recipient.as_ref().map(|known| known.id)),
                Some(Plan { cap: CapVerdict::Reject(until), .. }) if audience.alone => {
                    tallies[index].rejected_until = Some(until);
                }
                Some(plan) => {
                    let (row, related) = make_task(vault, id, &situation, plan, &mut inbox, now);
                    tasks.push(NewTask { audience: index, row, related });
                }
            }
        }
    }
    Ok(tasks)
}

fn make_task(
    vault: &Vault,
    id: TaskId,
    situation: &Situation<'_>,
    plan: Plan,
    inbox: &mut InboxWriter<'_>,
    now: Time,
) -> (TaskRow, RelatedRows) {
    let mut related = RelatedRows { unreadable: situation.target.unreadable, ..RelatedRows::default() };
    related.cap_uses.extend(plan.cap_uses.into_iter().map(|(subject, at)| (subject, at, id)));
    for (channel, decision) in plan.decisions {
        let (id, mut shortened) = (id.on(channel), false);
        let mut queue = |due_at, reason| {
            related.queue.push(situation.event.entry(id, due_at));
            (DeliveryStatus::Queued, reason)
        };
        let (status, reason) = match decision {
            _ if situation.target.unreadable => queue(now, None),
            Decision::Send if channel == Channel::InApp => match inbox.write(id.task, situation) {
                Ok((item, cut)) => {
                    related.inbox.push(item);
                    shortened = cut;
                    (DeliveryStatus::Sent, None)
                }
                Err(error) => {
                    let (attempt, incident) = render_failure(vault, &situation.event.row, id, 1, error, now);
                    related.attempts.push(attempt);
                    related.incidents.push(incident);
                    (DeliveryStatus::Failed, Some(Reason::RenderFailed))
                }
            },
            Decision::Send => queue(now, None),
            Decision::Paused(reason) => queue(now, Some(reason)),
            Decision::Wait { until, reason } => queue(until, Some(reason)),
            Decision::Skip(reason) => (DeliveryStatus::Skipped, Some(reason)),
            Decision::Expire => (DeliveryStatus::Expired, None),
        };
        // A finished delivery never uses the recipient's stored address, so that address is not saved or indexed.
        let one_off = situation.target.personal.is_some();
        let envelope = (one_off || !status.is_final()).then(|| situation.envelope(channel)).flatten();
        related.deliveries.push(DeliveryRow {
            id,
            status,
            reason,
            shortened,
            sealed_envelope: envelope.as_ref().map(|envelope| vault.seal(Purpose::Envelope, envelope)),
            address_hash: envelope.map(|envelope| vault.hash_address(situation.organisation.id(), &envelope.address)),
            updated_at: now,
        });
    }
    let statuses: Vec<DeliveryStatus> = related.deliveries.iter().map(|delivery| delivery.status).collect();
    let personal = situation.target.personal.as_deref();
    related.files = personal.map(|personal| personal.files.clone()).unwrap_or_default();
    let row = TaskRow {
        id,
        recipient: situation.target.recipient.as_ref().map(|recipient| recipient.id),
        status: TaskStatus::of(&statuses),
        unique_key: plan.unique_key,
        held_until: if let CapVerdict::Delay(until) = plan.cap { Some(until) } else { None },
        expires_at: personal.and_then(|personal| personal.expires_at),
        sealed_personal: personal.map(|personal| personal.seal(vault)),
        subject: situation.target.subject.as_ref().map(|subject| subject.id),
        combined_into: plan.combined_into,
    };
    (row, related)
}
