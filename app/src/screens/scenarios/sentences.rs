//! Describes a scenario's policy in sentences.

use domain::Period;
use domain::scenario::{Cap, CapSubject, ChannelStep, DeliverTo, OnUnknown, OverCap, Priority, Scenario, When};

use crate::prelude::*;

/// Every policy field appears in a sentence, so the history can compare two revisions by their sentences.
pub fn sentences(scenario: &Scenario) -> Vec<String> {
    let at_once = scenario.channels.iter().filter(|step| step.when == When::Always);
    let at_once = listed(at_once.map(|step| word(step.channel)));
    let mut said = Vec::from_iter((!at_once.is_empty()).then(|| t!("policy-at-once", channels = at_once)));
    said.extend(scenario.channels.iter().filter_map(|step| condition(scenario, step)));
    said.extend(match scenario.deliver_to {
        DeliverTo::Learner => None,
        DeliverTo::Guardians => Some(t!("policy-to-guardians")),
        DeliverTo::Both => Some(t!("policy-to-both")),
    });
    said.push(match scenario.priority {
        Priority::Urgent => t!("policy-urgent"),
        Priority::Normal => t!("policy-normal"),
        Priority::Bulk => t!("policy-bulk"),
    });
    said.push(match &scenario.retry.0[..] {
        [] => t!("policy-one-try"),
        waits => t!("policy-retries", waits = listed(waits.iter().copied().map(period))),
    });
    said.push(match scenario.on_unknown {
        OnUnknown::Resend => t!("policy-resend"),
        OnUnknown::Hold => t!("policy-hold"),
    });
    said.push(match (scenario.expires_after.map(period), &scenario.expires_with) {
        (None, None) => t!("policy-no-expiry"),
        (Some(wait), None) => t!("policy-expires-after", wait = wait),
        (None, Some(name)) => t!("policy-expires-with", name = name),
        (Some(wait), Some(name)) => t!("policy-expires-either", wait = wait, name = name),
    });
    said.push(if scenario.mandatory { t!("policy-mandatory") } else { t!("policy-optional") });
    said.extend(scenario.latest_only.then(|| t!("policy-latest-only")));
    said.extend(scenario.quiet_hours.as_ref().map(|quiet| match scenario.priority {
        Priority::Urgent => t!("policy-quiet-ignored", from = quiet.from, to = quiet.to),
        Priority::Normal | Priority::Bulk => t!("policy-quiet", from = quiet.from, to = quiet.to),
    }));
    said.extend(scenario.cap.all().iter().map(cap));
    said
}

fn condition(scenario: &Scenario, step: &ChannelStep) -> Option<String> {
    let (channel, earlier) = (word(step.channel), listed(scenario.outside_before(step.channel).map(word)));
    Some(match (step.when, step.after) {
        (When::Always, _) => return None,
        (When::Fallback, _) if earlier.is_empty() => t!("policy-fallback-first", channel = channel),
        (When::Fallback, None) => t!("policy-fallback", channel = channel, earlier = earlier),
        (When::Fallback, Some(wait)) => {
            t!("policy-fallback-after", channel = channel, earlier = earlier, wait = period(wait))
        }
        (When::Unread, wait) => t!("policy-unread", channel = channel, wait = period(wait.unwrap_or_default())),
    })
}

fn cap(cap: &Cap) -> String {
    let then = match cap.then {
        OverCap::Skip => t!("policy-cap-skip"),
        OverCap::Delay => t!("policy-cap-delay"),
        OverCap::InAppOnly => t!("policy-cap-inbox"),
        OverCap::Reject => t!("policy-cap-reject"),
    };
    match cap.by {
        CapSubject::Recipient => t!("policy-cap-recipient", per = period(cap.per), then = then, #limit = cap.limit),
        CapSubject::Address => t!("policy-cap-address", per = period(cap.per), then = then, #limit = cap.limit),
    }
}

fn period(period: Period) -> String {
    match period.in_units() {
        (count, "d") => t!("policy-days", #count = count),
        (count, "h") => t!("policy-hours", #count = count),
        (count, "m") => t!("policy-minutes", #count = count),
        (count, "s") => t!("policy-seconds", #count = count),
        (count, _) => t!("policy-milliseconds", #count = count),
    }
}
