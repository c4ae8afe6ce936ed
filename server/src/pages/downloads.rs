//! The console's file downloads.

use app::api::{Visitor, status_of};
use app::paths::{
    ANSWERS_EXPORT, ORGANISATION, ORGANISATION_EXPORT, Query, RECIPIENT_EXPORT, TASKS_EXPORT, USAGE_EXPORT,
};
use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use domain::{Loose, Permission, Phrase, Problem};
use engine::Engine;

pub fn router() -> Router<Engine> {
    let paths = [TASKS_EXPORT, ANSWERS_EXPORT, RECIPIENT_EXPORT, USAGE_EXPORT, ORGANISATION_EXPORT];
    paths.into_iter().fold(Router::new(), |router, path| router.route(path, get(download)))
}

async fn download(visitor: Visitor, headers: HeaderMap, uri: Uri) -> Response {
    // An export is audited, so another site's link must not start one in the user's name.
    if headers.get("sec-fetch-site").is_some_and(|site| site == "cross-site" || site == "same-site") {
        return (StatusCode::FORBIDDEN, i18n::say(visitor.language, &Phrase::new("console-cross-site")))
            .into_response();
    }
    let refusal =
        |problem: Problem| (status_of(&problem), i18n::say(visitor.language, &problem.detail)).into_response();
    file(&visitor, &uri).await.unwrap_or_else(refusal)
}

async fn file(visitor: &Visitor, uri: &Uri) -> Result<Response, Problem> {
    let ((engine, caller), query) =
        (visitor.signed_in().await?, Query::parse(uri.query().unwrap_or_default()).with(ORGANISATION, ""));
    match uri.path() {
        TASKS_EXPORT => api::csv(&engine, &caller, Loose::from_query(query.0)).await,
        ANSWERS_EXPORT => api::answers_csv(&engine, &caller, query.get("event").parse().unwrap_or_default()).await,
        USAGE_EXPORT => api::usage_csv(&engine, &caller, Loose::from_query(query.0)).await,
        ORGANISATION_EXPORT => api::organisation_data(&engine, &caller, query.get("key")).await,
        _ => {
            caller.require(Permission::DeleteRecipients)?;
            let id =
                query.get("recipient").parse().map_err(|_| Problem::not_found(Phrase::new("problem-nothing-named")))?;
            let data = api::recipient_data(&engine, &caller, &id).await?;
            Ok(([(header::CONTENT_DISPOSITION, r#"attachment; filename="recipient.json""#)], data).into_response())
        }
    }
}
