//! Streams an uploaded roster or file into an unnamed temporary file, so it does not fill memory or stay on disk.

use std::fs::File;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use domain::{Phrase, Problem, ProblemCode, limits};
use futures::StreamExt;
use tokio::io::AsyncWriteExt;

/// How long to keep reading a body that is too large. A client that is cut off while sending may never read the error.
const LINGER: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub async fn receive(body: Body) -> Result<File, Problem> {
    receive_within(body, limits::IMPORT_BYTES, Problem::import_too_large()).await
}

pub async fn receive_within(body: Body, limit: u64, too_large: Problem) -> Result<File, Problem> {
    let (declared, mut received, mut chunks) = (body.size_hint().lower(), 0, body.into_data_stream());
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(write_failed)?);
    while declared.max(received) <= limit {
        let Some(chunk) = tokio::time::timeout(LONGEST_PAUSE, chunks.next()).await.map_err(broke_off)? else {
            file.flush().await.map_err(write_failed)?;
            return Ok(file.into_std().await);
        };
        let chunk = chunk.map_err(broke_off)?;
        received += chunk.len() as u64;
        file.write_all(&chunk).await.map_err(write_failed)?;
    }
    tokio::spawn(tokio::time::timeout(LINGER, async move { while let Some(Ok(_)) = chunks.next().await {} }));
    Err(too_large)
}

fn broke_off<E>(_: E) -> Problem {
    Problem::new(ProblemCode::MalformedRequest, Phrase::new("roster-broke-off"))
}

fn write_failed(error: std::io::Error) -> Problem {
    tracing::error!(%error, "cannot keep an upload in the temporary folder");
    Problem::internal()
}
