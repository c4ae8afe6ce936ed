use channels::{Adapter, Outgoing, Reply};
use domain::message::{EmailMessage, Message};
use domain::provider::{ProviderKind, ProviderSettings};
use domain::request::{Fault, Faults};
use domain::{Language, Period, Phrase, Time};
use serde_json::Value;

pub const MESSAGE_ID: &str = "0123456789abcdef0123456789abcdef";
/// 2027-01-15T17:30:00Z, which is already the next day in China.
pub const NOW: Time = Time::from_millis(1_800_034_200_000);
/// For tests that wait for it to run out.
pub const SHORT: Period = Period::seconds(1);

pub fn build(kind: ProviderKind, settings: Value, timeout: Period) -> Result<Adapter, Vec<Fault>> {
    let mut faults = Faults::default();
    let settings =
        ProviderSettings::parse(kind, settings.as_object().unwrap().clone(), &mut faults);
    assert!(faults.is_empty(), "{faults:?}");
    Adapter::new(&settings, timeout)
}

pub fn adapter(kind: ProviderKind, settings: Value) -> Adapter {
    build(kind, settings, Period::seconds(30)).unwrap()
}

pub fn with(mut settings: Value, changes: Value) -> Value {
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    settings
}

pub fn outgoing<'a>(address: &'a str, message: &'a Message) -> Outgoing<'a> {
    Outgoing {
        address,
        name: None,
        message,
        message_id: MESSAGE_ID,
        now: NOW,
        expires_at: None,
        unsubscribe_url: None,
        receipt_url: None,
    }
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
