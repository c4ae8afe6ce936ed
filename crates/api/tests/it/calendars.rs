//! The iCalendar connector. The clock starts on 10 January 2027.

use reqwest::Method;
use serde_json::json;
use testkit::database::Database;
use testkit::source::{Answers, SourceServer, moodle};

use crate::harness::Belfry;
use crate::sources::assert_ended;

testkit::on_both_databases!(occurrences_follow_moves_and_cancellations);

/// Each event's lines are separated by spaces.
fn feed(events: &[&str]) -> String {
    let events =
        String::from_iter(events.iter().map(|lines| {
            format!("BEGIN:VEVENT\r\n{}\r\nEND:VEVENT\r\n", lines.replace(' ', "\r\n").replace('_', " "))
        }));
    format!("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{events}END:VCALENDAR\r\n")
}

async fn start(database: Database, feed: String) -> (Belfry, SourceServer) {
    let overrides =
        engine::Overrides { time_zone: Some(jiff::tz::TimeZone::get("Asia/Shanghai").unwrap()), ..Default::default() };
    let (belfry, server) = (
        Belfry::start_with(database, overrides).await,
        SourceServer::start(Answers::from([("/secret.ics".into(), feed.into())])).await,
    );
    belfry.change_members(Method::PUT, "class", [1, 2]).await;
    let settings = json!({"url": format!("{}/secret.ics", server.url()), "groups": ["class"]});
    let saved = belfry
        .put("/connectors/source", json!({"kind": "icalendar", "settings": settings, "enabled": false}))
        .await
        .ok();
    assert!(!saved.to_string().contains("secret.ics"));
    (belfry, server)
}

async fn coming(belfry: &Belfry) -> Vec<String> {
    let all = belfry.get("/deadlines").await.ok()["items"].take();
    all.as_array()
        .unwrap()
        .iter()
        .map(|one| format!("{} {}", &one["at"].as_str().unwrap()[5..16], one["biz_id"].as_str().unwrap()))
        .collect()
}

async fn occurrences_follow_moves_and_cancellations(database: Database) {
    let weekly = "UID:lab SUMMARY:Lab DTSTART;TZID=Europe/London:20270315T090000 RRULE:FREQ=WEEKLY;COUNT=4 EXDATE;TZID=Europe/London:20270322T090000";
    let others = [
        "UID:form SUMMARY:Form DTSTART;VALUE=DATE:20270120",
        "UID:talk SUMMARY:Talk DTSTART;TZID=W._Europe_Standard_Time:20270121T100000",
    ];
    let (exam, past) = ("UID:exam SUMMARY:Exam DTSTART:20270111T090000Z", "UID:past DTSTART:20270101T090000Z");
    let (belfry, server) = start(database, feed(&[weekly, others[0], others[1], exam, past])).await;
    belfry.sync().await;
    let unmoved = ["01-20T15:59 form", "01-21T09:00 talk", "03-15T09:00 lab:20270315"];
    assert_eq!(
        coming(&belfry).await,
        [&["01-11T09:00 exam"], &unmoved[..], &["03-29T08:00 lab:20270329", "04-05T08:00 lab:20270405"]].concat()
    );
    assert_eq!(belfry.learner("1").await.titles("").await, ["Reminder: Exam"]);

    let moved = "UID:lab SUMMARY:Lab RECURRENCE-ID;TZID=Europe/London:20270329T090000 DTSTART:20270330T120000Z";
    let dropped = "UID:lab RECURRENCE-ID:20270405T080000Z DTSTART:20270405T080000Z STATUS:CANCELLED";
    server.set(
        "/secret.ics",
        feed(&[weekly, moved, dropped, others[0], others[1], &format!("{exam} STATUS:CANCELLED")]).into(),
    );
    assert_eq!(belfry.sync().await, json!({"deadlines_changed": 1, "deadlines_removed": 2}));
    assert_eq!(coming(&belfry).await, [&unmoved[..], &["03-30T12:00 lab:20270329"]].concat());
    assert_eq!(belfry.told("template=deadline.cancelled").await, ["1", "2"]);
}

#[tokio::test]
async fn a_broken_or_endless_feed_is_refused_and_cancels_nothing() {
    let recorded = moodle::recorded_text("calendar_export.amy.ics");
    let (belfry, server) = start(Database::sqlite().await, recorded.clone()).await;
    assert_eq!(belfry.sync().await, json!({"deadlines_added": 10}));
    assert_eq!(
        belfry.get("/deadlines/icalendar/4@moodle.example.com").await.ok()["name"],
        "Limits & series - Override (Due date)"
    );
    for (text, status, words) in [
        ("Invalid authentication".to_owned(), "failed", "whole iCalendar file"),
        (recorded[..recorded.rfind("BEGIN:VEVENT").unwrap()].to_owned(), "failed", "whole iCalendar file"),
        (feed(&["UID:a DTSTART:20270111T090000Z RRULE:FREQ=SECONDLY"]), "failed", "more than 20"),
        (feed(&[]), "done", ""),
        (feed(&["UID:a DTSTART:20270311T090000Z"]), "held", "10 of 10 coming deadlines"),
        (format!("\u{feff}{}", recorded.replace("\r\n", "\n").replace("UID:4@", "UID:40@")), "done", ""),
    ] {
        server.set("/secret.ics", text.into());
        assert_ended(&belfry.try_sync(json!({})).await, status, words);
        assert_eq!(coming(&belfry).await.len(), 10, "{words}");
    }
}

#[tokio::test]
async fn no_event_is_lost_for_lacking_a_uid_or_starting_outside_its_rule() {
    let events = [
        "SUMMARY:Lab DTSTART:20270120T090000Z",
        "SUMMARY:Lab DTSTART:20270121T090000Z",
        "UID:a DTSTART:20270122T090000Z RRULE:FREQ=WEEKLY;BYDAY=MO;UNTIL=20270126",
    ];
    let (belfry, _server) = start(Database::sqlite().await, feed(&events)).await;
    belfry.sync().await;
    assert_eq!(Vec::from_iter(coming(&belfry).await.iter().map(|one| &one[3..5])), ["20", "21", "22", "25"]);
}

#[tokio::test]
async fn an_event_whose_key_changes_is_not_cancelled() {
    let (belfry, server) = start(Database::sqlite().await, feed(&["UID:a SUMMARY:Lab DTSTART:20270110T130000Z"])).await;
    for (event, titles) in [
        ("UID:a SUMMARY:Lab DTSTART:20270110T130000Z", &["Reminder: Lab"][..]),
        ("UID:a SUMMARY:Lab DTSTART:20270110T130000Z RRULE:FREQ=WEEKLY;COUNT=3", &["Reminder: Lab"]),
        ("UID:b SUMMARY:Lab DTSTART:20270110T130000Z RRULE:FREQ=WEEKLY;COUNT=3", &["Reminder: Lab"]),
        ("UID:b SUMMARY:Lab DTSTART:20270112T130000Z RRULE:FREQ=WEEKLY;COUNT=3", &["New time: Lab", "Reminder: Lab"]),
    ] {
        server.set("/secret.ics", feed(&[event]).into());
        belfry.sync().await;
        assert_eq!(
            (belfry.sync().await, belfry.learner("1").await.titles("").await),
            (json!({}), Vec::from_iter(titles.iter().map(ToString::to_string))),
            "{event}"
        );
    }
}
