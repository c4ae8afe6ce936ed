use axum::http::header;
use axum::response::{IntoResponse, Response};
use domain::wire::file::{File, Upload};
use domain::{FileId, TaskId, limits};
use engine::Download;
use futures::TryStreamExt;

use super::prelude::*;
use crate::http::{bodies, upload};

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new().routes(routes!(upload_file)).routes(routes!(download_attachment))
}

/// Upload a file
///
/// The body is the file, of up to 20 MB. Give its id in an event's `attachments` within a day. Needs the scope `send`.
#[utoipa::path(post, path = "/files", tag = "Events", params(Upload),
    request_body(content = String, content_type = "application/octet-stream"), responses((status = 201, body = File)))]
async fn upload_file(
    Call(engine, caller): Call,
    Filter(upload): Filter<Upload>,
    body: axum::body::Body,
) -> Answer<(StatusCode, Json<File>)> {
    let content = upload::receive_within(body, limits::FILE_BYTES as u64, bodies::too_large(limits::FILE_BYTES));
    Ok((StatusCode::CREATED, Json(engine.upload_file(&caller, upload, content).await?)))
}

/// Download an item's attachment
#[utoipa::path(get, path = "/inbox/{id}/files/{file}", tag = "Inbox", params(("id" = TaskId, Path), ("file" = FileId, Path)),
    responses((status = 200, content_type = "application/octet-stream", body = String)))]
async fn download_attachment(
    Call(engine, caller): Call,
    Named(id): Named<TaskId>,
    Named(file): Named<FileId, 1>,
) -> Answer<Response> {
    Ok(download(engine.inbox_file(&caller, id, &file).await?))
}

/// A browser saves it. It can neither be shown as a page nor be loaded as a script or a style.
pub fn download(Download { file, parts }: Download) -> Response {
    let is_active = ["text/", "script", "+xml", "/xml"].iter().any(|sign| file.media_type.contains(sign));
    let name = String::from_iter(url::form_urlencoded::byte_serialize(file.name.as_bytes()))
        .replace('+', "%20")
        .replace('*', "%2A");
    let headers = [
        (header::CONTENT_TYPE, if is_active { "application/octet-stream".to_owned() } else { file.media_type }),
        (header::CONTENT_LENGTH, file.size.to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox; frame-ancestors 'none'".to_owned()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
    ];
    (headers, axum::body::Body::from_stream(parts.map_err(std::io::Error::other))).into_response()
}
