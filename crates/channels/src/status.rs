//! The delivery status that a vendor reports after a send, by callback or in response to a query.

use domain::wire::suppression::BounceKind;
use domain::{Period, Phrase};
use serde::{Deserialize, Serialize};

/// How far our clock may be ahead of a vendor's. Records up to this long before a send can still match it.
pub(crate) const CLOCK_SLACK: Period = Period::seconds(10);

#[derive(Clone, Debug, PartialEq)]
pub enum CarrierOutcome {
    Delivered,
    Failed(Phrase),
}

/// A receipt may arrive more than once, and even before the reply to the send.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    pub provider_message_id: String,
    /// Our own id, if the vendor returns it. It identifies a send whose reply was lost.
    pub message_id: Option<String>,
    pub carrier_outcome: CarrierOutcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatusReply {
    Found(Found),
    /// Messages to this number since the send, whose records cannot be matched to it with certainty.
    /// A candidate that belongs to no other attempt is probably this message.
    Candidates(Vec<Found>),
    /// The message may still have been sent, because a vendor's records appear with a delay.
    NothingYet,
}

/// The vendor accepted the message.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub provider_message_id: Option<String>,
    /// Absent until the carrier reports.
    pub carrier_outcome: Option<CarrierOutcome>,
}

impl StatusReply {
    /// Picks the most successful record. Retries share an id, so an earlier failure must not hide a later success.
    pub(crate) fn best_of(tries: impl IntoIterator<Item = Found>) -> Self {
        let rank = |found: &Found| match found.carrier_outcome {
            Some(CarrierOutcome::Delivered) => 0,
            None => 1,
            Some(CarrierOutcome::Failed(_)) => 2,
        };
        tries.into_iter().min_by_key(rank).map_or(Self::NothingYet, Self::Found)
    }

    pub(crate) fn or_candidates(self, candidates: Vec<Found>) -> Self {
        if self == Self::NothingYet && !candidates.is_empty() { Self::Candidates(candidates) } else { self }
    }
}

/// A report that a mail did not arrive, or was marked as spam. Anybody can mail a false one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounce {
    /// The mail's Message-ID, or the id that the mail service gave it. Without angle brackets.
    pub message_id: String,
    pub kind: BounceKind,
    /// The mailbox that failed. A complaint may hide it.
    pub address: Option<String>,
    /// The address to which the mail was sent, if the report says so. It differs for a mail that was forwarded.
    pub original_address: Option<String>,
    pub detail: Phrase,
}

#[derive(Debug, Default)]
pub struct MailboxReading {
    pub bounces: Vec<Bounce>,
    pub cursor: String,
    pub has_more: bool,
}
