//! Describes one delivery in a sentence. The matches are exhaustive, so a new status or reason needs its own sentence.

use std::collections::BTreeMap;

use domain::history::{DeliveryStatus, Reach, Reason};
use domain::provider::Outcome;
use domain::text::says_mailbox_is_full;
use domain::wire::history::{Attempt, Delivery, Task};
use domain::{Channel, Phrase, mask};
use i18n::Label;

use crate::people::Wording;
use crate::support::resend::check::{Blocker, ResendCheck};

pub(super) struct Told {
    pub sentence: Phrase,
    pub next_step: Option<Phrase>,
    pub urgency: Urgency,
}

/// Decides which delivery's next step is shown for the whole task. The first variant wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    WentWrong,
    Waits,
    WasLeftOut,
    GotThrough,
}

pub(crate) fn sentence(task: &Task, delivery: &Delivery, wording: &Wording) -> Phrase {
    tell(task, delivery, None, wording).sentence
}

/// `check` says whether a resend is possible, which affects the next step.
pub(super) fn tell(task: &Task, delivery: &Delivery, check: Option<&ResendCheck>, wording: &Wording) -> Told {
    let blocker = check.and_then(|check| check.blocker(true));
    let is_full = delivery.attempts.last().and_then(|last| last.error.as_deref()).is_some_and(says_mailbox_is_full);
    let (cause, remedy) = match delivery.reason {
        Some(Reason::Retry) if is_full => (Some(Phrase::new("because-mailbox-full")), None),
        Some(Reason::Unreachable | Reason::Undelivered) | None if is_full && delivery.status.is_final() => {
            (Some(Phrase::new("because-mailbox-full")), Some(Some(Phrase::new("step-empty-mailbox"))))
        }
        Some(Reason::Suppressed) if check.is_some_and(|check| check.is_reported_as_spam) => {
            (Some(Phrase::new("because-reported-as-spam")), Some(Some(Phrase::new("step-ask-about-spam"))))
        }
        reason => reason.map(because).unzip(),
    };
    let is_set_up = check.is_none_or(|check| check.channels_set_up.contains(&delivery.channel));
    let (sentence, own_step) = status_sentence(task, delivery, wording);
    let channel = match delivery.channel {
        Channel::InApp => Phrase::new("explain-inbox-message"),
        external => external.label(),
    };
    let sentence =
        sentence.nest("channel", channel).with("address", delivery.address.as_deref().unwrap_or(mask::HIDDEN));
    let bad_address = matches!(delivery.reason, Some(Reason::Unreachable | Reason::Suppressed));
    let urgency = match delivery.status {
        status if status.is_dead_letter() || bad_address => Urgency::WentWrong,
        _ if delivery.sandbox => Urgency::WasLeftOut,
        status if status.got_through() => Urgency::GotThrough,
        status if status.is_final() => Urgency::WasLeftOut,
        _ => Urgency::Waits,
    };
    let sentence = sentence.nest("because", cause.unwrap_or_else(|| Phrase::new("because-its-turn")));
    let is_corrected = check.is_some_and(|check| check.channels_corrected.contains(&delivery.channel))
        && (delivery.sandbox
            || bad_address
            || matches!(delivery.reason, Some(Reason::NoAddress | Reason::Undelivered)));
    let usual = match delivery.reason {
        _ if is_corrected => Some(Phrase::new("step-resend-now")),
        // The delivery will be sent without any action.
        Some(Reason::Capped) if !delivery.status.is_final() => None,
        // Staff cannot add a WeChat or a device, and an address is of no use on a channel that is not set up.
        Some(Reason::NoAddress) if matches!(delivery.channel, Channel::Wechat | Channel::Push) || !is_set_up => None,
        Some(Reason::Unreachable) if delivery.channel == Channel::Push => Some(Phrase::new("step-turn-push-on")),
        Some(Reason::NotConfigured) if task.reach() != Reach::NotReached => None,
        _ => remedy.unwrap_or(own_step).map(|step| step.nest("channel", delivery.channel.label())),
    };
    let was_missed = matches!(urgency, Urgency::WentWrong | Urgency::WasLeftOut);
    let is_for_operators =
        matches!(delivery.reason, Some(Reason::NotConfigured | Reason::RenderFailed | Reason::ContentRefused));
    let ends_in_a_resend = was_missed && usual.is_some() && !is_for_operators;
    let next_step = match blocker {
        Some(Blocker::Erased) => Some(Phrase::new("step-erased")),
        Some(Blocker::Replaced) => Some(Phrase::new("step-replaced")),
        Some(Blocker::Secret) if ends_in_a_resend => Some(Phrase::new("step-new-secret")),
        Some(Blocker::Expired(_)) if ends_in_a_resend || urgency == Urgency::WentWrong => {
            Some(Phrase::new("step-too-late"))
        }
        _ => usual,
    };
    Told { sentence: after_an_earlier_send(sentence, delivery, wording), next_step, urgency }
}

/// Mentions an earlier successful send, which the status of a resend would otherwise hide.
fn after_an_earlier_send(sentence: Phrase, delivery: &Delivery, wording: &Wording) -> Phrase {
    let is_about_that_send = delivery.status.got_through() || delivery.reason == Some(Reason::Undelivered);
    match delivery.attempts.iter().rfind(|attempt| attempt.outcome == Outcome::Sent && attempt.error.is_none()) {
        Some(Attempt { address: Some(address), at, .. }) if !is_about_that_send => Phrase::new("explain-sent-to-one")
            .nest("channel", delivery.channel.label())
            .with("address", address)
            .with("when", wording.when(*at))
            .nest("then", sentence),
        Some(sent) if !is_about_that_send => Phrase::new("explain-sent-before")
            .nest("channel", delivery.channel.label())
            .with("when", wording.when(sent.at))
            .nest("then", sentence),
        Some(_) if let missed @ [_, ..] = &missed_addresses(delivery)[..] => {
            Phrase::new("explain-not-to-all").nest("first", sentence).with("addresses", missed.join(", "))
        }
        _ => sentence,
    }
}

fn missed_addresses(delivery: &Delivery) -> Vec<&str> {
    let got_it: BTreeMap<&str, bool> = delivery
        .attempts
        .iter()
        .filter_map(|one| Some((one.address.as_deref()?, one.outcome == Outcome::Sent && one.error.is_none())))
        .collect();
    got_it.into_iter().filter(|(_, got_it)| !got_it).map(|(address, _)| address).collect()
}

/// Returns the sentence for the status, and the default next step.
fn status_sentence(task: &Task, delivery: &Delivery, wording: &Wording) -> (Phrase, Option<Phrase>) {
    let sent = delivery.attempts.iter().rev().find(|attempt| attempt.outcome == Outcome::Sent);
    let when = wording.when(sent.or(delivery.attempts.last()).map_or(task.send_at, |attempt| attempt.at));
    // Only a digest's carrier has attempts and their times.
    let is_in_anothers_digest = delivery.digest.is_some_and(|carrier| carrier != delivery.id);
    let (sentence, step) = match delivery.status {
        DeliveryStatus::Sent if delivery.sandbox => {
            (Phrase::new("explain-sandbox"), Some(Phrase::new("step-real-provider")))
        }
        status if is_in_anothers_digest && status.got_through() => {
            (Phrase::new("explain-in-digest"), Some(Phrase::new("step-check-address")))
        }
        status if is_in_anothers_digest && status.is_dead_letter() => {
            (Phrase::new("explain-digest-failed"), Some(Phrase::new("step-resend")))
        }
        DeliveryStatus::Sent if delivery.channel == Channel::InApp => match (delivery.reason, delivery.read_at) {
            (Some(_), _) => (Phrase::new("explain-inbox-gone"), None),
            (None, Some(at)) => (Phrase::new("explain-inbox-read").with("read", wording.when(at)), None),
            (None, None) => (Phrase::new("explain-inbox-unread"), Some(Phrase::new("step-open-inbox"))),
        },
        DeliveryStatus::Sent => (Phrase::new("explain-sent"), Some(Phrase::new("step-check-address"))),
        DeliveryStatus::Delivered => (Phrase::new("explain-delivered"), Some(Phrase::new("step-check-address"))),
        DeliveryStatus::Sending => (Phrase::new("explain-sending"), None),
        DeliveryStatus::Queued => match delivery.next_attempt_at.filter(|at| *at > wording.now) {
            Some(at) if Some(at) == task.expires_at => {
                (Phrase::new("explain-waiting-to-expire").with("expiry", wording.when(at)), None)
            }
            Some(at) => (Phrase::new("explain-waiting-until").with("next", wording.when(at)), None),
            None => (Phrase::new("explain-waiting"), None),
        },
        DeliveryStatus::Skipped => (Phrase::new("explain-skipped"), None),
        DeliveryStatus::Failed => (Phrase::new("explain-failed"), None),
        DeliveryStatus::Dead => {
            (Phrase::new("explain-dead").count("tries", delivery.attempts.len()), Some(Phrase::new("step-resend")))
        }
        DeliveryStatus::Unknown => (Phrase::new("explain-unknown"), Some(Phrase::new("step-ask-then-resend"))),
        DeliveryStatus::Cancelled => (Phrase::new("explain-cancelled"), None),
        DeliveryStatus::Expired => {
            let expiry = wording.when(task.expires_at.unwrap_or(task.send_at));
            (Phrase::new("explain-expired").with("expiry", expiry), Some(Phrase::new("step-too-late")))
        }
    };
    (sentence.with("when", when), step)
}

/// Returns the clause that explains a reason, and what staff can do about it.
fn because(reason: Reason) -> (Phrase, Option<Phrase>) {
    match reason {
        Reason::Scheduled => (Phrase::new("because-scheduled"), None),
        Reason::Retry => (Phrase::new("because-retry"), None),
        Reason::RateLimited => (Phrase::new("because-rate-limited"), None),
        Reason::QuietHours => (Phrase::new("because-quiet-hours"), None),
        Reason::Capped => (Phrase::new("because-capped"), Some(Phrase::new("step-capped"))),
        Reason::Digest => (Phrase::new("because-digest"), Some(Phrase::new("step-digest"))),
        Reason::TemplatePaused => (Phrase::new("because-template-paused"), Some(Phrase::new("step-template-paused"))),
        Reason::ProviderDown => (Phrase::new("because-provider-down"), Some(Phrase::new("step-provider-down"))),
        Reason::NoProvider => (Phrase::new("because-no-provider"), Some(Phrase::new("step-add-provider"))),
        Reason::Paused => (Phrase::new("because-paused"), Some(Phrase::new("step-paused"))),
        Reason::NoAddress => (Phrase::new("because-no-address"), Some(Phrase::new("step-add-address"))),
        Reason::NotConfigured => (Phrase::new("because-not-configured"), Some(Phrase::new("step-configure"))),
        Reason::NotFollowing => (Phrase::new("because-not-following"), Some(Phrase::new("step-follow"))),
        Reason::Unreachable => (Phrase::new("because-unreachable"), Some(Phrase::new("step-correct-address"))),
        Reason::Suppressed => (Phrase::new("because-suppressed"), Some(Phrase::new("step-lift-suppression"))),
        Reason::OptedOut => (Phrase::new("because-opted-out"), Some(Phrase::new("step-opt-in"))),
        Reason::NotNeeded => (Phrase::new("because-not-needed"), None),
        Reason::Combined => (Phrase::new("because-combined"), None),
        Reason::NoGuardian => (Phrase::new("because-no-guardian"), Some(Phrase::new("step-add-guardian"))),
        Reason::LinkEnded => (Phrase::new("because-link-ended"), None),
        Reason::Unreadable => (Phrase::new("because-unreadable"), Some(Phrase::new("step-unreadable"))),
        Reason::RenderFailed => (Phrase::new("because-render-failed"), Some(Phrase::new("step-fix-template"))),
        Reason::ContentRefused => (Phrase::new("because-content-refused"), Some(Phrase::new("step-fix-template"))),
        Reason::Undelivered => (Phrase::new("because-undelivered"), Some(Phrase::new("step-correct-address"))),
        Reason::Withdrawn => (Phrase::new("because-withdrawn"), None),
        Reason::Replaced => (Phrase::new("because-replaced"), None),
    }
}
