//! The seven scenarios that every install has.

use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, EXAM_AT, column};

testkit::on_both_databases!(each_takes_its_variables_and_speaks_both_languages_on_its_channels);

async fn each_takes_its_variables_and_speaks_both_languages_on_its_channels(database: Database) {
    let belfry = Belfry::start(database).await;
    for channel in ["email", "wechat", "sms"] {
        belfry.capture(channel).await;
    }
    let learners = [("en", 1), ("zh-CN", 2)].map(|(locale, id)| {
        json!({"id": id, "locale": locale, "email": format!("learner{id}@example.com"),
               "phone": format!("+861380000000{id}"), "wechat_openid": format!("oLearner{id}")})
    });
    for (scenario, required, channels) in [
        ("course.published", &["course_name"][..], "in_app email wechat"),
        ("exam.reminder", &["exam_name", "at"], "in_app email wechat"),
        ("certificate.issued", &["certificate_name"], "in_app email"),
        ("training.due", &["task_name", "at"], "in_app email wechat"),
        ("assignment.due", &["assignment_name", "at"], "in_app email wechat"),
        ("system.announcement", &["title", "body"], "in_app email"),
        ("calendar.event", &["event_name", "at"], "in_app email"),
        ("grade.released", &["activity_name", "course_name"], "in_app email"),
        ("account.verification_code", &["code"], "sms email"),
    ] {
        let mut event = json!({"scenario": scenario, "recipients": learners});
        let missing = belfry.post("/events", event.clone()).await.faults();
        assert_eq!(missing, Vec::from_iter(required.iter().map(|name| format!("/variables/{name}"))));

        event["variables"] = required.iter().map(|&name| (name, if name == "at" { EXAM_AT } else { "X1" })).collect();
        let id = belfry.accept(event.clone()).await;
        belfry.drain().await;
        assert_eq!(belfry.event(&id).await["tasks"]["succeeded"], 2, "{scenario}");
        let task = belfry.get(&format!("/tasks/{id}-1")).await.ok();
        assert_eq!(column(&task["deliveries"], "channel").join(" "), channels);
        let expiry = match scenario {
            "account.verification_code" => json!("2027-01-10T12:05:00Z"),
            _ if required.contains(&"at") => json!("2027-01-15T01:00:00Z"),
            _ => Value::Null,
        };
        assert_eq!(task["expires_at"], expiry, "{scenario}");

        event["dry_run"] = true.into();
        let run = belfry.post("/events", event).await.ok();
        // An announcement has no words of its own.
        for (reader, chinese) in [(0, false), (1, scenario != "system.announcement")] {
            for delivery in run["recipients"][reader]["deliveries"].as_array().unwrap() {
                let (words, content) = (delivery["content"].to_string(), &delivery["content"]);
                assert!(content.is_object() && !words.contains("{{"), "{delivery}");
                let worded = content["body"].as_str().or(content["text"].as_str());
                let has_chinese = |text: &str| text.contains(|c| ('一'..='龥').contains(&c));
                assert!(worded.is_none_or(|text| has_chinese(text) == chinese), "{delivery}");
            }
        }
    }
}
