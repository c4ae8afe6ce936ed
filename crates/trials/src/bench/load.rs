//! The load generator. It shares the machine with the server, so it uses raw sockets to save CPU.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use trials::Api;

pub struct Load<'a> {
    pub api: &'a Api,
    pub path: &'a str,
    pub connections: usize,
    pub lasting: Duration,
    /// The pause between a response and the next request on the same connection.
    pub rest: Duration,
}

/// The duration of each successful request, and the number of requests rejected with `Retry-After`.
#[derive(Default)]
pub struct Answers {
    pub times: Vec<Duration>,
    pub refused: usize,
}

impl Load<'_> {
    /// Posts `body(0)`, `body(1)` and so on. Each connection waits for a response before its next request.
    /// Returns each request's duration. Fails if any request is rejected.
    pub async fn post(&self, body: impl Fn(usize) -> String) -> Result<Vec<Duration>> {
        let Answers { times, refused } = self.offer(body).await?;
        ensure!(refused == 0, "{refused} requests were told to come back later");
        Ok(times)
    }

    pub async fn offer(&self, body: impl Fn(usize) -> String) -> Result<Answers> {
        self.offer_with_headers(|number| (String::new(), body(number))).await
    }

    /// `request` gives further header lines, and the body.
    pub async fn offer_with_headers(&self, request: impl Fn(usize) -> (String, String)) -> Result<Answers> {
        let Self { api: Api { origin, bearer, .. }, path, .. } = self;
        let host = origin.trim_start_matches("http://");
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {bearer}\r\nContent-Type: application/json"
        );
        let (next, refused, end) = (Cell::new(0), Cell::new(0), Instant::now() + self.lasting);
        let connection = async || {
            let mut stream = TcpStream::connect(host).await?;
            stream.set_nodelay(true)?;
            let (mut times, mut buffer) = (Vec::new(), Vec::with_capacity(1024));
            while Instant::now() < end {
                let (headers, body) = request(next.replace(next.get() + 1));
                let request = format!("{head}\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
                let began = Instant::now();
                stream.write_all(request.as_bytes()).await?;
                match is_accepted(&mut stream, &mut buffer).await? {
                    true => times.push(began.elapsed()),
                    false => refused.set(refused.get() + 1),
                }
                if !self.rest.is_zero() {
                    tokio::time::sleep(self.rest).await;
                }
            }
            anyhow::Ok(times)
        };
        let connections = (0..self.connections).map(|_| connection());
        Ok(Answers { times: futures::future::try_join_all(connections).await?.concat(), refused: refused.get() })
    }
}

/// Returns false for a rejection with `Retry-After`. Any other rejection is an error.
async fn is_accepted(stream: &mut TcpStream, buffer: &mut Vec<u8>) -> Result<bool> {
    buffer.clear();
    loop {
        ensure!(stream.read_buf(buffer).await? > 0, "the server closed a connection");
        let mut headers = [httparse::EMPTY_HEADER; 16];
        let mut response = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(head) = response.parse(buffer)? else { continue };
        let header = |name| response.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        let length = header("content-length").context("an answer has no Content-Length")?;
        if buffer.len() >= head + str::from_utf8(length.value)?.parse::<usize>()? {
            let accepted = matches!(response.code, Some(200 | 202));
            ensure!(
                accepted || header("retry-after").is_some(),
                "a request failed: {}",
                String::from_utf8_lossy(buffer)
            );
            return Ok(accepted);
        }
    }
}
