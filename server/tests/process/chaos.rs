//! A short chaos run, and that its checker misses nothing that is done to the evidence.

use anyhow::Result;
use domain::history::DeliveryStatus;
use domain::wire::history::{Attempt, Delivery};
use domain::{Channel, Period};
use trials::chaos::{self, Arrival, Evidence, Plan, Post, Rule, School, check};

use crate::BINARY;

#[test]
fn the_guarantees_hold_through_each_fault_on_sqlite() -> Result<()> {
    testkit::database::run(hold(false, 4))
}

#[test]
fn the_guarantees_hold_through_each_fault_on_postgres() -> Result<()> {
    testkit::database::run(hold(true, 8))
}

async fn hold(on_postgres: bool, rounds: usize) -> Result<()> {
    let plan = Plan { seed: 1, on_postgres, rounds, events_a_second: 10, with_sms: false };
    let evidence = chaos::run(BINARY.as_ref(), plan).await?;
    let findings = check(&evidence);
    assert!(findings.breaches.is_empty(), "after {:?}: {:#?}", evidence.failure_log.faults, findings.breaches);
    assert!(findings.acknowledged > evidence.posts.len() / 2, "{findings:?}");

    type Doctor = fn(&mut Evidence);
    let doctored: [(Rule, Doctor); 14] = [
        (Rule::Answers, |evidence| evidence.posts[0].wrong_answers.push("500".into())),
        (Rule::NothingLost, |evidence| {
            let event = evidence.posts.iter().find_map(|post| post.accepted.clone()).unwrap();
            evidence.tasks.retain(|(_, task)| task.event.to_string() != event);
        }),
        (Rule::Ends, |evidence| clean_mail(evidence).0.status = DeliveryStatus::Queued),
        (Rule::Once, |evidence| repeat(evidence, Channel::InApp, 1)),
        (Rule::Once, |evidence| {
            let (number, learner) = clean_mail(evidence).1;
            evidence.arrivals.push(Arrival { number, learner, channel: Channel::Email, ..evidence.arrivals[0] });
        }),
        (Rule::Fenced, |evidence| {
            let attempts = &mut clean_mail(evidence).0.attempts;
            let error = i18n::say(domain::Language::English, &domain::Phrase::new("attempt-lease-lapsed"));
            attempts.insert(0, Attempt { error: Some(error), ..attempts[0].clone() });
        }),
        (Rule::Expiry, |evidence| {
            let (post, before) = post_of_a_clean_mail(evidence);
            post.expires_at = Some(before);
        }),
        (Rule::Cancellation, |evidence| {
            let (post, before) = post_of_a_clean_mail(evidence);
            post.cancelled = Some((before, 0));
        }),
        (Rule::Isolation, |evidence| evidence.arrivals[0].school = School::North),
        (Rule::Isolation, |evidence| evidence.tasks[0].0 = School::North),
        (Rule::Files, |evidence| evidence.arrivals.iter_mut().for_each(|arrival| arrival.has_file = false)),
        (Rule::Questions, |evidence| evidence.answers.clear()),
        (Rule::Syncs, |evidence| evidence.syncs.done[0].1 -= 1),
        (Rule::Rate, |evidence| repeat(evidence, Channel::Wechat, 20)),
    ];
    for (rule, doctor) in doctored {
        let mut evidence = evidence.clone();
        doctor(&mut evidence);
        assert!(check(&evidence).breaches.iter().any(|breach| breach.rule == rule), "{rule:?} was missed");
    }
    Ok(())
}

fn repeat(evidence: &mut Evidence, channel: Channel, times: usize) {
    let first = *evidence.arrivals.iter().find(|arrival| arrival.channel == channel).unwrap();
    evidence.arrivals.extend(vec![first; times]);
}

/// One that went at the first try, with its number and its learner.
fn clean_mail(evidence: &mut Evidence) -> (&mut Delivery, (usize, usize)) {
    let mut mails = evidence.tasks.iter_mut().filter_map(|(_, task)| {
        let key = (task.biz_id.as_ref()?.parse().ok()?, task.recipient.as_ref()?.parse().ok()?);
        Some((task.deliveries.iter_mut().find(|delivery| delivery.channel == Channel::Email)?, key))
    });
    mails.find(|(mail, _)| mail.status == DeliveryStatus::Sent && mail.attempts.len() == 1).unwrap()
}

/// With an instant just before its send began.
fn post_of_a_clean_mail(evidence: &mut Evidence) -> (&mut Post, domain::Time) {
    let (mail, (number, _)) = clean_mail(evidence);
    let before = mail.attempts[0].at - Period::from_millis(1);
    (evidence.posts.iter_mut().find(|post| post.number == number).unwrap(), before)
}
