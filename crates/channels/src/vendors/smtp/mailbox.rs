//! Reads reports from the sender's mailbox by IMAP. It changes nothing there, not even what is marked as read.

use std::io;
use std::sync::Arc;

use async_imap::error::Error;
use async_imap::{Authenticator, Client, Session};
use domain::provider::Outcome;
use domain::{Period, Phrase, Time};
use futures::TryStreamExt;

use super::login::{Credential, Login};
use super::report::read_bounces;
use super::server::{Server, Stream};
use super::settings::{Settings, Tls};
use crate::reply::Redactor;
use crate::setting::Checks;
use crate::token::Refused;
use crate::{Context, MailboxReading, Reply};

const MAILS_AT_ONCE: usize = 100;
/// A report's own parts and the original's headers come first, so the rest is not needed.
const BYTES_OF_A_MAIL: usize = 128 * 1024;
/// The first reading leaves older mail alone.
const FIRST_READING_FROM: Period = Period::days(5);
/// For a whole reading.
const TIMEOUT: Period = Period::minutes(1);

pub(super) struct Mailbox {
    server: Server,
    login: Arc<Login>,
    folder: String,
}

/// Gives the token once. A server that then sends an error as a challenge expects an empty line.
struct Xoauth2(String);

impl Authenticator for Xoauth2 {
    type Response = String;

    fn process(&mut self, _challenge: &[u8]) -> String {
        std::mem::take(&mut self.0)
    }
}

impl Mailbox {
    /// Uses the login for sending, unless it has its own.
    pub fn new(
        settings: &Settings,
        sending: Option<Arc<Login>>,
        context: Context<'_>,
        checks: &mut Checks,
    ) -> Option<Self> {
        let imap = settings.imap.as_ref()?;
        let tls = imap.tls.unwrap_or(if imap.port == Some(143) { Tls::Starttls } else { Tls::Implicit });
        let port = imap.port.unwrap_or(if tls == Tls::Implicit { 993 } else { 143 });
        let server = Server::new("imap/", (&imap.host, port, tls), settings.ca_certificate.as_deref(), context, checks);
        let login = match (imap.username.clone(), imap.password.clone()) {
            (Some(username), Some(password)) => Ok(Arc::new(Login::with_password(username, password))),
            (Some(_), None) => Err("imap/password"),
            (None, password) => sending.filter(|_| password.is_none()).ok_or("imap/username"),
        };
        let login = login.map_err(|missing| checks.refuse(missing, Phrase::new("fault-required"))).ok()?;
        Some(Self { server: server?, login, folder: imap.folder.clone().unwrap_or("INBOX".to_owned()) })
    }

    pub async fn read(&self, cursor: &str, now: Time) -> Result<MailboxReading, Reply> {
        let read = async {
            let session = self.login.open(now, |credential| self.log_in(credential)).await?;
            self.read_from(session, cursor, now).await.map_err(|error| self.failure(&error, &Redactor::default()))
        };
        let late = |_| {
            Reply::failed(
                Outcome::Temporary,
                Phrase::new("send-timeout").with("host", self.server.address()).with("timeout", TIMEOUT),
            )
        };
        tokio::time::timeout(TIMEOUT.duration(), read).await.map_err(late)?
    }

    async fn log_in(&self, credential: Credential<'_>) -> Result<Session<Box<dyn Stream>>, Refused> {
        let failure = |error: &Error| self.failure(error, &credential.redactor());
        let client = self.connect().await.map_err(|error| failure(&error))?;
        let session = match credential.is_token {
            true => client.authenticate("XOAUTH2", Xoauth2(credential.message())).await,
            false => client.login(credential.username, &credential.secret).await,
        };
        session.map_err(|(error, _)| Refused::of(failure(&error), matches!(error, Error::No(_))))
    }

    async fn connect(&self) -> Result<Client<Box<dyn Stream>>, Error> {
        let (server, stream) = (&self.server, self.server.connect().await?);
        let mut client = Client::new(if server.tls == Tls::Implicit { server.encrypt(stream).await? } else { stream });
        client.read_response().await?.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?;
        if server.tls == Tls::Starttls {
            client.run_command_and_check_ok("STARTTLS", None).await?;
            client = Client::new(server.encrypt(client.into_inner()).await?);
        }
        Ok(client)
    }

    /// A cursor names the folder as it is now, and the last UID that was read there.
    async fn read_from(
        &self,
        mut session: Session<Box<dyn Stream>>,
        cursor: &str,
        now: Time,
    ) -> Result<MailboxReading, Error> {
        // NetEase opens no folder for a client without a name. Other servers may not know the command.
        _ = session.id([("name", Some("Belfry"))]).await;
        let folder = session.examine(&self.folder).await?;
        let name = format!("{} {} {} ", self.server.address(), self.folder, folder.uid_validity.unwrap_or_default());
        let last: Option<u32> = cursor.strip_prefix(&name).and_then(|uid| uid.parse().ok());
        let search = match last {
            Some(last) => format!("UID {}:*", last.saturating_add(1)),
            None => format!("SINCE {}", (now - FIRST_READING_FROM).timestamp().strftime("%d-%b-%Y")),
        };
        // `n:*` also finds the last mail, even if its UID is below `n`.
        let mut uids = Vec::from_iter(session.uid_search(search).await?.into_iter().filter(|uid| Some(*uid) > last));
        uids.sort_unstable();
        let (has_more, mut bounces) = (uids.len() > MAILS_AT_ONCE, Vec::new());
        uids.truncate(MAILS_AT_ONCE);
        if !uids.is_empty() {
            let wanted = Vec::from_iter(uids.iter().map(u32::to_string)).join(",");
            let mut mails = session.uid_fetch(wanted, format!("BODY.PEEK[]<0.{BYTES_OF_A_MAIL}>")).await?;
            while let Some(mail) = mails.try_next().await? {
                bounces.extend(read_bounces(mail.body().unwrap_or_default()));
            }
        }
        _ = session.logout().await;
        let cursor = uids.last().copied().or(last).map(|uid| format!("{name}{uid}")).unwrap_or_default();
        Ok(MailboxReading { bounces, cursor, has_more })
    }

    fn failure(&self, error: &Error, redactor: &Redactor) -> Reply {
        let cause = match error {
            // This error quotes what was read, which may be somebody's mail.
            Error::Io(error) => {
                error.to_string().split(" during parsing").next().unwrap_or_default().chars().take(80).collect()
            }
            other => other.to_string(),
        };
        let detail =
            Phrase::new("imap-failed").with("host", self.server.address()).with("cause", redactor.clean(&cause));
        Reply::failed(Outcome::Temporary, detail)
    }
}
