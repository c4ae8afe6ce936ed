//! Syncs that are cut off at random, while the source changes. Nobody may be wrongly removed, or told twice.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::task::Poll;

use domain::wire::connector::SyncRequest;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::source::{Fault, SourceServer, moodle};

use crate::canvas::{self, COURSE};
use crate::harness::Belfry;
use crate::sources::{item, january, remove};

testkit::on_both_databases!(moodle_ends_in_the_right_state, canvas_ends_in_the_right_state);

const SEEDS: u64 = 2;
const STEPS: u32 = 14;

/// What the source holds.
#[derive(Default)]
struct Truth {
    enrolled: BTreeSet<u32>,
    done: BTreeSet<u32>,
    /// The day of January on which the activity is due.
    day: i64,
    posts: u32,
}

struct Platform {
    kind: &'static str,
    learners: [u32; 6],
    group: &'static str,
    deadline: &'static str,
    show: fn(&SourceServer, &Truth),
}

async fn moodle_ends_in_the_right_state(database: Database) {
    let show = |source: &SourceServer, truth: &Truth| {
        let mut answers = moodle::school();
        let mut change = |key: &str, change: &dyn Fn(&mut Value)| change(answers.get_mut(key).unwrap());
        change("core_enrol_get_enrolled_users 2", &|all| {
            remove(all, |one| one["id"] != 11 && truth.enrolled.iter().all(|id| one["id"] != *id))
        });
        change("mod_assign_get_assignments", &|all| {
            remove(&mut all["courses"][0]["assignments"], |one| one["id"] != 10 && one["id"] != 11);
            item(&mut all["courses"][0]["assignments"], 10)["duedate"] = january(truth.day).into();
        });
        for id in 3..=8 {
            change(&format!("mod_assign_get_participant 10 {id}"), &|one| one["duedate"] = january(truth.day).into());
            change("mod_assign_list_participants 10", &|all| {
                item(all, id)["submissionstatus"] = if truth.done.contains(&id) { "submitted" } else { "new" }.into()
            });
        }
        let post = |id| json!({"discussion": id, "subject": "News", "message": "Read", "groupid": -1, "timestart": 0, "timeend": 0});
        change("mod_forum_get_forum_discussions 1", &|all| all["discussions"] = (0..=truth.posts).map(post).collect());
        source.state().answers = answers;
    };
    walk(
        database,
        Platform {
            kind: "moodle",
            learners: [3, 4, 5, 6, 7, 8],
            group: "moodle-course-2",
            deadline: "moodle-assign/10",
            show,
        },
    )
    .await;
}

async fn canvas_ends_in_the_right_state(database: Database) {
    let show = |source: &SourceServer, truth: &Truth| {
        source.state().answers = canvas::school();
        let due = format!("2027-01-{}T09:00:00Z", truth.day);
        let enrolments = truth.enrolled.iter().map(|id| json!({"user_id": id, "type": "StudentEnrollment"}));
        source.set(&format!("{COURSE}/enrollments"), enrolments.collect());
        source.change(&format!("{COURSE}/assignments"), |all| all[0]["due_at"] = json!(due));
        let dates = Value::from_iter(truth.enrolled.iter().map(|id| (id.to_string(), json!({"due_at": due}))));
        source.set(&format!("{COURSE}/effective_due_dates"), json!({"1": dates}));
        let work = |id| json!({"assignment_id": 1, "user_id": id, "submitted_at": truth.done.contains(id).then_some("2027-01-09T00:00:00Z")});
        source.set(&format!("{COURSE}/students/submissions"), truth.enrolled.iter().map(work).collect());
        source.set("/api/v1/announcements", (0..=truth.posts).map(|id| json!({"id": id, "title": "News"})).collect());
    };
    walk(
        database,
        Platform {
            kind: "canvas",
            learners: [1, 2, 3, 4, 5, 6],
            group: "canvas-course-1",
            deadline: "canvas-assignment/1",
            show,
        },
    )
    .await;
}

async fn walk(database: Database, platform: Platform) {
    let Platform { kind, learners, group, deadline, show } = platform;
    let (belfry, source) = Belfry::with_source(
        database,
        kind,
        Default::default(),
        json!({}),
        json!({"enabled": false, "remind_before": ["30d"]}),
    )
    .await;
    let mut truth = Truth { enrolled: learners.into(), day: 20, ..Truth::default() };
    show(&source, &truth);
    belfry.sync().await;
    let mut endings = BTreeSet::new();
    for seed in 0..SEEDS {
        let mut random = StdRng::seed_from_u64(seed);
        for step in 0..STEPS {
            let before = belfry.members(group).await;
            // The first learner never leaves, so that the course is never empty.
            let (learner, toggle) = (learners[random.random_range(1..6)], |set: &mut BTreeSet<u32>, id| {
                _ = set.remove(&id) || set.insert(id)
            });
            match random.random_range(0..4) {
                0 => toggle(&mut truth.enrolled, learner),
                1 => toggle(&mut truth.done, learner),
                2 => truth.day = 20 + i64::from(seed as u32 * STEPS + step) % 11,
                _ => truth.posts += 1,
            }
            show(&source, &truth);
            endings.insert(cut_off_sync(&belfry, &source, &mut random).await);
            source.heal();
            belfry.after("1m").await;
            let after = belfry.members(group).await;
            let mut lost = before.iter().filter(|id| !after.contains(id));
            assert!(
                lost.all(|id| !truth.enrolled.contains(&id.parse().unwrap())),
                "seed {seed}, step {step}: {before:?}, {after:?}"
            );
            assert_ne!(belfry.days(deadline, [learners[0]]).await, "-", "seed {seed}, step {step}");
        }
        let accept = belfry.try_sync(json!({})).await["accept"].take();
        assert_eq!(belfry.try_sync(json!({"accept": accept})).await["status"], "done");
        assert_eq!(belfry.members(group).await, Vec::from_iter(truth.enrolled.iter().map(u32::to_string)));
        let days =
            truth.enrolled.iter().map(|id| format!("{}{}", truth.day, if truth.done.contains(id) { "+" } else { "" }));
        assert_eq!(belfry.days(deadline, truth.enrolled.clone()).await, Vec::from_iter(days).join(" "), "seed {seed}");
        assert_eq!(belfry.sync().await, json!({}));
        let news = belfry.told(&format!("template=course.announcement&recipient={}", learners[0])).await;
        assert_eq!(news.len(), truth.posts as usize, "seed {seed}");
    }
    let tasks = belfry.tasks("limit=1000").await;
    let sent = tasks.as_array().unwrap().iter().filter(|task| task["template"] != "deadline.moved");
    let sent = Vec::from_iter(sent.map(|task| {
        json!(["recipient", "template", "biz_type", "biz_id", "occasion"].map(|field| &task[field])).to_string()
    }));
    assert_eq!(BTreeSet::from_iter(&sent).len(), sent.len(), "somebody was told twice");
    assert_eq!(belfry.told("template=deadline.cancelled").await, [""; 0]);
    assert!(["done", "failed", "killed"].iter().all(|ending| endings.contains(ending)), "{endings:?}");
}

/// A kill drops the sync at one of its awaits, which may be inside a transaction, and leaves its lease to lapse.
async fn cut_off_sync(belfry: &Belfry, source: &SourceServer, random: &mut StdRng) -> &'static str {
    let (mut faults, silenced) = (StdRng::seed_from_u64(random.random()), Arc::new(tokio::sync::Notify::new()));
    let (rate, hung) = ([0., 0.1, 0.3][random.random_range(0..3)], silenced.clone());
    source.inject(move |_| {
        let fault = match faults.random_range(0..8) {
            0 => Fault::status(500),
            1 | 2 => Fault::throttled(0),
            3 => Fault::Silence,
            _ => Fault::Empty,
        };
        let fault = faults.random_bool(rate).then_some(fault);
        matches!(fault, Some(Fault::Silence)).then(|| hung.notify_one());
        fault
    });
    let ((engine, caller), name) = (belfry.command_in("default"), "source".parse().unwrap());
    let mut sync = Box::pin(engine.sync_connector(&caller, &name, SyncRequest::default().into()));
    let mut polls_left = if rate == 0. && random.random_bool(0.7) { random.random_range(10..90) } else { u32::MAX };
    let until_killed = std::future::poll_fn(|context| {
        polls_left -= 1;
        if polls_left == 0 { Poll::Ready(None) } else { sync.as_mut().poll(context).map(Some) }
    });
    tokio::select! {
        ended = until_killed => ended.map_or("killed", |result| result.unwrap().status.as_str()),
        () = silenced.notified() => "killed",
    }
}
