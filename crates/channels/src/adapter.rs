use domain::message::Message;
use domain::provider::{Outcome, ProviderSettings};
use domain::request::Fault;
use domain::{Channel, Period, Phrase, Time};

use crate::Reply;
use crate::smtp::Smtp;

/// One message for one address.
#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    /// A mail address with an ASCII domain, an E.164 number, or an openid.
    pub address: &'a str,
    pub name: Option<&'a str>,
    pub message: &'a Message,
    /// 32 hex characters, the same on every retry, so that a repeat can be recognised.
    pub message_id: &'a str,
    pub now: Time,
    pub expires_at: Option<Time>,
    pub unsubscribe_url: Option<&'a str>,
    /// Where to report delivery, for a vendor that is told with each message.
    pub receipt_url: Option<&'a str>,
}

/// A provider ready to send. It holds connections and tokens, so keep it for as long as its settings last.
pub struct Adapter(Vendor);

enum Vendor {
    Smtp(Box<Smtp>),
    Capture(Channel),
}

impl Adapter {
    /// Checks the settings, without touching the network. The timeout holds for each step of a send.
    pub fn new(settings: &ProviderSettings, timeout: Period) -> Result<Self, Vec<Fault>> {
        Ok(Self(match settings {
            ProviderSettings::Smtp(smtp) => Vendor::Smtp(Box::new(Smtp::new(smtp, timeout)?)),
            ProviderSettings::Capture(capture) => Vendor::Capture(capture.channel),
        }))
    }

    /// Whether the message has the part that this vendor needs.
    pub fn takes(&self, message: &Message) -> bool {
        match (&self.0, message) {
            (Vendor::Smtp(_), Message::Email(_)) => true,
            (Vendor::Capture(channel), _) => *channel == channel_of(message),
            _ => false,
        }
    }

    pub async fn send(&self, outgoing: &Outgoing<'_>) -> Reply {
        match (&self.0, outgoing.message) {
            (Vendor::Smtp(smtp), Message::Email(mail)) => smtp.send(outgoing, mail).await,
            (Vendor::Capture(_), message) if self.takes(message) => Reply::sent(None),
            _ => Reply::failed(Outcome::ContentRefused, Phrase::new("send-no-binding")),
        }
    }

    /// Tries the connection and the credentials, and sends no message.
    pub async fn check(&self) -> Result<(), Phrase> {
        match &self.0 {
            Vendor::Smtp(smtp) => smtp.check().await,
            Vendor::Capture(_) => Ok(()),
        }
    }
}

fn channel_of(message: &Message) -> Channel {
    match message {
        Message::InApp(_) => Channel::InApp,
        Message::Email(_) => Channel::Email,
        Message::Wechat(_) => Channel::Wechat,
        Message::Sms(_) => Channel::Sms,
    }
}
