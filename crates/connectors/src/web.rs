//! Requests to one host. They follow no redirect, wait when the host asks them to, and read a limited amount.

use std::sync::atomic::{AtomicU32, Ordering};

use channels::{Networks, limited_client, retry_after, root_cause};
use domain::{Period, Phrase};
use reqwest::header::{HeaderMap, LOCATION};
use reqwest::{Client, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Failure, Result};

const TIMEOUT: Period = Period::seconds(120);
const ANSWER_MEGABYTES: usize = 32;
const MOST_CALLS: u32 = 100_000;
const RETRIES: u32 = 4;
/// A longer wait ends the read, and postpones the next one.
const LONGEST_WAIT: Period = Period::seconds(60);

pub struct Web<'a> {
    client: Client,
    origin: url::Origin,
    host: String,
    calls: &'a AtomicU32,
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl<'a> Web<'a> {
    pub fn new(url: &Url, networks: &Networks, calls: &'a AtomicU32) -> Result<Self> {
        let host = url.host_str().unwrap_or_default().to_owned();
        if !networks.allows_url(url) {
            return Err(Phrase::new("webhook-private-address").with("host", host).into());
        }
        Ok(Self { client: limited_client(TIMEOUT, networks), origin: url.origin(), host, calls })
    }

    /// `request` is called again for each retry.
    pub async fn send(&self, request: impl Fn(&Client) -> RequestBuilder) -> Result<Answer> {
        let mut retries = 0;
        loop {
            let (answer, asked) = self.send_once(request(&self.client)).await?;
            // Older versions of Canvas throttle with 403.
            let is_throttled = answer.status == StatusCode::TOO_MANY_REQUESTS
                || (answer.status == StatusCode::FORBIDDEN
                    && String::from_utf8_lossy(&answer.body).contains("Rate Limit Exceeded"));
            let is_down = answer.status == StatusCode::SERVICE_UNAVAILABLE;
            if !is_throttled && !is_down {
                return Ok(answer);
            }
            let wait = asked.or(is_throttled.then(|| Period::seconds(1 << retries)));
            let Some(wait) = wait.filter(|wait| *wait <= LONGEST_WAIT && retries < RETRIES) else {
                let detail = if is_down { Phrase::new("sync-maintenance") } else { Phrase::new("sync-throttled") };
                return Err(Failure { retry_after: asked, ..detail.into() });
            };
            tokio::time::sleep(wait.duration()).await;
            retries += 1;
        }
    }

    async fn send_once(&self, request: RequestBuilder) -> Result<(Answer, Option<Period>)> {
        let request = request.build().map_err(|error| self.failure(error))?;
        if request.url().origin() != self.origin {
            return Err(Phrase::new("sync-other-host")
                .with("host", request.url().host_str().unwrap_or_default())
                .into());
        } else if self.calls.fetch_add(1, Ordering::Relaxed) >= MOST_CALLS {
            return Err(Phrase::new("sync-too-many-calls").count("max", MOST_CALLS).into());
        }
        let mut response = self.client.execute(request).await.map_err(|error| self.failure(error))?;
        let mut answer = Answer { status: response.status(), headers: response.headers().clone(), body: Vec::new() };
        while let Some(chunk) = response.chunk().await.map_err(|error| self.failure(error))? {
            answer.body.extend(chunk);
            if answer.body.len() > ANSWER_MEGABYTES << 20 {
                return Err(Failure::of_part(
                    Phrase::new("sync-answer-too-large").count("megabytes", ANSWER_MEGABYTES),
                    "",
                ));
            }
        }
        Ok((answer, retry_after(&response)))
    }

    fn failure(&self, error: reqwest::Error) -> Failure {
        let phrase = match error.without_url() {
            error if error.is_timeout() => Phrase::new("send-timeout").with("timeout", TIMEOUT),
            error => Phrase::new("send-no-connection").with("cause", root_cause(&error)),
        };
        phrase.with("host", &self.host).into()
    }
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn redirect(&self) -> Option<&str> {
        self.header(LOCATION.as_str()).filter(|_| self.status.is_redirection())
    }

    /// Fails unless the status says success.
    pub fn success(self) -> Result<Self> {
        if self.redirect().is_some() {
            Err(Phrase::new("sync-redirected").into())
        } else if self.status.is_success() {
            Ok(self)
        } else {
            let status = self.status.as_u16();
            Err(Failure::of_part(Phrase::new("sync-http-status").with("status", status), status))
        }
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|_| unexpected())
    }
}

/// The parser's own message is left out, because it may quote personal data.
pub fn unexpected() -> Failure {
    Failure::of_part(Phrase::new("sync-unexpected"), "")
}
