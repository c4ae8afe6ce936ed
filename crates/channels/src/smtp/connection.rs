//! One SMTP conversation, with a timeout on each step and each reply's class checked.

use std::fmt::Debug;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use domain::Period;
use domain::provider::settings::SmtpTls;
use lettre::transport::smtp::authentication::DEFAULT_MECHANISMS;
use lettre::transport::smtp::client::AsyncSmtpConnection;
use lettre::transport::smtp::commands::{Quit, Starttls};
use lettre::transport::smtp::extension::{ClientId, Extension};
use lettre::transport::smtp::response::{Response, Severity};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use super::compose::Envelope;
use super::failure::{Cause, Failure, Stage};
use super::lines::{Lines, Seen};
use super::server::Server;

pub(super) struct Connection {
    smtp: AsyncSmtpConnection,
    seen: Arc<Seen>,
    timeout: Period,
}

impl Connection {
    pub async fn open(server: &Server, our_name: &str) -> Result<Self, Failure> {
        let timeout = server.timeout;
        let stream = step(Stage::Connect, timeout, connect(server)).await?;
        let secure = |stream| step(Stage::Handshake, timeout, server.connector.connect(server.host.clone(), stream));
        let mut connection = match server.tls {
            SmtpTls::None => Self::greet(stream, "", our_name, timeout).await?,
            SmtpTls::Implicit => Self::greet(secure(stream).await?, "", our_name, timeout).await?,
            // The plain conversation is dropped with all that it has read, so that nothing injected
            // into it can pass for a protected reply. The protected one has no greeting of its own.
            SmtpTls::Starttls => {
                let (plain, stream) = twin(stream).map_err(|error| Stage::Connect.failed(error))?;
                Self::greet(plain, "", our_name, timeout).await?.ask_for_tls().await?;
                Self::greet(secure(stream).await?, "220 \r\n", our_name, timeout).await?
            }
        };
        if let Some(credentials) = &server.credentials {
            if connection.smtp.server_info().get_auth_mechanism(DEFAULT_MECHANISMS).is_none() {
                return Err(Stage::Login.failed(Cause::NoLogin));
            }
            let login = connection.smtp.auth(DEFAULT_MECHANISMS, credentials);
            exchange(Stage::Login, timeout, login).await?;
        }
        Ok(connection)
    }

    async fn greet(
        stream: impl AsyncRead + AsyncWrite + Debug + Send + Sync + Unpin + 'static,
        preface: &str,
        our_name: &str,
        timeout: Period,
    ) -> Result<Self, Failure> {
        let seen = Arc::<Seen>::default();
        let lines = Box::new(Lines::new(stream, preface, seen.clone()));
        let our_name = ClientId::Domain(our_name.to_owned());
        let greeting = AsyncSmtpConnection::connect_with_transport(lines, &our_name);
        Ok(Self { smtp: step(Stage::Greeting, timeout, greeting).await?, seen, timeout })
    }

    async fn ask_for_tls(mut self) -> Result<(), Failure> {
        if !self.smtp.can_starttls() {
            return Err(Stage::Greeting.failed(Cause::NoStarttls));
        }
        exchange(Stage::Greeting, self.timeout, self.smtp.command(Starttls)).await
    }

    /// Takes two round trips where the server pipelines, and four where it does not.
    pub async fn send(&mut self, envelope: &Envelope<'_>) -> Result<(), Failure> {
        let international = !envelope.to.is_ascii();
        if international && !self.smtp.server_info().supports_feature(Extension::SmtpUtfEight) {
            return Err(Stage::Recipient.failed(Cause::NoSmtpUtf8));
        }
        let options = if international { " SMTPUTF8" } else { "" };
        let mut commands = [
            format!("MAIL FROM:<{}>{options}\r\n", envelope.from),
            format!("RCPT TO:<{}>\r\n", envelope.to),
            "DATA\r\n".to_owned(),
        ];
        if self.seen.pipelining.load(Relaxed) {
            commands = [commands.concat(), String::new(), String::new()];
        }
        for (stage, command) in [Stage::Sender, Stage::Recipient, Stage::Data].iter().zip(commands) {
            exchange(*stage, self.timeout, self.smtp.command(command)).await?;
        }
        // One write: lettre's `message` sends the final dot in a packet of its own.
        let ended = exchange(Stage::Message, self.timeout, self.smtp.command(&envelope.data)).await;
        // If the write did not finish, the final dot never left.
        let unwritten = self.seen.writing.load(Relaxed);
        ended.map_err(|failure| if unwritten { Stage::Data.failed(failure.cause) } else { failure })
    }

    /// Finds out whether the server takes mail from this address, and leaves.
    pub async fn try_sender(mut self, sender: &str) -> Result<(), Failure> {
        let command = format!("MAIL FROM:<{sender}>\r\n");
        exchange(Stage::Sender, self.timeout, self.smtp.command(command)).await?;
        // The answer is in; how the server takes the goodbye changes nothing.
        _ = step(Stage::Sender, self.timeout, self.smtp.command(Quit)).await;
        Ok(())
    }
}

async fn connect(server: &Server) -> io::Result<TcpStream> {
    let stream = TcpStream::connect((server.host.to_str().as_ref(), server.port)).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Two handles on one socket, since lettre never gives a stream back.
fn twin(stream: TcpStream) -> io::Result<(TcpStream, TcpStream)> {
    let stream = stream.into_std()?;
    Ok((TcpStream::from_std(stream.try_clone()?)?, TcpStream::from_std(stream)?))
}

async fn step<T>(
    stage: Stage,
    timeout: Period,
    work: impl Future<Output = Result<T, impl Into<Cause>>>,
) -> Result<T, Failure> {
    match tokio::time::timeout(timeout.duration(), work).await {
        Ok(done) => done.map_err(|error| stage.failed(error)),
        Err(_) => Err(stage.failed(Cause::Timeout)),
    }
}

/// lettre takes any 2xx or 3xx for success; a 250 to `DATA` would have the mail run as commands.
async fn exchange(
    stage: Stage,
    timeout: Period,
    command: impl Future<Output = Result<Response, lettre::transport::smtp::Error>>,
) -> Result<(), Failure> {
    let code = step(stage, timeout, command).await?.code();
    if (code.severity == Severity::PositiveIntermediate) == (stage == Stage::Data) {
        Ok(())
    } else {
        Err(stage.failed(Cause::Broken(format!("unexpected reply {code}"))))
    }
}
