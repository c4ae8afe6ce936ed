//! A template version as its author writes it.

pub mod example;
pub mod merge;

use std::collections::BTreeMap;

use serde_json::Value;

pub use super::category::Category;
use crate::{Channel, Fault, Locale, Phrase};

string_enum! {
    pub enum VariableType { Text, Number, Boolean, Datetime, Url, List, Object }
}

string_enum! {
    pub enum MailFormat { Markdown, Html }
}

string_enum! {
    /// Only a draft can change, and a template has at most one live version.
    pub enum VersionStatus { Draft, InReview, Live, Rejected, Superseded }
}

request! {
    pub struct TemplateSource {
        pub name: String,
        pub category: Category,
        /// Used when no locale in `content` matches the recipient.
        pub default_locale: Locale,
        pub variables: Vec<Variable> = default,
        pub content: BTreeMap<Locale, Content>,
    }

    pub struct Variable {
        pub name: String,
        pub r#type: VariableType,
        pub required: bool = default,
        /// Never shown to staff. Use it for values such as verification codes.
        pub secret: bool = default,
        /// Used as the variable's value in previews and checks.
        pub example: Value = default,
 /// What forms call it, in each language.
 #[serde(skip_serializing_if = "BTreeMap::is_empty")]
 pub labels: BTreeMap<Locale, String> = default,
    }

    /// The content for one locale, by channel.
    pub struct Content {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub in_app: Option<InAppContent> = default,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub email: Option<EmailContent> = default,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub wechat: Option<WechatContent> = default,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub sms: Option<SmsContent> = default,
        /// For push, work chat, WhatsApp and calls. Without it they use `in_app`, of which a push shows only the title.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub push: Option<InAppContent> = default,
    }

    pub struct InAppContent {
        pub title: String,
        pub body: String = default,
        /// The item's link. Defaults to the variable `url`, if the template declares it.
        pub link: Option<String> = default,
    }

    pub struct EmailContent {
        pub subject: String,
        pub format: MailFormat = default,
        pub body: String,
    }

    pub struct WechatContent {
        /// The template's id in the WeChat account. Without it, deliveries are skipped as `not_configured`.
        pub template_id: Option<String> = default,
        /// The text for each keyword, such as `thing1`.
        pub fields: BTreeMap<String, String> = default,
        /// Defaults to the variable `url`, if the template declares it.
        pub url: Option<String> = default,
        pub mini_program: Option<MiniProgramPage> = default,
    }

    pub struct MiniProgramPage {
        pub app_id: String,
        pub page: String = default,
    }

    pub struct SmsContent {
        /// For vendors that send free text.
        pub text: Option<String> = default,
        pub aliyun: Option<AliyunBinding> = default,
        pub tencent: Option<TencentBinding> = default,
    }

    pub struct AliyunBinding {
        pub template_code: String,
        pub params: BTreeMap<String, String> = default,
    }

    pub struct TencentBinding {
        pub template_id: String,
        pub params: Vec<String> = default,
    }
}

impl Variable {
    /// With no label in any language, `exam_name` becomes "Exam name".
    pub fn label(&self, wanted: &Locale) -> String {
        let labels = self.labels.iter().filter(|(_, label)| !label.trim().is_empty());
        labels.min_by_key(|(locale, _)| locale.distance_from(wanted)).map(|(_, label)| label.clone()).unwrap_or_else(
            || {
                let mut words = self.name.replace('_', " ");
                words.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
                words
            },
        )
    }
}

impl TemplateSource {
    /// The channels that have content in at least one locale.
    pub fn channels(&self) -> Vec<Channel> {
        let worded = |channel: &Channel| self.content.values().any(|content| content.has(*channel));
        Channel::ALL.iter().copied().filter(worded).collect()
    }

    /// The channels on which it can be sent.
    pub fn served_channels(&self) -> Vec<Channel> {
        let served = |channel: &Channel| self.content.values().any(|content| content.serves(*channel));
        Channel::ALL.iter().copied().filter(served).collect()
    }
}

/// The variables of `new` that could cause a call that `old` accepts to be rejected.
pub fn stricter_variables<'a>(old: &[Variable], new: &'a [Variable]) -> Vec<&'a Variable> {
    let demands_more = |variable: &&Variable| match old.iter().find(|before| before.name == variable.name) {
        Some(before) => before.r#type != variable.r#type || variable.required && !before.required,
        None => variable.required,
    };
    new.iter().filter(demands_more).collect()
}

impl Content {
    /// Whether it can be sent on the channel, in a part of its own or in one that the channel shares.
    pub fn serves(&self, channel: Channel) -> bool {
        let wording = channel.traits().wording;
        self.has(wording) || (wording == Channel::Push && self.has(Channel::InApp))
    }

    /// Whether the channel has a part of its own.
    pub fn has(&self, channel: Channel) -> bool {
        match channel {
            Channel::InApp => self.in_app.is_some(),
            Channel::Email => self.email.is_some(),
            Channel::Wechat => self.wechat.is_some(),
            Channel::Sms => self.sms.is_some(),
            Channel::Push => self.push.is_some(),
            _ => false,
        }
    }
}

string_enum! {
    /// A version with an error cannot be submitted. A warning is only advice.
    pub enum Severity { Error, Warning }
}

/// A problem that a check found in a version, with its position.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Finding {
    pub severity: Severity,
    /// An RFC 6901 pointer into the source, such as `/content/en/email/body`.
    pub pointer: String,
    /// The line and the column in that field, from 1, counted in characters.
    pub position: Option<(u32, u32)>,
    pub detail: Phrase,
}

impl Finding {
    pub fn into_fault(self) -> Fault {
        let detail = match self.position {
            Some((line, column)) => {
                Phrase::new("fault-at-position").with("line", line).with("column", column).nest("cause", self.detail)
            }
            None => self.detail,
        };
        Fault { pointer: self.pointer, detail }
    }
}
