use std::sync::LazyLock;

use domain::brand::Brand;
use domain::message::{EmailMessage, InAppMessage, Message};
use domain::template::TemplateSource;
use domain::{Channel, Locale, Loose};
use jiff::tz::TimeZone;
use render::{Input, Layout, Reader, RenderError, Rendered, Template};
use serde_json::{Value, json};

pub static LAYOUT: LazyLock<Layout> =
    LazyLock::new(|| Layout::new(&Brand { name: "Academy".into(), ..Brand::default() }).unwrap());

/// Declares one optional variable of each type, and a secret.
pub fn source(content: Value) -> TemplateSource {
    let variables = json!([
        {"name": "x", "type": "text", "example": "Calculus"},
        {"name": "n", "type": "number", "example": 3},
        {"name": "flag", "type": "boolean", "example": true},
        {"name": "at", "type": "datetime", "example": "2027-01-15T09:00:00+08:00"},
        {"name": "url", "type": "url", "example": "https://example.com/a"},
        {"name": "items", "type": "list", "example": ["a"]},
        {"name": "course", "type": "object", "example": {"name": "Algebra"}},
        {"name": "code", "type": "text", "secret": true, "example": "123456"},
    ]);
    let source = json!({"name": "Test", "category": "exam", "default_locale": "en",
        "variables": variables, "content": content});
    Loose::parse(source).checked().unwrap()
}

pub fn template(english: Value) -> Template {
    Template::compile(source(json!({"en": english}))).unwrap()
}

#[derive(Clone, Copy)]
pub struct Sending<'a> {
    pub name: Option<&'a str>,
    pub locale: &'a str,
    pub zone: &'a str,
    pub layout: &'a Layout,
    pub unsubscribe_url: Option<&'a str>,
    pub hide_secrets: bool,
}

impl Default for Sending<'_> {
    fn default() -> Self {
        Self {
            name: None,
            locale: "en",
            zone: "Asia/Shanghai",
            layout: &LAYOUT,
            unsubscribe_url: None,
            hide_secrets: false,
        }
    }
}

impl Sending<'_> {
    pub fn render(self, template: &Template, channel: Channel, given: Value) -> Result<Rendered, RenderError> {
        let (shared, faults) = template.variables(given.as_object().unwrap());
        assert_eq!(faults, []);
        let (locale, zone): (Locale, _) = (self.locale.parse().unwrap(), TimeZone::get(self.zone).unwrap());
        let input = Input {
            shared: &shared,
            personal: None,
            about: render::About { item_url: render::EXAMPLE_ITEM_URL, ..Default::default() },
            reader: Reader { id: Some("9527"), name: self.name, locale: &locale, zone: &zone },
            layout: self.layout,
            unsubscribe_url: self.unsubscribe_url,
            hide_secrets: self.hide_secrets,
        };
        template.render(channel, &input)
    }

    pub fn item(self, template: &Template, given: Value) -> InAppMessage {
        match self.render(template, Channel::InApp, given).unwrap().message {
            Message::InApp(item) => item,
            other => panic!("{other:?}"),
        }
    }

    pub fn mail(self, template: &Template, given: Value) -> EmailMessage {
        match self.render(template, Channel::Email, given).unwrap().message {
            Message::Email(mail) => mail,
            other => panic!("{other:?}"),
        }
    }
}

pub fn inbox(body: &str) -> Template {
    template(json!({"in_app": {"title": "Title", "body": body}}))
}

pub fn mail(format: &str, body: &str) -> Template {
    template(json!({"email": {"subject": "Subject", "format": format, "body": body}}))
}

/// What the author's body became, without the layout around it.
pub fn content(mail: &EmailMessage) -> &str {
    let inside = mail.html.split_once("<td class=\"card ").unwrap().1.split_once('>').unwrap().1;
    inside[..inside.rfind("</td></tr>\n<tr><td class=\"footer\"").unwrap()].trim()
}

pub fn unstyled(mail: &EmailMessage) -> String {
    let mut pieces = content(mail).split(" style=\"");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |html, piece| html + piece.split_once('"').unwrap().1).replace('\n', "")
}
