//! Builds a channel's message from its rendered fields.

use std::collections::BTreeMap;

use domain::Channel;
use domain::message::{InAppMessage, Message, SmsMessage, WechatMessage};
use domain::template::{AliyunBinding, MiniProgramPage, TencentBinding};

use super::{Part, Template};
use crate::field::{Role, filled};
use crate::{Input, RenderError, Rendered, mail, text};

impl Template {
    pub(crate) fn render_part(&self, part: &Part, input: &Input<'_>) -> Result<Rendered, RenderError> {
        let (mut title, mut body, mut link, mut mail) = (String::new(), String::new(), None, None);
        let (mut named, mut numbered, mut shortened) = (BTreeMap::new(), Vec::new(), false);
        let mut html = None;
        for field in &part.fields {
            let text::Fitted { text, cut_to } = self.fill(part, field, input)?;
            shortened |= cut_to.is_some();
            match &field.role {
                Role::Title => title = text,
                Role::InboxBody | Role::SmsText | Role::MiniProgramPage => body = text,
                Role::FormattedBody => {
                    let (formatted, plain) = mail::formatted(&text).map_err(|detail| field.error(detail))?;
                    (html, body) = (Some(formatted), plain);
                }
                Role::MailBody(format) => {
                    let subject = std::mem::take(&mut title);
                    let written = input.layout.mail(subject, *format, &text, &part.locale, input);
                    mail = Some(written.map_err(|detail| field.error(detail))?);
                }
                Role::Link | Role::AppLink => link = Some(text).filter(|link| !link.is_empty()),
                Role::Keyword(name) | Role::AliyunParam(name) => {
                    named.insert(name.clone(), text);
                }
                Role::TencentParam => numbered.push(text),
            }
        }
        let item_url = input.about.item_url;
        if part.channel == Channel::Sms && input.about.needs_page() && !body.is_empty() && !body.contains(item_url) {
            body.extend([" ", item_url]);
        }
        if part.links_to_url() {
            let url = self.scope(part, &Role::Link, input).variable("url");
            link = url.and_then(|url| text::web_link(url.as_str()?));
        }
        if part.channel == Channel::Wechat && input.about.needs_page() {
            link = Some(item_url.to_owned());
        }
        let content = &self.source.content[&part.locale];
        let message = match part.channel {
            Channel::Email => mail.map(Message::Email),
            Channel::Wechat => content.wechat.as_ref().map(|card| {
                let page = |program: &MiniProgramPage| MiniProgramPage { app_id: program.app_id.clone(), page: body };
                Message::Wechat(WechatMessage {
                    template_id: filled(&card.template_id).map(|id| id.trim().to_owned()),
                    fields: named,
                    url: link,
                    mini_program: card.mini_program.as_ref().map(page),
                })
            }),
            Channel::Sms => content.sms.as_ref().map(|sms| {
                Message::Sms(SmsMessage {
                    text: Some(body).filter(|text| !text.is_empty()),
                    aliyun: sms
                        .aliyun
                        .as_ref()
                        .map(|aliyun| AliyunBinding { template_code: aliyun.template_code.clone(), params: named }),
                    tencent: sms
                        .tencent
                        .as_ref()
                        .map(|tencent| TencentBinding { template_id: tencent.template_id.clone(), params: numbered }),
                })
            }),
            other => Message::plain(other, InAppMessage { title, body, link, html }),
        };
        Ok(Rendered { message: message.expect("a part is compiled from its content"), shortened })
    }
}
