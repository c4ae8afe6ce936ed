use domain::wire::organisation;
use std::net::{IpAddr, SocketAddr};

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use domain::{Language, Phrase, Problem, ProblemCode};
use engine::{Caller, Credential, Engine, SessionOwner};
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use tower_sessions::Session;
use tower_sessions::cookie::Cookie;

use super::Refusal;
use crate::paths::{ORGANISATION, ORGANISATION_COOKIE, Query};

pub const LANGUAGE_COOKIE: &str = "belfry_language";
/// The key of the only value that a session stores.
pub const SESSION_OWNER: &str = "owner";

/// The client that requested a page or a server function, signed in or not.
#[derive(Clone)]
pub struct Visitor {
    pub engine: Engine,
    pub session: Session,
    /// The language that the visitor chose, else the browser's, else the organisation's default.
    pub language: Language,
    wanted_language: Option<Language>,
    /// The organisation that the request names. A page's own calls name the one that it shows.
    pub organisation: Option<String>,
    /// The organisation in which this browser worked last.
    pub remembered: Option<String>,
    pub address: IpAddr,
}

impl Visitor {
    pub async fn caller(&self) -> Result<Caller, Problem> {
        let signed_out = || Problem::new(ProblemCode::Unauthorized, Phrase::new("kit-signed-out"));
        let id = self.session.id().ok_or_else(signed_out)?.to_string();
        let authenticate = |key| self.engine.authenticate(Credential::Session(&id), key, self.wanted_language);
        match authenticate(self.organisation.as_deref().or(self.remembered.as_deref())).await {
            // The cookie may be another user's, or name an organisation that they have left.
            Err(problem) if problem.code == ProblemCode::NotFound && self.organisation.is_none() => {
                authenticate(None).await
            }
            caller => caller,
        }
    }

    /// The engine for the caller's organisation, and the caller.
    pub async fn signed_in(&self) -> Result<(Engine, Caller), Problem> {
        self.admit(self.caller().await?)
    }

    /// Like [`Self::signed_in`], for a page in a platform's frame. That may have no cookies, so it sends a token.
    pub async fn bearing(&self, token: &str) -> Result<(Engine, Caller), Problem> {
        self.admit(self.engine.authenticate(Credential::Bearer(token), None, self.wanted_language).await?)
    }

    fn admit(&self, caller: Caller) -> Result<(Engine, Caller), Problem> {
        self.engine.count_request(&caller)?;
        Ok((self.engine.of(&caller), caller))
    }

    /// Signs the visitor in under a new session id, which prevents session fixation.
    pub async fn start_session(&self, owner: SessionOwner) -> Result<(), Problem> {
        owner.log_sign_in(self.address);
        // The session store only returns the engine's errors, and the engine has already logged them.
        self.session.cycle_id().await.map_err(|_| Problem::internal())?;
        self.session.insert(SESSION_OWNER, owner).await.map_err(|_| Problem::internal())
    }

    /// Makes this visitor available to screens and server functions through the Leptos context.
    pub fn provide(&self) {
        provide_context(self.language);
        provide_context(self.clone());
    }
}

impl FromRequestParts<Engine> for Visitor {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, StatusCode> {
        let (Some(session), Some(ConnectInfo(peer))) =
            (parts.extensions.get::<Session>(), parts.extensions.get::<ConnectInfo<SocketAddr>>())
        else {
            return Err(StatusCode::INTERNAL_SERVER_ERROR);
        };
        let wanted_language = wanted_language(&parts.headers);
        let language = match wanted_language {
            Some(language) => language,
            None => engine.welcome().await.map_err(|problem| status_of(&problem))?.language,
        };
        let in_header =
            parts.headers.get(organisation::HEADER).map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
        let in_query = Some(Query::parse(parts.uri.query().unwrap_or_default()).get(ORGANISATION).to_owned());
        Ok(Self {
            engine: engine.clone(),
            session: session.clone(),
            language,
            wanted_language,
            organisation: in_header.or(in_query).filter(|key| !key.is_empty()),
            remembered: cookie_of(&parts.headers, ORGANISATION_COOKIE),
            address: peer.ip(),
        })
    }
}

fn wanted_language(headers: &HeaderMap) -> Option<Language> {
    let chosen = cookie_of(headers, LANGUAGE_COOKIE).and_then(|tag| Language::accepted(&tag));
    chosen.or_else(|| texts(headers, header::ACCEPT_LANGUAGE).find_map(Language::accepted))
}

pub fn cookie_of(headers: &HeaderMap, name: &str) -> Option<String> {
    let mut cookies = texts(headers, header::COOKIE).flat_map(Cookie::split_parse).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}

fn texts(headers: &HeaderMap, name: header::HeaderName) -> impl Iterator<Item = &str> {
    headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok())
}

pub fn status_of(problem: &Problem) -> StatusCode {
    StatusCode::from_u16(problem.code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// Runs a server function's body. An error sets the HTTP status of the call, or of the page being rendered.
pub async fn reply<T, F>(body: impl FnOnce(Visitor) -> F) -> Result<T, Refusal>
where
    F: Future<Output = Result<T, Problem>>,
{
    let response = expect_context::<ResponseOptions>();
    body(expect_context()).await.map_err(|problem| {
        response.set_status(status_of(&problem));
        Refusal(problem)
    })
}
