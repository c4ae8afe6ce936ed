use channels::{Context, Networks, Outgoing, Reply};
use domain::message::{EmailMessage, Message};
use domain::{Fault, Faults, Language, Period, Phrase, Time};
use serde_json::{Value, json};

pub type Adapter = Box<dyn channels::Adapter>;

pub const MESSAGE_ID: &str = "0123456789abcdef0123456789abcdef";
/// 2027-01-15T17:30:00Z, which is already the next day in China.
pub const NOW: Time = Time::from_millis(1_800_034_200_000);
/// For tests that wait for it to run out.
pub const SHORT: Period = Period::seconds(1);

pub fn build(kind: &str, settings: Value, timeout: Period) -> Result<Adapter, Vec<Fault>> {
    let (vendor, mut faults) = (channels::vendor(kind).unwrap(), Faults::default());
    let mut settings = settings.as_object().unwrap().clone();
    (vendor.generate)(&mut settings);
    let context =
        Context { timeout, networks: &Networks::ANY, public_url: &"https://belfry.example.com".parse().unwrap() };
    vendor.build(&settings, context, &mut faults).ok_or_else(|| faults.into_iter().collect())
}

pub fn adapter(kind: &str, settings: Value) -> Adapter {
    build(kind, settings, Period::seconds(30)).unwrap()
}

pub fn with(mut settings: Value, changes: Value) -> Value {
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    settings
}

pub fn outgoing<'a>(address: &'a str, message: &'a Message) -> Outgoing<'a> {
    Outgoing::new(address, message, MESSAGE_ID, NOW)
}

pub fn mail(subject: &str, text: &str, html: &str) -> Message {
    Message::Email(EmailMessage { subject: subject.into(), text: text.into(), html: html.into() })
}

pub async fn send_mail(adapter: &Adapter) -> Reply {
    adapter.send(&outgoing("li.wei@example.com", &mail("Exam", "At nine", "<p>At nine</p>"))).await
}

pub fn english(phrase: &Phrase) -> String {
    let said = i18n::say(Language::English, phrase);
    assert_ne!(said, phrase.code, "an argument is missing");
    said
}

pub fn error(reply: &Reply) -> String {
    english(reply.error.as_ref().unwrap())
}

pub const PHONE: &str = "+8613800001234";
pub const OPENID: &str = "oLearner-9527-abcdefghijklmn";
pub const RECEIPT_URL: &str = "https://belfry.example.com/callbacks/main";
/// Holds what the vendors' encodings disagree on.
pub const EXAM: &str = "高等数学 A*B~C+D&E=100%";

pub fn sms_text(text: &str) -> Message {
    serde_json::from_value(json!({
        "channel": "sms", "text": text,
        "aliyun": {"template_code": "SMS_1", "params": {"exam": text}},
        "tencent": {"template_id": "1", "params": [text]},
    }))
    .unwrap()
}

pub fn wechat_message() -> Message {
    serde_json::from_value(json!({
        "channel": "wechat", "template_id": "T1", "fields": {"thing1": EXAM},
        "url": "https://example.com/exam", "mini_program": {"app_id": "wx-mini", "page": "pages/exam?id=1"},
    }))
    .unwrap()
}

/// Sends whichever the adapter takes: an SMS or a WeChat message.
pub async fn send(adapter: &Adapter) -> Reply {
    let (sms, wechat) = (sms_text(EXAM), wechat_message());
    let outgoing = if adapter.wechat_binder().is_none() { outgoing(PHONE, &sms) } else { outgoing(OPENID, &wechat) };
    adapter.send(&Outgoing { receipt_url: Some(RECEIPT_URL), ..outgoing }).await
}
