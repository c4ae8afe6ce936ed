//! The Moodle connector, against the recorded answers. The learners are 3 to 8, and the clock starts on 10 January.

use domain::view::connector::{CANVAS_PERMISSIONS, MOODLE_CAPABILITIES, MOODLE_FUNCTIONS};
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::source::Fault;
use testkit::source::moodle::{recorded, school};

use crate::harness::{Belfry, column};
use crate::sources::{changes, item, january, remove};

testkit::on_both_databases!(
    every_learner_has_their_true_date_and_state,
    a_reminder_goes_only_to_those_who_have_not_handed_in_by_then,
    a_move_or_a_deletion_is_told_and_hiding_is_not,
    news_is_told_once_and_only_when_it_is_released,
    overdue_work_is_chased_only_when_moodle_can_be_asked,
);

const NOBODY: [&str; 0] = [];

async fn every_learner_has_their_true_date_and_state(database: Database) {
    let (belfry, _moodle) = Belfry::with_moodle(database).await;
    let before = belfry.database.row_counts().await;
    let preview = belfry.try_sync(json!({"dry_run": true})).await;
    let first = json!({"due_at": "2027-01-12T09:00:00Z", "name": "Blue only", "course": "高等数学（二）", "at": "2027-01-13T09:00:00Z", "learners": 3});
    assert_eq!(preview["reminders"][0], first);
    let after = belfry.database.row_counts().await;
    assert!(
        ["recipients", "groups", "deadlines", "synced", "syncs"].iter().all(|table| before[*table] == after[*table])
    );

    assert_eq!(belfry.sync().await, changes(&preview));
    for (deadline, days) in [
        ("moodle-assign/1", "18 15 17 20 16 15+"),
        ("moodle-assign/2", "19+ 19+ 19 19 19 19"),
        ("moodle-assign/3", "21 21 21+ 21 21 21"),
        ("moodle-assign/5", "- - 13 13 13 -"),
        ("moodle-assign/7", "08+ 08+ 08 08 08 08"),
        ("moodle-assign/8", "18 - 20 26 20 20"),
        ("moodle-assign/9", "27 27 - - 27 -"),
        ("moodle-assign/10", "28 28 28 28 28 28"),
        ("moodle-assign/11", "29 29 29 29 29 29"),
        ("moodle-assign/12", "30 30+ 30 30 30 30"),
        ("moodle-quiz/1", "16 15+ 17 17 17 14"),
    ] {
        assert_eq!(belfry.days(deadline, 3..=8).await, days, "{deadline}");
    }
    // One is hidden, and one has no date. User 9's enrolment and user 10's account are suspended, and 11 teaches.
    for absent in
        ["deadlines/moodle-assign/4", "deadlines/moodle-assign/6", "recipients/9", "recipients/10", "recipients/11"]
    {
        belfry.get(&format!("/{absent}")).await.expect(404);
    }
    assert_eq!(belfry.get("/deadlines/moodle-assign/1").await.ok()["name"], "Limits & series");
    assert_eq!(belfry.members("moodle-course-2").await, ["3", "4", "5", "6", "7", "8"]);
    assert_eq!(belfry.members("moodle-group-1").await, ["3", "4", "7"]);
    for (id, fields) in [(4, json!(["王波", "zh-CN", "Asia/Shanghai"])), (6, json!(["Dev Desai", "en", null]))] {
        let learner = belfry.get(&format!("/recipients/{id}")).await.ok();
        assert_eq!(json!(["name", "locale", "time_zone"].map(|field| &learner[field])), fields);
    }
    assert_eq!(belfry.told("").await, NOBODY, "the first sync announces nothing");
    assert_eq!(belfry.sync().await, json!({}));
}

async fn a_reminder_goes_only_to_those_who_have_not_handed_in_by_then(database: Database) {
    let (belfry, moodle) =
        Belfry::with_source(database, "moodle", school(), json!({}), json!({"enabled": false})).await;
    belfry.sync().await;
    moodle.change("mod_assign_list_participants 5", |all| item(all, 6)["submissionstatus"] = "submitted".into());
    let submission = json!([{"userid": 6, "groupid": 0, "status": "submitted", "timemodified": january(12) - 300}]);
    moodle.change("mod_assign_get_submissions", |all| all["assignments"][3]["submissions"] = submission);
    belfry.after("45h").await;
    assert_eq!(belfry.told("").await, ["5", "7"]);
    let why = belfry.get("/explain?recipient=6&biz_type=moodle-assign&biz_id=5").await.ok()["summary"].to_string();
    assert!(why.contains("handed in on Moodle") && why.contains("08:55"), "{why}");

    // A reminder is worth more than the certainty that it is needed.
    moodle.inject(|_| Some(Fault::status(500)));
    belfry.after("22h").await;
    assert_eq!(belfry.told("").await, ["5", "5", "7", "7"]);
}

async fn a_move_or_a_deletion_is_told_and_hiding_is_not(database: Database) {
    let (belfry, moodle) = Belfry::with_moodle(database).await;
    belfry.sync().await;
    belfry.after("69h").await;
    assert_eq!(belfry.told("biz_type=moodle-quiz").await, ["8"]);
    moodle.change("mod_quiz_get_quizzes_by_courses", |all| all["quizzes"][0]["timeclose"] = january(19).into());
    moodle.change("mod_assign_list_participants 1", |all| item(all, 4)["grantedextension"] = true.into());
    moodle.set("mod_assign_get_submission_status 1 4", json!({"lastattempt": {"extensionduedate": january(25)}}));
    belfry.after("30m").await;
    assert_eq!(belfry.days("moodle-quiz/1", 3..=8).await, "16 15+ 17 17 17 19");
    assert_eq!(belfry.days("moodle-assign/1", [4]).await, "25");
    assert_eq!(belfry.told("template=deadline.moved").await, ["8"]);

    belfry.after("48h").await;
    let reminded = belfry.told("biz_type=moodle-assign&biz_id=1").await;
    assert_eq!(reminded, ["7"]);
    let hide = |all: &mut Value| {
        remove(&mut all["courses"][0]["assignments"], |one| one["id"] == 1);
        all["warnings"][0] = json!({"item": "module", "itemid": 2, "warningcode": "1"});
    };
    moodle.change("mod_assign_get_assignments", hide);
    belfry.after("30m").await;
    assert_eq!(belfry.days("moodle-assign/1", 3..=7).await, "- - - - -");
    belfry.after("23h").await;
    assert_eq!(belfry.told("biz_type=moodle-assign&biz_id=1").await, reminded);

    moodle.set("mod_assign_get_assignments", recorded("mod_assign_get_assignments.all"));
    belfry.sync().await;
    assert_eq!(belfry.days("moodle-assign/1", 3..=7).await, "18 25 17 20 16");
    belfry.after("1h").await;
    moodle.change("mod_assign_get_assignments", |all| {
        remove(&mut all["courses"][0]["assignments"], |one| one["id"] == 1)
    });
    assert_eq!(belfry.sync().await["deadlines_removed"], 1);
    assert!(belfry.told("template=deadline.cancelled").await.contains(&"5".to_owned()));
}

async fn news_is_told_once_and_only_when_it_is_released(database: Database) {
    let (belfry, moodle) = Belfry::with_moodle(database).await;
    // A token that sees hidden things, against the manual's advice.
    for function in ["core_course_get_courses_by_field", "mod_assign_get_assignments"] {
        moodle.set(function, recorded(&format!("{function}.sees_hidden")));
    }
    moodle.set("mod_assign_get_participant 4", json!({"duedate": january(12)}));
    belfry.sync().await;
    belfry.get("/deadlines/moodle-assign/4").await.expect(404);

    let (grades, hidden) =
        ("gradereport_user_get_grade_items 2", recorded("gradereport_user_get_grade_items.sees_hidden_emi"));
    moodle.change(grades, |all| all["usergrades"][3] = hidden["usergrades"][0].clone());
    let post = |id: u32, group: i32, start: i64| json!({"discussion": id, "subject": "Trip", "message": "<p>Bring <b>boots</b></p>", "groupid": group, "timestart": start, "timeend": 0});
    moodle.change("mod_forum_get_forum_discussions 1", |all| {
        all["discussions"].as_array_mut().unwrap().extend([post(2, 1, 0), post(3, -1, january(11))])
    });
    belfry.sync().await;
    assert_eq!(belfry.told("").await, ["3", "4", "7"]);
    assert_eq!(column(&belfry.learner("3").await.inbox().await, "body"), ["Bring boots"]);

    moodle.change(grades, |all| item(&mut all["usergrades"][3]["gradeitems"], 12)["gradeishidden"] = false.into());
    moodle.change("core_course_get_courses_by_field", |all| item(&mut all["courses"], 3)["visible"] = 1.into());
    let roster = moodle.state().answers["core_enrol_get_enrolled_users 2"][5].clone();
    moodle.set("core_enrol_get_enrolled_users 3", json!([roster]));
    moodle.set("core_course_get_contents 3", json!([]));
    moodle.change("mod_quiz_get_quizzes_by_courses", |all| all["warnings"] = json!([]));
    moodle.set("gradereport_user_get_grade_items 3", json!({"usergrades": []}));
    moodle.set("mod_assign_list_participants 13", json!([{"id": 8}]));
    moodle.set("mod_assign_get_participant 13", json!({"duedate": 0}));
    belfry.clock.advance("21h");
    for _ in 0..2 {
        belfry.sync().await;
    }
    assert_eq!(belfry.told("template=grade.released").await, ["7"]);
    assert_eq!(belfry.told("template=course.published").await, ["8"]);
    assert_eq!(belfry.told("biz_type=moodle-announcement&biz_id=3").await.len(), 6);
}

async fn overdue_work_is_chased_only_when_moodle_can_be_asked(database: Database) {
    let more = json!({"enabled": false, "remind_before": [], "remind_after": ["1h"]});
    let (belfry, moodle) =
        Belfry::with_source(database, "moodle", school(), json!({"tell": {"overdue": "guardians"}}), more).await;
    belfry.sync().await;
    for (learner, guardian) in [(5, "cruz"), (6, "desai")] {
        belfry.set_guardians(learner, &[guardian]).await;
    }
    moodle.inject(|_| Some(Fault::status(500)));
    belfry.after("70h").await;
    assert_eq!(belfry.told("").await, NOBODY);
    moodle.heal();
    moodle.change("mod_assign_list_participants 5", |all| item(all, 6)["submissionstatus"] = "submitted".into());
    belfry.after("10m").await;
    assert_eq!(belfry.learner("cruz").await.titles("").await, ["Overdue: Blue only"]);
    assert_eq!(belfry.learner("desai").await.titles("").await, NOBODY);
    assert_eq!(belfry.learner("5").await.titles("").await, NOBODY);
}

#[tokio::test]
async fn a_test_names_each_missing_function_and_capability() {
    let (belfry, moodle) = Belfry::with_moodle(Database::sqlite().await).await;
    let test = async || belfry.post("/connectors/source/test", json!({})).await.ok();
    assert_eq!(
        test().await,
        json!({"works": true, "errors": [], "warnings": [], "courses": [{"id": "2", "name": "高等数学（二）"}]})
    );

    moodle.change("core_webservice_get_site_info", |site| {
        remove(&mut site["functions"], |one| one["name"] == "mod_forum_get_forum_discussions")
    });
    for refused in ["mod_quiz_get_overrides 1", "gradereport_user_get_grade_items 2"] {
        moodle.set(refused, recorded("core_group_get_course_groups.error_missing_capability"));
    }
    let errors = test().await["errors"].to_string();
    assert!(
        ["function mod_forum_get_forum_discussions", "mod/quiz:viewoverrides", "moodle/grade:viewall"]
            .iter()
            .all(|name| errors.contains(name)),
        "{errors}"
    );

    for (fault, words) in
        [((403, ""), "turned off"), ((503, "<html>"), "maintenance"), ((200, "<html>"), "Check the address")]
    {
        moodle.inject(move |_| Some(Fault::Answer(fault.0, None, fault.1.to_owned())));
        assert!(test().await["errors"][0].as_str().unwrap().contains(words), "{words}");
    }
}

#[tokio::test]
async fn between_whole_reads_only_what_is_near_its_deadline_is_read() {
    let (belfry, moodle) = Belfry::with_moodle(Database::sqlite().await).await;
    let activities_read =
        || moodle.take_requests().iter().filter(|name| *name == "mod_assign_list_participants").count();
    belfry.after("1m").await;
    assert_eq!(activities_read(), 11);
    belfry.after("30m").await;
    assert_eq!(activities_read(), 0);
    belfry.after("22h").await;
    assert_eq!(activities_read(), 1);
    belfry.after("2h").await;
    assert!((5..11).contains(&activities_read()), "those of the next nine days, and a few others");
    belfry.sync().await;
    assert_eq!(activities_read(), 11);
}

#[test]
fn the_manual_lists_what_the_console_lists() {
    let manual = include_str!("../../../../docs/connectors.md");
    for name in [MOODLE_CAPABILITIES, MOODLE_FUNCTIONS, CANVAS_PERMISSIONS].iter().flat_map(|names| names.split(", ")) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}
