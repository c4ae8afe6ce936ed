//! The causes of alerts to administrators.

use serde::{Deserialize, Serialize};

use crate::provider::Outcome;
use crate::{AnnouncementId, Channel, Code};

/// What an alert is about. All incidents with the same cause share one alert.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cause {
    /// Deliveries that failed permanently, grouped by the outcome of the last attempt.
    DeadLetters {
        channel: Channel,
        template: Code,
        outcome: Outcome,
    },
    RenderFailed {
        channel: Channel,
        template: Code,
    },
    /// Stored data that cannot be decrypted or parsed.
    Unreadable,
    /// `scenario` is `None` if the event named no existing scenario.
    EventsRefused {
        scenario: Option<Code>,
    },
    TemplatePaused {
        channel: Channel,
        template: Code,
    },
    ProviderDown {
        channel: Channel,
        provider: Code,
    },
    QuotaLow {
        channel: Channel,
        provider: Code,
    },
    /// The provider is reachable, but is throttled or refuses every address.
    ProviderRefusing {
        channel: Channel,
        provider: Code,
    },
    /// Messages to one country wait for the vendor's quota.
    CountryQuota {
        channel: Channel,
        provider: Code,
        country: String,
    },
    NoProvider {
        channel: Channel,
    },
    /// The mailbox to which bounces go cannot be read.
    MailboxUnread {
        provider: Code,
    },
    /// Messages wait, because the organisation's daily quota on lent providers is used up.
    OwnQuotaSpent {
        channel: Channel,
    },
    Backlog {
        channel: Channel,
    },
    /// Nodes accept requests, but no node is sending.
    NoSender,
    /// RabbitMQ's dead-letter queue does not accept rejected messages.
    BrokerRefusing,
    /// The audience had grown past the approval threshold by the time the announcement was due.
    AnnouncementHeld {
        id: AnnouncementId,
    },
    /// One time of a repeating announcement was not sent.
    RepeatSkipped {
        id: AnnouncementId,
    },
    SyncFailed {
        connector: Code,
    },
    SyncHeld {
        connector: Code,
    },
    TokenExpires {
        connector: Code,
    },
}

string_enum! {
    pub enum AlertKind { DeadLetters, RenderFailed, Unreadable, EventsRefused, TemplatePaused, ProviderDown, QuotaLow, Backlog, NoProvider, NoSender, AnnouncementHeld, RepeatSkipped, Connector }
}

string_enum! {
    /// The stage of an alert that one message reports.
    pub enum AlertStage { Began, GoesOn, Ended }
}

impl Cause {
    pub fn kind(&self) -> AlertKind {
        match self {
            Self::DeadLetters { .. } => AlertKind::DeadLetters,
            Self::RenderFailed { .. } => AlertKind::RenderFailed,
            Self::Unreadable => AlertKind::Unreadable,
            Self::EventsRefused { .. } | Self::BrokerRefusing => AlertKind::EventsRefused,
            Self::TemplatePaused { .. } => AlertKind::TemplatePaused,
            Self::ProviderDown { .. } | Self::ProviderRefusing { .. } | Self::MailboxUnread { .. } => {
                AlertKind::ProviderDown
            }
            Self::QuotaLow { .. } | Self::CountryQuota { .. } | Self::OwnQuotaSpent { .. } => AlertKind::QuotaLow,
            Self::NoProvider { .. } => AlertKind::NoProvider,
            Self::NoSender => AlertKind::NoSender,
            Self::AnnouncementHeld { .. } => AlertKind::AnnouncementHeld,
            Self::RepeatSkipped { .. } => AlertKind::RepeatSkipped,
            Self::Backlog { .. } => AlertKind::Backlog,
            Self::SyncFailed { .. } | Self::SyncHeld { .. } | Self::TokenExpires { .. } => AlertKind::Connector,
        }
    }

    /// A condition lasts until a check finds that it has ended. The other causes are single incidents, and are counted.
    pub fn is_condition(&self) -> bool {
        !matches!(
            self,
            Self::DeadLetters { .. }
                | Self::RenderFailed { .. }
                | Self::Unreadable
                | Self::EventsRefused { .. }
                | Self::CountryQuota { .. }
                | Self::BrokerRefusing
                | Self::AnnouncementHeld { .. }
                | Self::RepeatSkipped { .. }
        )
    }

    pub fn provider(&self) -> Option<&Code> {
        match self {
            Self::ProviderDown { provider, .. }
            | Self::QuotaLow { provider, .. }
            | Self::ProviderRefusing { provider, .. }
            | Self::CountryQuota { provider, .. }
            | Self::MailboxUnread { provider } => Some(provider),
            _ => None,
        }
    }

    /// The console page that shows this cause.
    pub fn page(&self) -> String {
        let failed = |template, channel| format!("/console/tasks?template={template}&channel={channel}&result=failed");
        match self {
            Self::DeadLetters { channel, template, .. } => failed(template, channel),
            Self::RenderFailed { channel, template } => failed(template, channel) + "&reason=render_failed",
            Self::Unreadable | Self::EventsRefused { .. } | Self::BrokerRefusing => "/console/alerts".to_owned(),
            Self::NoSender => "/console/nodes".to_owned(),
            Self::AnnouncementHeld { id } | Self::RepeatSkipped { id } => format!("/console/announcements/{id}"),
            Self::SyncFailed { connector } | Self::SyncHeld { connector } | Self::TokenExpires { connector } => {
                format!("/console/connections/{connector}")
            }
            _ => "/console/sending".to_owned(),
        }
    }
}
