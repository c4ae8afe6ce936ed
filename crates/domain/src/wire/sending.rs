use std::collections::BTreeMap;

use super::provider::Rate;
use crate::history::Reason;
use crate::pause::PauseSubject;
use crate::provider::{Outcome, ProviderState};
use crate::{Channel, Code, Time};

answer! {
    /// The state of sending, across all nodes.
    pub struct Sending {
        pub channels: Vec<ChannelBacklog>,
        /// In the order in which they are tried.
        pub providers: Vec<ProviderHealth>,
        pub pauses: Vec<Pause>,
    }

    /// The deliveries that are due. Deliveries scheduled for later, or waiting for a retry, are not counted.
    pub struct ChannelBacklog {
        pub channel: Channel,
        /// Deliveries that are ready to send.
        pub ready: u64,
        /// Deliveries that are blocked, by reason.
        pub held: BTreeMap<Reason, u64>,
    }

    pub struct ProviderHealth {
        pub name: Code,
        pub kind: String,
        pub channel: Channel,
        /// A sandbox provider sends nothing.
        pub sandbox: bool,
        /// It is lent by `default`. The quota is then this organisation's own.
        pub inherited: bool,
        pub state: ProviderState,
        pub down_since: Option<Time>,
        /// When the provider is tried again, if it is down, throttled or over the vendor's quota.
        pub next_try_at: Option<Time>,
        pub rate: Option<Rate>,
        pub daily_quota: Option<u32>,
        /// Counted only while there is a quota.
        pub used_today: Option<u32>,
        pub in_flight: u32,
        /// The due deliveries that have this provider as their first choice.
        pub backlog: u64,
        pub last_error: Option<ProviderError>,
    }

    pub struct ProviderError {
        pub at: Time,
        pub outcome: Outcome,
        /// Translated according to `Accept-Language`. Addresses in the vendor's reply are masked.
        pub detail: String,
    }

    pub struct Pause {
        pub subject: PauseSubject,
/// For an event: its subject, or the first of its text variables.
#[serde(default, skip_serializing_if = "Option::is_none")]
 pub title: Option<String>,
 pub since: Time,
        /// A staff member, a key, or `Belfry`.
        pub by: String,
        /// The vendor's error, if Belfry paused a template automatically.
        pub error: Option<String>,
    }
}
