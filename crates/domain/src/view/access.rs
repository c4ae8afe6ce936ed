use serde::{Deserialize, Serialize};

use super::organisation::Place;
use crate::{Code, KeyId, Language, Permission, PlatformId, Role, Scope, Secret, StaffId, Time};

/// The first-run form. Errors point to these fields, for example `/email`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SetUp {
    /// From the one-time link that `belfry serve` prints.
    pub token: Secret,
    /// The school's name, as learners see it.
    pub organisation: String,
    pub email: String,
    pub password: Secret,
    pub language: Language,
    pub time_zone: String,
    /// Such as `CN`, or empty for none.
    pub phone_region: String,
    pub self_approval: bool,
}

/// What somebody types to enter their account.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SignIn {
    pub password: Secret,
    /// From an authenticator app, or a recovery code. Empty until it has been asked for.
    pub code: Secret,
}

/// The staff member who is signed in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewer {
    pub id: StaffId,
    pub email: String,
    /// In the organisation that the console shows.
    pub roles: Vec<Role>,
    pub place: Place,
    pub whole_install: bool,
    /// They may work in another organisation too.
    pub can_switch: bool,
    pub has_second_factor: bool,
    /// The organisation requires a second factor, so they may do nothing until they add one.
    pub needs_second_factor: bool,
    /// Staff who sign in through the identity provider may have no password.
    pub has_password: bool,
    /// The install has demo data from `serve --demo`.
    pub demo: bool,
}

impl Viewer {
    pub fn may(&self, permission: Permission) -> bool {
        !self.needs_second_factor && (self.whole_install || permission.granted_to_roles(&self.roles))
    }
}

/// What the sign-in and set-up pages may know before anybody has signed in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    pub needs_set_up: bool,
    /// Belfry can mail a link to somebody who has forgotten their password.
    pub can_mail: bool,
    pub language: Language,
}

string_enum! {
    /// Why a sign-in through the identity provider failed.
    pub enum SignInRefusal { Failed, NoRole, TooManyGroups, NoEmail, UnverifiedEmail, Deactivated }
}

string_enum! {
    pub enum StaffStatus { Active, Invited, InvitationExpired, Deactivated }
}

/// What somebody is to be in one organisation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Assignment {
    pub roles: Vec<Role>,
    /// The keys of a teacher's groups.
    pub groups: Vec<PlatformId>,
    /// Whether the role `admin` is for every organisation. If not said, it is while there is only one.
    pub whole_install: Option<bool>,
}

impl Assignment {
    pub fn of(roles: &[Role]) -> Self {
        Self { roles: roles.to_vec(), ..Self::default() }
    }
}

answer! {
    pub struct StaffMember {
        pub id: StaffId,
        pub email: String,
        pub roles: Vec<Role>,
        /// The keys of a teacher's groups.
        pub groups: Vec<PlatformId>,
        pub whole_install: bool,
        pub has_second_factor: bool,
        /// The viewer may reset their password and their second factor.
        pub can_be_reset: bool,
        pub status: StaffStatus,
        pub signed_in_at: Option<Time>,
    }

    /// A single-use link for setting one account's password. Used for both invitations and resets.
    pub struct PasswordLink {
        pub url: Secret,
        pub expires_at: Time,
        /// A mail server has accepted a mail with the link.
        pub mailed: bool,
    }

    /// What an authenticator app needs. Nothing is stored until a code from the app confirms it.
    pub struct NewSecondFactor {
        /// In base32, for typing.
        pub secret: Secret,
        /// The content of the QR code.
        pub url: Secret,
        /// Sent back with the first code.
        pub token: Secret,
    }

    /// The account whose password a link sets.
    pub struct LinkHolder {
        pub email: String,
        /// The link is an invitation.
        pub invited: bool,
        /// The account is in use, so its owner accepts by signing in, and chooses no password.
        pub signs_in: bool,
        pub has_second_factor: bool,
        pub organisation: String,
        pub organisation_key: Code,
    }

    pub struct ApiKey {
        pub id: KeyId,
        pub name: String,
        /// The key's first characters.
        pub prefix: String,
        pub scopes: Vec<Scope>,
        pub all_organisations: bool,
        pub created_at: Time,
        /// May be up to a minute out of date.
        pub last_used_at: Option<Time>,
        pub revoked: bool,
    }
}
