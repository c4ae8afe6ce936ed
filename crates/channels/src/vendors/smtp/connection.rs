//! One SMTP connection. Each step has a timeout, and each reply code is checked.
//!
//! Belfry has its own client, because it needs pipelining and needs to know at which stage a send failed.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::Period;

use tokio::io::{AsyncWriteExt, BufReader};

use super::compose::SmtpMail;
use super::failure::{Cause, Failure, Stage};
use super::login::Credential;
use super::response::Response;
use super::server::{Server, Stream};
use super::settings::Tls;

/// A large mail is written in pieces, so that the timeout does not depend on its size.
const BYTES_IN_A_WRITE: usize = 256 * 1024;

pub(super) struct Connection {
    stream: BufReader<Box<dyn Stream>>,
    timeout: Period,
    pipelining: bool,
    smtputf8: bool,
}

impl Connection {
    pub async fn open(server: &Server, our_name: &str, credential: Option<&Credential<'_>>) -> Result<Self, Failure> {
        let timeout = server.timeout;
        let stream = step(Stage::Connect, timeout, server.connect()).await?;
        let mut connection = Self { stream: BufReader::new(stream), timeout, pipelining: false, smtputf8: false };
        if server.tls == Tls::Implicit {
            connection = connection.encrypt(server).await?;
        }
        connection.read(Stage::Greeting).await?;
        let hello = format!("EHLO {our_name}\r\n");
        let mut extensions = connection.command(Stage::Greeting, &hello).await?;
        if server.tls == Tls::Starttls {
            if !extensions.offers("STARTTLS") {
                return Err(Stage::Greeting.failed(Cause::NoStarttls));
            }
            connection.command(Stage::Greeting, "STARTTLS\r\n").await?;
            connection = connection.encrypt(server).await?;
            extensions = connection.command(Stage::Greeting, &hello).await?;
        }
        if let Some(credential) = credential {
            connection.log_in(&extensions, credential).await?;
        }
        Ok(Self { pipelining: extensions.offers("PIPELINING"), smtputf8: extensions.offers("SMTPUTF8"), ..connection })
    }

    /// Discards buffered input, so that data injected before the handshake is not read as a TLS-protected reply.
    async fn encrypt(self, server: &Server) -> Result<Self, Failure> {
        let handshake = server.encrypt(self.stream.into_inner());
        let stream = step(Stage::Handshake, self.timeout, handshake).await?;
        Ok(Self { stream: BufReader::new(stream), ..self })
    }

    async fn log_in(&mut self, extensions: &Response, credential: &Credential<'_>) -> Result<(), Failure> {
        let encoded = |text: &str| BASE64_STANDARD.encode(text) + "\r\n";
        let last_line = match credential.is_token {
            true if extensions.offers_login("XOAUTH2") => {
                self.write(Stage::Login, format!("AUTH XOAUTH2 {}", encoded(&credential.message()))).await?;
                // Google answers a bad token with a challenge, and gives its error only after an empty line.
                match step(Stage::Login, self.timeout, Response::read(&mut self.stream)).await? {
                    Response { code: 334, .. } => "\r\n".to_owned(),
                    reply => return expect_class(2, reply, Stage::Login).map(drop),
                }
            }
            true => return Err(Stage::Login.failed(Cause::NoOauth)),
            false if extensions.offers_login("PLAIN") => format!("AUTH PLAIN {}", encoded(&credential.message())),
            false if extensions.offers_login("LOGIN") => {
                for line in ["AUTH LOGIN\r\n".to_owned(), encoded(credential.username)] {
                    self.write(Stage::Login, &line).await?;
                    self.read_class(3, Stage::Login, self.timeout).await?;
                }
                encoded(&credential.secret)
            }
            false => return Err(Stage::Login.failed(Cause::NoLogin)),
        };
        self.command(Stage::Login, &last_line).await.map(drop)
    }

    /// Takes two round trips if the server supports pipelining, and four otherwise.
    pub async fn send(&mut self, envelope: &SmtpMail<'_>) -> Result<Response, Failure> {
        let international = !envelope.to.is_ascii();
        if international && !self.smtputf8 {
            return Err(Stage::Recipient.failed(Cause::NoSmtpUtf8));
        }
        let options = if international { " SMTPUTF8" } else { "" };
        let commands = [
            format!("MAIL FROM:<{}>{options}\r\n", envelope.from),
            format!("RCPT TO:<{}>\r\n", envelope.to),
            "DATA\r\n".to_owned(),
        ];
        if self.pipelining {
            self.write(Stage::Sender, &commands.concat()).await?;
        }
        for (stage, command) in [Stage::Sender, Stage::Recipient, Stage::Data].into_iter().zip(&commands) {
            if !self.pipelining {
                self.write(stage, command).await?;
            }
            self.read(stage).await?;
        }
        // If this write fails, the final dot was not sent, so the server has not accepted the mail.
        for piece in envelope.pieces().flat_map(|piece| piece.as_bytes().chunks(BYTES_IN_A_WRITE)) {
            self.write(Stage::Data, piece).await?;
        }
        self.read(Stage::Message).await
    }

    /// Prepares the connection for another mail, after `send` was rejected at `stage`.
    pub async fn reset(&mut self, stage: Stage) -> Result<(), Failure> {
        if self.pipelining && stage == Stage::Recipient {
            // `DATA` was already sent. If the server accepted it, it would treat `RSET` as mail content.
            let reply = step(stage, self.timeout, Response::read(&mut self.stream)).await?;
            if reply.code < 400 {
                return Err(stage.failed(Cause::unexpected(reply.code)));
            }
        }
        self.command(stage, "RSET\r\n").await.map(drop)
    }

    /// Sends only `MAIL FROM` and `RCPT TO`, both with `address`. No mail is sent.
    pub async fn try_envelope(&mut self, address: &str) -> Result<(), Failure> {
        self.command(Stage::Sender, &format!("MAIL FROM:<{address}>\r\n")).await?;
        self.command(Stage::Recipient, &format!("RCPT TO:<{address}>\r\n")).await.map(drop)
    }

    /// Sends `QUIT` in the background, and ignores the reply.
    pub fn close(mut self) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { self.command(Stage::Greeting, "QUIT\r\n").await });
        }
    }

    async fn command(&mut self, stage: Stage, line: &str) -> Result<Response, Failure> {
        self.write(stage, line).await?;
        self.read(stage).await
    }

    async fn write(&mut self, stage: Stage, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
        let write = async {
            self.stream.write_all(bytes.as_ref()).await?;
            self.stream.flush().await
        };
        step(stage, self.timeout, write).await
    }

    /// `DATA` must get a 3xx reply: after a 250, the server would execute the mail's lines as commands.
    async fn read(&mut self, stage: Stage) -> Result<Response, Failure> {
        self.read_class(if stage == Stage::Data { 3 } else { 2 }, stage, stage.timeout(self.timeout)).await
    }

    async fn read_class(&mut self, class: u16, stage: Stage, timeout: Period) -> Result<Response, Failure> {
        expect_class(class, step(stage, timeout, Response::read(&mut self.stream)).await?, stage)
    }
}

fn expect_class(class: u16, reply: Response, stage: Stage) -> Result<Response, Failure> {
    match reply.code {
        code if code / 100 == class => Ok(reply),
        code @ 400.. => Err(stage.failed(Cause::Refused { code, words: reply.text() })),
        code => Err(stage.failed(Cause::unexpected(code))),
    }
}

pub(super) async fn step<T>(
    stage: Stage,
    timeout: Period,
    work: impl Future<Output = io::Result<T>>,
) -> Result<T, Failure> {
    match tokio::time::timeout(timeout.duration(), work).await {
        Ok(done) => done.map_err(|error| stage.failed(error)),
        Err(_) => Err(stage.failed(Cause::Timeout)),
    }
}
