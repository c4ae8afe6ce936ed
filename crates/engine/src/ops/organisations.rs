//! Work on whole organisations: their figures side by side, an export, and the removal of a deleted one.

mod export;
mod purge;

use domain::view::organisation::{Figures, OrganisationSummary};
use domain::wire::Page;
use domain::wire::organisation::{OrganisationFilter, UsageFilter};
use domain::{Loose, Permission};

use super::overview::backlog_of;
use crate::{Caller, Engine, Result};

impl Engine {
    /// The organisations in which a staff member may work. An administrator of the install also gets their figures.
    #[crate::boxed]
    pub async fn organisations_overview(
        &self,
        caller: &Caller,
        filter: Loose<OrganisationFilter>,
        period: Loose<UsageFilter>,
    ) -> Result<Page<OrganisationSummary>> {
        let (mut page, catalogue) = (self.own_organisations(caller, filter).await?, self.catalogue());
        if self.require(caller, Permission::ManageInstall).is_err() {
            return Ok(page);
        }
        let shown = page.items.iter().map(|one| catalogue.named(&one.key)).collect::<Result<Vec<_>>>()?;
        let (usages, busy) = (self.usage_of(&shown, &period.checked()?).await?, self.busy_organisations().await?);
        let alerts = store::alerts::open(&mut self.store.reader()).await?;
        for ((summary, one), usage) in page.items.iter_mut().zip(shown).zip(usages) {
            let backlog = match busy.contains(&one.id()) {
                true => backlog_of(&mut self.store.within(one.id()).reader(), self.now()).await?,
                false => 0,
            };
            let open_alerts = alerts.iter().filter(|alert| alert.organisation == one.id()).count() as u64;
            summary.figures = Some(Figures { usage, backlog, open_alerts });
        }
        Ok(page)
    }
}
