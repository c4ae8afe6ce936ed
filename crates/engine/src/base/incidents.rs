//! Counts incidents in the transaction that stores the failure. Alerts are made from these counts.

use std::collections::BTreeMap;

use domain::alert::Cause;
use domain::provider::Outcome;
use domain::{DeliveryId, OrganisationId, Period, Phrase, Time};
use store::Transaction;
use store::alerts::{AlertRow, Raised};
use store::events::EventRow;

use super::{Purpose, Vault};
use crate::Result;

/// An alert ends when its incident has not happened again for this long.
pub(crate) const QUIET_FOR: Period = Period::minutes(15);

pub(crate) struct Incident {
    pub organisation: OrganisationId,
    pub cause: Cause,
    pub detail: Phrase,
}

impl Incident {
    pub fn is_of(&self, alert: &AlertRow) -> bool {
        (self.organisation, &self.cause) == (alert.organisation, &alert.cause.0)
    }

    pub fn unreadable(organisation: OrganisationId, detail: Phrase) -> Self {
        Self { organisation, cause: Cause::Unreadable, detail }
    }

    pub fn dead_letter(delivery: DeliveryId, event: &EventRow, outcome: Outcome, detail: Phrase) -> Self {
        Self {
            organisation: event.organisation,
            cause: Cause::DeadLetters { channel: delivery.channel, template: event.template.clone(), outcome },
            detail,
        }
    }
}

/// How often each cause has happened, with its latest detail.
#[derive(Default)]
pub(crate) struct Tally(pub BTreeMap<(OrganisationId, Cause), (u32, Phrase)>);

impl Tally {
    pub fn add(&mut self, Incident { organisation, cause, detail }: &Incident) {
        let key = (*organisation, cause.clone());
        let count = self.0.get(&key).map_or(0, |(count, _)| *count);
        self.0.insert(key, (count.saturating_add(1), detail.clone()));
    }
}

#[crate::boxed]
pub(crate) async fn count_incidents(
    vault: &Vault,
    tx: &mut Transaction,
    incidents: &[Incident],
    now: Time,
) -> Result<()> {
    let mut tally = Tally::default();
    incidents.iter().for_each(|incident| tally.add(incident));
    raise_alerts(vault, tx, &tally, now + QUIET_FOR, now).await
}

#[crate::boxed]
pub(crate) async fn raise_alerts(
    vault: &Vault,
    tx: &mut Transaction,
    tally: &Tally,
    ends_at: Time,
    now: Time,
) -> Result<()> {
    let mut raised = Vec::new();
    for ((organisation, cause), (occurrences, detail)) in &tally.0 {
        let sealed_detail = vault.seal(Purpose::Alert, detail);
        raised.push(Raised { organisation: *organisation, cause, sealed_detail, occurrences: *occurrences, ends_at });
    }
    Ok(store::alerts::raise(tx, &raised, now).await?)
}
