use domain::history::{DeliveryStatus, Reach, TaskStatus, Verdict};
use domain::provider::{Outcome, ProviderState};
use domain::view::access::StaffStatus;
use domain::wire::connector::SyncStatus;
use domain::wire::webhook::WebhookMessageStatus;
use i18n::Label;
use leptos::prelude::*;

use crate::words::word;

/// A status colour. Always show it together with text.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Neutral,
    Info,
    Good,
    Warning,
    Bad,
}

impl Tone {
    /// Returns the value for the `data-tone` attribute, which the stylesheet uses to colour any element.
    pub fn name(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Info => "info",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }
}

#[component]
pub fn Badge(#[prop(optional)] tone: Tone, #[prop(into)] text: String) -> AnyView {
    view! {
        <span class="badge" data-tone=tone.name()>
            {text}
        </span>
    }
    .into_any()
}

pub trait Toned {
    fn tone(&self) -> Tone;
}

pub fn status_badge(status: impl Toned + Label) -> AnyView {
    view! { <Badge tone=status.tone() text=word(status) /> }.into_any()
}

impl Toned for TaskStatus {
    fn tone(&self) -> Tone {
        match self {
            Self::Pending | Self::Sending => Tone::Info,
            Self::Succeeded => Tone::Good,
            Self::Partial | Self::Expired => Tone::Warning,
            Self::Failed => Tone::Bad,
            Self::Skipped | Self::Cancelled => Tone::Neutral,
        }
    }
}

impl Toned for DeliveryStatus {
    fn tone(&self) -> Tone {
        match self {
            Self::Queued | Self::Sending => Tone::Info,
            Self::Sent | Self::Delivered => Tone::Good,
            Self::Unknown | Self::Expired => Tone::Warning,
            Self::Failed | Self::Dead => Tone::Bad,
            Self::Skipped | Self::Cancelled => Tone::Neutral,
        }
    }
}

impl Toned for Verdict {
    fn tone(&self) -> Tone {
        match self {
            Self::Reached => Tone::Good,
            Self::Waiting => Tone::Info,
            Self::NotReached | Self::EventRefused => Tone::Bad,
            Self::NotInAudience | Self::NoEvent | Self::UnknownRecipient => Tone::Warning,
        }
    }
}

impl Toned for Reach {
    fn tone(&self) -> Tone {
        Verdict::from(*self).tone()
    }
}

impl Toned for StaffStatus {
    fn tone(&self) -> Tone {
        match self {
            Self::Active => Tone::Good,
            Self::Invited => Tone::Info,
            Self::InvitationExpired => Tone::Warning,
            Self::Deactivated => Tone::Neutral,
        }
    }
}

impl Toned for ProviderState {
    fn tone(&self) -> Tone {
        match self {
            Self::Healthy => Tone::Good,
            Self::Throttled => Tone::Info,
            Self::Failing | Self::QuotaSpent | Self::Paused => Tone::Warning,
            Self::Down => Tone::Bad,
        }
    }
}

impl Toned for WebhookMessageStatus {
    fn tone(&self) -> Tone {
        match self {
            Self::Queued => Tone::Info,
            Self::Sent => Tone::Good,
            Self::Dead => Tone::Bad,
        }
    }
}

impl Toned for SyncStatus {
    fn tone(&self) -> Tone {
        match self {
            Self::Done => Tone::Good,
            Self::Held => Tone::Warning,
            Self::Failed => Tone::Bad,
        }
    }
}

impl Toned for Outcome {
    fn tone(&self) -> Tone {
        match self {
            Self::Sent => Tone::Good,
            Self::Temporary | Self::Unknown | Self::Throttled | Self::QuotaSpent | Self::RecipientThrottled => {
                Tone::Warning
            }
            Self::Unreachable
            | Self::BadAddress
            | Self::NotFollowing
            | Self::ContentRefused
            | Self::TemplateMisconfigured
            | Self::ProviderMisconfigured => Tone::Bad,
        }
    }
}
