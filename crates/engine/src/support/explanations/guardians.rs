//! Says what became of the messages that went to a learner's guardians.

use domain::Phrase;
use domain::history::Reach;
use domain::wire::history::{Task, TaskFilter};
use store::Reader;

use super::sentences::tell;
use super::topics::{Learner, Subject};
use super::{Finding, TASKS_LOOKED_AT};
use crate::catalogue::Catalogue;
use crate::delivery::assemble_tasks;
use crate::support::history::find_tasks;
use crate::{Clock, Result, Vault};

/// About the latest event of the subject that went to them. Also returns their tasks of it, of which there is at least one.
pub(super) async fn finding(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    db: &mut Reader,
    learner: &Learner,
    subject: &Subject,
) -> Result<Option<(Finding, Vec<Task>)>> {
    let wording = &learner.wording;
    if matches!(subject, Subject::Refusal(_)) || !learner.has_guardians {
        return Ok(None);
    }
    let (biz_type, biz_id) = subject.object().map(|(biz_type, biz_id)| (biz_type.clone(), biz_id.clone())).unzip();
    let (about, event, limit) = (Some(learner.id.clone()), subject.event(), Some(TASKS_LOOKED_AT));
    let filter = TaskFilter { subject: about, biz_type, biz_id, event, limit, ..TaskFilter::default() };
    let mut tasks = find_tasks(vault, catalogue, clock, db, filter.into(), wording.language).await?.items;
    tasks.retain(|task| task.recipient != task.subject);
    let Some(latest) = tasks.first().map(|task| task.event) else { return Ok(None) };
    let ids = Vec::from_iter(
        tasks.iter().filter(|task| task.event == latest).map(|task| task.combined_into.unwrap_or(task.id)),
    );
    let tasks = assemble_tasks(vault, catalogue, db, &ids, wording.language).await?;

    let (mut sentences, mut next_step) = (Vec::new(), None);
    for task in tasks.iter().rev() {
        let name = task.recipient_name.as_deref().or(task.recipient.as_deref()).unwrap_or_default();
        sentences.push(Phrase::new("explain-guardian").with("name", name));
        for told in task.deliveries.iter().map(|delivery| tell(task, delivery, None, wording)) {
            sentences.push(told.sentence);
            next_step = next_step.or(told.next_step.filter(|_| task.reach() != Reach::Reached));
        }
    }
    Ok(tasks
        .iter()
        .map(Task::reach)
        .min()
        .map(|reach| (Finding { verdict: reach.into(), sentences, next_step }, tasks)))
}
