//! Sample data for `serve --demo`, created through the same operations as real data.

mod canvas;

use domain::view::access::Assignment;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use domain::wire::group::MembersChange;
use domain::{Channel, Loose, Period, Role, Scope, Secret, Time};
use engine::{Config, Engine, Expected};
use rand::distr::{Alphanumeric, SampleString};
use serde_json::{Value, json};

const ADMINISTRATOR: &str = "admin@example.com";
const LEARNER: &str = "9527";
const CONNECTOR: &str = "canvas";

/// Adds the sample data if the install is empty. Returns the instructions to print.
pub async fn prepare(engine: &Engine, config: Config) -> anyhow::Result<String> {
    let caller = engine.command_line();
    // The password and the API key cannot be read back, so each start creates new ones.
    let password = Secret::from(Alphanumeric.sample_string(&mut rand::rng(), 14));
    let canvas = canvas::start().await?;
    if engine.begin_demo(&caller).await? {
        engine.create_staff(&caller, ADMINISTRATOR, &password, &Assignment::of(&[Role::Admin])).await?;
        fill(config, engine.now(), &canvas).await?;
    } else {
        engine.set_staff_password(&caller, ADMINISTRATOR, &password).await?;
        reconnect(engine, &canvas).await?;
    }
    let key = engine.create_key(&caller, "demo", &[Scope::Send, Scope::Read], None).await?;
    let for_a_week = Loose::parse(json!({"expires_in": "7d"}));
    let issued = engine.issue_token(&caller, &LEARNER.parse().expect("a plain id"), for_a_week).await?;
    let (inbox, course) = (issued.inbox_url, engine.link(&format!("{}?token={}", crate::pages::COURSE, issued.token)));
    let variables = json!({"exam_name": "Linear Algebra", "at": on_the_hour(engine.now() + Period::days(7))});
    let event = json!({"scenario": "exam.reminder", "recipients": [LEARNER], "variables": variables});
    Ok(format!(
        "Sign in: {ADMINISTRATOR} / {}\nInbox: {inbox}\nCourse page: {course}\n\n\
         Post an event, then look at the inbox and the console:\n\
         curl {} -H 'Authorization: Bearer {}' -H 'Content-Type: application/json' -d '{event}'",
        password.expose(),
        engine.link("/api/v1/events"),
        key.expose(),
    ))
}

/// Simulates the last seven days with a fake clock.
async fn fill(config: Config, now: Time, canvas: &str) -> anyhow::Result<()> {
    let clock = Arc::new(AtomicI64::new((now - Period::days(7)).millis()));
    let reading = clock.clone();
    let engine = Engine::open(Config {
        clock: Some(Arc::new(move || Time::from_millis(reading.load(Ordering::Relaxed)))),
        ..config
    })
    .await?;
    let caller = engine.command_line();
    let web_push = Loose::parse(json!({"kind": "web_push", "settings": {}}));
    engine.save_provider(&caller, &"web-push".parse().expect("a plain code"), web_push).await?;
    for channel in [Channel::Email, Channel::Wechat, Channel::Sms] {
        let name = format!("sandbox-{channel}").parse().expect("a plain code");
        engine
            .save_provider(&caller, &name, Loose::parse(json!({"kind": "capture", "settings": {"channel": channel}})))
            .await?;
    }
    engine.save_recipients(&caller, Loose::parse(json!({"recipients": learners()}))).await?;
    let settings = json!({"url": format!("{canvas}/{}", on_the_hour(now).millis()), "token": "sample", "tell": {"deadlines": "both", "overdue": "guardians"}});
    let connector = json!({"kind": "canvas", "settings": settings, "remind_after": ["24h"]});
    engine.save_connector(&caller, CONNECTOR, Loose::parse(connector), Expected::Nothing).await?;
    engine.report_bounce(&caller, Loose::parse(json!({"email": canvas::BOUNCING}))).await?;
    for (hours_ago, event) in history(now) {
        clock.store((now - Period::hours(hours_ago)).millis(), Ordering::Relaxed);
        engine.post_event(&caller, Loose::parse(event)).await?;
        engine.drain().await?;
    }
    plan_ahead(&engine, now).await?;
    engine.close().await;
    Ok(())
}

/// The stand-in has another port at each start. A connector that somebody has pointed elsewhere is left alone.
async fn reconnect(engine: &Engine, canvas: &str) -> engine::Result<()> {
    let caller = engine.command_line();
    let stored = engine.connectors(&caller).await?.items.into_iter().find(|one| *one.name == *CONNECTOR);
    let url = stored
        .as_ref()
        .and_then(|stored| stored.settings.url.as_ref()?.strip_prefix("http://127.0.0.1:")?.split_once('/'));
    let Some((stored, (_, began))) = stored.as_ref().zip(url) else { return Ok(()) };
    let mut connector = json!({"kind": stored.kind, "settings": stored.settings, "every": stored.every, "remind_before": stored.remind_before, "remind_after": stored.remind_after});
    (connector["settings"]["url"], connector["settings"]["token"]) =
        (format!("{canvas}/{began}").into(), "sample".into());
    engine.save_connector(&caller, CONNECTOR, Loose::parse(connector), Expected::Anything).await.map(drop)
}

/// Creates a class, and an exam deadline for it whose reminders are in the future.
async fn plan_ahead(engine: &Engine, now: Time) -> engine::Result<()> {
    let (caller, id) = (engine.command_line(), |text: &str| text.parse().expect("a plain id"));
    let members = Loose::parse(json!({"recipients": [9527, 9528, 9529, 9531, 9533]}));
    engine.change_members(&caller, &id("statistics-101"), MembersChange::Replace, members).await?;
    let exam = json!({"scenario": "exam.reminder", "at": on_the_hour(now + Period::days(10)), "remind_before": ["24h", "60m"],
                      "groups": ["statistics-101"], "variables": {"exam_name": "Introduction to Statistics"}});
    engine.save_deadline(&caller, (&id("exam"), &id("10087")), Loose::parse(exam)).await.map(drop)
}

fn learners() -> Vec<Value> {
    let (english, chinese) = (("en", "Europe/London"), ("zh-CN", "Asia/Shanghai"));
    let names = [
        ("Alex", english),
        ("李明", chinese),
        ("王芳", chinese),
        ("Priya", ("en", "Asia/Kolkata")),
        ("张伟", chinese),
        ("Sam", ("en", "America/New_York")),
        ("陈静", chinese),
        ("Noor", english),
    ];
    let learner = |((name, (locale, zone)), id): ((&str, (&str, &str)), u32)| {
        // Some learners have no address, so that the history contains skipped deliveries.
        let email = (id % 4 != 1).then(|| format!("learner{id}@example.com"));
        let openid = (locale == "zh-CN").then(|| format!("oSampleOpenId{id}"));
        json!({"id": id, "name": name, "locale": locale, "time_zone": zone, "email": email, "wechat_openid": openid})
    };
    names.into_iter().zip(9527..).map(learner).collect()
}

/// Events, each with how many hours ago it was posted.
fn history(now: Time) -> Vec<(i64, Value)> {
    let in_days = |days| on_the_hour(now + Period::days(days));
    let event = |scenario: &str, (biz_type, biz_id): (&str, u32), recipients: &[u32], variables: Value| {
        json!({"scenario": scenario, "biz_type": biz_type, "biz_id": biz_id, "recipients": recipients,
               "everyone": recipients.is_empty(), "variables": variables})
    };
    let course = json!({"course_name": "Introduction to Statistics", "url": "https://learn.example.com/courses/311"});
    let certificate =
        json!({"certificate_name": "Laboratory Safety", "url": "https://learn.example.com/certificates/58"});
    let upgrade = json!({"title": "Planned upgrade on Sunday", "body": "The platform is closed from 02:00 to 03:00."});
    let exam = json!({"exam_name": "Calculus II", "at": in_days(3), "url": "https://learn.example.com/exams/10086"});
    let mut tomorrow =
        event("training.due", ("training", 7), &[9528, 9530], json!({"task_name": "数据保护培训", "at": in_days(5)}));
    tomorrow["send_at"] = json!(in_days(1));
    let code = json!({"scenario": "account.verification_code", "variables": {"code": "482913"},
                      "recipients": [{"id": 9528, "to": {"phone": "+8613800138000"}}]});
    vec![
        (120, event("course.published", ("course", 311), &[], course)),
        (75, event("certificate.issued", ("certificate", 58), &[9527, 9529, 9532], certificate)),
        (50, event("system.announcement", ("notice", 12), &[], upgrade)),
        (30, event("exam.reminder", ("exam", 10085), &[9531], json!({"exam_name": "大学物理", "at": in_days(-2)}))),
        (
            26,
            event(
                "assignment.due",
                ("assignment", 904),
                &[9527, 9528, 9534],
                json!({"assignment_name": "Problem set 6", "at": in_days(2)}),
            ),
        ),
        (5, code),
        (3, tomorrow),
        (1, event("exam.reminder", ("exam", 10086), &[9527, 9528, 9529, 9530, 9533], exam)),
    ]
}

fn on_the_hour(time: Time) -> Time {
    time.floor(Period::hours(1))
}
