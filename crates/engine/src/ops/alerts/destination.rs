//! A validated alert target: a chat robot or a list of mailboxes.

use channels::{Networks, Reply, Robot};
use domain::message::{EmailMessage, Message};
use domain::provider::{AlertTargetKind, Outcome};
use domain::wire::alert::AlertTargetRequest;
use domain::{Faults, Period, Phrase, mask};

use super::wording::Notice;
use crate::people::normalise;
use crate::{Engine, Result};

const MOST_MAILBOXES: usize = 20;
const GAP_BETWEEN_MAILS: Period = Period::seconds(5);

pub(super) enum Destination {
    Robot { robot: Box<Robot>, host: String },
    Mailboxes(Vec<String>),
}

impl Destination {
    /// Validates the request. Any error also includes `faults`, which come from parsing it.
    pub fn new(
        AlertTargetRequest { kind, settings }: &AlertTargetRequest,
        networks: &Networks,
        mut faults: Faults,
    ) -> Result<Self> {
        if faults.covers("/kind") || faults.covers("/settings") {
            return Err(faults.into());
        }
        let by_mail = *kind == AlertTargetKind::Email;
        let given =
            [("url", settings.url.is_some()), ("secret", settings.secret.is_some()), ("to", !settings.to.0.is_empty())];
        for (field, is_given) in given {
            if is_given && by_mail != (field == "to") {
                faults.add(format!("/settings/{field}"), Phrase::new("fault-not-for-this-kind"));
            } else if !is_given && field == if by_mail { "to" } else { "url" } {
                faults.add(format!("/settings/{field}"), Phrase::new("fault-required"));
            }
        }
        if settings.to.0.len() > MOST_MAILBOXES {
            faults.add("/settings/to", Phrase::new("fault-too-many").count("max", MOST_MAILBOXES));
        }
        let destination = match settings.url.as_ref().filter(|_| !by_mail).map(|url| url.expose().trim()) {
            Some(url) => Robot::new(*kind, url, settings.secret.as_ref(), networks)
                .map_err(|found| faults.add_all("", found))
                .ok()
                .map(|robot| {
                    let host = url::Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned));
                    Self::Robot { robot: robot.into(), host: host.unwrap_or_default() }
                }),
            None => {
                let checked = settings.to.0.iter().filter_map(|to| faults.check("/settings/to", normalise::email(to)));
                Some(Self::Mailboxes(checked.collect()))
            }
        };
        destination.filter(|_| faults.is_empty()).ok_or_else(|| faults.into())
    }

    pub fn masked(&self) -> String {
        match self {
            Self::Robot { host, .. } => host.clone(),
            Self::Mailboxes(all) => all.iter().map(|to| mask::email(to)).collect::<Vec<_>>().join(", "),
        }
    }

    pub fn minimum_gap(&self) -> Period {
        match self {
            Self::Robot { robot, .. } => robot.minimum_gap(),
            Self::Mailboxes(_) => GAP_BETWEEN_MAILS,
        }
    }

    /// Sends all the notices in one message. Returns the robot's reply, or a reply for each mailbox.
    pub async fn send(&self, engine: &Engine, first: &Notice, more: &[Notice]) -> Vec<Reply> {
        // A robot can be set to accept only messages with a keyword, and "Belfry" can be that keyword.
        let title = format!("[Belfry] {}", first.heading);
        let text =
            more.iter().fold(first.text.clone(), |text, next| format!("{text}\n\n{}\n{}", next.heading, next.text));
        let mailboxes = match self {
            Self::Robot { robot, .. } => return vec![robot.send(&title, &text, None, engine.now()).await],
            Self::Mailboxes(mailboxes) => mailboxes,
        };
        let text = format!("{}\n{text}\n", first.heading);
        let html = render::text_as_html(&text);
        let mail = Message::Email(EmailMessage { subject: title, html, text });
        let mut replies = Vec::new();
        for to in mailboxes {
            replies.push(match engine.send_directly(to, &mail).await {
                Ok((_, reply)) => reply,
                Err(problem) => Reply::failed(Outcome::Temporary, problem.detail),
            });
        }
        replies
    }
}
