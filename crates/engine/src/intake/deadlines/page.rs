//! A deadline's learners by name: who is reminded when, who is done, and who has their own date.

use domain::Permission;
use domain::view::upcoming::{DeadlinePage, Standing};
use domain::wire::Page;
use domain::wire::recipient::Person;
use store::connectors::ConnectorRowId;
use store::deadlines::exceptions;
use store::history::objects::Object;
use store::recipients::RecipientRowId;
use store::synced::{self, Kind};

use super::{describe_deadline, in_force};
use crate::delivery::next_targets;
use crate::intake::upcoming::describe_audience;
use crate::{Caller, Engine, Result};

impl Engine {
    #[crate::boxed]
    pub async fn deadline_page<'a>(&'a self, caller: &Caller, object: Object<'a>, cursor: i64) -> Result<DeadlinePage> {
        self.require(caller, Permission::ReadRecipients)?;
        let (db, now) = (&mut self.store.snapshot().await?, self.now());
        let row = in_force(store::deadlines::find(db, object).await?, object)?;
        let (targets, next) = next_targets(
            &self.vault,
            db,
            &row.audience_spec.0,
            (RecipientRowId(cursor), RecipientRowId::LAST),
            &Default::default(),
        )
        .await?;
        let learners = Vec::from_iter(targets.iter().filter_map(|target| target.recipient.as_ref()));
        let own = exceptions::find(db, &Vec::from_iter(learners.iter().map(|one| (row.id, one.id)))).await?;
        let mut items = Vec::from_iter(learners.into_iter().map(|learner| {
            let own = own.iter().find(|one| one.recipient == learner.id).copied().unwrap_or_default();
            let at = own.effective(&row, row.at);
            let reminders = at.filter(|_| !own.done).into_iter().flat_map(|at| row.schedule().reminders(at));
            Standing {
                person: Person { id: learner.platform_id.clone(), name: learner.name.clone() },
                reminders: reminders.map(|one| one.due_at()).filter(|due| *due > now).collect(),
                has_extension: own.at.is_some() && own.at == at && at != Some(row.at),
                done: own.done,
                at,
            }
        }));
        items.sort_by_cached_key(|one| {
            (one.at == Some(row.at), one.done, domain::text::search_key(&one.person.label()))
        });
        let key = synced::deadline_key(object);
        Ok(DeadlinePage {
            is_synced: !synced::of_others(db, ConnectorRowId::default(), Kind::Deadline, &[&key]).await?.is_empty(),
            audience: describe_audience(db, &row.audience_spec.0).await?,
            learners: Page { items, next: next.map(|last| last.0.to_string()) },
            deadline: describe_deadline(&self.vault, &self.catalogue(), &self.clock, db, row).await?,
        })
    }
}
