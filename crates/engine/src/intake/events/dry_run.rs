//! Reports what an event would do, using the same planner as a real send.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use domain::decide::Decision;
use domain::history::Reason;
use domain::wire::event::{DryRun, DryRunDecision, DryRunDelivery, DryRunRecipient};
use domain::{Channel, Phrase, Problem, ProblemCode, Time, limits, mask};
use store::recipients::RecipientRowId;

use super::check::Submission;
use super::forecast::{Load, People};
use crate::delivery::{
    Audience, Chunks, PinnedEvent, Planner, Situation, Target, load_healths, mark_suppressed, mark_unsubscribed,
    preview_guardians, used_of_quota,
};
use crate::people::{RecipientRef, preview_recipients};
use crate::{Engine, Result};

/// How much the dry runs of one request have added to the response so far.
#[derive(Default)]
pub(crate) struct ResponseSize {
    recipients: AtomicUsize,
    content_bytes: AtomicUsize,
}

impl ResponseSize {
    fn add_recipients(&self, count: usize) -> Result<()> {
        if self.recipients.fetch_add(count, Ordering::Relaxed) + count <= limits::DRY_RUN_RECIPIENTS {
            return Ok(());
        }
        let detail = Phrase::new("problem-dry-runs-too-large").count("max", limits::DRY_RUN_RECIPIENTS);
        Err(Problem::new(ProblemCode::TooLarge, detail))
    }

    /// Omits the delivery's content if the response has reached its size limit.
    fn add_content(&self, delivery: &mut DryRunDelivery) {
        let Some(content) = &delivery.content else { return };
        if self.content_bytes.load(Ordering::Relaxed) < limits::RESPONSE_BYTES {
            self.content_bytes.fetch_add(serde_json::to_vec(content).map_or(0, |json| json.len()), Ordering::Relaxed);
        } else {
            (delivery.content, delivery.content_omitted) = (None, true);
        }
    }
}

impl Engine {
    #[crate::boxed]
    pub(crate) async fn dry_run(&self, submission: &Submission, size: &ResponseSize) -> Result<(DryRun, People)> {
        size.add_recipients(submission.named.len())?;
        let (event, now) = (&submission.event, self.now());
        let references: Vec<RecipientRef<'_>> = submission.references().collect();
        let recipients = preview_recipients(&self.vault, &mut self.store.reader(), &references, now).await?;
        let (mut run, mut load) = (DryRun::default(), Load::default());
        run.reach.extend(event.steps().map(|step| (step.channel, Default::default())));
        self.dry_run_for(event, submission.targets(&recipients), Some(size), now, &mut run, &mut load).await?;

        let named: BTreeSet<RecipientRowId> = recipients.recipients.values().map(|recipient| recipient.id).collect();
        let mut chunks = Chunks::new(&submission.audience_spec, &named);
        while let Some(targets) = chunks.next(&self.vault, &mut self.store.reader()).await? {
            self.dry_run_for(event, targets, None, now, &mut run, &mut load).await?;
        }
        let catalogue = self.catalogue();
        let healths =
            load_healths(&self.vault, &self.clock, &mut self.store.reader(), &catalogue, &catalogue.providers).await?;
        load.estimate(&healths, catalogue.id(), event.scenario.priority, &mut run);
        for (&channel, reach) in &mut run.reach {
            if let Some(quota) = catalogue.quota_on(channel) {
                let room =
                    quota.saturating_sub(used_of_quota(&mut self.store.reader(), &catalogue, channel, now).await?);
                reach.over_quota = Some(reach.reached.saturating_sub(room.into())).filter(|over| *over > 0);
            }
        }
        Ok((run, load.people))
    }

    /// If `named` is set, each target is listed in the response.
    async fn dry_run_for(
        &self,
        event: &PinnedEvent,
        learners: Vec<Target>,
        named: Option<&ResponseSize>,
        now: Time,
        run: &mut DryRun,
        load: &mut Load,
    ) -> Result<()> {
        let catalogue = self.catalogue();
        let own = event.row.organisation;
        let mut targets = preview_guardians(&self.vault, &mut self.store.reader(), event, learners).await?;
        for channel in event.steps().map(|step| step.channel).collect::<Vec<_>>() {
            let addressed = targets.iter_mut().map(|one| (own, one)).collect();
            mark_suppressed(&self.vault, &mut self.store.reader(), channel, addressed).await?;
        }
        if !event.scenario.mandatory {
            mark_unsubscribed(
                &self.vault,
                &mut self.store.reader(),
                targets.iter_mut().map(|one| (own, one)).collect(),
            )
            .await?;
        }
        let audiences = [Audience::new(event, targets)];
        let mut planner = Planner::new(&self.vault, &audiences, now);
        planner.first_tasks = std::mem::take(&mut load.first_tasks);
        planner.load_history(&mut self.store.reader(), true).await?;
        for target in &audiences[0].targets {
            let situation = Situation::new(&catalogue, event, target);
            let plan = planner.plan(&situation, Default::default());
            let duplicate = plan.is_none();
            if duplicate {
                run.duplicates += 1;
            } else {
                run.total += 1;
                load.count_person(&situation);
            }
            let (cap, decisions) = plan.map(|plan| (plan.cap, plan.decisions)).unwrap_or_default();
            let mut deliveries: Vec<_> = decisions
                .into_iter()
                .map(|(on, decision)| describe(&situation, on, decision, named.is_some()))
                .collect();
            load.add(&situation, cap, &deliveries, run);
            if let Some(size) = named {
                deliveries.iter_mut().for_each(|delivery| size.add_content(delivery));
                let recipient = target.recipient.as_ref().map(|recipient| recipient.platform_id.clone());
                run.recipients.push(DryRunRecipient {
                    recipient,
                    subject: target.learner().map(|learner| learner.platform_id.clone()),
                    duplicate,
                    deliveries,
                });
                // Yields to other tasks, because rendering a thousand long messages takes seconds.
                tokio::task::coop::consume_budget().await;
            }
        }
        load.first_tasks = planner.first_tasks;
        Ok(())
    }
}

fn describe(situation: &Situation<'_>, channel: Channel, decision: Decision, with_content: bool) -> DryRunDelivery {
    let (decision, reason, until) = match decision {
        Decision::Send => (DryRunDecision::Send, None, None),
        // If the delivery will be skipped when it is due, reporting that is more useful than reporting the wait.
        Decision::Wait { until, reason } => match situation.obstacle(channel, situation.event.row.send_at) {
            Some(obstacle) => (DryRunDecision::Skip, Some(obstacle), None),
            None => (DryRunDecision::Wait, Some(reason), Some(until).filter(|until| *until != Time::NEVER)),
        },
        Decision::Paused(reason) => (DryRunDecision::Wait, Some(reason), None),
        Decision::Skip(reason) => (DryRunDecision::Skip, Some(reason), None),
        Decision::Expire => (DryRunDecision::Expire, None, None),
    };
    let address = situation
        .open_addresses(channel)
        .next()
        .or(situation.target.address(channel))
        .map(|address| mask::address(channel, address));
    let mut delivery = DryRunDelivery {
        channel,
        decision,
        reason,
        until,
        address,
        content: None,
        content_omitted: false,
        shortened: false,
    };
    if with_content && situation.has_wording(channel) {
        match situation.render_for_staff(channel) {
            Ok(rendered) => (delivery.content, delivery.shortened) = (Some(rendered.message), rendered.shortened),
            Err(_) if matches!(decision, DryRunDecision::Skip | DryRunDecision::Expire) => {}
            Err(_) => (delivery.decision, delivery.reason) = (DryRunDecision::Fail, Some(Reason::RenderFailed)),
        }
    }
    delivery
}
