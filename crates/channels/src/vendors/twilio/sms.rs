use async_trait::async_trait;
use domain::message::Message;
use domain::provider::kind::Kind;
use domain::{Channel, Fault, Object, Phrase, Time};
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::Method;
use serde::Deserialize;

use super::Account;
use crate::status::CLOCK_SLACK;
use crate::{Adapter, Callback, CallbackRequest, Context, Found, Outgoing, Refusal, Reply, StatusReply};

pub struct Sms(Account);

#[derive(Deserialize)]
struct Page {
    messages: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    sid: String,
    body: Option<String>,
    status: String,
    error_code: Option<i64>,
    date_created: String,
}

#[async_trait]
impl Adapter for Sms {
    fn describe() -> Kind {
        let words = (Phrase::new("provider-kind-twilio"), Phrase::new("providers-about-twilio"));
        super::describe("twilio", words, Channel::Sms, vec![super::sender(Phrase::new("providers-twilio-from-hint"))])
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        Account::new(settings, context).map(Self)
    }

    fn takes(_: &str, message: Option<&Message>) -> bool {
        message.is_none_or(|message| text_of(message).is_ok())
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        self.0.send_message(outgoing, "", vec![("Body", text_of(outgoing.message)?.to_owned())]).await
    }

    async fn try_check(&self, _: Time) -> Result<(), Reply> {
        self.0.check("Messages").await
    }

    fn supports_status_query(&self) -> bool {
        true
    }

    /// Twilio does not store our id, so a message is matched by its number, text and time.
    async fn ask(&self, outgoing: &Outgoing<'_>, sent_at: Time) -> Result<StatusReply, Reply> {
        let (text, query) = (text_of(outgoing.message)?, [("To", outgoing.address), ("PageSize", "50")]);
        let answer = self.0.api.call(self.0.request(Method::GET, "Messages").query(&query)).await?;
        let mut listed = self.0.read::<Page>(&answer)?.messages;
        listed.retain(|message| {
            let created = DateTimeParser::new().parse_timestamp(&message.date_created);
            created.is_ok_and(|created| Time::from(created) >= sent_at - CLOCK_SLACK)
        });
        let whose_text = |matches: &dyn Fn(&str) -> bool| -> Vec<Found> {
            let matching = listed.iter().filter(|message| message.body.as_deref().is_some_and(matches));
            let found = |message: &Listed| Found {
                carrier_outcome: self.0.carrier_outcome(&message.status, message.error_code),
                provider_message_id: Some(message.sid.clone()),
            };
            matching.map(found).collect()
        };
        // A trial account adds a prefix to the text.
        let letters = letters_and_digits(text);
        let similar = whose_text(&|body| !letters.is_empty() && letters_and_digits(body).ends_with(&letters));
        Ok(StatusReply::best_of(whose_text(&|body| body.trim() == text.trim())).or_candidates(similar))
    }

    async fn read_callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        self.0.receipt(request, "Message")
    }
}

fn text_of(message: &Message) -> Result<&str, Reply> {
    let text = if let Message::Sms(sms) = message { sms.text.as_deref() } else { None };
    text.ok_or_else(Reply::no_content)
}

/// Keeps only what Twilio never changes: it shortens links, and Smart Encoding replaces punctuation.
fn letters_and_digits(text: &str) -> String {
    let words = text.split_whitespace().map(|word| word.split("http").next().unwrap_or_default());
    words.flat_map(str::chars).filter(|c| c.is_alphanumeric()).collect()
}
