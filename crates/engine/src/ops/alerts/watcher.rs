//! Opens and ends the alerts for conditions, and queues the targets' notices for all alerts.

use domain::alert::{AlertStage, Cause};
use domain::{OrganisationId, Period, Phrase, Time};
use store::alerts::AlertRow;

use crate::{Engine, Incident, Result, Tally, raise_alerts};

const REPEAT_EVERY: Period = Period::hours(1);
/// An alert ends only after its condition has been absent this long, so an intermittent condition is one alert.
const SETTLES_AFTER: Period = Period::seconds(10);

impl Engine {
    pub(crate) async fn watch_alerts(&self) -> Result<bool> {
        self.watch_alerts_with(None).await
    }

    /// Called by nodes that do not send, which do not run the watcher otherwise. A sending node will end the alert.
    pub(crate) async fn alert_that_no_node_sends(&self) -> Result<()> {
        let incident = Incident {
            organisation: OrganisationId::DEFAULT,
            cause: Cause::NoSender,
            detail: Phrase::new("alert-no-sender-detail"),
        };
        self.watch_alerts_with(Some(incident)).await?;
        self.start_telling_targets().await.map(drop)
    }

    /// Writes only when there is a notice to queue, or a condition has started or stopped.
    #[crate::boxed]
    async fn watch_alerts_with(&self, known: Option<Incident>) -> Result<bool> {
        let now = self.now();
        let open = store::alerts::open(&mut self.store.reader()).await?;
        let mut conditions = self.conditions(&open, now).await?;
        conditions.extend(known);
        // An alert that is about to be repeated is raised again, which updates its detail.
        let is_up_to_date = |incident: &Incident| {
            let same = open.iter().find(|alert| incident.is_of(alert));
            same.is_some_and(|alert| alert.ends_at == Time::NEVER && !is_due_again(alert, now))
        };
        let mut raised = Tally::default();
        conditions.iter().filter(|incident| !is_up_to_date(incident)).for_each(|incident| raised.add(incident));
        if raised.0.is_empty() && open.iter().all(|alert| step(alert, &conditions, now).is_none()) {
            return Ok(false);
        }
        let applied = transact!(self, |tx| {
            raise_alerts(&self.vault, tx, &raised, Time::NEVER, now).await?;
            let alerts = store::alerts::lock_open(tx).await?;
            let steps: Vec<_> = alerts.iter().filter_map(|alert| step(alert, &conditions, now)).collect();
            let stages: Vec<_> = steps.iter().filter_map(|(alert, stage)| Some((alert.id, (*stage)?))).collect();
            let advanced: Vec<AlertRow> = steps.iter().map(|(alert, _)| alert.clone()).collect();
            store::alerts::advance(tx, &advanced).await?;
            store::alerts::targets::queue_for_all_targets(tx, &stages, now).await?;
            Ok(steps)
        })?;
        for (alert, stage) in applied.into_iter().filter_map(|(alert, stage)| Some((alert, stage?))) {
            tracing::warn!(alert = %alert.id, %stage, cause = ?alert.cause.0, "an alert has news");
        }
        Ok(false)
    }
}

/// Returns the updated alert and the stage to announce, or `None` if nothing changes.
fn step(alert: &AlertRow, conditions: &[Incident], now: Time) -> Option<(AlertRow, Option<AlertStage>)> {
    let announced = |stage| Some((AlertRow { announced_at: Some(now), ..alert.clone() }, Some(stage)));
    let has_gone = alert.cause.0.is_condition() && !conditions.iter().any(|incident| incident.is_of(alert));
    if alert.announced_at.is_none() {
        announced(AlertStage::Began)
    } else if alert.ends_at <= now {
        Some((AlertRow { ended: true, ..alert.clone() }, Some(AlertStage::Ended)))
    } else if has_gone {
        (alert.ends_at == Time::NEVER).then(|| (AlertRow { ends_at: now + SETTLES_AFTER, ..alert.clone() }, None))
    } else if is_due_again(alert, now) {
        announced(AlertStage::GoesOn)
    } else {
        None
    }
}

fn is_due_again(alert: &AlertRow, now: Time) -> bool {
    alert.announced_at.is_some_and(|at| now >= at + REPEAT_EVERY)
}
