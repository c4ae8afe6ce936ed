//! Request extractors. They report errors as problems, not as axum's plain text.

use std::str::FromStr;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use domain::{Loose, Parse, Phrase, Problem, limits};
use engine::{Caller, Engine};

use super::bodies;
use super::bodies::{Budget, Share};
use super::call_log::CallDetails;
use super::guard::Refusal;

/// The engine for the caller's organisation, and the caller.
pub struct Call(pub Engine, pub Caller);

impl FromRequestParts<Engine> for Call {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Refusal> {
        let caller = parts.extensions.remove().ok_or_else(Problem::internal)?;
        Ok(Self(engine.of(&caller), caller))
    }
}

pub struct RawBody<const LIMIT: usize = { limits::REQUEST_BYTES }>(pub Bytes, pub Share);

impl<const LIMIT: usize> FromRequest<Engine> for RawBody<LIMIT> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &Engine) -> Result<Self, Refusal> {
        let (parts, body) = request.into_parts();
        let budget: &Budget = parts.extensions.get().ok_or_else(Problem::internal)?;
        let (bytes, share) = budget.receive(body, LIMIT).await?;
        Ok(Self(bytes, share))
    }
}

/// A JSON body, whatever its `Content-Type` says.
pub struct Body<T, const LIMIT: usize = { limits::REQUEST_BYTES }>(pub Loose<T>);

impl<T: Parse, const LIMIT: usize> FromRequest<Engine> for Body<T, LIMIT> {
    type Rejection = Refusal;

    async fn from_request(request: Request, engine: &Engine) -> Result<Self, Refusal> {
        let details: Arc<CallDetails> = request.extensions().get().cloned().ok_or_else(Problem::internal)?;
        let RawBody(bytes, share) = RawBody::<LIMIT>::from_request(request, engine).await?;
        let (bytes, _) = details.body.get_or_init(|| (bytes, share));
        Ok(Self(bodies::parse(bytes)?))
    }
}

pub struct Filter<T>(pub Loose<T>);

impl<T: Parse> FromRequestParts<Engine> for Filter<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &Engine) -> Result<Self, Refusal> {
        let query = parts.uri.query().unwrap_or_default();
        Ok(Self(Loose::from_query(url::form_urlencoded::parse(query.as_bytes()).into_owned())))
    }
}

/// Path parameter number `N`, used to look something up. An invalid value gives 404.
pub struct Named<T, const N: usize = 0>(pub T);

impl<T: FromStr, const N: usize> FromRequestParts<Engine> for Named<T, N> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Refusal> {
        let (_, text) = parameter(parts, engine, N).await?;
        Ok(Self(text.parse().map_err(|_| Problem::not_found(Phrase::new("problem-nothing-named")))?))
    }
}

/// Path parameter number `N`, used as the name of something to store. An invalid value gives 422.
pub struct Naming<T, const N: usize = 0>(pub T);

impl<T: FromStr<Err = Phrase>, const N: usize> FromRequestParts<Engine> for Naming<T, N> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Refusal> {
        let (name, text) = parameter(parts, engine, N).await?;
        Ok(Self(text.parse().map_err(|fault| Problem::invalid_at(format!("/{name}"), fault))?))
    }
}

async fn parameter(parts: &mut Parts, engine: &Engine, number: usize) -> Result<(String, String), Problem> {
    let all = axum::extract::Path::<Vec<(String, String)>>::from_request_parts(parts, engine).await.ok();
    all.and_then(|all| all.0.into_iter().nth(number))
        .ok_or_else(|| Problem::not_found(Phrase::new("problem-nothing-named")))
}
