//! The statuses of events, tasks and deliveries.

string_enum! {
    pub enum EventStatus { InProgress, Done, Cancelled }
}

string_enum! {
    pub enum TaskStatus { Pending, Sending, Succeeded, Partial, Failed, Skipped, Cancelled, Expired }
}

string_enum! {
    pub enum DeliveryStatus {
        Queued,
        Sending,
        Sent,
        /// A delivery receipt arrived.
        Delivered,
        /// The message may have been sent, so it is held and not sent again.
        Unknown,
        Skipped,
        Failed,
        /// All retries failed.
        Dead,
        Cancelled,
        Expired,
    }
}

string_enum! {
    /// Why a delivery waits, was skipped or failed.
    pub enum Reason {
        Scheduled,
        Retry,
        RateLimited,
        QuietHours,
        Capped,
        Digest,
        TemplatePaused,
        ProviderDown,
        /// The provider that would have sent it has been deleted or changed.
        NoProvider,
        Paused,
        NoAddress,
        NotConfigured,
        NotFollowing,
        Unreachable,
        Suppressed,
        OptedOut,
        NotNeeded,
        /// The recipient gets these words in another task, such as that about a twin.
        Combined,
        /// The message is for guardians, and the learner has none.
        NoGuardian,
        /// The recipient is no longer the learner's guardian.
        LinkEnded,
        RenderFailed,
        /// Stored data that the delivery needs cannot be decrypted or parsed.
        Unreadable,
        ContentRefused,
        /// The vendor accepted the message, and later reported that it did not arrive.
        Undelivered,
        /// The item was removed from the inbox.
        Withdrawn,
        /// A later event replaced it.
        Replaced,
    }
}

string_enum! {
    /// Whether a learner received the message about a subject, and if not, at which step it stopped.
    pub enum Verdict { Reached, Waiting, NotReached, NotInAudience, EventRefused, NoEvent, UnknownRecipient }
}

string_enum! {
    /// Whether a task reached its recipient: a delivery succeeded, a delivery may still succeed, or none will.
    pub enum Reach { Reached, Waiting, NotReached }
}

string_enum! {
    /// Deliveries as the overview counts them.
    pub enum DeliveryResult {
        /// Sent or delivered.
        Sent,
        /// Failed, dead, unknown or expired.
        Failed,
        Skipped,
        /// Due, and waiting in the queue, for a provider, or for a pause to end.
        Backlog,
    }
}

impl Reach {
    pub fn of(deliveries: impl Iterator<Item = DeliveryStatus>) -> Self {
        let reach = |status: DeliveryStatus| match (status.got_through(), status.is_final()) {
            (true, _) => Self::Reached,
            (false, false) => Self::Waiting,
            (false, true) => Self::NotReached,
        };
        deliveries.map(reach).min().unwrap_or(Self::NotReached)
    }
}

impl From<Reach> for Verdict {
    fn from(reach: Reach) -> Self {
        match reach {
            Reach::Reached => Self::Reached,
            Reach::Waiting => Self::Waiting,
            Reach::NotReached => Self::NotReached,
        }
    }
}

impl DeliveryStatus {
    /// Whether an external delivery with this status is listed for staff to retry or dismiss.
    pub fn is_dead_letter(self) -> bool {
        matches!(self, Self::Failed | Self::Dead | Self::Unknown)
    }

    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Sending)
    }

    /// Whether the delivery ended without an error and without being sent.
    pub fn was_dropped(self) -> bool {
        matches!(self, Self::Skipped | Self::Cancelled | Self::Expired)
    }

    pub fn got_through(self) -> bool {
        matches!(self, Self::Sent | Self::Delivered)
    }
}

impl TaskStatus {
    pub fn of(deliveries: &[DeliveryStatus]) -> Self {
        use DeliveryStatus as Delivery;
        let any = |wanted: &[Delivery]| deliveries.iter().any(|status| wanted.contains(status));
        let failed = any(&[Delivery::Failed, Delivery::Dead, Delivery::Unknown]);
        if any(&[Delivery::Sending]) {
            Self::Sending
        } else if any(&[Delivery::Queued]) {
            Self::Pending
        } else if any(&[Delivery::Sent, Delivery::Delivered]) {
            if failed || any(&[Delivery::Expired]) { Self::Partial } else { Self::Succeeded }
        } else if failed {
            Self::Failed
        } else if any(&[Delivery::Cancelled]) {
            Self::Cancelled
        } else if any(&[Delivery::Expired]) {
            Self::Expired
        } else {
            Self::Skipped
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DeliveryStatus::*;
    use super::TaskStatus;

    #[test]
    fn a_task_sums_up_its_deliveries() {
        for (deliveries, status) in [
            (&[Sent, Skipped][..], TaskStatus::Succeeded),
            (&[Delivered, Cancelled], TaskStatus::Succeeded),
            (&[Sent, Queued], TaskStatus::Pending),
            (&[Queued, Sending], TaskStatus::Sending),
            (&[Sent, Dead], TaskStatus::Partial),
            (&[Sent, Expired], TaskStatus::Partial),
            (&[Unknown, Skipped], TaskStatus::Failed),
            (&[Cancelled, Skipped], TaskStatus::Cancelled),
            (&[Expired, Skipped], TaskStatus::Expired),
            (&[Skipped], TaskStatus::Skipped),
        ] {
            assert_eq!(TaskStatus::of(deliveries), status, "{deliveries:?}");
        }
    }
}
