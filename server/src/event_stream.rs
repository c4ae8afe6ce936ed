//! Sends the body of an event stream straight to its socket. hyper keeps 16 KB of buffers for each connection, which
//! is several times all else that an open stream needs.

use std::convert::Infallible;

use axum::body::{Body, Bytes};
use axum::http::{Version, header};
use axum::response::Response;
use futures::StreamExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// Leaves a response for which hyper writes the head, and then is done with the connection.
pub fn take_body(response: &mut Response) -> Option<Body> {
    if response.headers().get(header::CONTENT_TYPE)? != "text/event-stream" {
        return None;
    }
    // In HTTP/1.0 a body of unknown length has no framing, and ends with the connection.
    *response.version_mut() = Version::HTTP_10;
    let of_unknown_length = Body::from_stream(futures::stream::empty::<Result<Bytes, Infallible>>());
    Some(std::mem::replace(response.body_mut(), of_unknown_length))
}

/// Until the events end or the client leaves.
pub async fn send(events: Body, mut socket: TcpStream) {
    let (mut from_client, mut to_client) = socket.split();
    let mut events = events.into_data_stream();
    let sent = async {
        while let Some(Ok(event)) = events.next().await
            && to_client.write_all(&event).await.is_ok()
        {}
    };
    tokio::select! {
        () = sent => {}
        _ = from_client.read_u8() => {}
    }
}
