//! What administrators are told of.

use serde::{Deserialize, Serialize};

use crate::Channel;
use crate::id::Code;
use crate::provider::Outcome;

/// What an alert is about. All trouble with the same cause makes one alert.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cause {
    /// Deliveries that were given up, by how their last attempt ended.
    DeadLetters {
        channel: Channel,
        template: Code,
        outcome: Outcome,
    },
    RenderFailed {
        channel: Channel,
        template: Code,
    },
    /// Without a scenario when the event named none that exists.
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
    Backlog {
        channel: Channel,
    },
}

words! {
    pub enum AlertKind { DeadLetters, RenderFailed, EventsRefused, TemplatePaused, ProviderDown, QuotaLow, Backlog }
}

words! {
    /// What one message says of an alert.
    pub enum AlertStage { Began, GoesOn, Ended }
}

impl Cause {
    pub fn kind(&self) -> AlertKind {
        match self {
            Self::DeadLetters { .. } => AlertKind::DeadLetters,
            Self::RenderFailed { .. } => AlertKind::RenderFailed,
            Self::EventsRefused { .. } => AlertKind::EventsRefused,
            Self::TemplatePaused { .. } => AlertKind::TemplatePaused,
            Self::ProviderDown { .. } => AlertKind::ProviderDown,
            Self::QuotaLow { .. } => AlertKind::QuotaLow,
            Self::Backlog { .. } => AlertKind::Backlog,
        }
    }

    /// A condition holds until it is seen to be over. The other causes happen, and are counted.
    pub fn is_condition(&self) -> bool {
        !matches!(self, Self::DeadLetters { .. } | Self::RenderFailed { .. } | Self::EventsRefused { .. })
    }

    /// The page of the console that shows it.
    pub fn page(&self) -> String {
        let failed = |template, channel| format!("/console/tasks?template={template}&channel={channel}&result=failed");
        match self {
            Self::DeadLetters { channel, template, .. } => failed(template, channel),
            Self::RenderFailed { channel, template } => failed(template, channel) + "&reason=render_failed",
            Self::EventsRefused { .. } => "/console/alerts".to_owned(),
            _ => "/console/sending".to_owned(),
        }
    }
}
