use crate::Networks;
use domain::message::{EmailMessage, Message, WechatMessage};
use domain::provider::{Outcome, ProviderSettings};
use domain::template::{AliyunBinding, TencentBinding};
use domain::{Channel, Fault, Period, Phrase, Time};

use crate::aliyun::Aliyun;
use crate::smtp::Smtp;
use crate::tencent::Tencent;
use crate::twilio::Twilio;
use crate::wechat::Wechat;
use crate::{Callback, CallbackRequest, Refusal, Reply, StatusReply, WechatBinder, WechatTemplate};

/// One message for one address.
#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    /// A mail address with an ASCII domain, an E.164 number, or an openid.
    pub address: &'a str,
    pub name: Option<&'a str>,
    pub message: &'a Message,
    /// 32 hex characters. The same on every retry, so that duplicates can be detected.
    pub message_id: &'a str,
    pub now: Time,
    pub expires_at: Option<Time>,
    pub unsubscribe_url: Option<&'a str>,
    /// The URL for delivery receipts, for vendors that take it with each message.
    pub receipt_url: Option<&'a str>,
    pub sender: Sender<'a>,
}

/// What replaces the provider's own settings in a mail.
#[derive(Clone, Copy, Default)]
pub struct Sender<'a> {
    pub name: Option<&'a str>,
    pub reply_to: Option<&'a str>,
}

impl<'a> Outgoing<'a> {
    /// Sets only the required fields.
    pub fn new(address: &'a str, message: &'a Message, message_id: &'a str, now: Time) -> Self {
        Self {
            address,
            name: None,
            message,
            message_id,
            now,
            expires_at: None,
            unsubscribe_url: None,
            receipt_url: None,
            sender: Sender::default(),
        }
    }
}

/// A provider's client. It holds connections and tokens, so reuse it until its settings change.
pub struct Adapter(Vendor);

enum Vendor {
    Smtp(Box<Smtp>),
    Wechat(Box<Wechat>),
    Aliyun(Box<Aliyun>),
    Tencent(Box<Tencent>),
    Twilio(Box<Twilio>),
    Capture(Channel),
}

impl Adapter {
    /// Validates the settings without using the network. The timeout applies to each step of a send.
    pub fn new(settings: &ProviderSettings, timeout: Period, networks: &Networks) -> Result<Self, Vec<Fault>> {
        use ProviderSettings as Kind;
        Ok(Self(match settings {
            Kind::Smtp(smtp) => Vendor::Smtp(Smtp::new(smtp, timeout, networks)?.into()),
            Kind::Wechat(wechat) => Vendor::Wechat(Wechat::new(wechat, timeout, networks)?.into()),
            Kind::AliyunSms(aliyun) => Vendor::Aliyun(Aliyun::new(aliyun, timeout, networks)?.into()),
            Kind::TencentSms(tencent) => Vendor::Tencent(Tencent::new(tencent, timeout, networks)?.into()),
            Kind::Twilio(twilio) => Vendor::Twilio(Twilio::new(twilio, timeout, networks)?.into()),
            Kind::Capture(capture) => Vendor::Capture(capture.channel),
        }))
    }

    pub async fn send(&self, outgoing: &Outgoing<'_>) -> Reply {
        let sent = match self.pair(outgoing.message) {
            Some(Pair::Smtp(smtp, mail)) => return smtp.send(outgoing, mail).await,
            Some(Pair::Wechat(wechat, message)) => wechat.send(outgoing, message).await,
            Some(Pair::Aliyun(aliyun, binding)) => aliyun.send(outgoing, binding).await,
            Some(Pair::Tencent(tencent, binding)) => tencent.send(outgoing, binding).await,
            Some(Pair::Twilio(twilio, text)) => twilio.send(outgoing, text).await,
            Some(Pair::Capture) => Ok(None),
            None => Err(Reply::failed(Outcome::ContentRefused, Phrase::new("send-no-binding"))),
        };
        sent.map_or_else(|failure| failure, Reply::sent)
    }

    /// Tests the connection and the credentials, without sending a message.
    pub async fn check(&self) -> Result<(), Phrase> {
        // This also tests the machine's clock: vendors reject a signature with the wrong time.
        let now = Time::from(jiff::Timestamp::now());
        let checked = match &self.0 {
            Vendor::Smtp(smtp) => smtp.check().await,
            Vendor::Wechat(wechat) => wechat.check(now).await,
            Vendor::Aliyun(aliyun) => aliyun.check(now).await,
            Vendor::Tencent(tencent) => tencent.check(now).await,
            Vendor::Twilio(twilio) => twilio.check().await,
            Vendor::Capture(_) => Ok(()),
        };
        checked.map_err(Reply::into_error)
    }

    pub fn supports_status_query(&self) -> bool {
        matches!(self.0, Vendor::Aliyun(_) | Vendor::Tencent(_) | Vendor::Twilio(_))
    }

    /// Asks the vendor whether it accepted a send whose outcome is unknown. `sent_at` is when the send began.
    pub async fn ask(&self, outgoing: &Outgoing<'_>, sent_at: Time) -> Result<StatusReply, Phrase> {
        let asked = match self.pair(outgoing.message) {
            Some(Pair::Aliyun(aliyun, _)) => aliyun.ask(outgoing, sent_at).await,
            Some(Pair::Tencent(tencent, _)) => tencent.ask(outgoing, sent_at).await,
            Some(Pair::Twilio(twilio, text)) => twilio.ask(outgoing, text, sent_at).await,
            _ => Ok(StatusReply::NothingYet),
        };
        asked.map_err(Reply::into_error)
    }

    /// Authenticates and parses a vendor's request to the provider's callback URL.
    pub fn callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        crate::callback::within_limit(request.body)?;
        match &self.0 {
            Vendor::Wechat(wechat) => wechat.callback(request),
            Vendor::Aliyun(aliyun) => aliyun.callback(request),
            Vendor::Tencent(tencent) => tencent.callback(request),
            Vendor::Twilio(twilio) => twilio.callback(request),
            Vendor::Smtp(_) | Vendor::Capture(_) => Err(Refusal::NotSetUp),
        }
    }

    /// The templates of a WeChat account. Other providers have none.
    pub async fn wechat_templates(&self, now: Time) -> Result<Vec<WechatTemplate>, Phrase> {
        match &self.0 {
            Vendor::Wechat(wechat) => wechat.templates(now).await.map_err(Reply::into_error),
            _ => Ok(Vec::new()),
        }
    }

    /// Returns `None` unless this is a WeChat account.
    pub fn wechat_binder(&self) -> Option<WechatBinder<'_>> {
        if let Vendor::Wechat(wechat) = &self.0 { Some(WechatBinder(wechat)) } else { None }
    }

    fn pair<'a>(&'a self, message: &'a Message) -> Option<Pair<'a>> {
        Some(match (&self.0, message) {
            (Vendor::Smtp(smtp), Message::Email(mail)) => Pair::Smtp(smtp, mail),
            (Vendor::Wechat(wechat), Message::Wechat(message)) if message.template_id.is_some() => {
                Pair::Wechat(wechat, message)
            }
            (Vendor::Aliyun(aliyun), Message::Sms(sms)) => Pair::Aliyun(aliyun, sms.aliyun.as_ref()?),
            (Vendor::Tencent(tencent), Message::Sms(sms)) => Pair::Tencent(tencent, sms.tencent.as_ref()?),
            (Vendor::Twilio(twilio), Message::Sms(sms)) => Pair::Twilio(twilio, sms.text.as_ref()?),
            (Vendor::Capture(channel), _) if *channel == message.channel() => Pair::Capture,
            _ => return None,
        })
    }
}

/// A vendor with the part of a message that it sends.
enum Pair<'a> {
    Smtp(&'a Smtp, &'a EmailMessage),
    Wechat(&'a Wechat, &'a WechatMessage),
    Aliyun(&'a Aliyun, &'a AliyunBinding),
    Tencent(&'a Tencent, &'a TencentBinding),
    Twilio(&'a Twilio, &'a str),
    Capture,
}
