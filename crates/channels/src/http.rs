//! The HTTP client for all vendor APIs. A failure to connect is `Temporary`. After a later failure the outcome is
//! `Unknown`, because the vendor may have received the request.

use domain::provider::Outcome;
use domain::{Period, Phrase};
use reqwest::header::RETRY_AFTER;
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, Method, RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;
use url::{Position, Url};

use crate::networks::{Networks, PrivateAddress};
use crate::reply::{Redactor, root_cause};
use crate::{Context, Reply, tls};

/// Ten times the size of the longest list that Belfry requests.
const LARGEST_ANSWER: usize = 1024 * 1024;
/// Short, because a request sent just as the vendor closes an idle connection has an unknown outcome.
const LONGEST_IDLE: Period = Period::seconds(10);
const PING_EVERY: Period = Period::minutes(1);

/// Returns a client that trusts the system's root certificates and follows no redirects. The connect timeout is half
/// of `timeout`, so that it always expires first and the two timeouts can be distinguished.
pub fn http_client(timeout: Period) -> Client {
    build(client_builder(timeout))
}

/// Like [`http_client`], but a host name resolves only to allowed addresses.
pub fn limited_client(timeout: Period, networks: &Networks) -> Client {
    build(networks.limit(client_builder(timeout)))
}

fn client_builder(timeout: Period) -> ClientBuilder {
    Client::builder()
        .tls_backend_preconfigured(tls::trusting_the_system())
        .user_agent(concat!("Belfry/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .timeout(timeout.duration())
        .connect_timeout(timeout.duration() / 2)
        .pool_idle_timeout(LONGEST_IDLE.duration())
}

fn build(client: ClientBuilder) -> Client {
    client.build().expect("the TLS configuration is of reqwest's own rustls")
}

pub fn retry_after(response: &Response) -> Option<Period> {
    let seconds: u16 = response.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    Some(Period::seconds(seconds.into()))
}

#[derive(Clone)]
pub(crate) struct Api {
    pub redactor: Redactor,
    base: Url,
    networks: Networks,
    client: Client,
    timeout: Period,
}

pub(crate) struct Answer {
    pub status: StatusCode,
    pub retry_after: Option<Period>,
    pub body: Vec<u8>,
}

impl Api {
    pub fn new(base: Url, timeout: Period, redactor: Redactor, networks: &Networks) -> Self {
        Self { redactor, networks: networks.clone(), base, client: limited_client(timeout, networks), timeout }
    }

    pub fn of<T: Into<String>>(base: Url, context: Context<'_>, secrets: impl IntoIterator<Item = T>) -> Self {
        Self::new(base, context.timeout, Redactor::new(secrets), context.networks)
    }

    /// Speaks only HTTP/2, and keeps its connection open.
    pub fn over_http2(self) -> Self {
        let mut config = tls::trusting_the_system();
        config.alpn_protocols = vec![b"h2".to_vec()];
        let client = client_builder(self.timeout).tls_backend_preconfigured(config).http2_prior_knowledge();
        let client = client.pool_idle_timeout(None).http2_keep_alive_interval(PING_EVERY.duration());
        Self { client: build(self.networks.limit(client.http2_keep_alive_while_idle(true))), ..self }
    }

    /// The same connections, for another base URL.
    pub fn at(&self, base: Url) -> Self {
        Self { base, ..self.clone() }
    }

    /// Rejects a URL whose host is a private IP address. A host name is checked at each DNS lookup instead.
    pub fn check_address(&self) -> Result<(), Phrase> {
        self.networks.allows_url(&self.base).then_some(()).ok_or_else(|| PrivateAddress::phrase(self.host()))
    }

    /// Returns the value of the `Host` header.
    pub fn host(&self) -> &str {
        &self.base[Position::BeforeHost..Position::AfterPort]
    }

    /// An empty path means the base URL itself.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let base = self.base.as_str();
        let base = if path.is_empty() { base } else { base.trim_end_matches('/') };
        self.client.request(method, format!("{base}{path}"))
    }

    /// Reads only the response's status and headers.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Reply> {
        self.check_address().map_err(|refusal| Reply::failed(Outcome::ProviderMisconfigured, refusal))?;
        request.send().await.map_err(|error| self.failure(error))
    }

    pub async fn call(&self, request: RequestBuilder) -> Result<Answer, Reply> {
        let mut response = self.send(request).await?;
        let mut answer = Answer { status: response.status(), retry_after: retry_after(&response), body: Vec::new() };
        while let Some(chunk) = response.chunk().await.map_err(|error| self.failure(error))? {
            answer.body.extend(chunk);
            if answer.body.len() > LARGEST_ANSWER {
                return Err(answer.unexpected());
            }
        }
        Ok(answer)
    }

    fn failure(&self, error: reqwest::Error) -> Reply {
        let error = error.without_url();
        let unsent = error.is_connect() || error.is_builder();
        let phrase = match (unsent, error.is_timeout()) {
            _ if root_cause(&error).is::<PrivateAddress>() => PrivateAddress::phrase(self.host()),
            (true, true) => {
                Phrase::new("send-connect-timeout").with("timeout", Period::from_millis(self.timeout.millis() / 2))
            }
            (false, true) => Phrase::new("send-timeout").with("timeout", self.timeout),
            (true, false) => Phrase::new("send-no-connection").with("cause", self.cause(&error)),
            (false, false) => Phrase::new("send-connection-lost").with("cause", self.cause(&error)),
        };
        let outcome = if unsent { Outcome::Temporary } else { Outcome::Unknown };
        Reply::failed(outcome, phrase.with("host", self.host()))
    }

    fn cause(&self, error: &reqwest::Error) -> String {
        self.redactor.clean(&root_cause(error).to_string())
    }
}

impl Answer {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Reply> {
        serde_json::from_slice(&self.body).map_err(|_| self.unexpected())
    }

    /// Classifies a response that is not in the vendor's format, such as a gateway's error page.
    pub fn unexpected(&self) -> Reply {
        let phrase = Phrase::new("send-unexpected").with("status", self.status.as_u16());
        let outcome = match self.status.as_u16() {
            408 => Outcome::Temporary,
            429 => Outcome::Throttled,
            300..500 => Outcome::ProviderMisconfigured,
            _ => Outcome::Unknown,
        };
        Reply::failed(outcome, phrase).waiting(self.retry_after)
    }

    /// Combines the outcome of the vendor's error code, if known, with the HTTP status.
    ///
    /// An unknown code is `Temporary`: the message fails over and is retried, and at worst becomes a dead letter
    /// with an alert. So an unknown code never drops a message, suppresses an address or pauses a provider.
    pub fn outcome(&self, of_code: Option<Outcome>) -> Outcome {
        match (self.status.as_u16(), of_code) {
            (429, None) | (_, Some(Outcome::Throttled)) => Outcome::Throttled,
            (500.., _) => Outcome::Unknown,
            _ => of_code.unwrap_or(Outcome::Temporary),
        }
    }
}
