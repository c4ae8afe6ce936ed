//! A call that reads the message aloud. Only a key press shows that a person heard it.

use async_trait::async_trait;
use domain::provider::kind::Kind;
use domain::{Channel, Fault, Locale, Object, Phrase, Time};
use quick_xml::escape::escape;

use super::{Account, callback_url};
use crate::{
    Adapter, Callback, CallbackEvent, CallbackRequest, CarrierOutcome, Context, Outgoing, Receipt, Refusal, Reply,
};

pub struct Voice(Account);

#[async_trait]
impl Adapter for Voice {
    fn describe() -> Kind {
        let words = (Phrase::new("voice-kind"), Phrase::new("voice-about"));
        super::describe("twilio_voice", words, Channel::Voice, vec![super::sender(Phrase::new("twilio-number-hint"))])
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        Account::new(settings, context).map(Self)
    }

    /// The message is read twice, because a listener may miss its start.
    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let mut twiml = say(&outgoing.words()?.text(), outgoing.locale, 2);
        if let Some(action) = outgoing.keypad_token.and_then(|token| callback_url(outgoing, &[("keypad", token)])) {
            twiml = format!(r#"<Gather action="{}" numDigits="1" timeout="10">{twiml}</Gather>"#, escape(action));
        }
        let (to, from) = (outgoing.address.to_owned(), self.0.settings.from.clone());
        let form = vec![("To", to), ("From", from), ("Twiml", format!("<Response>{twiml}</Response>"))];
        self.0.create("Calls", outgoing, form).await
    }

    async fn try_check(&self, _: Time) -> Result<(), Reply> {
        self.0.check("Calls").await
    }

    async fn read_callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        let mut callback = self.0.receipt(request, "Call")?;
        if let (Some(token), Ok(key)) = (request.parameter("keypad"), request.field("Digits")) {
            let (provider_message_id, message_id) = (request.field("CallSid")?, request.parameter("message_id"));
            let heard = Receipt { provider_message_id, message_id, carrier_outcome: CarrierOutcome::Delivered };
            callback.events = vec![CallbackEvent::Receipt(heard), CallbackEvent::KeyPress { token, key }];
        }
        Ok(callback)
    }

    fn say(&self, text: &str, locale: &Locale) -> String {
        format!("<Response>{}</Response>", say(text, Some(locale), 1))
    }
}

fn say(text: &str, locale: Option<&Locale>, times: u8) -> String {
    let voice = match locale.map_or("en-US".to_owned(), Locale::with_region) {
        // Twilio's default voice speaks no Chinese.
        tag if tag.starts_with("zh-") => r#"language="cmn-CN" voice="Polly.Zhiyu""#.to_owned(),
        tag => format!(r#"language="{tag}""#),
    };
    format!(r#"<Say {voice} loop="{times}">{}</Say>"#, escape(text))
}
