//! The renderer's output: the content that one recipient gets on one channel.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Channel;
use crate::template::{AliyunBinding, MiniProgramPage, TencentBinding};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "channel", rename_all = "snake_case")]
pub enum Message {
    InApp(InAppMessage),
    Email(EmailMessage),
    Wechat(WechatMessage),
    Sms(SmsMessage),
    Push(InAppMessage),
    Wecom(InAppMessage),
    Dingtalk(InAppMessage),
    Feishu(InAppMessage),
    Whatsapp(InAppMessage),
    Voice(InAppMessage),
}

/// Matches each message that is a title, a body and a link.
macro_rules! plain {
    ($words:pat) => {
        Message::InApp($words)
            | Message::Push($words)
            | Message::Wecom($words)
            | Message::Dingtalk($words)
            | Message::Feishu($words)
            | Message::Whatsapp($words)
            | Message::Voice($words)
    };
}

impl Message {
    pub fn channel(&self) -> Channel {
        match self {
            Self::InApp(_) => Channel::InApp,
            Self::Email(_) => Channel::Email,
            Self::Wechat(_) => Channel::Wechat,
            Self::Sms(_) => Channel::Sms,
            Self::Push(_) => Channel::Push,
            Self::Wecom(_) => Channel::Wecom,
            Self::Dingtalk(_) => Channel::Dingtalk,
            Self::Feishu(_) => Channel::Feishu,
            Self::Whatsapp(_) => Channel::Whatsapp,
            Self::Voice(_) => Channel::Voice,
        }
    }

    /// `None` for a channel whose messages are not a title, a body and a link.
    pub fn plain(channel: Channel, words: InAppMessage) -> Option<Self> {
        Some(match channel {
            Channel::InApp => Self::InApp(words),
            Channel::Push => Self::Push(words),
            Channel::Wecom => Self::Wecom(words),
            Channel::Dingtalk => Self::Dingtalk(words),
            Channel::Feishu => Self::Feishu(words),
            Channel::Whatsapp => Self::Whatsapp(words),
            Channel::Voice => Self::Voice(words),
            Channel::Email | Channel::Wechat | Channel::Sms => return None,
        })
    }

    pub fn as_plain(&self) -> Option<&InAppMessage> {
        match self {
            plain!(words) => Some(words),
            _ => None,
        }
    }

    /// Its title or its subject.
    pub fn title_mut(&mut self) -> Option<&mut String> {
        match self {
            plain!(InAppMessage { title, .. }) | Self::Email(EmailMessage { subject: title, .. }) => Some(title),
            Self::Wechat(_) | Self::Sms(_) => None,
        }
    }
}

impl InAppMessage {
    /// The title, the body and the link, each on its own line.
    pub fn text(&self) -> String {
        let lines = [&self.title, &self.body].into_iter().chain(&self.link);
        Vec::from_iter(lines.map(String::as_str).filter(|line| !line.is_empty())).join("\n")
    }
}

answer! {
    #[derive(Default)]
pub struct InAppMessage {
/// Plain text, as `body` is.
pub title: String, pub body: String, pub link: Option<String>,
/// The body of a letter, with its formatting. A picture's `src` is `cid:` and its file's id.
#[serde(default, skip_serializing_if = "Option::is_none")]
pub html: Option<String>,
    }

    pub struct EmailMessage {
        pub subject: String,
        pub html: String,
        pub text: String,
    }

    pub struct WechatMessage {
        pub template_id: Option<String>,
        pub fields: BTreeMap<String, String>,
        pub url: Option<String>,
        pub mini_program: Option<MiniProgramPage>,
    }

    /// Each vendor uses only its own field.
    pub struct SmsMessage {
        pub text: Option<String>,
        pub aliyun: Option<AliyunBinding>,
        pub tencent: Option<TencentBinding>,
    }
}

/// Makes the pictures in `html` load from `folder`. Text cannot match, because its quotes are escaped.
pub fn with_pictures_in(folder: &str, html: &str) -> String {
    html.replace(" src=\"cid:", &format!(" src=\"{folder}/"))
}

pub fn shows_picture(html: &str, file: &str) -> bool {
    html.contains(&format!(" src=\"cid:{file}\""))
}
