use domain::alert::{AlertStage, Cause};
use domain::wire::alert::Alert;
use domain::{Language, Phrase, mask};
use i18n::{Label, say};
use store::alerts::AlertRow;

use crate::catalogue::find_provider;
use crate::{Engine, Purpose, Result};

/// A validation error may quote the caller's input, which can be long.
const LONGEST_DETAIL: usize = 400;

/// The text that a target receives for one stage of an alert.
pub(super) struct Notice {
    pub heading: String,
    pub text: String,
}

impl Engine {
    /// Uses the organisation's language and time zone.
    pub(super) fn notice(&self, stage: AlertStage, row: &AlertRow) -> Result<Notice> {
        let language = self.default_language();
        let Alert { title, detail, url, .. } = self.describe_alert(row, language)?;
        let began_at = row.began_at.timestamp().to_zoned_datetime(self.catalogue().settings.zone.clone());
        let since = began_at.strftime("%F %R %Z");
        let (heading, text) = match stage {
            AlertStage::Began => (Phrase::new("alert-began"), detail),
            AlertStage::GoesOn => (Phrase::new("alert-goes-on").with("since", since), detail),
            AlertStage::Ended
                if row.cause.0.provider().is_some_and(|name| find_provider(&self.catalogue(), name).is_err()) =>
            {
                (Phrase::new("alert-ended-deleted"), say(language, &Phrase::new("alert-provider-deleted")))
            }
            AlertStage::Ended => {
                (Phrase::new("alert-ended"), say(language, &Phrase::new("alert-was-since").with("since", since)))
            }
        };
        Ok(Notice { heading: say(language, &heading.with("title", title)), text: format!("{text}\n{url}") })
    }

    pub(super) fn describe_alert(&self, row: &AlertRow, language: Language) -> Result<Alert> {
        let (cause, detail): (_, Phrase) = (&row.cause.0, self.vault.unseal(Purpose::Alert, &row.sealed_detail)?);
        let detail = match cause {
            // Not masked: these contain only counts or dates, which could be mistaken for phone numbers.
            Cause::Backlog { .. }
            | Cause::QuotaLow { .. }
            | Cause::OwnQuotaSpent { .. }
            | Cause::TokenExpires { .. } => say(language, &detail),
            _ => mask::text(&say(language, &detail)).chars().take(LONGEST_DETAIL).collect(),
        };
        Ok(Alert {
            id: row.id,
            kind: cause.kind(),
            title: say(language, &title(cause, row.occurrences)),
            detail,
            url: self.catalogue().console_link(&self.config, &cause.page()),
            began_at: row.began_at,
            ended_at: row.ended.then_some(row.ends_at),
        })
    }
}

fn title(cause: &Cause, occurrences: u64) -> Phrase {
    let (phrase, channel) = match cause {
        Cause::DeadLetters { channel, template, outcome } => (
            Phrase::new("alert-dead-letters").with("template", template).nest("outcome", outcome.label()),
            Some(channel),
        ),
        Cause::RenderFailed { channel, template } => {
            (Phrase::new("alert-render-failed").with("template", template), Some(channel))
        }
        Cause::RepeatSkipped { .. } => (Phrase::new("alert-repeat-skipped"), None),
        Cause::AnnouncementHeld { .. } => (Phrase::new("alert-announcement-held"), None),
        Cause::SyncFailed { connector } => (Phrase::new("alert-sync-failed").with("connector", connector), None),
        Cause::SyncHeld { connector } => (Phrase::new("alert-sync-held").with("connector", connector), None),
        Cause::TokenExpires { connector } => (Phrase::new("alert-token-expires").with("connector", connector), None),
        Cause::MailboxUnread { provider } => (Phrase::new("alert-mailbox-unread").with("provider", provider), None),
        Cause::NoSender => (Phrase::new("alert-no-sender"), None),
        Cause::BrokerRefusing => (Phrase::new("alert-broker-refusing"), None),
        Cause::Unreadable => (Phrase::new("alert-unreadable"), None),
        Cause::EventsRefused { scenario: Some(scenario) } => {
            (Phrase::new("alert-events-refused").with("scenario", scenario), None)
        }
        Cause::EventsRefused { scenario: None } => (Phrase::new("alert-unknown-events-refused"), None),
        Cause::TemplatePaused { channel, template } => {
            (Phrase::new("alert-template-paused").with("template", template), Some(channel))
        }
        Cause::ProviderDown { channel, provider } => {
            (Phrase::new("alert-provider-down").with("provider", provider), Some(channel))
        }
        Cause::QuotaLow { channel, provider } => {
            (Phrase::new("alert-quota-low").with("provider", provider), Some(channel))
        }
        Cause::ProviderRefusing { channel, provider } => {
            (Phrase::new("alert-provider-refusing").with("provider", provider), Some(channel))
        }
        Cause::CountryQuota { channel, provider, country } => {
            (Phrase::new("alert-country-quota").with("provider", provider).with("country", country), Some(channel))
        }
        Cause::OwnQuotaSpent { channel } => (Phrase::new("alert-own-quota"), Some(channel)),
        Cause::NoProvider { channel } => (Phrase::new("alert-no-provider"), Some(channel)),
        Cause::Backlog { channel } => (Phrase::new("alert-backlog"), Some(channel)),
    };
    channel
        .into_iter()
        .fold(phrase.count("count", occurrences), |phrase, channel| phrase.nest("channel", channel.label()))
}
