//! Exports the history as CSV one page at a time, which keeps memory use low and transactions short.

use std::collections::HashSet;

use domain::wire::history::{Delivery, Task, TaskFilter};
use domain::{AuditAction, DeliveryId, Loose, Permission};
use futures::{Stream, StreamExt, stream};

use super::{Search, check_filter, task_page_of};
use crate::{Caller, Engine, Result, audit, csv_file};

const TASKS_AT_ONCE: u32 = 500;
const HEADER: &str = "task,event,accepted_at,recipient,recipient_name,scenario,biz_type,biz_id,occasion,template,\
    template_version,task_status,channel,status,reason,address,attempts,last_attempt_at,provider,provider_message_id,\
    error,read_at\r\n";

impl Engine {
    /// Streams a row for each delivery that matches the filter, with addresses masked.
    #[crate::boxed]
    pub async fn export_tasks(
        &self,
        caller: &Caller,
        filter: Loose<TaskFilter>,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + Send + use<>> {
        let actor = self.require(caller, Permission::ReadHistory)?;
        let search = Search {
            size: TASKS_AT_ONCE,
            ..check_filter(&self.vault, &self.catalogue(), &self.clock, &mut self.store.reader(), filter).await?
        };
        transact!(self, |tx| audit(tx, self.now(), actor, AuditAction::HistoryExported, "").await)?;
        let (engine, language) = (self.clone(), caller.language());
        let pages = stream::try_unfold(Some(search), move |search| {
            let engine = engine.clone();
            async move {
                let Some(mut search) = search else { return Ok(None) };
                let db = &mut engine.store.snapshot().await?;
                let mut page = task_page_of(&engine.vault, &engine.catalogue(), db, &search, language).await?;
                let tasks = Vec::from_iter(page.items.iter().map(|task| task.id));
                let wanted = store::history::matching_deliveries(db, &search.filter, &search.resolved, &tasks).await?;
                let wanted: HashSet<DeliveryId> = wanted.into_iter().collect();
                page.items.iter_mut().for_each(|task| task.deliveries.retain(|delivery| wanted.contains(&delivery.id)));
                search.filter.cursor = page.next.and_then(|next| next.parse().ok());
                Ok(Some((rows(&page.items), search.filter.cursor.is_some().then_some(search))))
            }
        });
        Ok(stream::iter([Ok([csv_file::BYTE_ORDER_MARK, HEADER].concat().into())]).chain(pages))
    }
}

fn rows(tasks: &[Task]) -> Vec<u8> {
    csv_file::rows(tasks.iter().flat_map(|task| task.deliveries.iter().map(move |delivery| cells(task, delivery))))
}

fn cells(task: &Task, delivery: &Delivery) -> [String; 22] {
    fn given(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let last = delivery.attempts.last();
    [
        task.id.to_string(),
        task.event.to_string(),
        task.created_at.to_string(),
        given(task.recipient.as_ref()),
        given(task.recipient_name.as_ref()),
        task.scenario.to_string(),
        given(task.biz_type.as_ref()),
        given(task.biz_id.as_ref()),
        given(task.occasion.as_ref()),
        task.template.to_string(),
        task.template_version.to_string(),
        task.status.to_string(),
        delivery.channel.to_string(),
        delivery.status.to_string(),
        given(delivery.reason),
        given(delivery.address.as_ref()),
        delivery.attempts.len().to_string(),
        given(last.map(|attempt| attempt.at)),
        given(last.and_then(|attempt| attempt.provider.as_ref())),
        given(last.and_then(|attempt| attempt.provider_message_id.as_ref())),
        given(last.and_then(|attempt| attempt.error.as_ref())),
        given(delivery.read_at),
    ]
}
