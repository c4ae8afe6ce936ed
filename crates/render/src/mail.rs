//! Mail: the author's Markdown or HTML inside the school's layout, with a plain-text part.

mod colour;
mod css;
mod digest;
mod frame;
mod html;
mod links;
pub(crate) mod markdown;
mod outlook;
mod plain;
mod sanitiser;
mod styles;
mod tokens;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use domain::brand::Brand;
use domain::message::EmailMessage;
use domain::template::MailFormat;
use domain::{Fault, Language, Locale, Phrase, pointer};

use self::colour::Colour;
pub use self::colour::page_theme;
pub use self::digest::digest_entry;
use self::frame::{Frame, Slot};
pub(crate) use self::markdown::drops_a_link;
use self::styles::Styles;
use crate::field::filled;
use crate::{Input, text, variables};

const BEFORE_FOOTER: &str = "\n\n-- \n";
const FOOTER_CHARS: usize = 1_000;
/// Far more than a mail client shows: Gmail clips at about 100 KB.
const HTML_BYTES: usize = 1024 * 1024;

/// The rendered body, without the layout.
#[derive(Default)]
struct Body {
    html: String,
    text: String,
    /// CSS that cannot be inlined.
    media_rules: String,
}

/// The brand, with the parts that are the same in every mail computed once.
pub struct Layout {
    name: String,
    footers: BTreeMap<Locale, String>,
    frame: Frame,
    styles: Styles,
    unsubscribe: Vec<(Language, String)>,
}

impl Layout {
    pub fn new(brand: &Brand) -> Result<Self, Vec<Fault>> {
        let mut faults = Vec::new();
        let mut refuse = |pointer: &str, detail| {
            faults.push(Fault { pointer: pointer.to_owned(), detail });
        };
        if let Err(detail) = domain::check_name(&brand.name) {
            refuse("/name", detail);
        }
        let logo = filled(&brand.logo_url)
            .and_then(|logo| variables::web_address(logo).map_err(|detail| refuse("/logo_url", detail)).ok());
        let accent = filled(&brand.colour)
            .and_then(|colour| colour.parse::<Colour>().map_err(|detail| refuse("/colour", detail)).ok());
        for (locale, footer) in &brand.footer {
            if footer.chars().nth(FOOTER_CHARS).is_some() {
                let detail = Phrase::new("fault-too-long").count("max", FOOTER_CHARS);
                refuse(&pointer("/footer", locale.as_str()), detail);
            }
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        let accent = accent.unwrap_or(Colour::DEFAULT);
        let name = brand.name.trim().to_owned();
        let footers = brand.footer.iter().map(|(key, footer)| (key.clone(), text::paragraphs(footer)));
        let unsubscribe = |&language: &Language| (language, i18n::say(language, &Phrase::new("render-unsubscribe")));
        Ok(Self {
            frame: Frame::new(&name, logo.as_deref(), accent),
            styles: Styles::new(accent),
            name,
            footers: footers.filter(|(_, footer)| !footer.is_empty()).collect(),
            unsubscribe: Language::ALL.iter().map(unsubscribe).collect(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// `body` is the template's output, with its values still encoded by `sandbox::encoding`.
    pub(crate) fn mail(
        &self,
        subject: String,
        format: MailFormat,
        body: &str,
        locale: &Locale,
        input: &Input<'_>,
    ) -> Result<EmailMessage, Phrase> {
        let mut parts = match format {
            MailFormat::Markdown => markdown::write(body, &self.styles, locale.is_right_to_left())?,
            MailFormat::Html => html::write(body, &self.styles)?,
        };
        if !input.about.linked_files.is_empty() {
            parts.html = domain::message::with_pictures_in(&format!("{}/files", input.about.item_url), &parts.html);
        }
        for (name, url) in input.about.linked_files {
            parts.html += "<p><a href=\"";
            escape(&mut parts.html, url.chars());
            parts.html += "\">";
            escape(&mut parts.html, name.chars());
            parts.html += "</a></p>";
            parts.text = format!("{}\n\n{name}: {url}", parts.text.trim_end());
        }
        if input.about.asks && !parts.text.contains(input.about.item_url) {
            let label = i18n::say(locale.language(), &Phrase::new("render-answer"));
            let link = markdown::write(&format!("[{label}]({})", input.about.item_url), &self.styles, false)?;
            parts.html += &link.html;
            parts.text = format!("{}\n\n{}", parts.text.trim_end(), link.text);
        }
        Ok(self.around(subject, format, parts, locale, input.unsubscribe_url))
    }

    fn around(
        &self,
        subject: String,
        format: MailFormat,
        Body { html: content, mut text, media_rules }: Body,
        locale: &Locale,
        unsubscribe_url: Option<&str>,
    ) -> EmailMessage {
        let footer = self.footer(locale);
        let label = self.unsubscribe.iter().find(|(language, _)| *language == locale.language());
        let unsubscribe = label.map(|(_, label)| label.as_str()).zip(unsubscribe_url);
        // An English template may contain an announcement in Arabic.
        let is_right_to_left = locale.is_right_to_left() || domain::text::is_right_to_left(&text);
        let html = self.frame.fill(content.len(), |slot, html| match slot {
            Slot::Direction => html.push_str(if is_right_to_left { "rtl" } else { "ltr" }),
            Slot::Side => html.push_str(if is_right_to_left { "right" } else { "left" }),
            Slot::Styles if media_rules.is_empty() => {}
            Slot::Styles => html.extend(["<style>", &media_rules, "</style>"]),
            Slot::Language => html.push_str(locale.as_str()),
            // An author's own colours cannot be adapted to dark mode safely.
            Slot::Theme if format == MailFormat::Html => html.push_str("fixed"),
            Slot::Theme => html.push_str("adaptive"),
            Slot::Subject => escape(html, subject.chars()),
            Slot::Content => html.push_str(&content),
            Slot::Footer => {
                escape_lines(html, footer.chars());
                if let Some((label, url)) = unsubscribe {
                    html.extend(["<br>", &self.styles.footer_link, " href=\""]);
                    escape(html, url.chars());
                    html.extend(["\">", label, "</a>"]);
                }
            }
        });
        text.truncate(text.trim_end().len());
        text.extend([BEFORE_FOOTER, footer, "\n"]);
        if let Some((label, url)) = unsubscribe {
            text.extend([label, ": ", url, "\n"]);
        }
        EmailMessage { subject, html, text }
    }

    /// Falls back to a footer in any locale, because it may contain a legally required address.
    fn footer(&self, wanted: &Locale) -> &str {
        let closest =
            self.footers.iter().min_by_key(|(locale, _)| (locale.distance_from(wanted), locale.primary() != "en"));
        closest.map_or(&self.name, |(_, footer)| footer)
    }
}

/// Builds the HTML part of a text-only mail, such as an alert.
pub fn text_as_html(text: &str) -> String {
    let mut html = String::new();
    escape_lines(&mut html, text.chars());
    format!("<!doctype html><p>{html}</p>")
}

/// For an element's content or a quoted attribute.
fn escape(html: &mut String, text: impl Iterator<Item = char>) {
    for c in text {
        match c {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            c => html.push(c),
        }
    }
}

fn escape_lines(html: &mut String, text: impl Iterator<Item = char>) {
    for c in text {
        if c == '\n' { html.push_str("<br>") } else { escape(html, std::iter::once(c)) }
    }
}

fn too_large() -> Phrase {
    Phrase::new("render-mail-too-large")
}

/// For the inbox, whose pages have styles of their own. Returns the HTML and the plain text.
pub(crate) fn formatted(markdown: &str) -> Result<(String, String), Phrase> {
    static PLAIN: LazyLock<Styles> = LazyLock::new(Styles::plain);
    markdown::write(markdown, &PLAIN, false).map(|Body { html, text, .. }| (html, text::paragraphs(&text)))
}
