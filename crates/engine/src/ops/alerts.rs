//! Alerts for administrators: sent once for each cause, again every hour while it lasts, and when it ends.
//!
//! One-off incidents are counted in the transaction that stores them. The watcher finds ongoing conditions.

mod backlog;
mod conditions;
mod destination;
mod notifier;
mod targets;
mod watcher;
mod wording;

use domain::wire::alert::{Alert, AlertFilter};
use domain::wire::{Page, page_size};
use domain::{Loose, Permission};

use crate::{Caller, Engine, Result};

impl Engine {
    /// Newest first.
    #[crate::boxed]
    pub async fn alerts(&self, caller: &Caller, filter: Loose<AlertFilter>) -> Result<Page<Alert>> {
        self.require(caller, Permission::ReadHistory)?;
        let Loose { value: filter, mut faults } = filter;
        let size = faults.check("/limit", page_size(filter.limit)).unwrap_or_default();
        faults.into_result()?;
        let rows = store::alerts::before(&mut self.store.reader(), filter.cursor, size + 1).await?;
        let alerts = rows.iter().map(|row| self.describe_alert(row, caller.language())).collect::<Result<_>>()?;
        Ok(Page::cut(alerts, size, |last: &Alert| last.id.to_string()))
    }
}
