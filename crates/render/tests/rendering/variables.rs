use domain::Channel;
use domain::message::Message;
use render::{Input, Reader, Template};
use serde_json::{Value, json};

use crate::harness::{LAYOUT, inbox, source};

fn read(template: &Template, given: Value) -> (render::Variables, Vec<String>) {
    let (variables, faults) = template.variables(given.as_object().unwrap());
    (variables, faults.iter().map(|fault| format!("{} {}", fault.pointer, fault.detail.code)).collect())
}

#[test]
fn each_wrong_type_is_a_fault() {
    let given = json!({"x": true, "n": "3", "flag": 1, "at": "2027-01-15T09:00:00",
        "url": "javascript:alert(1)", "items": {}, "course": []});
    let (variables, faults) = read(&inbox(""), given);
    assert!(variables.json().is_empty());
    let expected = [
        "/x render-fault-text",
        "/n render-fault-number",
        "/flag fault-boolean",
        "/at fault-time-offset",
        "/url render-fault-url",
        "/items fault-list",
        "/course fault-object",
    ];
    assert_eq!(faults, expected);
    for url in ["", "/exams", "//example.com", "http:example.com", "https://", "https://a\nb", "ftp://a"] {
        assert_eq!(read(&inbox(""), json!({"url": url})).1, ["/url render-fault-url"], "{url}");
    }
}

#[test]
fn only_what_is_declared_and_given_is_kept() {
    let given = json!({"x": 7, "n": null, "other": 1, "at": "1970-01-01T08:00:01+08:00"});
    let (variables, faults) = read(&inbox(""), given);
    assert!(faults.is_empty());
    assert_eq!(json!(variables.json()), json!({"x": 7, "at": "1970-01-01T08:00:01+08:00"}));
    assert_eq!(variables.time("at").unwrap().millis(), 1_000);
}

#[test]
fn a_recipients_own_variables_are_laid_over_the_events() {
    let mut source = source(json!({"en": {"in_app": {"title": "{{ x }} {{ n }}"}}}));
    source.variables[..3].iter_mut().for_each(|variable| variable.required = true);
    let template = Template::compile(source).unwrap();
    let shared = &read(&template, json!({"x": "Exam", "n": 1})).0;
    let personal = Some(&read(&template, json!({"x": "Resit", "n": null, "flag": "wrong"})).0);
    assert_eq!(template.missing(shared, None), ["flag"]);
    assert!(template.missing(shared, personal).is_empty());

    let (locale, zone) = (&Default::default(), &jiff::tz::TimeZone::UTC);
    let reader = Reader { id: None, name: None, locale, zone };
    let input = Input {
        shared,
        personal,
        reader,
        about: Default::default(),
        layout: &LAYOUT,
        unsubscribe_url: None,
        hide_secrets: false,
    };
    let message = template.render(Channel::InApp, &input).unwrap().message;
    assert!(matches!(message, Message::InApp(item) if item.title == "Resit 1"));
}
