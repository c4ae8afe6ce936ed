//! Caches the access token. One fetch runs at a time, and all waiting sends share its result, even a
//! failure. Otherwise each send would wait for its own timeout in turn.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use domain::provider::Outcome;
use domain::{Period, Time};
use reqwest::Method;
use serde::Deserialize;
use tokio::sync::OnceCell;

use crate::Reply;
use crate::http::Api;

/// Under five minutes, because WeChat issues a new token only in the last five minutes of the old one.
const RENEWAL_LEAD: Period = Period::minutes(4);

pub(crate) struct Token {
    text: String,
    renew_at: Time,
    rejected: AtomicBool,
}

pub(crate) enum Refused {
    /// The reply counts only if a new token is rejected too.
    Token(Reply),
    Other(Reply),
}

impl From<Reply> for Refused {
    fn from(reply: Reply) -> Self {
        Self::Other(reply)
    }
}

impl Refused {
    pub fn of(reply: Reply, is_about_the_token: bool) -> Self {
        if is_about_the_token { Self::Token(reply) } else { Self::Other(reply) }
    }
}

type Fetch = OnceCell<Result<Arc<Token>, Reply>>;

#[derive(Default)]
pub(crate) struct TokenCache(Mutex<Arc<Fetch>>);

impl Token {
    pub fn new(text: String, now: Time, life: Period) -> Self {
        Self { text, renew_at: now + life - RENEWAL_LEAD, rejected: false.into() }
    }

    fn is_good(&self, now: Time) -> bool {
        now < self.renew_at && !self.rejected.load(Relaxed)
    }
}

impl TokenCache {
    async fn get<F>(&self, now: Time, fetch: impl FnOnce() -> F) -> Result<Arc<Token>, Reply>
    where
        F: Future<Output = Result<Token, Reply>>,
    {
        let latest = {
            let mut latest = self.0.lock().expect("nothing panics under the lock");
            if latest.get().is_some_and(|ended| !ended.as_ref().is_ok_and(|token| token.is_good(now))) {
                *latest = Arc::default();
            }
            latest.clone()
        };
        latest.get_or_init(|| async { fetch().await.map(Arc::new).map_err(Reply::unsent) }).await.clone()
    }

    /// Makes a call with the token. If the vendor rejects the token, fetches a new one and calls once more.
    pub async fn call<T, F, C>(&self, now: Time, fetch: impl Fn() -> F, call: impl Fn(String) -> C) -> Result<T, Reply>
    where
        F: Future<Output = Result<Token, Reply>>,
        C: Future<Output = Result<T, Refused>>,
    {
        let mut may_repeat = true;
        loop {
            let token = self.get(now, &fetch).await?;
            match call(token.text.clone()).await {
                Ok(value) => return Ok(value),
                Err(Refused::Other(reply)) => return Err(reply),
                Err(Refused::Token(reply)) => {
                    token.rejected.store(true, Relaxed);
                    if !std::mem::take(&mut may_repeat) {
                        return Err(reply);
                    }
                }
            }
        }
    }
}

/// Posts an OAuth 2.0 token request.
pub(crate) async fn request_oauth_token(
    api: &Api,
    path: &str,
    form: &[(&str, &str)],
    now: Time,
) -> Result<Token, Reply> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Granted {
        Yes { access_token: String, expires_in: u32 },
        No { error: String, error_description: Option<String> },
    }
    let answer = api.call(api.request(Method::POST, path).form(form)).await?;
    match answer.json()? {
        Granted::Yes { access_token, expires_in } => {
            Ok(Token::new(access_token, now, Period::seconds(expires_in.into())))
        }
        Granted::No { error, error_description } => {
            let is_passing = answer.status == 429 || error == "temporarily_unavailable";
            let outcome = answer.outcome((!is_passing).then_some(Outcome::ProviderMisconfigured));
            Err(api
                .redactor
                .refusal(outcome, error, &error_description.unwrap_or_default())
                .waiting(answer.retry_after))
        }
    }
}
