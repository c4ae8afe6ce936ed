//! What is counted, for the overview and the metrics.

use crate::history::{DeliveryStatus, Reason};
use crate::provider::Outcome;
use crate::{Channel, Code, OrganisationId, Period, Time};

/// Something that a transaction did. It is counted only if the transaction commits.
#[derive(Clone, Debug)]
pub struct Observation {
    pub organisation: OrganisationId,
    pub template: Code,
    /// When the event was accepted. The history's filters use the same time.
    pub accepted_at: Time,
    pub what: Observed,
    pub times: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Observed {
    Task,
    Ended(Channel, DeliveryStatus, Option<Reason>),
    /// Undoes an earlier `Ended` with this status, for example after a resend or a receipt.
    TakenBack(Channel, DeliveryStatus),
    /// The period is the delay since the delivery was due. The inbox has no provider.
    Arrived(Channel, Option<Code>, Period),
    Attempt(Channel, Code, Outcome, Period),
    Read,
    MarkedUnread,
}

string_enum! {
    /// What a statistics row counts: attempts if the row has a provider, and otherwise tasks or deliveries.
    pub enum Measure { Tasks, Sent, Failed, Skipped, Read, OverTenSeconds, OverAMinute, OverTenMinutes, OverAnHour }
}

impl Measure {
    /// Each measure counts the successful deliveries that took longer than its period.
    pub const SLOWNESS: [(Self, Period); 4] = [
        (Self::OverTenSeconds, Period::seconds(10)),
        (Self::OverAMinute, Period::minutes(1)),
        (Self::OverTenMinutes, Period::minutes(10)),
        (Self::OverAnHour, Period::hours(1)),
    ];

    pub fn of(status: DeliveryStatus) -> Option<Self> {
        use DeliveryStatus as Delivery;
        match status {
            Delivery::Sent | Delivery::Delivered => Some(Self::Sent),
            Delivery::Failed | Delivery::Dead | Delivery::Unknown | Delivery::Expired => Some(Self::Failed),
            Delivery::Skipped => Some(Self::Skipped),
            Delivery::Queued | Delivery::Sending | Delivery::Cancelled => None,
        }
    }
}

string_enum! {
    /// How much time a statistics row covers. Days follow the organisation's time zone.
    pub enum Grain { Hour, Day }
}
