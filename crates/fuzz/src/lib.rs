//! Each function gives any bytes to one parser. It may refuse them, but must not panic, hang or run out of memory.

use std::io::Cursor;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use channels::{Adapter, CallbackRequest, Context, Networks};
use domain::view::letter::{Letter, Words};
use domain::{Faults, Period, Time};
use futures::FutureExt;
use render::document::{Node, from_source, to_source};
use render::{Layout, LetterTemplate};
use roster::{Cells, Roster};
use serde_json::{Value, json};

pub type Parser = fn(&[u8]);

/// Each has a folder of that name in `seeds`.
pub const PARSERS: [(&str, Parser); 6] = [
    ("roster", roster),
    ("template", template),
    ("document", document),
    ("smtp", channels::classify_smtp_replies),
    ("bounce", |bytes| drop(channels::read_bounces(bytes))),
    ("callback", callback),
];

static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    Layout::new(&serde_json::from_value(json!({"name": "School"})).expect("it is a brand")).expect("it is valid")
});

fn roster(bytes: &[u8]) {
    if let Ok(mut roster) = Roster::open(Cursor::new(bytes), &Default::default()) {
        roster.warnings();
        _ = roster.entries(|_, _, _| ControlFlow::Continue(()));
    }
    _ = roster::read_sheets(Cursor::new(bytes), None, Cells::AsShown);
}

/// The check compiles each field, and renders it with the examples.
fn template(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let variable = |name, kind, example: Value| json!({"name": name, "type": kind, "example": example});
    let format = if text.starts_with('<') { "html" } else { "markdown" };
    let source = json!({
        "name": "A", "category": "course", "default_locale": "en",
        "variables": [variable("x", "text", "a <b>".into()), variable("n", "number", 3.into()), variable("at", "datetime", "2027-01-15T09:00:00Z".into())],
        "content": {"en": {"email": {"subject": "A", "format": format, "body": text}, "sms": {"text": text}}},
    });
    render::check(&serde_json::from_value(source).expect("it is a template"), &LAYOUT);
}

/// The bytes are the editor's JSON, or else a template's source.
fn document(bytes: &[u8]) {
    let json = serde_json::from_slice(bytes).unwrap_or_else(|_| json!(from_source(&String::from_utf8_lossy(bytes))));
    let Some(document) = Node::read(&json) else { return };
    from_source(&to_source(&document));
    let words = Words { subject: json.clone(), body: json, ..Words::default() };
    let letter = Letter { words: vec![words], ..Letter::default() };
    render::check(&LetterTemplate::new(&letter, &Default::default(), &mut Faults::default()).source, &LAYOUT);
}

fn callback(body: &[u8]) {
    static ADAPTERS: LazyLock<[Box<dyn Adapter>; 3]> = LazyLock::new(|| {
        [
            ("aliyun_sms", json!({"access_key_id": "a", "access_key_secret": "b", "sign_name": "c", "callback_token": TOKEN})),
            ("tencent_sms", json!({"secret_id": "a", "secret_key": "b", "sdk_app_id": "1", "sign_name": "c", "callback_token": TOKEN})),
            ("twilio", json!({"account_sid": format!("AC{:032}", 0), "auth_token": "b", "from": "+15555550100"})),
        ]
        .map(adapter)
    });
    let (query, headers) = (format!("token={TOKEN}"), [("X-Twilio-Signature".to_owned(), "a".to_owned())]);
    let request =
        CallbackRequest { method: "POST", url: LOOPBACK, query: &query, headers: &headers, body, now: Time::default() };
    for adapter in ADAPTERS.iter() {
        _ = adapter.callback(&request).now_or_never().expect("it asks nobody");
    }
    _ = channels::read_forwarded_wechat_event(body);
}

const TOKEN: &str = "a-token-that-is-long-enough";
const LOOPBACK: &str = "http://127.0.0.1:1";

fn adapter((kind, mut settings): (&str, Value)) -> Box<dyn Adapter> {
    settings["base_url"] = LOOPBACK.into();
    let (networks, public_url) =
        (Networks::new(&["127.0.0.1/32".parse().expect("a network")]), LOOPBACK.parse().expect("a URL"));
    let (context, mut faults) =
        (Context { timeout: Period::seconds(1), networks: &networks, public_url: &public_url }, Faults::default());
    let built =
        channels::vendor(kind).expect("a vendor").build(settings.as_object().expect("an object"), context, &mut faults);
    built.unwrap_or_else(|| panic!("{faults:?}"))
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    const MUTANTS: usize = 60;

    #[test]
    fn no_parser_panics_at_its_seeds_or_their_mutants() {
        let mut random = StdRng::seed_from_u64(1);
        for (name, parse) in super::PARSERS {
            let mut files =
                Vec::from_iter(std::fs::read_dir(format!("seeds/{name}")).unwrap().map(|file| file.unwrap().path()));
            files.sort();
            assert!(!files.is_empty());
            for seed in files.iter().map(|file| std::fs::read(file).unwrap()) {
                parse(&seed);
                for _ in 0..MUTANTS {
                    let [at, from] = [(); 2].map(|()| random.random_range(0..seed.len()));
                    let [cut, copied] =
                        [at, from].map(|start| start..seed.len().min(start + random.random_range(0..12)));
                    let mutant = [&seed[..cut.start], &seed[copied], &seed[cut.end..]].concat();
                    assert!(std::panic::catch_unwind(|| parse(&mutant)).is_ok(), "{name}: {}", mutant.escape_ascii());
                }
            }
        }
    }
}
