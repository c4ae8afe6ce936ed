//! The visual editor's documents: as a template's source, and as letters.

use domain::view::letter::{Letter, Words};
use domain::{Channel, Faults, message::Message};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use render::document::{Node, from_source, to_source};
use render::{LetterTemplate, Template};
use serde_json::{Value, json};

use crate::harness::{Sending, content, mail};

fn text() -> impl Strategy<Value = String> {
    let pieces = "a¦ ¦  ¦考¦，¦🎓¦{{¦}}¦{%¦{#¦{¦*¦**¦_¦~~¦`¦[¦]¦(¦)¦!¦<b>¦<br>¦&amp;¦&¦;¦\\¦|¦#¦-¦+¦=¦>¦1.¦2)¦:¦\"¦\u{3000}¦\u{10ff3c}";
    prop::collection::vec(prop::sample::select(Vec::from_iter(pieces.split('¦'))), 1..5)
        .prop_map(|pieces| pieces.concat())
}

fn line() -> impl Strategy<Value = Vec<Value>> {
    let all = vec!["link", "bold", "italic", "strike"];
    let marks = (prop::sample::subsequence(all, 0..3), text()).prop_map(|(marks, path)| {
        Vec::from_iter(marks.into_iter().map(
            |mark| json!({"type": mark, "attrs": {"href": format!("https://example.com/{}", path.replace("{{", ""))}}),
        ))
    });
    let node = (0..10, text(), marks).prop_map(|(kind, text, marks)| match kind {
        0 => json!({"type": "hardBreak"}),
        1 => json!({"type": "field", "attrs": {"name": "recipient.name"}, "marks": marks}),
        2 => json!({"type": "image", "attrs": {"src": "https://example.com/a.png", "alt": text}, "marks": marks}),
        _ => json!({"type": "text", "text": text, "marks": marks}),
    });
    prop::collection::vec(node, 0..5)
}

fn holding(kind: &'static str, content: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    (prop::collection::vec(content, 1..4), 1..4)
        .prop_map(move |(content, n)| json!({"type": kind, "attrs": {"start": n}, "content": content}))
}

fn document() -> impl Strategy<Value = Value> {
    let paragraph = || line().prop_map(|line| json!({"type": "paragraph", "content": line}));
    let leaf = prop_oneof![
        5 => paragraph(),
        1 => line().prop_map(|line| json!({"type": "heading", "attrs": {"level": 2}, "content": line})),
        1 => Just(json!({"type": "horizontalRule"})),
        1 => holding("table", holding("tableRow", holding("tableCell", paragraph()))),
    ];
    let block = leaf.prop_recursive(2, 12, 3, |inner| {
        let item = || holding("listItem", inner.clone());
        prop_oneof![holding("blockquote", inner.clone()), holding("bulletList", item()), holding("orderedList", item())]
    });
    holding("doc", block)
}

/// Without white space, which the layout adds and removes.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn shown(html: &str) -> String {
    let text = String::from_iter(html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)));
    squeezed(&text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn visual_to_source_and_back_changes_nothing(document in document()) {
        let document = Node::read(&document).unwrap();
        let source = to_source(&document);
        prop_assert!(from_source(&source).as_ref() == Some(&document), "{source}");
    }

    #[test]
    fn a_letters_text_stays_text_on_every_channel(body in document(), subject in text(), name in text()) {
        let line = json!({"content": [{"type": "text", "text": format!("x{subject}x")}, {"type": "field", "attrs": {"name": "recipient.name"}}]});
        let words = Words { locale: "en".parse().unwrap(), subject: line.clone(), body: body.clone(), short: line.clone() };
        let letter = Letter { words: vec![words], channels: vec![Channel::Sms], ..Letter::default() };
        let template = Template::compile_letter(LetterTemplate::new(&letter, &Default::default(), &mut Faults::default()).source);
        let name = name.replace('\u{10ff3c}', "");
        let [line, body] = [line, body].map(|json| Node::read(&json).unwrap());
        prop_assume!(!squeezed(&body.words(&|_| name.clone())).is_empty());
        let [line, body] = [line, body].map(|document| squeezed(&document.words(&|_| name.clone())));

        let sending = Sending { name: Some(&name), ..Sending::default() };
        let (item, mail) = (sending.item(&template, json!({})), sending.mail(&template, json!({})));
        prop_assert_eq!([shown(&item.html.unwrap()), shown(content(&mail))], [body.clone(), body]);
        let on = |channel| sending.render(&template, channel, json!({})).unwrap().message;
        let (Message::Sms(sms), Message::Push(push)) = (on(Channel::Sms), on(Channel::Push)) else { panic!() };
        let sms = sms.text.unwrap().replace(render::EXAMPLE_ITEM_URL, "");
        prop_assert_eq!([item.title, mail.subject, sms, push.title].map(|text| squeezed(&text)), [&line; 4].map(String::clone));
    }
}

#[test]
fn a_source_opens_visually_only_if_nothing_would_be_lost() {
    for source in [
        "{% for a in items %}a{% endfor %}",
        "`code`",
        "{# note #}",
        "{% if x %}a\n\nb{% endif %}",
        "{% if x %}# a{% endif %}",
        "|a|\n|-:|",
        "<b>a</b>",
    ] {
        assert_eq!(from_source(source), None, "{source}");
    }
    let source = "# Hello **{{ x }}**\n\n{% if url %}[Open]({{ url }}){% endif %}\n\n- a\n  1. b\n- c";
    assert_eq!(to_source(&from_source(source).unwrap()), source);
}

#[test]
fn every_built_in_mail_opens_visually_and_reads_the_same_afterwards() {
    for built_in in render::built_in() {
        for email in built_in.template.content.values().filter_map(|content| content.email.as_ref()) {
            let again = to_source(&from_source(&email.body).unwrap_or_else(|| panic!("{}", email.body)));
            assert_eq!(from_source(&again), from_source(&email.body));
        }
    }
    let written = |body: &str| Sending::default().mail(&mail("markdown", body), json!({"x": "1"})).html;
    let source = "__a__ 说**“好”**的 {{ x }}\n* b\n\nhttps://example.com/a_b_";
    assert_eq!(written(&to_source(&from_source(source).unwrap())), written(source));
}
