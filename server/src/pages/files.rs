//! What staff upload for a letter: its files, and spreadsheets.

use api::{bodies, upload};
use app::api::Visitor;
use app::paths::{FILES, Query, SHEETS};
use axum::extract::{Path, Request};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use domain::limits;
use domain::wire::file::Upload;
use engine::Engine;

use super::json_error;

pub fn router() -> Router<Engine> {
    Router::new()
        .route(FILES, post(upload_file))
        .route(&format!("{FILES}/{{file}}"), get(download))
        .route(SHEETS, post(read_sheets))
}

fn query_of(request: &Request) -> Query {
    Query::parse(request.uri().query().unwrap_or_default())
}

async fn content_of(request: Request) -> Result<std::fs::File, domain::Problem> {
    upload::receive_within(request.into_body(), limits::FILE_BYTES as u64, bodies::too_large(limits::FILE_BYTES)).await
}

async fn upload_file(visitor: Visitor, request: Request) -> Response {
    let upload = Upload { name: query_of(&request).get("name").to_owned() };
    let file = async {
        let (engine, caller) = visitor.signed_in().await?;
        engine.upload_file(&caller, upload.into(), content_of(request)).await
    };
    file.await.map_or_else(json_error, |file| Json(file).into_response())
}

/// A letter's attachment, or without `?announcement=` a picture.
async fn download(visitor: Visitor, Path(file): Path<String>, request: Request) -> Response {
    let (file, announcement) = (file.parse().unwrap_or_default(), query_of(&request).get("announcement").parse());
    let found = async {
        let (engine, caller) = visitor.signed_in().await?;
        match announcement {
            Ok(id) => engine.announcement_file(&caller, id, &file).await,
            Err(_) => engine.picture(&caller, &file).await,
        }
    };
    found.await.map_or_else(json_error, api::download)
}

async fn read_sheets(visitor: Visitor, request: Request) -> Response {
    let query = query_of(&request);
    let encoding = Some(query.get("encoding").to_owned()).filter(|encoding| !encoding.is_empty());
    let sheets = async {
        let (engine, caller) = visitor.signed_in().await?;
        engine.read_sheets(&caller, encoding, query.get("timetable") == "true", content_of(request)).await
    };
    sheets.await.map_or_else(json_error, |sheets| Json(sheets).into_response())
}
