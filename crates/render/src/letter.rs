//! Turns a letter into a template, which then goes the way of any other.

use std::collections::BTreeSet;

use domain::template::{Content, EmailContent, InAppContent, MailFormat, SmsContent, TemplateSource, Variable};
use domain::view::letter::{COLUMN, Letter, Words};
use domain::{Channel, Faults, FileId, Phrase};

use crate::document::{Kind, Node, to_exact_source, to_plain_source};

/// The scenario whose policy letters follow, and whose template has their vendors' bindings.
pub const ANNOUNCEMENT: &str = "system.announcement";
const FIELDS: [&str; 3] = ["learner.name", "recipient.name", "brand.name"];

#[derive(Default)]
pub struct LetterTemplate {
    pub source: TemplateSource,
    pub pictures: BTreeSet<FileId>,
    /// The sheet's columns that it prints.
    pub columns: BTreeSet<usize>,
}

pub fn column_variable(column: usize) -> String {
    format!("column_{column}")
}

/// The subject in each language, with each field as an ellipsis.
pub fn letter_titles(letter: &Letter) -> impl Iterator<Item = String> {
    let subjects = letter.words.iter().map(|words| Node::read(&words.subject).unwrap_or_default());
    subjects.map(|subject| crate::text::shorten(subject.words(&|_| "…".to_owned()), 200).text)
}

pub fn letter_title(letter: &Letter) -> String {
    letter_titles(letter).next().unwrap_or_default()
}

impl LetterTemplate {
    /// `announcement` is the live template. Despite any fault the result compiles, so that it can be previewed.
    pub fn new(letter: &Letter, announcement: &TemplateSource, faults: &mut Faults) -> Self {
        let mut made = Self::default();
        for (index, words) in letter.words.iter().enumerate() {
            let content = made.content(letter, words, announcement, &format!("/letter/words/{index}"), faults);
            made.source.content.insert(words.locale.clone(), content);
        }
        let variable = |name, required| Variable { name, required, ..Variable::default() };
        let columns = made.columns.iter().map(|column| variable(column_variable(*column), true));
        made.source = TemplateSource {
            name: announcement.name.clone(),
            category: announcement.category,
            default_locale: letter.words.first().map(|words| words.locale.clone()).unwrap_or_default(),
            variables: [variable("title".to_owned(), false)].into_iter().chain(columns).collect(),
            content: made.source.content,
        };
        made
    }

    /// For a letter that differs by learner: tells a guardian whom it is about, unless the subject does.
    pub fn name_the_learner(&mut self) {
        const ABOUT: &str = "{% if learner.id != recipient.id %} · {{ learner.name or learner.id }}{% endif %}";
        for content in self.source.content.values_mut() {
            let subject = content.email.as_mut().map(|email| &mut email.subject);
            for line in subject
                .into_iter()
                .chain(content.sms.as_mut().and_then(|sms| sms.text.as_mut()))
                .filter(|line| !line.contains("{{ learner.name }}"))
            {
                line.insert_str(line.rfind(" {{ item.url }}").unwrap_or(line.len()), ABOUT);
            }
        }
    }

    fn content(
        &mut self,
        letter: &Letter,
        words: &Words,
        announcement: &TemplateSource,
        at: &str,
        faults: &mut Faults,
    ) -> Content {
        let mut read = |part: &str, json, write: fn(&Node) -> String| {
            let pointer = format!("{at}/{part}");
            let document = faults.check(&pointer, self.document(letter, json));
            let source = document.as_ref().map(write).filter(|source| !source.trim().is_empty());
            if document.is_some() && source.is_none() && part != "short" {
                faults.add(pointer, Phrase::new("fault-required"));
            }
            source
        };
        let subject = read("subject", &words.subject, to_plain_source).unwrap_or_else(|| "…".to_owned());
        let body = read("body", &words.body, to_exact_source).unwrap_or_else(|| "…".to_owned());
        let short = letter.channels.contains(&Channel::Sms).then(|| read("short", &words.short, to_plain_source));
        let short = short.flatten().unwrap_or_else(|| subject.clone());

        let by_distance = |channel| {
            let written = announcement.content.iter().filter(|(_, content)| content.has(channel));
            written.min_by_key(|(locale, _)| locale.distance_from(&words.locale)).map(|(_, content)| content.clone())
        };
        let (mut wechat, mut sms) = (
            by_distance(Channel::Wechat).and_then(|one| one.wechat),
            by_distance(Channel::Sms).and_then(|one| one.sms).unwrap_or_default(),
        );
        let slots = wechat.iter_mut().flat_map(|card| card.fields.values_mut());
        let slots = slots.chain(sms.aliyun.iter_mut().flat_map(|aliyun| aliyun.params.values_mut()));
        for slot in slots.chain(sms.tencent.iter_mut().flat_map(|tencent| &mut tencent.params)) {
            *slot = format!("{{% set title %}}{subject}{{% endset %}}{{% set body %}}{short}{{% endset %}}{slot}");
        }
        if let Some(card) = &mut wechat {
            (card.url, card.mini_program) = (Some("{{ item.url }}".to_owned()), None);
        }
        Content {
            in_app: Some(InAppContent { title: subject.clone(), body: body.clone(), link: None }),
            email: Some(EmailContent { subject, format: MailFormat::Markdown, body }),
            sms: Some(SmsContent { text: Some(format!("{short} {{{{ item.url }}}}")), ..sms }),
            wechat,
            push: None,
        }
    }

    /// Only known fields are kept, so that the author's words never become a template's code.
    fn document(&mut self, letter: &Letter, json: &serde_json::Value) -> Result<Node, Phrase> {
        let mut document = Node::read(json).ok_or_else(|| Phrase::new("fault-not-a-document"))?;
        let (columns, mut fault) = (letter.sheet.as_ref().map_or(&[][..], |sheet| &sheet.columns), None);
        document.visit(&mut |node| {
            let column = node.name().strip_prefix(COLUMN).and_then(|name| columns.iter().position(|one| one == name));
            match (node.kind, column) {
                (Kind::Field, Some(column)) => {
                    self.columns.insert(column);
                    node.attrs.name = Some(column_variable(column));
                }
                (Kind::Field, None) if FIELDS.contains(&node.name()) => {}
                (Kind::Field | Kind::Condition, _) => {
                    fault =
                        Some(Phrase::new("fault-no-such-field").with("name", node.name().trim_start_matches(COLUMN)));
                }
                _ => self
                    .pictures
                    .extend(node.attrs.src.as_deref().and_then(|src| src.strip_prefix("cid:")?.parse::<FileId>().ok())),
            }
        });
        fault.map_or(Ok(document), Err)
    }
}
