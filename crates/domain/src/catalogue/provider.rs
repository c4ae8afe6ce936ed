//! Providers, and the possible outcomes of a send.

pub mod breaker;
pub mod kind;
pub mod meter;
pub mod refusals;
mod scope;

pub mod throttle;

pub use scope::Scope;

string_enum! {
    /// Where alerts go: a group's chat robot, or a mailbox.
    pub enum AlertTargetKind { Dingtalk, Feishu, Wecom, Slack, Email }
}

string_enum! {
    pub enum ProviderState {
        Healthy,
        /// The latest sends failed, but the circuit breaker is still closed.
        Failing,
        /// The circuit breaker is open.
        Down,
        /// The vendor has asked Belfry to slow down.
        Throttled,
        QuotaSpent,
        Paused,
    }
}

string_enum! {
    /// How an attempt ended. An adapter only classifies the reply; the engine decides what follows.
    pub enum Outcome {
        Sent,
        /// Not accepted, but a retry may succeed.
        Temporary,
        /// The message may have been accepted, so sending it again may create a duplicate.
        Unknown,
        /// The whole account must slow down.
        Throttled,
        QuotaSpent,
        /// The vendor's limit for this one recipient was reached.
        RecipientThrottled,
        /// This recipient cannot be reached now.
        Unreachable,
        /// This address is permanently invalid.
        BadAddress,
        NotFollowing,
        ContentRefused,
        TemplateMisconfigured,
        ProviderMisconfigured,
    }
}
