//! How two sources or two renderings differ, field by field and word by word.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use domain::message::Message;
use domain::template::TemplateSource;
use domain::wire::template::{Difference, DifferencePart, TextChange};
use domain::{Channel, Locale, pointer};
use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

/// After this time the diff is less detailed, but still correct.
const DIFF_TIMEOUT: Duration = Duration::from_millis(300);

/// Maps each JSON pointer to its text.
pub(super) type Fields = BTreeMap<String, String>;

pub(super) fn of_source(source: &TemplateSource) -> Fields {
    let mut json = json!(source);
    // Keyed by name, so that inserting a variable does not look like a change to all the later variables.
    let by_name = source.variables.iter().map(|variable| {
        let example = (!variable.example.is_null()).then(|| text(&variable.example));
        let (required, secret) = (variable.required.then_some(true), variable.secret.then_some(true));
        let facts = json!({"type": variable.r#type, "required": required, "secret": secret, "example": example, "labels": variable.labels});
        (variable.name.clone(), facts)
    });
    json["variables"] = Value::Object(by_name.collect());
    let mut fields = Fields::new();
    flatten(String::new(), &json, &mut fields);
    fields
}

pub(super) fn wording_of(source: &TemplateSource) -> Vec<(String, String)> {
    let mut fields = Fields::new();
    flatten("/content".to_owned(), &json!(source.content), &mut fields);
    let mut wording: Vec<_> = fields.into_iter().filter(|(_, text)| !text.is_empty()).collect();
    wording.sort_by_cached_key(|(pointer, _)| reading_order(pointer));
    wording
}

/// A sort key: by locale and channel, with a title before its body. Fields outside `/content` come last.
fn reading_order(pointer: &str) -> (bool, String, Option<usize>, bool) {
    match pointer.split('/').collect::<Vec<_>>()[..] {
        ["", "content", locale, channel, field, ..] => {
            let channel = Channel::ALL.iter().position(|each| each.as_str() == channel);
            (false, locale.to_owned(), channel, !["title", "subject", "text"].contains(&field))
        }
        _ => (true, String::new(), None, false),
    }
}

pub(super) fn of_messages(locale: &Locale, messages: &[Message]) -> Fields {
    let mut fields = Fields::new();
    for message in messages {
        let json = match message {
            Message::Email(mail) => json!({"subject": mail.subject, "body": mail.text}),
            Message::Wechat(card) => json!(card),
            Message::Sms(sms) => json!(sms),
            other => json!(other.as_plain()),
        };
        flatten(format!("/content/{locale}/{}", message.channel()), &json, &mut fields);
    }
    fields
}

fn flatten(at: String, json: &Value, fields: &mut Fields) {
    match json {
        Value::Null => {}
        Value::Object(members) => members.iter().for_each(|(key, member)| flatten(pointer(&at, key), member, fields)),
        Value::Array(items) => {
            (0..).zip(items).for_each(|(index, item)| flatten(format!("{at}/{index}"), item, fields))
        }
        _ => drop(fields.insert(at, text(json))),
    }
}

fn text(json: &Value) -> String {
    json.as_str().map_or_else(|| json.to_string(), str::to_owned)
}

pub(super) fn between(old: &Fields, new: &Fields) -> Vec<Difference> {
    let deadline = Instant::now() + DIFF_TIMEOUT;
    let difference = |pointer: &String| {
        let [old, new] = [old, new].map(|fields| fields.get(pointer).map_or("", String::as_str));
        (old != new).then(|| Difference { pointer: pointer.clone(), parts: parts(old, new, deadline) })
    };
    let mut pointers = Vec::from_iter(BTreeSet::from_iter(old.keys().chain(new.keys())));
    pointers.sort_by_cached_key(|pointer| reading_order(pointer));
    pointers.into_iter().filter_map(difference).collect()
}

fn parts(old: &str, new: &str, deadline: Instant) -> Vec<DifferencePart> {
    let mut parts: Vec<DifferencePart> = Vec::new();
    for word in TextDiff::configure().deadline(deadline).diff_unicode_words(old, new).iter_all_changes() {
        let change = match word.tag() {
            ChangeTag::Equal => TextChange::Same,
            ChangeTag::Delete => TextChange::Removed,
            ChangeTag::Insert => TextChange::Added,
        };
        match parts.last_mut().filter(|last| last.change == change) {
            Some(last) => last.text.push_str(word.value()),
            None => parts.push(DifferencePart { change, text: word.value().to_owned() }),
        }
    }
    parts
}
