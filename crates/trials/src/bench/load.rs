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
}

impl Load<'_> {
    /// Posts `body(0)`, `body(1)` and so on, each connection waiting for one answer before its next request.
    /// Answers how long each took. Every one must be accepted.
    pub async fn post(&self, body: impl Fn(usize) -> String) -> Result<Vec<Duration>> {
        let Self { api: Api { origin, bearer, .. }, path, .. } = self;
        let host = origin.trim_start_matches("http://");
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {bearer}\r\nContent-Type: application/json"
        );
        let (next, end) = (Cell::new(0), Instant::now() + self.lasting);
        let connection = async || {
            let mut stream = TcpStream::connect(host).await?;
            stream.set_nodelay(true)?;
            let (mut times, mut buffer) = (Vec::new(), Vec::with_capacity(1024));
            while Instant::now() < end {
                let body = body(next.replace(next.get() + 1));
                let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
                let began = Instant::now();
                stream.write_all(request.as_bytes()).await?;
                read_acceptance(&mut stream, &mut buffer).await?;
                times.push(began.elapsed());
            }
            anyhow::Ok(times)
        };
        let connections = (0..self.connections).map(|_| connection());
        Ok(futures::future::try_join_all(connections).await?.concat())
    }
}

async fn read_acceptance(stream: &mut TcpStream, buffer: &mut Vec<u8>) -> Result<()> {
    buffer.clear();
    loop {
        ensure!(stream.read_buf(buffer).await? > 0, "the server closed a connection");
        let mut headers = [httparse::EMPTY_HEADER; 16];
        let mut response = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(head) = response.parse(buffer)? else { continue };
        let length = response.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
        let length: usize = str::from_utf8(length.context("an answer has no Content-Length")?.value)?.parse()?;
        if buffer.len() >= head + length {
            ensure!(response.code == Some(202), "a request was refused: {}", String::from_utf8_lossy(buffer));
            return Ok(());
        }
    }
}
