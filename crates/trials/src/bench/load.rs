//! The load generator. It shares the machine with the server, so it speaks HTTP over bare sockets.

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
    /// Between an answer and that connection's next request.
    pub rest: Duration,
}

/// How long each request took that succeeded, and how many were told to come back later.
#[derive(Default)]
pub struct Answers {
    pub times: Vec<Duration>,
    pub refused: usize,
}

impl Load<'_> {
    /// Posts `body(0)`, `body(1)` and so on, each connection waiting for one answer before its next request.
    /// Answers how long each took. Every one must be accepted.
    pub async fn post(&self, body: impl Fn(usize) -> String) -> Result<Vec<Duration>> {
        let Answers { times, refused } = self.offer(body).await?;
        ensure!(refused == 0, "{refused} requests were told to come back later");
        Ok(times)
    }

    pub async fn offer(&self, body: impl Fn(usize) -> String) -> Result<Answers> {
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
                let body = body(next.replace(next.get() + 1));
                let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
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

/// The only refusal that is no error says when to come back.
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
