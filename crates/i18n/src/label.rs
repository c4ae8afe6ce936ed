use domain::alert::AlertKind;
use domain::category::Categories;
use domain::history::{DeliveryResult, DeliveryStatus, Reach, Reason, TaskStatus, Verdict};

use domain::provider::{AlertTargetKind, Outcome, ProviderState};
use domain::scenario::{CapSubject, OnUnknown, OverCap, Priority, When};
use domain::template::{Category, VariableType, VersionStatus};
use domain::view::access::StaffStatus;
use domain::view::logs::CallResult;
use domain::view::overview::Span;
use domain::wire::roster::RosterField;
use domain::wire::suppression::SuppressionCause;
use domain::{AuditAction, Channel, Phrase, ProblemCode, Role, Scope};

/// The display name of a domain enum's variant.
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

        /// Lets a test check that every variant has a translation.
        pub fn every_label() -> Vec<Phrase> {
            let categories = Category::BUILT_IN.map(|category| Categories::default().label(category));
            categories.into_iter()$(.chain(<$words>::ALL.iter().map(Label::label)))*.collect()
        }
    };
}

labels! {
    "announcement-status" => domain::view::announcement::AnnouncementStatus,
    "alert-kind" => AlertKind,
    "alert-target-kind" => AlertTargetKind,
    "audit-action" => AuditAction,
    "call-result" => CallResult,
    "cap-subject" => CapSubject,
    "channel" => Channel,
    "connector-kind" => domain::wire::connector::ConnectorKind,
    "delivery-result" => DeliveryResult,
    "delivery-status" => DeliveryStatus,
    "deliver-to" => domain::scenario::DeliverTo,
    "emergency-kind" => domain::view::family::EmergencyKind,
    "first-step" => domain::view::install::FirstStep,
    "node-role" => domain::view::node::NodeRole,
    "on-unknown" => OnUnknown,
    "outcome" => Outcome,
    "over-cap" => OverCap,
    "priority" => Priority,
    "problem-title" => ProblemCode,

    "provider-state" => ProviderState,
    "reach" => Reach,
    "reason" => Reason,
    "role" => Role,
    "roster-field" => RosterField,
    "scope" => Scope,
    "sign-in-refusal" => domain::view::access::SignInRefusal,

    "span" => Span,
    "staff-status" => StaffStatus,
    "suppression-cause" => SuppressionCause,
    "sync-change" => domain::wire::connector::SyncChange,
    "sync-status" => domain::wire::connector::SyncStatus,
    "task-status" => TaskStatus,
    "told" => domain::wire::connector::Told,
    "variable-type" => VariableType,
    "verdict" => Verdict,
    "version-status" => VersionStatus,
    "webhook-message-status" => domain::wire::webhook::WebhookMessageStatus,
    "webhook-topic" => domain::wire::webhook::WebhookTopic,
    "when" => When,
}
