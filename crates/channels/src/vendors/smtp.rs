//! Mail over pooled SMTP connections.
//!
//! A send owns its connection, and returns it to the pool only in a clean state. So an error or a dropped
//! future never leaves a half-finished SMTP transaction for the next mail.

mod codes;
mod compose;
mod connection;
mod dkim;
mod failure;
mod login;
mod mailbox;
mod report;
mod response;
mod server;
mod settings;
mod sns;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use compose::{Composer, SmtpMail};
use connection::Connection;
use domain::message::Message;
use domain::provider::kind::Kind;
use domain::provider::{Outcome, Scope};
use domain::{Fault, Object, Phrase, Time, limits};
use failure::{Cause, Failure, Stage};
use login::{Credential, Login};
use mailbox::Mailbox;
pub use report::read_bounces;
use response::Response;
pub use response::classify_smtp_replies;
use server::Server;
use settings::Settings;
use sns::Topic;

use crate::adapter::typed;
use crate::reply::Redactor;
use crate::setting::Checks;
use crate::token::Refused;
use crate::{Adapter, Callback, CallbackRequest, Context, MailboxReading, Outgoing, Refusal, Reply};

/// After base64 this is under 10 MB, the lowest limit that is common.
const USUAL_ATTACHMENT_MEGABYTES: u16 = 7;
/// Shorter than the idle time after which firewalls silently drop a connection.
const LONGEST_IDLE: Duration = Duration::from_secs(60);

pub struct Smtp {
    server: Server,
    login: Option<Arc<Login>>,
    redactor: Redactor,
    composer: Composer,
    most_attached_bytes: usize,
    mailbox: Option<Mailbox>,
    topic: Option<Topic>,
    /// Oldest first. Never larger than the peak number of concurrent sends.
    idle: Mutex<Vec<(Instant, Connection)>>,
}

#[async_trait]
impl Adapter for Smtp {
    fn describe() -> Kind {
        settings::describe()
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let (settings, mut checks): (Settings, _) = (typed(settings), Checks::default());
        let place = (&*settings.host, settings.port, settings.tls);
        let server = Server::new("", place, settings.ca_certificate.as_deref(), context, &mut checks);
        let login = Login::of(&settings, context, &mut checks).map(Arc::new);
        let composer = Composer::new(&settings, &mut checks);
        let most_attached_bytes =
            usize::from(settings.attachment_megabytes.unwrap_or(USUAL_ATTACHMENT_MEGABYTES)) << 20;
        if most_attached_bytes > limits::FILE_BYTES {
            checks.refuse("attachment_megabytes", Phrase::new("fault-at-most").with("max", limits::FILE_BYTES >> 20));
        }
        let mailbox = Mailbox::new(&settings, login.clone(), context, &mut checks);
        let topic = settings.sns.as_ref().and_then(|sns| Topic::new(sns, context, &mut checks));
        let (server, composer) = checks.finish(server.zip(composer))?;
        let redactor = Redactor::new(settings.password.as_ref().map(|password| password.expose()));
        Ok(Self { server, login, redactor, composer, most_attached_bytes, mailbox, topic, idle: Mutex::default() })
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let Message::Email(mail) = outgoing.message else { return Err(Reply::no_content()) };
        let Some(smtp_mail) = self.composer.compose(outgoing, mail) else {
            return Err(Reply::failed(Outcome::BadAddress, Phrase::new("smtp-bad-address")));
        };
        match self.deliver(&smtp_mail, outgoing.now).await {
            Ok(response) => Ok(response.new_message_id().or(Some(smtp_mail.message_id))),
            Err(reply) => {
                // With the Message-ID, an operator can look up an unknown outcome in the server's log.
                let in_doubt = reply.outcome == Outcome::Unknown;
                Err(Reply { provider_message_id: in_doubt.then_some(smtp_mail.message_id), ..reply })
            }
        }
    }

    async fn try_check(&self, now: Time) -> Result<(), Reply> {
        let mut connection = self.connect(now).await?;
        let tried = connection.try_envelope(self.composer.sender()).await;
        connection.close();
        // The sender address may have no mailbox, so only a rejection of the account is an error.
        let refusal = tried.err().map(|failure| failure.reply(&self.server, &self.redactor, ("", "")));
        refusal.filter(|reply| reply.scope == Scope::Account).map_or(Ok(()), Err)
    }

    fn most_attached_bytes(&self) -> usize {
        self.most_attached_bytes
    }

    fn expects_callbacks(&self) -> bool {
        self.topic.is_some()
    }

    async fn read_callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        self.topic.as_ref().ok_or(Refusal::NotSetUp)?.read(request.body).await
    }

    fn has_mailbox(&self) -> bool {
        self.mailbox.is_some()
    }

    async fn read_mailbox(&self, cursor: &str, now: Time) -> Result<MailboxReading, Reply> {
        match &self.mailbox {
            Some(mailbox) => mailbox.read(cursor, now).await,
            None => Ok(MailboxReading::default()),
        }
    }
}

impl Smtp {
    async fn deliver(&self, smtp_mail: &SmtpMail<'_>, now: Time) -> Result<Response, Reply> {
        let explain = |failure: Failure| failure.reply(&self.server, &self.redactor, (smtp_mail.from, smtp_mail.to));
        if let Some(connection) = self.take_idle() {
            match self.deliver_on(connection, smtp_mail).await {
                Err(failure) if failure.may_be_stale_connection() => {}
                ended => return ended.map_err(explain),
            }
        }
        self.deliver_on(self.connect(now).await?, smtp_mail).await.map_err(explain)
    }

    async fn deliver_on(&self, mut connection: Connection, smtp_mail: &SmtpMail<'_>) -> Result<Response, Failure> {
        let ended = connection.send(smtp_mail).await;
        if let Err(failure) = &ended {
            if !failure.leaves_connection_open() || connection.reset(failure.stage).await.is_err() {
                return ended;
            }
            // Servers limit logins, so keep the connection. But an account error may mean too many connections.
            if failure.reply(&self.server, &self.redactor, (smtp_mail.from, smtp_mail.to)).scope == Scope::Account {
                connection.close();
                return ended;
            }
        }
        self.idle.lock().expect("nothing panics under the lock").push((Instant::now(), connection));
        ended
    }

    async fn connect(&self, now: Time) -> Result<Connection, Reply> {
        // Boxed, so that the future of every send does not include the large TLS handshake state.
        match &self.login {
            Some(login) => Box::pin(login.open(now, |credential| self.log_in(credential))).await,
            None => {
                let opened = Box::pin(Connection::open(&self.server, self.composer.domain(), None)).await;
                opened.map_err(|failure| failure.reply(&self.server, &self.redactor, ("", "")))
            }
        }
    }

    async fn log_in(&self, credential: Credential<'_>) -> Result<Connection, Refused> {
        Connection::open(&self.server, self.composer.domain(), Some(&credential)).await.map_err(|failure| {
            let is_rejected =
                failure.stage == Stage::Login && matches!(failure.cause, Cause::Refused { code: 500.., .. });
            Refused::of(failure.reply(&self.server, &credential.redactor(), ("", "")), is_rejected)
        })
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
