//! The API style that WeCom and DingTalk share: a token from `gettoken` goes in each query, and `errcode` in each answer.

use domain::provider::Outcome;
use domain::{Period, Time};
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use crate::Reply;
use crate::http::{Answer, Api};
use crate::token::{Refused, Token, TokenCache};

const TOKEN_REJECTED: [i64; 2] = [40014, 42001];

pub(crate) struct ErrcodeApi {
    pub api: Api,
    token_path: &'static str,
    credentials: [(&'static str, String); 2],
    classify: fn(i64) -> Option<Outcome>,
    tokens: TokenCache,
}

#[derive(Deserialize)]
struct Verdict {
    errcode: i64,
    #[serde(default)]
    errmsg: String,
    /// DingTalk's code 88 has the real one here.
    sub_code: Option<String>,
}

#[derive(Deserialize)]
struct Granted {
    access_token: String,
    expires_in: u32,
}

impl ErrcodeApi {
    pub fn new(
        api: Api,
        token_path: &'static str,
        credentials: [(&'static str, String); 2],
        classify: fn(i64) -> Option<Outcome>,
    ) -> Self {
        Self { api, token_path, credentials, classify, tokens: TokenCache::default() }
    }

    /// Returns the answer if its code is 0 or one of `expected`. `person` is hidden in an error.
    pub async fn post(
        &self,
        path: &str,
        body: &Value,
        expected: &[i64],
        person: &str,
        now: Time,
    ) -> Result<Answer, Reply> {
        let call = |token: String| async move {
            let request = self.api.request(Method::POST, path).query(&[("access_token", &token)]).json(body);
            let answer = self.api.call(request).await?;
            let Verdict { errcode, errmsg, sub_code } = answer.json()?;
            let code = sub_code.and_then(|code| code.parse().ok()).unwrap_or(errcode);
            if code == 0 || expected.contains(&code) {
                return Ok(answer);
            }
            let is_token = TOKEN_REJECTED.contains(&code);
            let outcome =
                answer.outcome(if is_token { Some(Outcome::ProviderMisconfigured) } else { (self.classify)(code) });
            Err(Refused::of(self.api.redactor.and([&token, person]).refusal(outcome, code, &errmsg), is_token))
        };
        self.tokens.call(now, || self.fetch_token(now), call).await
    }

    pub async fn fetch_token(&self, now: Time) -> Result<Token, Reply> {
        let answer = self.api.call(self.api.request(Method::GET, self.token_path).query(&self.credentials)).await?;
        let Verdict { errcode, errmsg, .. } = answer.json()?;
        if errcode != 0 {
            let passing =
                (self.classify)(errcode).filter(|outcome| matches!(outcome, Outcome::Temporary | Outcome::Throttled));
            return Err(self.api.redactor.refusal(passing.unwrap_or(Outcome::ProviderMisconfigured), errcode, &errmsg));
        }
        let Granted { access_token, expires_in } = answer.json()?;
        Ok(Token::new(access_token, now, Period::seconds(expires_in.into())))
    }
}
