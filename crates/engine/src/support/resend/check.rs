//! Checks whether a task's deliveries can be resent, and on which channels.

use std::collections::HashMap;

use domain::history::Reason;
use domain::wire::suppression::SuppressionCause;
use domain::{Channel, Phrase, PlatformId, Problem, TaskId, Time};
use store::Reader;

use crate::catalogue::Catalogue;
use crate::delivery::{Personal, Situation, Target, is_erased, load_events, unique_key};
use crate::people::load_recipients;
use crate::{Result, Vault, isolate};

#[derive(Clone)]
pub(crate) struct ResendCheck {
    /// The most permanent blocker comes first.
    blockers: Vec<Blocker>,
    /// The recipient whose stored address a resend would use. `None` if the event gave a one-off address.
    pub recipient: Option<PlatformId>,
    /// The external channels that have wording and a provider.
    pub channels_set_up: Vec<Channel>,
    pub channels_addressed: Vec<Channel>,
    /// The channels that now have a new or changed address, or a real provider instead of a sandbox.
    pub channels_corrected: Vec<Channel>,
    pub is_reported_as_spam: bool,
    pub rank: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Blocker {
    Erased,
    /// Staff can change an address, so they could read a secret by resending it to themselves.
    Secret,
    /// A later task has the same key. Only the platform knows whether the earlier content is still correct.
    Replaced,
    Expired(Time),
}

impl ResendCheck {
    pub fn blocker(&self, by_staff: bool) -> Option<Blocker> {
        self.blockers.iter().copied().find(|one| by_staff || !matches!(one, Blocker::Secret | Blocker::Replaced))
    }
}

impl Blocker {
    pub fn refusal(self) -> Problem {
        Problem::conflict(match self {
            Self::Erased => Phrase::new("problem-resend-erased"),
            Self::Secret => Phrase::new("problem-resend-secret"),
            Self::Replaced => Phrase::new("problem-resend-replaced"),
            Self::Expired(at) => Phrase::new("problem-resend-expired").with("at", at),
        })
    }
}

/// Omits tasks that cannot be read.
#[crate::boxed]
pub(crate) async fn check_resends(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    ids: &[TaskId],
    now: Time,
) -> Result<HashMap<TaskId, ResendCheck>> {
    let (checks, _) = isolate!(ids, |ids| load_resend_checks(vault, catalogue, db, ids, now).await)?;
    Ok(checks.into_iter().flatten().collect())
}

async fn load_resend_checks(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    ids: &[TaskId],
    now: Time,
) -> Result<HashMap<TaskId, ResendCheck>> {
    let tasks = store::tasks::find(db, ids).await?;
    let events = load_events(vault, catalogue, db, tasks.iter().map(|task| task.id.event()).collect()).await?;
    let recipients: Vec<_> = tasks.iter().filter_map(|task| task.recipient).collect();
    let recipients = load_recipients(vault, db, &recipients).await?;
    let mut found = Vec::new();
    for task in tasks {
        let Some(event) = events.get(&task.id.event()) else { continue };
        let recipient = task.recipient.and_then(|id| recipients.get(&id)).cloned();
        let target = Target::new(recipient, Personal::of_task(vault, &event.template, &task)?);
        found.push((unique_key::of(vault, event, &target), task, event, target));
    }
    let keys = Vec::from_iter(found.iter().filter_map(|(key, ..)| key.as_deref()));
    let holders: HashMap<String, TaskId> = store::tasks::holding(db, &keys).await?.into_iter().collect();
    let deliveries: HashMap<_, _> =
        store::deliveries::of_tasks(db, ids).await?.into_iter().map(|row| (row.id, row)).collect();
    let hash =
        |target: &Target, channel| target.address(channel).map(|address| vault.hash_address(catalogue.id(), address));
    let mailboxes = Vec::from_iter(found.iter().filter_map(|(.., target)| hash(target, Channel::Email)));
    let mut complaints = store::suppressions::of(db, &mailboxes).await?;
    complaints.retain(|row| row.cause == SuppressionCause::Complained);

    let checks = found.into_iter().map(|(key, task, event, target)| {
        let (situation, external) = (Situation::new(catalogue, event, &target), || Channel::EXTERNAL.iter().copied());
        let is_set_up = |&on: &Channel| situation.has_wording(on) && catalogue.providers_on(on).next().is_some();
        let channels_set_up = external().filter(is_set_up).collect();
        let channels_addressed = external().filter(|&on| target.address(on).is_some()).collect();
        let is_corrected = |&on: &Channel| match (deliveries.get(&task.id.on(on)), hash(&target, on)) {
            (Some(row), Some(_)) if row.status.got_through() => catalogue.providers_on(on).any(|one| !one.is_sandbox()),
            (Some(row), Some(_)) if row.reason == Some(Reason::NoAddress) => true,
            (Some(row), Some(_)) => row
                .address_hash
                .as_ref()
                .is_some_and(|tried| target.addresses(on).all(|one| vault.hash_address(catalogue.id(), one) != *tried)),
            _ => false,
        };
        let channels_corrected = external().filter(is_set_up).filter(is_corrected).collect();
        let mailbox = hash(&target, Channel::Email);
        let is_reported_as_spam = complaints.iter().any(|row| Some(&row.address_hash) == mailbox.as_ref());
        let Target { recipient, personal, .. } = target;
        let blockers = [
            is_erased(&task, recipient.as_deref(), &event.row).then_some(Blocker::Erased),
            event.template.source().variables.iter().any(|variable| variable.secret).then_some(Blocker::Secret),
            key.and_then(|key| holders.get(&key)).filter(|holder| **holder > task.id).map(|_| Blocker::Replaced),
            task.expires_at.or(event.row.expires_at).filter(|expiry| *expiry <= now).map(Blocker::Expired),
        ];
        let one_off = personal.is_some_and(|personal| personal.to != Default::default());
        let check = ResendCheck {
            blockers: blockers.into_iter().flatten().collect(),
            recipient: recipient.filter(|_| !one_off).map(|recipient| recipient.platform_id.clone()),
            channels_set_up,
            channels_addressed,
            channels_corrected,
            is_reported_as_spam,
            rank: event.scenario.priority.rank(),
        };
        (task.id, check)
    });
    Ok(checks.collect())
}
