use domain::access::{Role, Scope};
use domain::alert::AlertKind;
use domain::history::{DeliveryStatus, Reason, TaskStatus};
use domain::provider::settings::SmtpTls;
use domain::provider::{AlertTargetKind, Outcome, ProviderKind, ProviderState};
use domain::scenario::{CapSubject, OnUnknown, OverCap, Priority, When};
use domain::template::{Category, VariableType, VersionStatus};
use domain::view::access::StaffStatus;
use domain::wire::roster::RosterField;
use domain::wire::suppression::SuppressionCause;
use domain::{Channel, Phrase, ProblemCode};

/// A word of the domain as people read it.
pub trait Label {
    fn label(&self) -> Phrase;
}

macro_rules! labels {
    ($($prefix:literal => $words:ty,)*) => {
        $(impl Label for $words {
            fn label(&self) -> Phrase {
                Phrase::new(format!("{}-{self}", $prefix))
            }
        })*

        /// Lets a test prove that a new word was given its wording.
        pub fn every_label() -> Vec<Phrase> {
            std::iter::empty()$(.chain(<$words>::ALL.iter().map(Label::label)))*.collect()
        }
    };
}

labels! {
    "announcement-status" => domain::view::announcement::AnnouncementStatus,
    "cap-subject" => CapSubject,
    "alert-kind" => AlertKind,
    "alert-target-kind" => AlertTargetKind,
    "category" => Category,
    "channel" => Channel,
    "delivery-status" => DeliveryStatus,
    "on-unknown" => OnUnknown,
    "outcome" => Outcome,
    "over-cap" => OverCap,
    "priority" => Priority,
    "problem-title" => ProblemCode,
    "provider-kind" => ProviderKind,
    "provider-state" => ProviderState,
    "reason" => Reason,
    "role" => Role,
    "roster-field" => RosterField,
    "scope" => Scope,
    "smtp-tls" => SmtpTls,
    "staff-status" => StaffStatus,
    "suppression-cause" => SuppressionCause,
    "task-status" => TaskStatus,
    "variable-type" => VariableType,
    "version-status" => VersionStatus,
    "when" => When,
}
