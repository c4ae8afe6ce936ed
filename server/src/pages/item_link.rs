//! The short link in a mail or an SMS. Mail scanners open links, so only a POST changes anything.

use app::paths::Query;
use axum::Router;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::{Html, Redirect, Response};
use axum::routing::get;
use engine::Engine;

use super::assets::FOLDER;
use super::{browser_language, learner_response, unless_closed};

pub fn router() -> Router<Engine> {
    Router::new().route("/m/{token}", get(show).post(press)).route("/m/{token}/files/{file}", get(file))
}

async fn show(State(engine): State<Engine>, Path(token): Path<String>, headers: HeaderMap) -> Response {
    let page = engine
        .linked_item(&token)
        .await
        .map(|item| Html(app::learner::linked_item(FOLDER, item, &format!("/m/{token}"))));
    learner_response(browser_language(&headers), page)
}

async fn press(State(engine): State<Engine>, Path(token): Path<String>, headers: HeaderMap, form: String) -> Response {
    let form = Query::parse(&form);
    let answer = (!form.get("choice").is_empty()).then(|| app::learner::read_answer(&form));
    let pressed = unless_closed(engine.press_linked_item(&token, answer).await);
    learner_response(browser_language(&headers), pressed.map(|()| Redirect::to(&format!("/m/{token}#question"))))
}

async fn file(
    State(engine): State<Engine>,
    Path((token, file)): Path<(String, String)>,
    headers: HeaderMap,
) -> Response {
    let found = engine.linked_file(&token, &file.parse().unwrap_or_default()).await;
    learner_response(browser_language(&headers), found.map(api::download))
}
