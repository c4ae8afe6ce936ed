//! Takes vendors' callbacks, one kind of which is a listener's answer to a question.

use channels::CallbackEvent;
use domain::wire::question::{AnswerRequest, keys_of};
use domain::{Channel, Code, Locale, Phrase, ProblemCode};

use crate::{Engine, Result, VendorRequest};

impl Engine {
    /// Takes no `Caller`: the vendor's signature or token is the credential. Returns the content type and the body
    /// that the vendor expects.
    #[crate::boxed]
    pub async fn take_callback<'a>(
        &'a self,
        organisation: &str,
        name: &Code,
        request: VendorRequest<'a>,
    ) -> Result<(&'static str, String)> {
        let (provider, mut callback) = self.store_callback(organisation, name, request).await?;
        for event in &callback.events {
            if let CallbackEvent::KeyPress { token, key } = event {
                let (words, locale) = self.answer_by_key(token, key).await?;
                callback.answer =
                    provider.adapter.say(&i18n::say(locale.language(), &words), &locale.language().into());
            }
        }
        Ok((callback.content_type, callback.answer))
    }

    /// Returns what to tell the listener.
    async fn answer_by_key(&self, token: &str, key: &str) -> Result<(Phrase, Locale)> {
        let closed = Phrase::new("voice-closed");
        let (engine, task, address) = match self.open_link(token).await {
            Err(problem) if problem.code == ProblemCode::NotFound => {
                return Ok((closed, self.catalogue().settings.locale.clone()));
            }
            opened => opened?,
        };
        let locale = task.situation(&engine.catalogue()).locale_on(Channel::Voice).clone();
        let choices = task.event.row.question.as_ref().map(|question| question.0.allowed()).unwrap_or_default();
        let Some((_, choice)) = keys_of(&choices).find(|(own, _)| own == key) else {
            return Ok((Phrase::new("voice-wrong-key"), locale));
        };
        let request = AnswerRequest { choice: Some(choice.clone()), comment: None };
        match engine.answer_task(&task, Some(&address), request.into()).await {
            Err(problem) if problem.code == ProblemCode::Conflict => Ok((closed, locale)),
            answered => answered.map(|_| (Phrase::new("voice-thanks"), locale)),
        }
    }
}
