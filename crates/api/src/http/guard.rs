//! Authenticates the caller before any handler runs, and translates errors into the caller's language.

use domain::wire::organisation;
use std::sync::Arc;

use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use domain::{Language, Phrase, Problem, ProblemCode};
use engine::{Caller, Credential, Engine};

use super::call_log::{CallDetails, Problems};
use crate::routes::PREFIX;

/// A problem returned by a handler. [`translate_refusal`] adds the response body.
#[derive(Clone)]
pub struct Refusal(Problem);

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (status(&self.0), axum::Extension(self)).into_response()
    }
}

/// Marks an event whose caller is over its request rate.
#[derive(Clone)]
pub struct OverRate(pub Problem);

pub async fn authenticate(engine: &Engine, mut request: Request, next: Next) -> Response {
    let headers = request.headers();
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let language = header(header::ACCEPT_LANGUAGE).and_then(Language::accepted);
    let bearer = header(header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    // A name that is not text must not count as no name, or the call would act in the default organisation.
    let organisation =
        headers.get(organisation::HEADER).map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned());
    let caller = match bearer
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, key)| key.trim().to_owned())
    {
        Some(key) => engine.authenticate(Credential::Bearer(&key), organisation.as_deref(), language).await,
        None => Err(Problem::new(ProblemCode::Unauthorized, Phrase::new("problem-no-credential"))),
    };
    let language =
        caller.as_ref().map_or_else(|_| language.unwrap_or_else(|| engine.default_language()), Caller::language);
    let response = match caller {
        Ok(caller) => {
            if let Some(details) = request.extensions().get::<Arc<CallDetails>>() {
                details.caller.get_or_init(|| caller.clone());
            }
            let counted = engine.count_request(&caller);
            request.extensions_mut().insert(caller);
            match counted {
                Ok(()) => next.run(request).await,
                // Only the handler can tell whether the event is urgent.
                Err(problem) if posts_one_event(&request) => {
                    request.extensions_mut().insert(OverRate(problem));
                    next.run(request).await
                }
                Err(problem) => Refusal(problem).into_response(),
            }
        }
        Err(problem) => Refusal(problem).into_response(),
    };
    translate_refusal(response, language)
}

fn posts_one_event(request: &Request) -> bool {
    request.method() == Method::POST && request.uri().path().strip_prefix(PREFIX) == Some("/events")
}

pub fn translate_refusal(mut response: Response, language: Language) -> Response {
    match response.extensions_mut().remove::<Refusal>() {
        Some(Refusal(problem)) => {
            let explained = explain(&problem, language);
            (axum::Extension(Problems(vec![problem])), explained).into_response()
        }
        None => response,
    }
}

fn status(problem: &Problem) -> StatusCode {
    StatusCode::from_u16(problem.code.http_status()).expect("a problem's status is a real one")
}

fn explain(problem: &Problem, language: Language) -> Response {
    let mut response = (status(problem), Json(i18n::explain(language, problem))).into_response();
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
    if let Some(wait) = problem.retry_after {
        headers.insert(header::RETRY_AFTER, wait.millis().unsigned_abs().div_ceil(1_000).max(1).into());
    }
    if problem.code == ProblemCode::Unauthorized {
        headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}
