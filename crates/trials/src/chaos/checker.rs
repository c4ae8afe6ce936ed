//! Compares the posted events, the messages that arrived, and the history.

use std::collections::HashMap;

use domain::history::DeliveryStatus;
use domain::provider::Outcome;
use domain::wire::history::{Attempt, Delivery, Task};
use domain::{Channel, Period, PlatformId, Time};

use super::vendors::RATES;
use super::{Arrival, Evidence, LEASE, Post, School, VENDOR_TIMEOUT};

/// The rate limit's one second, minus the error from rounding each clock to milliseconds.
const WINDOW: Period = Period::from_millis(997);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// Each call is acknowledged, or gets 503 with `Retry-After`.
    Answers,
    /// An acknowledged event has one task for each recipient.
    NothingLost,
    /// Each delivery is sent, unless it expires or is cancelled.
    Ends,
    /// Each sent delivery arrived. Any other copy is explained by an `unknown` attempt.
    Once,
    /// A node that has lost its lease stores no outcome.
    Fenced,
    Expiry,
    Cancellation,
    Rate,
    /// A task is listed by its own organisation, and a message reaches only that one's vendors and inboxes.
    Isolation,
    /// A mail and an inbox item have their event's file, and no other has one.
    Files,
    /// An acknowledged answer is stored once.
    Questions,
    /// A sync that is done has stored its whole file.
    Syncs,
}

#[derive(Debug)]
pub struct Breach {
    pub rule: Rule,
    pub detail: String,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub breaches: Vec<Breach>,
    pub acknowledged: usize,
    pub deliveries: usize,
    /// The number of duplicate messages that vendors received.
    pub repeats: usize,
    /// Messages that a frozen node sent when it resumed. The time and rate rules do not apply to them.
    pub sent_after_freeze: usize,
}

impl Findings {
    fn require(&mut self, rule: Rule, holds: bool, detail: impl FnOnce() -> String) {
        if !holds {
            self.breaches.push(Breach { rule, detail: detail() });
        }
    }
}

pub fn check(evidence: &Evidence) -> Findings {
    let mut findings = Findings::default();
    let number = |id: &Option<PlatformId>| id.as_ref().and_then(|id| id.parse().ok()).unwrap_or_default();
    let mut tasks = HashMap::<(usize, usize), Vec<&Task>>::new();

    let schools: HashMap<usize, School> = evidence.posts.iter().map(|post| (post.number, post.school)).collect();
    for (school, task) in &evidence.tasks {
        findings.require(Rule::Isolation, schools.get(&number(&task.biz_id)) == Some(school), || {
            format!("{school:?} lists {task:?}")
        });
        tasks.entry((number(&task.biz_id), number(&task.recipient))).or_default().push(task);
    }
    let mut arrivals = HashMap::<(usize, usize, Channel), Vec<Time>>::new();
    for arrival @ Arrival { school, number, learner, channel, at, has_file } in &evidence.arrivals {
        findings.require(Rule::Isolation, schools.get(number) == Some(school), || format!("{arrival:?}"));
        let needs_file = *school == School::North && matches!(channel, Channel::InApp | Channel::Email);
        findings.require(Rule::Files, *has_file == needs_file, || format!("{arrival:?}"));
        arrivals.entry((*number, *learner, *channel)).or_default().push(*at);
    }

    let mut bound = HashMap::<Channel, Vec<Time>>::new();
    for post in &evidence.posts {
        findings.require(Rule::Answers, post.wrong_answers.is_empty(), || post.wrong_answers.join("; "));
        findings.acknowledged += usize::from(post.accepted.is_some());
        let stored = evidence.answers.get(&post.number).copied().unwrap_or_default();
        let allowed = usize::from(post.answered == Some(true))..=usize::from(post.answered.is_some());
        findings.require(Rule::Questions, allowed.contains(&stored), || {
            format!("{stored} answers are stored for {post:?}")
        });
        for &learner in &post.learners {
            let made = tasks.remove(&(post.number, learner)).unwrap_or_default();
            let is_kept = match (&post.accepted, &made[..]) {
                (Some(id), [task]) => task.event.to_string() == *id && task.deliveries.len() == post.channels.len(),
                (None, [] | [_]) => true,
                _ => false,
            };
            findings.require(Rule::NothingLost, is_kept, || {
                format!(
                    "number {}, acknowledged as {:?}, has for learner {learner}: {made:?}",
                    post.number, post.accepted
                )
            });
            for delivery in made.iter().flat_map(|task| &task.deliveries) {
                let mut copies = arrivals.remove(&(post.number, learner, delivery.channel)).unwrap_or_default();
                check_outcome(post, delivery, copies.len(), &mut findings);
                findings.sent_after_freeze += remove_copies_after_freeze(evidence, delivery, &mut copies);
                check_times(post, delivery, &copies, &mut findings);
                bound.entry(delivery.channel).or_default().extend(copies);
            }
        }
    }
    findings.require(Rule::Once, tasks.is_empty(), || format!("nobody asked for the tasks {:?}", tasks.keys()));
    findings.require(Rule::Once, arrivals.is_empty(), || format!("the history knows nothing of {arrivals:?}"));

    for (people, members) in &evidence.syncs.done {
        findings.require(Rule::Syncs, people == members, || format!("{members} of {people} people were stored"));
    }
    for (channel, limit) in RATES {
        let mut times = bound.remove(&channel).unwrap_or_default();
        times.sort();
        let burst = times.windows(limit + 1).find(|burst| burst[limit] - burst[0] < WINDOW);
        findings.require(Rule::Rate, burst.is_none(), || format!("{channel} took {burst:?}"));
    }
    findings
}

fn check_outcome(post: &Post, delivery: &Delivery, copies: usize, findings: &mut Findings) {
    findings.deliveries += 1;
    let is_rightly_ended = match delivery.status {
        DeliveryStatus::Sent | DeliveryStatus::Delivered => true,
        DeliveryStatus::Expired => post.expires_at.is_some(),
        DeliveryStatus::Cancelled => post.cancelling,
        DeliveryStatus::Unknown => post.expires_at.is_some() || post.cancelling,
        _ => false,
    };
    findings.require(Rule::Ends, is_rightly_ended, || format!("{delivery:?}"));

    let sent = usize::from(delivery.status.got_through());
    let in_doubt = delivery.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Unknown).count();
    let most = if delivery.channel == Channel::InApp { sent } else { sent + in_doubt };
    findings.require(Rule::Once, (sent..=most).contains(&copies), || format!("{copies} copies of {delivery:?}"));
    findings.repeats += copies.saturating_sub(1);

    let lease_expired = i18n::say(domain::Language::English, &domain::Phrase::new("attempt-lease-lapsed"));
    let is_lapse = |attempt: &Attempt| attempt.error.as_ref() == Some(&lease_expired);
    let mut lapses = delivery.attempts.iter().enumerate().filter(|(_, attempt)| is_lapse(attempt));
    let is_fenced =
        lapses.all(|(index, lapse)| delivery.attempts[index + 1..].iter().all(|later| later.at - lapse.at >= LEASE));
    findings.require(Rule::Fenced, is_fenced, || format!("an outcome dates from a lost lease: {delivery:?}"));
}

/// For each freeze during an attempt, removes one copy that arrived just after the freeze. Returns the number removed.
fn remove_copies_after_freeze(evidence: &Evidence, delivery: &Delivery, copies: &mut Vec<Time>) -> usize {
    let before = copies.len();
    for freeze in &evidence.failure_log.freezes {
        let was_caught = delivery.attempts.iter().any(|attempt| {
            let ended = attempt.at + Period::from_millis(attempt.duration_ms.into());
            let is_lapse = attempt.outcome == Outcome::Unknown && attempt.duration_ms == 0;
            attempt.at <= freeze.start && (ended >= freeze.end || is_lapse && attempt.at + LEASE >= freeze.start)
        });
        let on_waking = copies.iter().position(|at| (freeze.end..freeze.end + VENDOR_TIMEOUT).contains(at));
        if let Some(index) = on_waking.filter(|_| was_caught) {
            copies.remove(index);
        }
    }
    before - copies.len()
}

/// The history records when a send began. A stand-in records when it accepted the message, which it does at once.
fn check_times(post: &Post, delivery: &Delivery, copies: &[Time], findings: &mut Findings) {
    let began_by = |limit: Time| {
        let slack = if delivery.channel == Channel::InApp { Period::ZERO } else { VENDOR_TIMEOUT };
        delivery.attempts.iter().all(|attempt| attempt.at <= limit) && copies.iter().all(|at| *at <= limit + slack)
    };
    if let Some(expiry) = post.expires_at {
        findings.require(Rule::Expiry, began_by(expiry), || format!("{copies:?} after {expiry}: {delivery:?}"));
    }
    if let Some((at, already_sent)) = post.cancelled {
        // A delivery claimed before the cancellation counts as sent, and may start until its lease expires.
        let holds = match already_sent {
            0 => delivery.attempts.iter().all(|attempt| attempt.at <= at) && copies.iter().all(|copy| *copy <= at),
            _ => began_by(at + LEASE),
        };
        findings.require(Rule::Cancellation, holds, || format!("{copies:?} after {at}: {delivery:?}"));
    }
}
