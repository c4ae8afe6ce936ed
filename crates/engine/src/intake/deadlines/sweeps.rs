//! Cancels the tasks of events that a deadline change has stopped. The deadline creates no reminder until that is done.

use store::deadlines::{DeadlineRow, DeadlineRowId};

use crate::intake::cancellations::sweep::Sweep;
use crate::{Engine, Result, is_permanent_error};

impl Engine {
    pub(crate) async fn sweep_after(&self, deadline: &DeadlineRow) -> Result<()> {
        let events = &deadline.unswept.0;
        if events.is_empty() {
            return Ok(());
        }
        let mut sweep = Sweep::new(self, false);
        sweep.events(events).await?;
        sweep.finish().await?;
        transact!(self, |tx| {
            let mut rows = store::deadlines::lock_by_row_ids(tx, &[deadline.id]).await?;
            rows.iter_mut().for_each(|row| row.unswept.0.retain(|event| !events.contains(event)));
            Ok(store::deadlines::update(tx, &rows).await?)
        })
    }

    /// Finishes the sweep of an interrupted call. It may take long, so it runs separately from the reminders. Returns
    /// whether there was any work.
    #[crate::boxed]
    pub(crate) async fn finish_deadline_changes(&self) -> Result<bool> {
        let Some((owner, id)) = store::deadlines::unswept(&mut self.store.reader(), self.now()).await? else {
            return Ok(false);
        };
        self.refresh_catalogue().await?;
        let engine = self.within(owner);
        match engine.finish_change(id).await {
            Err(problem) if is_permanent_error(&problem) => engine.postpone_deadline(id).await.map(|()| true),
            finished => finished,
        }
    }

    async fn finish_change(&self, id: DeadlineRowId) -> Result<bool> {
        let rows = transact!(self, |tx| Ok(store::deadlines::lock_by_row_ids(tx, &[id]).await?))?;
        let Some(row) = rows.first().filter(|row| !row.unswept.0.is_empty()) else { return Ok(false) };
        self.sweep_after(row).await.map(|()| true)
    }
}
