//! Several messages as one mail.

use domain::message::{EmailMessage, InAppMessage};
use domain::template::MailFormat;
use domain::{Locale, Phrase};

use super::{BEFORE_FOOTER, Body, Layout, escape, escape_lines};

/// Later entries omit their body, because Gmail clips a mail at about 100 KB.
const ENTRIES_IN_FULL: usize = 50;

/// Makes a digest entry from a mail, for a template that has no inbox content.
pub fn digest_entry(EmailMessage { subject, text, .. }: EmailMessage) -> InAppMessage {
    let body = text.rsplit_once(BEFORE_FOOTER).map_or(text.as_str(), |(body, _)| body).to_owned();
    InAppMessage { title: subject, body, ..InAppMessage::default() }
}

impl Layout {
    pub fn digest(&self, entries: &[InAppMessage], locale: &Locale, unsubscribe_url: Option<&str>) -> EmailMessage {
        let say = |phrase| i18n::say(locale.language(), &phrase);
        let heading = say(Phrase::new("render-digest"));
        let mut html = format!("{}>{heading}</h1>", self.styles.h1);
        let mut text = heading;
        for (index, InAppMessage { title, body, link, .. }) in entries.iter().enumerate() {
            html.extend([self.styles.h3.as_str(), ">"]);
            if let Some(link) = link {
                html.extend([self.styles.link.as_str(), " href=\""]);
                escape(&mut html, link.chars());
                html.push_str("\">");
            }
            escape(&mut html, title.chars());
            html.push_str(if link.is_some() { "</a></h3>" } else { "</h3>" });
            text.extend(["\n\n* ", title]);
            if index < ENTRIES_IN_FULL && !body.is_empty() {
                html.extend([self.styles.p.as_str(), ">"]);
                escape_lines(&mut html, body.chars());
                html.push_str("</p>");
                text.extend(["\n", body]);
            }
            text.extend(link.iter().flat_map(|link| ["\n", link]));
        }
        let subject =
            say(Phrase::new("render-digest-subject").with("school", &self.name).count("count", entries.len()));
        self.around(subject, MailFormat::Markdown, Body { html, text, ..Body::default() }, locale, unsubscribe_url)
    }
}
