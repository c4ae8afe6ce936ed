//! The one table of who may do what. Whatever it does not grant is denied.

words! {
    /// What an API key is for. `admin` includes the others.
    pub enum Scope { Read, Send, Admin }
}

words! {
    /// A staff member's job. `admin` includes the others.
    pub enum Role { Support, Operator, Approver, Admin }
}

words! {
    pub enum Permission {
        PostEvents,
        ReadEvents,
        ReadHistory,
        ReadRecipients,
        WriteRecipients,
        DeleteRecipients,
        RevealAddresses,
        IssueInboxTokens,
        ManageProviders,
        ManageAccess,
    }
}

impl Permission {
    /// The scopes and roles, besides `admin`, that have this permission.
    fn holders(self) -> (&'static [Scope], &'static [Role]) {
        use Role::{Approver, Operator, Support};
        use Scope::{Read, Send};
        match self {
            Self::PostEvents | Self::IssueInboxTokens => (&[Send], &[]),
            Self::ReadEvents => (&[Send, Read], &[Support, Operator, Approver]),
            Self::ReadHistory | Self::ReadRecipients => (&[Read], &[Support, Operator, Approver]),
            Self::WriteRecipients => (&[Send], &[Support]),
            Self::RevealAddresses => (&[], &[Support]),
            Self::DeleteRecipients | Self::ManageProviders | Self::ManageAccess => (&[], &[]),
        }
    }

    pub fn granted_to_scopes(self, scopes: &[Scope]) -> bool {
        scopes.iter().any(|scope| *scope == Scope::Admin || self.holders().0.contains(scope))
    }

    pub fn granted_to_roles(self, roles: &[Role]) -> bool {
        roles.iter().any(|role| *role == Role::Admin || self.holders().1.contains(role))
    }
}

words! {
    /// What an audit row records.
    pub enum AuditAction {
        InstallSetUp,
        KeyCreated,
        StaffCreated,
        StaffSignedIn,
        ProviderSaved,
        ProviderDeleted,
        RecipientDeleted,
        AddressesRevealed,
    }
}
