//! The permission table. Anything that it does not grant is denied.

use std::fmt;
use std::str::FromStr;

use crate::{KeyId, Phrase, StaffId};

string_enum! {
    /// What an API key is for. `admin` includes the others.
    pub enum Scope { Read, Send, Admin }
}

string_enum! {
    /// A staff member's job. `admin` includes the others.
    pub enum Role { Teacher, Office, Support, Operator, Approver, Emergency, Admin }
}

string_enum! {
    pub enum Permission {
        PostEvents,
 EditDeadlines,
        CancelEvents,
        Announce,
        /// Announcing to one's own groups, and following what one has sent there.
        Teach,
        ApproveAnnouncements,
        /// Also covers its board and the drill.
        SendEmergencies,
        EditGroups,
        ReadEvents,
        ReadHistory,
        /// Resending, and dismissing dead letters.
        ResendDeliveries,
        ReadRecipients,
        WriteRecipients,
        /// Also covers exporting all of a recipient's data.
        DeleteRecipients,
        RevealAddresses,
        IssueInboxTokens,
        /// Forwarding bounces, and the WeChat events that the platform receives.
        ForwardReports,
        /// Templates, scenarios and the brand.
        ReadContent,
        EditContent,
        SendTests,
        ApproveVersions,
        /// Rolling back and disabling templates.
        SwitchVersions,
        /// Also covers webhooks and connectors.
        ManageProviders,
        ManageAccess,
        ManageSettings,
        ReadAudit,
        /// Organisations, lent providers and the install itself. No scope or role alone grants it.
        ManageInstall,
    }
}

impl Permission {
    /// The scopes and roles, besides `admin`, that have this permission.
    fn holders(self) -> (&'static [Scope], &'static [Role]) {
        use Role::{Approver, Office, Operator, Support, Teacher};
        use Scope::{Read, Send};
        match self {
            Self::PostEvents | Self::IssueInboxTokens | Self::ForwardReports => (&[Send], &[]),
            Self::CancelEvents | Self::EditDeadlines | Self::EditGroups => (&[Send], &[Office, Operator]),
            Self::ReadEvents => (&[Send, Read], &[Office, Support, Operator, Approver]),
            Self::ResendDeliveries => (&[Send], &[Support, Operator]),
            Self::ReadAudit | Self::ManageInstall => (&[], &[]),
            Self::Teach => (&[], &[Teacher]),
            Self::SendEmergencies => (&[], &[Role::Emergency]),
            Self::EditContent => (&[], &[Operator]),
            Self::Announce => (&[], &[Office, Operator]),
            Self::ApproveVersions | Self::ApproveAnnouncements => (&[], &[Approver]),
            Self::SendTests | Self::SwitchVersions => (&[], &[Operator, Approver]),
            Self::ReadHistory | Self::ReadRecipients => (&[Read], &[Office, Support, Operator, Approver]),
            Self::ReadContent => (&[Read], &[Support, Operator, Approver]),
            Self::WriteRecipients => (&[Send], &[Office, Support]),
            Self::RevealAddresses => (&[], &[Office, Support]),
            Self::DeleteRecipients | Self::ManageProviders | Self::ManageAccess | Self::ManageSettings => (&[], &[]),
        }
    }

    /// Whether it can make a message leave, which a suspended organisation may not.
    pub fn sends(self) -> bool {
        matches!(
            self,
            Self::PostEvents
                | Self::EditDeadlines
                | Self::ApproveAnnouncements
                | Self::ResendDeliveries
                | Self::SendTests
        )
    }

    pub fn granted_to_scopes(self, scopes: &[Scope]) -> bool {
        self != Self::ManageInstall
            && scopes.iter().any(|scope| *scope == Scope::Admin || self.holders().0.contains(scope))
    }

    pub fn granted_to_roles(self, roles: &[Role]) -> bool {
        self != Self::ManageInstall && roles.iter().any(|role| *role == Role::Admin || self.holders().1.contains(role))
    }
}

string_enum! {
    /// What an audit row records.
    pub enum AuditAction {
        InstallSetUp,
        SettingsChanged,
        OriginsChanged,
        SigningSecretMade,
        SigningSecretRemoved,
        BrandChanged,
        LogoUploaded,
        KeyCreated,
        KeyRevoked,
        StaffCreated,
        StaffInvited,
        StaffRolesChanged,
        StaffDeactivated,
        StaffReactivated,
        PasswordLinkIssued,
        StaffSignedIn,
        PasswordChanged,
        SessionsEnded,
        DraftCreated,
        DraftSaved,
        DraftDiscarded,
        VersionSubmitted,
        VersionWithdrawn,
        VersionApproved,
        /// Approved by one of its authors, which the self-approval setting allows.
        VersionSelfApproved,
        VersionRejected,
        VersionRestored,
        TemplateDisabled,
        TemplateEnabled,
        TestSent,
        ProviderSaved,
        ProviderDeleted,
        ScenarioSaved,
        Paused,
        Resumed,
        AlertTargetSaved,
        AlertTargetDeleted,
        SuppressionLifted,
        Announced,
        AnnouncementApproved,
        /// Approved by its author, which the self-approval setting allows.
        AnnouncementSelfApproved,
        AnnouncementDeclined,
 RepeatChanged,
 DeadlineChanged,
        Cancelled,
        MembersChanged,
        GroupSaved,
        GroupDeleted,
        RosterImported,
        RecipientSaved,
        RecipientDeleted,
        AddressesRevealed,
        AddressCorrected,
        DeliveryResent,
        DeadLettersRetried,
        DeadLettersDismissed,
        HistoryExported,
        RecipientExported,
        WebhookSaved,
        WebhookDeleted,
        /// Disabled by Belfry, because the endpoint replied that it is gone.
        WebhookDisabled,
        WebhookReplayed,
        SecretKeyChanged,
        OrganisationSaved,
        OrganisationSuspended,
        OrganisationResumed,
        OrganisationExported,
        OrganisationDeleted,
        InvitationAccepted,
        SecondFactorAdded,
        SecondFactorRemoved,
        GuardianAdded,
        GuardianRemoved,
        AnswerRecorded,
        AnswersExported,
        RemindersSent,
        EmergencySent,
        AllClearSent, ConnectorSaved, ConnectorDeleted,
        /// A sync that had been held went ahead.
        SyncAccepted, LtiInvited, LtiRegistered, LtiRemoved,
    }
}

/// Who performed an action. Stored in the audit log, and as the author of a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Actor {
    /// Belfry itself, as when it installs the built-in scenarios.
    Belfry,
    CommandLine,
    /// Any service that publishes to the message broker.
    Broker,
    Key(KeyId),
    Staff(StaffId),
}

as_string!(@serde Actor);

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Belfry => f.write_str("belfry"),
            Self::CommandLine => f.write_str("command_line"),
            Self::Broker => f.write_str("broker"),
            Self::Key(id) => write!(f, "key:{id}"),
            Self::Staff(id) => write!(f, "staff:{id}"),
        }
    }
}

impl FromStr for Actor {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        match text.split_once(':') {
            Some(("key", id)) => id.parse().map(Self::Key),
            Some(("staff", id)) => id.parse().map(Self::Staff),
            None if text == "belfry" => Ok(Self::Belfry),
            None if text == "command_line" => Ok(Self::CommandLine),
            None if text == "broker" => Ok(Self::Broker),
            _ => Err(Phrase::new("fault-text-like").with("example", "staff:1")),
        }
    }
}
