use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Instant;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, watch};

use super::{Mail, Shared, Stage};

const EXTENSIONS: &str = "250-stand-in\r\n250-PIPELINING\r\n250-8BITMIME\r\n250-SMTPUTF8\r\n250 AUTH PLAIN XOAUTH2";

pub(super) struct Conversation {
    stream: BufReader<TcpStream>,
    /// Buffered, so that replies to pipelined commands are sent in one write.
    unsent: Vec<u8>,
    closing_reply: watch::Receiver<&'static str>,
    shared: Arc<Shared>,
}

impl Conversation {
    pub fn new(stream: TcpStream, shared: Arc<Shared>) -> Self {
        let stream = BufReader::with_capacity(32 * 1024, stream);
        Self { stream, unsent: Vec::new(), closing_reply: shared.closing_reply.subscribe(), shared }
    }

    pub async fn run(mut self) -> io::Result<()> {
        self.stream.get_ref().set_nodelay(true)?;
        self.answer(Stage::Greeting, None, "220 stand-in ESMTP").await?;
        let (mut from, mut to) = (None, None);
        while let Some(line) = self.command(from.is_none()).await? {
            let path = || line.split(['<', '>']).nth(1).unwrap_or_default().to_owned();
            match (line.get(..4).unwrap_or_default(), &from, &to) {
                ("EHLO", ..) => _ = self.answer(Stage::Ehlo, None, EXTENSIONS).await?,
                ("AUTH", ..) => {
                    self.shared.logins.lock().unwrap().push(line.trim_end().to_owned());
                    self.answer(Stage::Auth, None, "235 2.7.0 Welcome").await?;
                }
                ("MAIL", None, _) => {
                    from = self.answer(Stage::MailFrom, None, "250 2.1.0 Ok").await?.then(path);
                }
                ("RCPT", Some(_), None) => {
                    let accepted = self.answer(Stage::RcptTo, Some(&path()), "250 2.1.5 Ok").await?;
                    to = accepted.then(path);
                }
                ("DATA", Some(_), Some(_)) => {
                    if self.answer(Stage::Data, None, "354 Go ahead").await? {
                        self.take(from.take().unwrap(), to.take().unwrap()).await?;
                    }
                }
                ("RSET", ..) => {
                    (from, to) = (None, None);
                    self.unsent.extend(b"250 2.0.0 Ok\r\n");
                }
                ("QUIT", ..) => {
                    self.shared.quits.send_modify(|quits| *quits += 1);
                    return self.stream.write_all(b"221 2.0.0 Bye\r\n").await;
                }
                _ => self.unsent.extend(b"503 5.5.1 Unexpected command\r\n"),
            }
        }
        Ok(())
    }

    async fn command(&mut self, idle: bool) -> io::Result<Option<String>> {
        if self.stream.buffer().is_empty() {
            self.flush().await?;
        }
        let mut line = String::new();
        tokio::select! {
            read = self.stream.read_line(&mut line) => Ok((read? > 0).then_some(line)),
            _ = self.closing_reply.changed(), if idle => {
                let words = *self.closing_reply.borrow();
                self.stream.write_all(words.as_bytes()).await.map(|()| None)
            }
        }
    }

    async fn take(&mut self, from: String, to: String) -> io::Result<()> {
        let data = self.data().await?;
        let (delay, limit) = {
            let behaviour = self.shared.behaviour.lock().unwrap();
            (behaviour.delay, behaviour.limit.clone())
        };
        let Ok(_place) = limit.map(Semaphore::try_acquire_owned).transpose() else {
            return self.say(Stage::Message, b"432 4.3.2 Concurrent connections limit exceeded").await;
        };
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        let reply = self.chosen(Stage::Message, None).unwrap_or_else(|| "250 2.0.0 Queued".into());
        if reply.starts_with(b"2") {
            if !self.shared.counting_only {
                let data = String::from_utf8_lossy(&data).replace("\r\n.", "\r\n");
                self.shared.mails.lock().unwrap().push(Mail { from, to, data, at: Instant::now() });
            }
            self.shared.taken.send_modify(|taken| *taken += 1);
            let unanswered = &mut self.shared.behaviour.lock().unwrap().unanswered_mails;
            if *unanswered > 0 {
                *unanswered -= 1;
                return Err(ErrorKind::ConnectionAborted.into());
            }
        }
        self.say(Stage::Message, &reply).await
    }

    async fn data(&mut self) -> io::Result<Vec<u8>> {
        self.flush().await?;
        let mut data = Vec::new();
        while !data.ends_with(b"\r\n.\r\n") {
            if self.stream.read_until(b'\n', &mut data).await? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
        data.truncate(data.len() - b".\r\n".len());
        Ok(data)
    }

    /// Returns whether the reply lets the client continue.
    async fn answer(&mut self, stage: Stage, to: Option<&str>, usual: &str) -> io::Result<bool> {
        let chosen = self.chosen(stage, to);
        let reply = chosen.as_deref().unwrap_or(usual.as_bytes());
        self.say(stage, reply).await?;
        Ok(reply.first() == usual.as_bytes().first())
    }

    fn chosen(&self, stage: Stage, to: Option<&str>) -> Option<Vec<u8>> {
        let mut behaviour = self.shared.behaviour.lock().unwrap();
        let once = behaviour.replies_once.remove(&stage);
        once.or_else(|| behaviour.recipients.get(to?).cloned()).or_else(|| behaviour.replies.get(&stage).cloned())
    }

    async fn say(&mut self, stage: Stage, reply: &[u8]) -> io::Result<()> {
        if *self.shared.stall_at.borrow() == Some(stage) {
            self.flush().await?;
            self.shared.stalled.send_modify(|stalled| *stalled += 1);
            let mut stall_at = self.shared.stall_at.subscribe();
            stall_at.wait_for(|&at| at != Some(stage)).await.map_err(io::Error::other)?;
        }
        self.unsent.extend(reply);
        self.unsent.extend(b"\r\n");
        if reply.starts_with(b"421") {
            self.flush().await?;
            return Err(ErrorKind::ConnectionAborted.into());
        }
        Ok(())
    }

    async fn flush(&mut self) -> io::Result<()> {
        self.stream.write_all(&self.unsent).await?;
        self.unsent.clear();
        Ok(())
    }
}
