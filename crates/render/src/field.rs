//! The fields of a template version, and the rule that each must meet.

use domain::template::{Content, MailFormat};
use domain::{Channel, Phrase, pointer};

use crate::sandbox::{Mistake, Script, encoding};
use crate::text::{self, Fitted};
use crate::{RenderError, sms, wechat};

const TITLE_CHARS: usize = 200;
/// Large enough for the largest allowed set of variables.
const INBOX_BODY_CHARS: usize = domain::limits::VARIABLES_BYTES;

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// An inbox title or a mail subject.
    Title,
    InboxBody,
    /// The inbox body of a letter, in Markdown.
    FormattedBody,
    MailBody(MailFormat),
    Link,
    /// The link of a push, which may also open an app.
    AppLink,
    Keyword(String),
    MiniProgramPage,
    SmsText,
    AliyunParam(String),
    TencentParam,
}

pub struct Field {
    pub pointer: String,
    pub role: Role,
    pub script: Script,
}

impl Field {
    pub fn compile(pointer: String, role: Role, source: &str) -> Result<Self, RenderError> {
        match Script::compile(source, matches!(role, Role::MailBody(_) | Role::FormattedBody)) {
            Ok(script) => Ok(Self { pointer, role, script }),
            Err(Mistake { position, detail }) => Err(RenderError { pointer, position, detail }),
        }
    }

    pub fn error(&self, mistake: impl Into<Mistake>) -> RenderError {
        let Mistake { position, detail } = mistake.into();
        RenderError { pointer: self.pointer.clone(), position, detail }
    }
}

impl Role {
    /// Whether the field fills a parameter of a vendor's template.
    pub fn is_slot(&self) -> bool {
        matches!(self, Self::Keyword(_) | Self::AliyunParam(_) | Self::TencentParam)
    }

    pub fn may_be_empty(&self) -> bool {
        matches!(self, Self::InboxBody | Self::Link | Self::AppLink | Self::MiniProgramPage)
    }

    /// Applies the channel's rule to a field's output. A link that is not a web address becomes empty.
    pub fn fit(&self, output: String) -> Result<Fitted, Phrase> {
        let blank = || encoding::decode(&output).all(char::is_whitespace);
        if !self.may_be_empty() && blank() {
            return Err(Phrase::new("render-came-out-empty"));
        }
        Ok(match self {
            Self::Title => text::shorten(text::one_line(&output), TITLE_CHARS),
            Self::InboxBody if output.chars().nth(INBOX_BODY_CHARS).is_some() => {
                return Err(Phrase::new("render-too-long").count("max", INBOX_BODY_CHARS));
            }
            Self::InboxBody => text::paragraphs(&output).into(),
            Self::MailBody(_) | Self::FormattedBody => output.into(),
            Self::Link => text::web_link(&output).unwrap_or_default().into(),
            Self::AppLink => text::app_link(&output).unwrap_or_default().into(),
            Self::Keyword(name) => wechat::fit(name, text::one_line(&output))?,
            Self::MiniProgramPage | Self::TencentParam => text::one_line(&output).into(),
            Self::SmsText => text::shorten(text::paragraphs(&output), sms::TEXT_CHARS),
            Self::AliyunParam(_) => text::shorten(text::one_line(&output), sms::ALIYUN_PARAM_CHARS),
        })
    }
}

/// Lists a channel's fields in one locale, each with its JSON pointer relative to the channel.
pub fn list(content: &Content, channel: Channel) -> Vec<(String, Role, &str)> {
    let mut fields = Vec::new();
    let mut add = |path: &str, role, source| fields.push((path.to_owned(), role, source));
    match (channel, content) {
        (Channel::InApp, Content { in_app: Some(item), .. }) | (Channel::Push, Content { push: Some(item), .. }) => {
            let role = if channel == Channel::Push { Role::AppLink } else { Role::Link };
            add("/title", Role::Title, item.title.as_str());
            add("/body", Role::InboxBody, &item.body);
            filled(&item.link).into_iter().for_each(|link| add("/link", role.clone(), link));
        }
        (Channel::Email, Content { email: Some(mail), .. }) => {
            add("/subject", Role::Title, &mail.subject);
            add("/body", Role::MailBody(mail.format), &mail.body);
        }
        (Channel::Wechat, Content { wechat: Some(card), .. }) => {
            for (name, source) in &card.fields {
                add(&pointer("/fields", name), Role::Keyword(name.clone()), source);
            }
            filled(&card.url).into_iter().for_each(|url| add("/url", Role::Link, url));
            if let Some(program) = &card.mini_program {
                add("/mini_program/page", Role::MiniProgramPage, &program.page);
            }
        }
        (Channel::Sms, Content { sms: Some(sms), .. }) => {
            filled(&sms.text).into_iter().for_each(|text| add("/text", Role::SmsText, text));
            for (name, source) in sms.aliyun.iter().flat_map(|aliyun| &aliyun.params) {
                add(&pointer("/aliyun/params", name), Role::AliyunParam(name.clone()), source);
            }
            for (index, source) in sms.tencent.iter().flat_map(|t| &t.params).enumerate() {
                add(&format!("/tencent/params/{index}"), Role::TencentParam, source);
            }
        }
        _ => {}
    }
    fields
}

/// Treats blank text as absent, because a form sends an empty input as an empty string.
pub fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}
