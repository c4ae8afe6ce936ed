//! Mail over pooled SMTP connections.
//!
//! A send owns its connection and gives it back only after a clean end, so an error or a dropped
//! future can never leave a half-finished conversation for the next mail.

mod compose;
mod connection;
mod dkim;
mod failure;
mod lines;
mod server;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use compose::{Composer, Envelope};
use connection::Connection;
use domain::message::EmailMessage;
use domain::provider::Outcome;
use domain::provider::settings::SmtpSettings;
use domain::request::Fault;
use domain::{Period, Phrase};
use failure::Failure;
use server::Server;

use crate::setting::Checks;
use crate::{Outgoing, Reply};

/// Shorter than the time after which firewalls forget a connection without telling either end.
const LONGEST_IDLE: Duration = Duration::from_secs(60);

pub(crate) struct Smtp {
    server: Server,
    composer: Composer,
    /// Oldest first, and never more than were once in use together.
    idle: Mutex<Vec<(Instant, Connection)>>,
}

impl Smtp {
    pub fn new(settings: &SmtpSettings, timeout: Period) -> Result<Self, Vec<Fault>> {
        let mut checks = Checks::default();
        let server = Server::new(settings, timeout, &mut checks);
        let composer = Composer::new(settings, &mut checks);
        let (server, composer) = checks.finish(server.zip(composer))?;
        Ok(Self { server, composer, idle: Mutex::default() })
    }

    pub async fn send(&self, outgoing: &Outgoing<'_>, mail: &EmailMessage) -> Reply {
        let Some(envelope) = self.composer.compose(outgoing, mail) else {
            return Reply::failed(Outcome::BadAddress, Phrase::new("smtp-bad-address"));
        };
        match self.deliver(&envelope).await {
            Ok(()) => Reply::sent(Some(envelope.message_id)),
            Err(failure) => {
                let reply = failure.reply(&self.server);
                // The server's log can settle the doubt, and the Message-ID finds the line.
                let in_doubt = reply.outcome == Outcome::Unknown;
                Reply { provider_message_id: in_doubt.then_some(envelope.message_id), ..reply }
            }
        }
    }

    pub async fn check(&self) -> Result<(), Reply> {
        let sender = self.composer.sender();
        let tried = async { self.connect().await?.try_sender(sender).await };
        tried.await.map_err(|failure| failure.reply(&self.server))
    }

    async fn deliver(&self, envelope: &Envelope<'_>) -> Result<(), Failure> {
        if let Some(connection) = self.take_idle() {
            match self.deliver_on(connection, envelope).await {
                Err(failure) if failure.may_be_staleness() => {}
                ended => return ended,
            }
        }
        self.deliver_on(self.connect().await?, envelope).await
    }

    async fn deliver_on(&self, mut connection: Connection, envelope: &Envelope<'_>) -> Result<(), Failure> {
        connection.send(envelope).await?;
        self.idle.lock().expect("nothing panics under the lock").push((Instant::now(), connection));
        Ok(())
    }

    async fn connect(&self) -> Result<Connection, Failure> {
        // Boxed, or every send would carry the state of a TLS handshake.
        Box::pin(Connection::open(&self.server, self.composer.domain())).await
    }

    fn take_idle(&self) -> Option<Connection> {
        let mut idle = self.idle.lock().expect("nothing panics under the lock");
        let too_old = idle.partition_point(|(since, _)| since.elapsed() > LONGEST_IDLE);
        idle.drain(..too_old);
        idle.pop().map(|(_, connection)| connection)
    }
}
