//! Serves the console: checks who may see a page, and passes page requests and server function calls to `app`.

use app::api::{LANGUAGE_COOKIE, Visitor, status_of};
use app::paths::{
    ACCOUNT, FORGOT_PASSWORD, HOME, LANGUAGE, ORGANISATION, ORGANISATION_COOKIE, ORGANISATIONS, PASSWORD_LINK, Query,
    SET_UP, SIGN_IN, SIGN_OUT, return_path,
};
use app::visit::Visit;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Router};
use domain::view::access::Viewer;
use domain::{Language, Period, Problem, ProblemCode};
use engine::Engine;
use leptos::prelude::expect_context;
use leptos_axum::ResponseOptions;
use serde::Deserialize;
use tower_sessions::cookie::time::Duration;
use tracing::Instrument;

use super::{assets, downloads, files, guard, oidc, rosters, sessions};
use api::bodies::Budget;

const SESSION_LIFETIME: Period = Period::days(7);

pub fn router(engine: &Engine) -> Router<Engine> {
    // This fails only if the executor is already set, as in tests that create several routers.
    _ = any_spawner::Executor::init_tokio();
    let calls = leptos::server_fn::axum::server_fn_paths();
    calls
        .fold(Router::new(), |router, (path, _)| router.route(path, post(call)))
        .route(HOME, get(page))
        .route("/console/", get(Redirect::to(HOME)))
        .route("/console/{*path}", get(page))
        .route(SIGN_OUT, post(sign_out))
        .route(LANGUAGE, post(choose_language))
        .route_layer(axum::middleware::from_fn_with_state(Budget::default(), guard::read_body))
        .merge(downloads::router())
        .merge(files::router())
        .merge(oidc::router())
        .merge(rosters::router())
        .route_layer(sessions::layer(engine, "belfry_console", HOME, SESSION_LIFETIME))
}

/// Spawns the call, so that it finishes even if the connection is lost, and a retry gets the stored response.
async fn call(visitor: Visitor, request: Request) -> Response {
    let answer =
        async { leptos_axum::handle_server_fns_with_context(move || visitor.provide(), request).await.into_response() };
    tokio::spawn(answer.in_current_span()).await.unwrap_or_else(|_| super::json_error(Problem::internal()))
}

async fn page(visitor: Visitor, provider: oidc::Provider, request: Request) -> Response {
    let language = visitor.language;
    render_page(visitor, provider.is_some(), request).await.unwrap_or_else(|problem| {
        let page =
            if problem.code == ProblemCode::NotFound { app::learner::not_found } else { app::learner::error_page };
        (status_of(&problem), Html(page(assets::FOLDER, language))).into_response()
    })
}

async fn render_page(mut visitor: Visitor, has_oidc: bool, request: Request) -> Result<Response, Problem> {
    let viewer = viewer(&mut visitor).await?;
    let (needs_set_up, can_mail) = match viewer.is_none() || request.uri().path() == PASSWORD_LINK {
        true => visitor.engine.welcome().await.map(|welcome| (welcome.needs_set_up, welcome.can_mail))?,
        false => (false, false),
    };
    // The cookie keeps the organisation, because a list would take the parameter for a filter.
    let query = Query::parse(request.uri().query().unwrap_or_default());
    if let Some(viewer) = viewer.as_ref().filter(|_| !query.get(ORGANISATION).is_empty()) {
        let mut chosen =
            sessions::cookie(&visitor.engine, HOME, (ORGANISATION_COOKIE, &viewer.place.key), Duration::days(365));
        // Each tab's script sets it too.
        chosen.set_http_only(false);
        let address = query.with(ORGANISATION, "").at(request.uri().path());
        return Ok(([(header::SET_COOKIE, chosen.to_string())], Redirect::to(&address)).into_response());
    }
    if let Some(address) = redirect_for(request.uri(), viewer.as_ref(), needs_set_up) {
        return Ok(Redirect::to(&address).into_response());
    }
    let visit = Visit { language: visitor.language, viewer, has_oidc, can_mail };
    let document = move || {
        let nonce = leptos::nonce::use_nonce().expect("leptos_axum provides a nonce");
        let policy = HeaderValue::try_from(guard::console_policy(&nonce)).expect("a nonce is base64");
        expect_context::<ResponseOptions>().insert_header(header::CONTENT_SECURITY_POLICY, policy);
        app::router::document(assets::FOLDER, visit.clone())
    };
    Ok(leptos_axum::render_app_async_with_context(move || visitor.provide(), document)(request).await)
}

async fn viewer(visitor: &mut Visitor) -> Result<Option<Viewer>, Problem> {
    let viewer = async {
        let (engine, caller) = visitor.signed_in().await?;
        visitor.language = caller.language();
        engine.viewer(&caller).await
    };
    match viewer.await {
        Ok(viewer) => Ok(Some(viewer)),
        Err(Problem { code: ProblemCode::Unauthorized | ProblemCode::Forbidden, .. }) => Ok(None),
        Err(problem) => Err(problem),
    }
}

/// Returns where to redirect a visitor who should not see this page.
fn redirect_for(wanted: &Uri, viewer: Option<&Viewer>, needs_set_up: bool) -> Option<String> {
    let signed_in = viewer.is_some();
    match wanted.path() {
        SET_UP if needs_set_up => None,
        _ if needs_set_up => Some(SET_UP.to_owned()),
        SET_UP => Some(HOME.to_owned()),
        SIGN_IN | FORGOT_PASSWORD if signed_in => {
            Some(return_path(Query::parse(wanted.query().unwrap_or_default()).get("back")).to_owned())
        }
        SIGN_IN | FORGOT_PASSWORD | PASSWORD_LINK => None,
        ACCOUNT | ORGANISATIONS if signed_in => None,
        _ if viewer.is_some_and(|viewer| viewer.needs_second_factor) => Some(ACCOUNT.to_owned()),
        _ if signed_in => None,
        _ => {
            let back = wanted.path_and_query().map(|back| back.as_str()).filter(|back| *back != HOME);
            Some(Query::default().with("back", back.unwrap_or_default()).at(SIGN_IN))
        }
    }
}

async fn sign_out(visitor: Visitor) -> Result<Redirect, StatusCode> {
    visitor.session.flush().await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?;
    Ok(Redirect::to(&Query::of(&[("signed_out", "true")]).at(SIGN_IN)))
}

#[derive(Deserialize)]
struct LanguageChoice {
    language: Language,
    back: String,
}

async fn choose_language(State(engine): State<Engine>, Form(choice): Form<LanguageChoice>) -> impl IntoResponse {
    let chosen =
        sessions::cookie(&engine, HOME, (LANGUAGE_COOKIE, choice.language.tag()), Duration::days(365)).to_string();
    ([(header::SET_COOKIE, chosen)], Redirect::to(return_path(&choice.back)))
}
