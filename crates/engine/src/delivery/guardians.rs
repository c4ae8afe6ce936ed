//! What becomes of a guardian's tasks when one learner is no longer meant.

use std::collections::{BTreeSet, HashSet};

use domain::history::Reason;
use domain::{EventId, TaskId, Time};
use store::guardians::{self, LinkRow};
use store::recipients::RecipientRowId;
use store::tasks::TaskRow;
use store::{Reader, Transaction, subjects};

use super::{Target, cancel_unsent};
use crate::catalogue::Catalogue;
use crate::people::{Change, load_people, load_recipients, note_changes};
use crate::{Result, Vault};

/// Call it before cancelling or withdrawing tasks. A task that also carries a sibling's words becomes the sibling's,
/// and the sibling's skipped task takes its place in the list that is returned.
#[crate::boxed]
pub(crate) async fn spare_siblings(tx: &mut Transaction, tasks: &[TaskId]) -> Result<Vec<TaskId>> {
    let mut all = BTreeSet::from_iter(tasks.iter().copied());
    for sibling in subjects::combined_into(tx, tasks).await? {
        if let Some(carrier) =
            sibling.combined_into.filter(|carrier| all.contains(carrier) && !all.contains(&sibling.id))
            && let Some(row) = store::tasks::find(tx, &[carrier]).await?.pop()
        {
            subjects::swap(tx, &row, &sibling).await?;
            all.remove(&carrier);
            all.insert(sibling.id);
        }
    }
    Ok(Vec::from_iter(all))
}

/// Also cancels what is unsent, and takes those learners' items out of the guardians' inboxes.
#[crate::boxed]
pub(crate) async fn end_links(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    links: &[LinkRow],
    by_staff: bool,
    now: Time,
) -> Result<()> {
    let ended = links.iter().map(|link| LinkRow { ended_at: Some(now), ended_by_staff: by_staff, ..link.clone() });
    guardians::save(tx, &Vec::from_iter(ended), false).await?;
    let (learners, ids): (Vec<_>, Vec<_>) = links.iter().map(|link| (link.learner, link.guardian)).unzip();
    let mut tasks = subjects::tasks_about(tx, &learners, EventId::default()).await?;
    tasks.retain(|task| {
        links.iter().any(|link| (Some(link.learner), Some(link.guardian)) == (task.subject, task.recipient))
    });
    let tasks = spare_siblings(tx, &Vec::from_iter(tasks.iter().map(|task| task.id))).await?;
    subjects::uncombine(tx, &tasks).await?;
    cancel_unsent(vault, catalogue, tx, &tasks, now).await?;
    store::inbox::withdraw(tx, &tasks, Reason::Withdrawn).await?;

    let people = load_people(tx, &ids).await?;
    for guardian in BTreeSet::from_iter(ids) {
        store::inbox::state::touch(tx, guardian).await?;
    }
    let note =
        |link: &LinkRow| (link.learner, Change::Guardian { id: people[&link.guardian].id.clone(), linked: false });
    note_changes(vault, tx, Vec::from_iter(links.iter().map(note)), now).await
}

/// Gives each guardian's target its learner, and bars it if the link has ended.
#[crate::boxed]
pub(crate) async fn load_subjects(vault: &Vault, db: &mut Reader, tasks: Vec<(&TaskRow, &mut Target)>) -> Result<()> {
    let ids: Vec<RecipientRowId> = tasks.iter().filter_map(|(task, _)| task.subject).collect();
    let (learners, links) = (load_recipients(vault, db, &ids).await?, guardians::of_learners(db, &ids).await?);
    let links: HashSet<_> =
        links.iter().filter(|link| link.is_in_force()).map(|link| (link.learner, link.guardian)).collect();
    for (task, target) in tasks {
        let Some(link) = task.subject.zip(task.recipient) else { continue };
        target.subject = learners.get(&link.0).cloned();
        target.barred =
            (!links.contains(&link)).then_some(if link.0 == link.1 { Reason::NoGuardian } else { Reason::LinkEnded });
    }
    Ok(())
}
