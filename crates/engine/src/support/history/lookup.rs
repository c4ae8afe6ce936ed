//! The search box. It tries the text as every kind of id, name and address, and returns all matches.

use std::collections::BTreeSet;

use domain::text::{clean, is_invisible};
use domain::view::support::{BusinessObject, Found};
use domain::wire::history::{Question, Task, TaskFilter};
use domain::{DeliveryId, Language, Permission, Phrase, PlatformId, Problem, TaskId, limits};
use store::history::lookup;
use store::recipients::RecipientRowId;
use store::{Hash, Reader};

use super::find_task_ids;
use crate::catalogue::Catalogue;
use crate::delivery::assemble_tasks;
use crate::people::{load_recipients, recipients_with};
use crate::{Caller, Clock, Engine, Result, Vault};

const MOST_FOUND: u32 = 20;
/// Long enough for a task's longest idempotency key.
const LONGEST_TEXT: usize = 6 * limits::NAME_CHARS;

impl Engine {
    #[crate::boxed]
    pub async fn look_up(&self, caller: &Caller, typed: &str) -> Result<Found> {
        self.require(caller, Permission::ReadHistory)?;
        if typed.chars().nth(LONGEST_TEXT).is_some() {
            return Err(Problem::invalid_at("/q", Phrase::new("fault-too-long").count("max", LONGEST_TEXT)));
        }
        let typed = typed.replace(|c: char| c.is_control() || is_invisible(c), "");
        let (text, db, catalogue) = (typed.trim(), &mut self.store.reader(), self.catalogue());
        if text.is_empty() {
            return Ok(Found::default());
        }
        self.store_journal().await;
        let (ids, hashes) = recipients_with(&self.vault, &catalogue, db, text).await?;
        let history = async {
            let mut objects = objects_named(db, text).await?;
            if objects.is_empty() && clean(text) != text {
                objects = objects_named(db, &clean(text)).await?;
            }
            let tasks = tasks_named(&self.vault, &catalogue, &self.clock, db, text, &hashes, caller.language()).await?;
            Ok((objects, tasks))
        };
        let (people, (objects, mut tasks)) = futures::try_join!(self.people_named(caller, text, ids), history)?;
        // Omit the tasks of recipients that were found, because their own pages list them.
        tasks.retain(|task| !people.recipients.iter().any(|known| task.recipient.as_ref() == Some(&known.id)));
        Ok(Found { objects, tasks, ..people })
    }

    /// `ids` are those whose id or address is the text.
    async fn people_named(&self, caller: &Caller, text: &str, mut ids: Vec<RecipientRowId>) -> Result<Found> {
        let (db, mut found) = (&mut self.store.reader(), Found::default());
        // This reads every name, so it is left out for a number or a mail address that has found somebody.
        if ids.is_empty() || (text.contains(char::is_alphabetic) && !text.contains('@')) {
            ids.extend(lookup::recipients_by_name(db, text, MOST_FOUND + 1).await?);
        }
        let mut recipients = load_recipients(&self.vault, db, &ids).await?;
        found.recipients = ids.iter().filter_map(|id| Some(recipients.remove(id)?.to_wire(false))).collect();
        found.more_recipients = found.recipients.len() > MOST_FOUND as usize;
        found.recipients.truncate(MOST_FOUND as usize);
        if let [only] = &found.recipients[..] {
            let question = Question { recipient: only.id.clone(), ..Question::default() };
            found.case = Some(self.case(caller, question.into()).await?);
        }
        Ok(found)
    }
}

async fn tasks_named(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    db: &mut Reader,
    text: &str,
    addresses: &[Hash],
    language: Language,
) -> Result<Vec<Task>> {
    let mut ids = BTreeSet::from_iter(lookup::tasks_to(db, addresses, MOST_FOUND).await?);
    ids.extend(text.parse::<TaskId>().or_else(|_| text.parse::<DeliveryId>().map(|id| id.task)));
    let some = TaskFilter { limit: Some(MOST_FOUND), ..TaskFilter::default() };
    for filter in [
        TaskFilter { idempotency_key: Some(text.to_owned()), ..some.clone() },
        TaskFilter { provider_message_id: Some(text.to_owned()), ..some },
    ] {
        ids.extend(find_task_ids(vault, catalogue, clock, db, filter).await?);
    }
    let newest: Vec<TaskId> = ids.into_iter().rev().take(MOST_FOUND as usize).collect();
    assemble_tasks(vault, catalogue, db, &newest, language).await
}

/// Accepts an id alone, as in `10086`, or with its type, as in `exam 10086` or `exam:10086`.
async fn objects_named(db: &mut Reader, text: &str) -> Result<Vec<BusinessObject>> {
    let typed = text.split_once([' ', ':', '/']).map(|(biz_type, biz_id)| (Some(biz_type), biz_id.trim()));
    let mut objects = Vec::new();
    for (wanted, biz_id) in [(None, text)].into_iter().chain(typed) {
        let Ok(biz_id) = biz_id.parse::<PlatformId>() else { continue };
        for biz_type in lookup::business_types(db, &biz_id).await? {
            if wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(&biz_type)) {
                objects.push(BusinessObject { biz_type, biz_id: biz_id.clone() });
            }
        }
    }
    Ok(objects)
}
