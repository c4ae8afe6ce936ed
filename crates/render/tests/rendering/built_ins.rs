use domain::brand::Brand;
use domain::message::Message;
use render::{Layout, SmsEncoding, Template, built_in, check, sms_parts};
use serde_json::Value;

use crate::harness::{LAYOUT, Sending};

fn shown(message: Message) -> String {
    match message {
        Message::Email(mail) => format!("{}\n\n{}", mail.subject, mail.text),
        Message::Wechat(card) => format!("{:?}\n{:?}", card.fields, card.url),
        Message::Sms(sms) => sms.text.unwrap(),
        other => other.as_plain().map(|item| format!("{}\n{}\n{:?}", item.title, item.body, item.link)).unwrap(),
    }
}

#[test]
fn they_pass_every_check_without_a_warning() {
    assert_eq!(built_in().len(), 14);
    for built_in in built_in() {
        assert_eq!(check(&built_in.template, &LAYOUT), [], "{}", built_in.code);
        assert_eq!(built_in.scenario.template, built_in.code);
        let has_time = built_in.template.variables.iter().any(|variable| variable.name == "at");
        assert_eq!(built_in.scenario.expires_with.as_deref(), has_time.then_some("at"));
    }
    for (code, notice) in render::built_in_notices() {
        assert_eq!(check(&notice, &LAYOUT), [], "{code}");
    }
}

#[test]
fn they_read_well_in_both_languages_with_and_without_what_is_optional() {
    for locale in ["en", "zh-CN"] {
        let mut page = String::new();
        for built_in in built_in() {
            let template = Template::compile(built_in.template).unwrap();
            let all = template.examples().json().clone();
            let mut least = all.clone();
            least.remove("url");
            for step in built_in.scenario.channels {
                let mut said = Vec::new();
                for (name, given) in [(Some("Li Wei"), &all), (None, &least)] {
                    let sending = Sending { name, locale, ..Sending::default() };
                    let rendered = sending.render(&template, step.channel, Value::Object(given.clone())).unwrap();
                    assert!(!rendered.shortened);
                    said.push(shown(rendered.message));
                }
                said.dedup();
                page += &format!("=== {} {}\n{}\n\n", built_in.code, step.channel, said.join("\n~~~\n"));
            }
        }
        insta::assert_snapshot!(locale, page);
    }
}

#[test]
fn a_whole_mail_carries_the_brand() {
    let brand = Brand {
        name: "Riverside Academy".into(),
        logo_url: Some("https://learn.example.com/logo.png".into()),
        colour: Some("#0f766e".into()),
        footer: [("en".parse().unwrap(), "Riverside Academy\n1 College Road".into())].into(),
        ..Brand::default()
    };
    let layout = &Layout::new(&brand).unwrap();
    let template = Template::compile(built_in().remove(1).template).unwrap();
    let unsubscribe_url = Some("https://belfry.example.com/unsubscribe/abc");
    let sending = Sending { name: Some("Li Wei"), layout, unsubscribe_url, ..Sending::default() };
    let mail = sending.mail(&template, Value::Object(template.examples().json().clone()));
    insta::assert_snapshot!(mail.html);
}

#[test]
fn a_verification_code_is_one_sms() {
    let template = Template::compile(built_in().pop().unwrap().template).unwrap();
    for (locale, sign, encoding) in
        [("en", None, SmsEncoding::Gsm7), ("zh-CN", Some("河畔学院"), SmsEncoding::Mainland)]
    {
        let given = serde_json::json!({"code": "482916"});
        let sending = Sending { locale, ..Sending::default() };
        let text = shown(sending.render(&template, domain::Channel::Sms, given).unwrap().message);
        let counted = sms_parts(&text, sign);
        assert_eq!((counted.encoding, counted.parts), (encoding, 1));
    }
}
