//! Mail over pooled SMTP connections.
//!
//! A send owns its connection, and returns it to the pool only in a clean state. So an error or a dropped
//! future never leaves a half-finished SMTP transaction for the next mail.

mod codes;
mod compose;
mod connection;
mod dkim;
mod failure;
mod response;
mod server;

use crate::Networks;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use compose::{Composer, SmtpMail};
use connection::Connection;
use domain::message::EmailMessage;
use domain::provider::settings::SmtpSettings;
use domain::provider::{Outcome, Scope};
use domain::{Fault, Period, Phrase};
use failure::Failure;
use response::Response;
use server::Server;

use crate::setting::Checks;
use crate::{Outgoing, Reply};

/// Shorter than the idle time after which firewalls silently drop a connection.
const LONGEST_IDLE: Duration = Duration::from_secs(60);

pub(crate) struct Smtp {
    server: Server,
    composer: Composer,
    /// Oldest first. Never larger than the peak number of concurrent sends.
    idle: Mutex<Vec<(Instant, Connection)>>,
}

impl Smtp {
    pub fn new(settings: &SmtpSettings, timeout: Period, networks: &Networks) -> Result<Self, Vec<Fault>> {
        let mut checks = Checks::default();
        let server = Server::new(settings, timeout, networks, &mut checks);
        let composer = Composer::new(settings, &mut checks);
        let (server, composer) = checks.finish(server.zip(composer))?;
        Ok(Self { server, composer, idle: Mutex::default() })
    }

    pub async fn send(&self, outgoing: &Outgoing<'_>, mail: &EmailMessage) -> Reply {
        let Some(smtp_mail) = self.composer.compose(outgoing, mail) else {
            return Reply::failed(Outcome::BadAddress, Phrase::new("smtp-bad-address"));
        };
        match self.deliver(&smtp_mail).await {
            Ok(response) => Reply::sent(response.new_message_id().or(Some(smtp_mail.message_id))),
            Err(failure) => {
                let reply = failure.reply(&self.server, (smtp_mail.from, smtp_mail.to));
                // With the Message-ID, an operator can look up an unknown outcome in the server's log.
                let in_doubt = reply.outcome == Outcome::Unknown;
                Reply { provider_message_id: in_doubt.then_some(smtp_mail.message_id), ..reply }
            }
        }
    }

    pub async fn check(&self) -> Result<(), Reply> {
        let mut connection = self.connect().await.map_err(|failure| failure.reply(&self.server, ("", "")))?;
        let tried = connection.try_envelope(self.composer.sender()).await;
        connection.close();
        // The sender address may have no mailbox, so only a rejection of the account is an error.
        let refusal = tried.err().map(|failure| failure.reply(&self.server, ("", "")));
        refusal.filter(|reply| reply.scope == Scope::Account).map_or(Ok(()), Err)
    }

    async fn deliver(&self, smtp_mail: &SmtpMail<'_>) -> Result<Response, Failure> {
        if let Some(connection) = self.take_idle() {
            match self.deliver_on(connection, smtp_mail).await {
                Err(failure) if failure.may_be_stale_connection() => {}
                ended => return ended,
            }
        }
        self.deliver_on(self.connect().await?, smtp_mail).await
    }

    async fn deliver_on(&self, mut connection: Connection, smtp_mail: &SmtpMail<'_>) -> Result<Response, Failure> {
        let ended = connection.send(smtp_mail).await;
        if let Err(failure) = &ended {
            if !failure.leaves_connection_open() || connection.reset(failure.stage).await.is_err() {
                return ended;
            }
            // Servers limit logins, so keep the connection. But an account error may mean too many connections.
            if failure.reply(&self.server, (smtp_mail.from, smtp_mail.to)).scope == Scope::Account {
                connection.close();
                return ended;
            }
        }
        self.idle.lock().expect("nothing panics under the lock").push((Instant::now(), connection));
        ended
    }

    async fn connect(&self) -> Result<Connection, Failure> {
        // Boxed, so that the future of every send does not include the large TLS handshake state.
        Box::pin(Connection::open(&self.server, self.composer.domain())).await
    }

    fn take_idle(&self) -> Option<Connection> {
        let mut idle = self.idle.lock().expect("nothing panics under the lock");
        let too_old = idle.partition_point(|(since, _)| since.elapsed() > LONGEST_IDLE);
        idle.drain(..too_old).for_each(|(_, connection)| connection.close());
        idle.pop().map(|(_, connection)| connection)
    }
}

impl Drop for Smtp {
    fn drop(&mut self) {
        let idle = self.idle.get_mut().expect("nothing panics under the lock");
        idle.drain(..).for_each(|(_, connection)| connection.close());
    }
}
