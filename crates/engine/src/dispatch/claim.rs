//! Decides again on each due delivery, and leases the deliveries that need a send or a status query.

use std::sync::Arc;
use std::time::Instant;

use domain::decide::Decision;
use domain::history::{DeliveryStatus, Reason};
use domain::pause::PauseSubject;
use domain::scenario::Priority;
use domain::{Actor, Channel, Time};
use store::queue::QueueRow;
use store::queue::gates::Gate;
use store::{Json, Transaction};

use super::digests::gather_digests;
use super::doubt;
use super::due::{Due, load_details};
use super::routing::{Routes, pause_gate, ranked_providers};
use super::send::{JobKind, SendJob, message_id_of};
use crate::catalogue::{Catalogue, Provider};
use crate::delivery::{Changes, Envelope, InboxWriter, Next, Quotas, Situation};
use crate::{Engine, Purpose, Result};

/// The state for one lane turn's decisions.
struct Claim<'a> {
    engine: &'a Engine,
    catalogue: &'a Catalogue,
    routes: &'a mut Routes,
    changes: &'a mut Changes,
    inbox: InboxWriter<'a>,
    quotas: Quotas,
    now: Time,
}

type JobPlan = (Arc<Provider>, JobKind, Envelope);

impl Engine {
    /// Returns jobs to start after the transaction commits. Decisions that need no provider go into `changes`.
    pub(super) async fn claim(
        &self,
        tx: &mut Transaction,
        channel: Channel,
        rows: &[QueueRow],
        routes: &mut Routes,
        changes: &mut Changes,
        now: Time,
    ) -> Result<Vec<SendJob>> {
        let catalogue = &routes.catalogue.clone();
        let mut due = load_details(&self.vault, catalogue, tx, rows, changes).await?;
        if channel == Channel::Email {
            due = gather_digests(&self.vault, tx, catalogue, due, changes, now).await?;
        }
        if routes.has_a_probe() {
            // Fewest attempts first. Otherwise a message that always fails could be used for every probe.
            due.sort_by_key(|due| due.row.attempts);
        }
        let (token, lease_until): (i64, _) = (rand::random(), now + self.config.lease);
        let quotas =
            Quotas::lock(tx, catalogue, channel, due.iter().map(|due| due.row.organisation).collect(), now).await?;
        let mut claim =
            Claim { engine: self, catalogue, routes, changes, quotas, inbox: InboxWriter::new(&self.vault), now };
        let (mut jobs, mut leased, mut readdressed) = (Vec::new(), Vec::new(), Vec::new());
        for mut due in due {
            let stored = due.stored_envelope(&self.vault);
            let plan = match due.row.doubt {
                Some(_) => claim.query_status(&due, stored.clone()),
                None => claim.decide_on(&mut due),
            };
            let Some((provider, kind, envelope)) = plan else { continue };
            let Due { mut row, event, target, digest, extras, .. } = due;
            let (id, message_id) = (row.id, message_id_of(&self.vault, &row, &event));
            if stored.as_ref() != Some(&envelope) {
                let sealed = self.vault.seal(Purpose::Envelope, &envelope);
                readdressed.push((id, sealed, self.vault.hash_address(row.organisation, &envelope.address)));
            }
            if matches!(kind, JobKind::Send(_)) && row.tried.0.contains(provider.name()) {
                row.tried.0.clear();
            }
            (row.leased_at, row.lease_token) = (Some(now), Some(token));
            row.lease_provider = Some(provider.name().clone());
            let refused_in = row.refused_by.as_ref().and_then(|Json(rounds)| rounds.get(provider.name()).copied());
            leased.push(row);
            let (catalogue, claimed_at) = (catalogue.clone(), Instant::now());
            jobs.push(SendJob {
                id,
                message_id,
                token,
                lease_until,
                claimed_at,
                provider,
                kind,
                refused_in,
                catalogue,
                event,
                target,
                envelope,
                digest,
                extras,
            });
        }
        claim.quotas.save(tx).await?;
        store::queue::lease(tx, &leased, lease_until).await?;
        store::deliveries::readdress(tx, &readdressed).await?;
        Ok(jobs)
    }
}

impl Claim<'_> {
    /// For a delivery to several addresses, chooses one and returns the keys of those that are left, with its key first.
    fn choose_address(&self, due: &mut Due) -> Option<Vec<String>> {
        let (channel, priority) = (due.row.id.channel, due.event.scenario.priority);
        if due.row.progress.is_none() {
            due.target.addresses(channel).nth(1)?;
        }
        let situation = Situation::new(self.catalogue, &due.event, &due.target);
        let Json(progress) = due.row.progress.get_or_insert_default();
        progress.put_back();
        let rank = |address: &str| {
            let key = hex::encode(&self.engine.vault.hash_address(due.row.organisation, address)[..6]);
            let is_down =
                !situation.providers_for(channel, address).any(|one| self.routes.is_working(one.name(), priority));
            Some(((progress.waits(&key)?, is_down), key, address.to_owned()))
        };
        let mut left = Vec::from_iter(situation.open_addresses(channel).filter_map(rank));
        left.sort_by_key(|(rank, ..)| *rank);
        due.target.chosen = left.first().map(|(.., address)| address.clone());
        Some(left.into_iter().map(|(_, key, _)| key).collect())
    }

    fn decide_on(&mut self, due: &mut Due) -> Option<JobPlan> {
        let left = self.choose_address(due);
        let situation = Situation::new(self.catalogue, &due.event, &due.target);
        let (row, expires_at) = (&due.row, situation.expires_at());
        let next = match due.decide(&situation, self.now) {
            _ if due.event.row.cancelled && row.resend.is_none() => Next::End(DeliveryStatus::Cancelled, None),
            Decision::Send | Decision::Paused(_) if left.as_ref().is_some_and(Vec::is_empty) => {
                Next::End(DeliveryStatus::Skipped, Some(Reason::NoAddress))
            }
            Decision::Wait { until, reason } => Next::Wait(until, Some(reason)),
            Decision::Skip(reason) => Next::End(DeliveryStatus::Skipped, Some(reason)),
            Decision::Expire => Next::End(DeliveryStatus::Expired, None),
            Decision::Paused(reason) => Next::Park(pause_gate(reason, &situation), expires_at),
            Decision::Send if row.id.channel == Channel::InApp => {
                self.put_in_inbox(row, &situation);
                return None;
            }
            Decision::Send if let Some(midnight) = self.quotas.spent_until(situation.organisation, self.now) => {
                let until = expires_at.map_or(midnight, |expiry| expiry.min(midnight));
                Next::Park(pause_gate(Reason::RateLimited, &situation), Some(until))
            }
            Decision::Send => match self.routes.take(ranked_providers(&situation, row.id, &row.tried.0), &situation) {
                Ok((provider, permit)) => {
                    self.quotas.charge(row.organisation);
                    let envelope = situation.envelope(row.id.channel).expect("without an address it is skipped");
                    due.row.ready_at.get_or_insert(self.now);
                    if let Some((Json(progress), left)) = due.row.progress.as_mut().zip(left) {
                        progress.begin(&left, due.row.retries);
                    }
                    return Some((provider, JobKind::Send(permit), envelope));
                }
                Err(gate) if already_waits_at(row, &gate) => return None,
                Err(gate) => Next::Park(gate, expires_at),
            },
        };
        let ready_at = (!self.is_held(due, &next)).then(|| row.ready_at.unwrap_or(self.now));
        self.changes.add(QueueRow { ready_at, ..row.clone() }, next, false);
        None
    }

    /// Whether the wait is deliberate, such as a pause. Fallbacks wait for that, but not for a provider's failure.
    fn is_held(&self, due: &Due, next: &Next) -> bool {
        let (event, channel) = (&due.event, due.row.id.channel);
        match next {
            Next::Park(gate, _) => {
                let template = PauseSubject::Template(event.row.template.clone(), channel);
                let organisation = self.catalogue.of(event.row.organisation);
                let pauses = &organisation.pauses;
                let is_paused = gate.reason == Some(Reason::Paused)
                    || pauses.get(&template).is_some_and(|pause| pause.actor != Actor::Belfry);
                let pauses_all = organisation.is_suspended()
                    || [PauseSubject::All, PauseSubject::Event(event.row.id)]
                        .iter()
                        .any(|all| pauses.contains_key(all));
                // An urgent message may fall back to any channel that is not paused.
                is_paused && (pauses_all || event.scenario.priority != Priority::Urgent)
            }
            _ => !due.follows_an_overdue_delivery(self.now),
        }
    }

    fn put_in_inbox(&mut self, row: &QueueRow, situation: &Situation<'_>) {
        match self.inbox.write(row.id.task, situation) {
            Ok((item, shortened)) => {
                self.changes.inbox.push(item);
                self.changes.add(row.clone(), Next::End(DeliveryStatus::Sent, None), shortened);
            }
            Err(error) => {
                self.changes.fail_to_render(&self.engine.vault, &situation.event.row, row, error, self.now);
            }
        }
    }

    /// A status query uses no concurrency slot or rate-limit token, and runs even during a pause.
    fn query_status(&mut self, due: &Due, envelope: Option<Envelope>) -> Option<JobPlan> {
        let Json(doubt) = due.row.doubt.as_ref()?;
        let provider = self
            .catalogue
            .of(due.row.organisation)
            .providers_on(due.row.id.channel)
            .find(|provider| *provider.name() == doubt.provider);
        if let Some((provider, envelope)) = provider.zip(envelope) {
            return Some((provider.clone(), JobKind::Ask { sent_at: doubt.sent_at }, envelope));
        }
        let situation = Situation::new(self.catalogue, &due.event, &due.target);
        doubt::resend_or_end(due.row.clone(), &situation, doubt.sent_at, self.changes, self.now);
        None
    }
}

/// A new gate with no reason only means that all slots are busy, so the delivery stays at its old gate.
fn already_waits_at(row: &QueueRow, new: &Gate) -> bool {
    row.gate.as_ref().is_some_and(|Json(old)| *old == Gate { reason: new.reason.or(old.reason), ..new.clone() })
}
