//! Only an approved template can begin a WhatsApp conversation. One template, with the title, the body and the link
//! as its variables, serves all of Belfry's.

use async_trait::async_trait;
use domain::provider::kind::{Input, Kind, Setting};
use domain::{Channel, Fault, Object, Phrase, Time};
use serde_json::json;

use super::Account;
use crate::{Adapter, Callback, CallbackRequest, Context, Outgoing, Refusal, Reply};

pub struct Whatsapp(Account);

#[async_trait]
impl Adapter for Whatsapp {
    fn describe() -> Kind {
        let template = Setting::named("content_sid", "Content SID", Input::Text).optional();
        let own =
            vec![super::sender(Phrase::new("twilio-number-hint")), template.hint(Phrase::new("whatsapp-content-hint"))];
        let words = (Phrase::new("whatsapp-kind"), Phrase::new("whatsapp-about"));
        super::describe("twilio_whatsapp", words, Channel::Whatsapp, own)
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        Account::new(settings, context).map(Self)
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let words = outgoing.words()?;
        let form = match &self.0.settings.content_sid {
            None => vec![("Body", words.text())],
            Some(sid) => {
                let link = words.link.as_deref().unwrap_or_default();
                let variables = json!({"1": variable(&words.title), "2": variable(&words.body), "3": variable(link)});
                vec![("ContentSid", sid.clone()), ("ContentVariables", variables.to_string())]
            }
        };
        self.0.send_message(outgoing, "whatsapp:", form).await
    }

    async fn try_check(&self, _: Time) -> Result<(), Reply> {
        self.0.check("Messages").await
    }

    async fn read_callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        self.0.receipt(request, "Message")
    }
}

/// WhatsApp refuses a variable that is empty, or has a line break, a tab or a run of spaces.
fn variable(text: &str) -> String {
    Some(Vec::from_iter(text.split_whitespace()).join(" ")).filter(|text| !text.is_empty()).unwrap_or("-".to_owned())
}
