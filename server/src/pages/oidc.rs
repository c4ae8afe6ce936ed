//! Sends staff to the identity provider, and signs them in when they come back.

use std::sync::Arc;

use anyhow::Context;
use app::api::{Visitor, cookie_of};
use app::paths::{HOME, OIDC, Query, SIGN_IN, return_path};
use axum::extract::RawQuery;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Extension, Router};
use domain::view::access::SignInRefusal;
use engine::Engine;
use tower_sessions::cookie::time::Duration;

use super::sessions;
use crate::oidc::{Oidc, PendingSignIn};

pub const CALLBACK: &str = "/console/oidc/callback";
const COOKIE: &str = "belfry_sign_in";
const TIME_TO_SIGN_IN: Duration = Duration::minutes(15);

pub type Provider = Option<Extension<Arc<Oidc>>>;

pub fn router() -> Router<Engine> {
    Router::new().route(OIDC, get(leave)).route(CALLBACK, get(come_back))
}

async fn leave(visitor: Visitor, provider: Provider, RawQuery(query): RawQuery) -> Response {
    let (engine, query) = (&visitor.engine, Query::parse(&query.unwrap_or_default()));
    let begin = async {
        let (url, pending) = provider.context("none is set")?.begin(engine.link(CALLBACK)).await?;
        let kept =
            Query::of(&[("errand", &serde_json::to_string(&pending)?), ("back", return_path(query.get("back")))]);
        let kept = cookie(engine, kept.at("").trim_start_matches('?'), TIME_TO_SIGN_IN);
        Ok(([(header::SET_COOKIE, kept)], Redirect::to(url.as_str())).into_response())
    };
    begin.await.unwrap_or_else(|error| refused(failed(&error), query.get("back")).into_response())
}

async fn come_back(visitor: Visitor, provider: Provider, headers: HeaderMap, RawQuery(query): RawQuery) -> Response {
    let (engine, answer) = (&visitor.engine, Query::parse(&query.unwrap_or_default()));
    let kept = Query::parse(&cookie_of(&headers, &sessions::credential(engine, COOKIE, HOME).0).unwrap_or_default());
    let finish = async {
        let pending: PendingSignIn =
            serde_json::from_str(kept.get("errand")).ok().context("the browser has no sign-in in progress")?;
        anyhow::ensure!(answer.get("error").is_empty(), "the provider returned {:.60?}", answer.get("error"));
        let (provider, code) = (provider.context("none is set")?, answer.get("code").to_owned());
        let claims = provider.finish(engine.link(CALLBACK), pending, answer.get("state"), code).await?;
        Ok(match engine.sign_in_with_provider(&claims).await? {
            Ok(owner) => Ok(visitor.start_session(owner).await?),
            Err(refusal) => {
                tracing::info!(method = "identity provider", client = %visitor.address, cause = ?refusal, "a sign-in was refused");
                Err(refusal)
            }
        })
    };
    let onward = match finish.await.unwrap_or_else(|error| Err(failed(&error))) {
        Ok(()) => Redirect::to(return_path(kept.get("back"))),
        Err(refusal) => refused(refusal, kept.get("back")),
    };
    ([(header::SET_COOKIE, cookie(engine, "", Duration::ZERO))], onward).into_response()
}

fn failed(error: &anyhow::Error) -> SignInRefusal {
    tracing::warn!(cause = format!("{error:#}"), "signing in through the identity provider failed");
    SignInRefusal::Failed
}

fn refused(refusal: SignInRefusal, back: &str) -> Redirect {
    Redirect::to(&Query::default().with("refused", refusal.as_str()).with("back", back).at(SIGN_IN))
}

fn cookie(engine: &Engine, value: &str, lifetime: Duration) -> String {
    let (name, path) = sessions::credential(engine, COOKIE, HOME);
    sessions::cookie(engine, path, (&name, value), lifetime).to_string()
}
