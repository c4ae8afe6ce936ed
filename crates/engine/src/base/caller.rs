//! The caller's identity, permission checks and audit rows.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use store::groups::GroupRowId;

use domain::{
    Actor, AuditAction, KeyId, Language, OrganisationId, Permission, Phrase, Problem, ProblemCode, Role, Scope,
    StaffId, Time, mask,
};
use store::recipients::RecipientRowId;
use store::{Hash, Reader, Transaction};

use super::{Purpose, Vault};
use crate::Result;

/// An authenticated caller. Only the engine can create one.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(crate) identity: Identity,
    pub(crate) language: Language,
    /// The organisation in which they act.
    pub(crate) organisation: OrganisationId,
    /// A key for all organisations, or an administrator of the whole install.
    pub(crate) spans_install: bool,
    /// For a recipient who entered with a code: the hash of the address to which it went.
    pub(crate) address: Option<Hash>,
}

/// Who is allowed an operation that a teacher may do for their own groups.
pub(crate) struct Grant<'a> {
    pub actor: Actor,
    /// `None` for the whole organisation.
    pub groups: Option<&'a BTreeSet<GroupRowId>>,
}

impl Caller {
    pub fn language(&self) -> Language {
        self.language
    }

    /// Checks the permission, and returns the actor to record for the change.
    pub fn require(&self, permission: Permission) -> Result<Actor> {
        let of_the_install = permission == Permission::ManageInstall;
        match &self.identity {
            Identity::CommandLine => Ok(Actor::CommandLine),
            Identity::Broker if permission == Permission::PostEvents => Ok(Actor::Broker),
            Identity::Key(id, scopes) if permission.granted_to_scopes(scopes) => Ok(Actor::Key(*id)),
            Identity::Key(id, scopes) if self.spans_install && scopes.contains(&Scope::Admin) => Ok(Actor::Key(*id)),
            Identity::Key(..) if of_the_install => Err(forbidden(Phrase::new("problem-install-only"))),
            Identity::Key(..) => {
                let scopes = Scope::ALL.iter().filter(|scope| permission.granted_to_scopes(&[**scope]));
                let scopes: Vec<&str> = scopes.map(|scope| scope.as_str()).collect();
                Err(forbidden(Phrase::new("problem-scope").with("scopes", scopes.join(" / "))))
            }
            Identity::Staff { needs_second_factor: true, .. } => {
                Err(forbidden(Phrase::new("problem-second-factor-first")))
            }
            Identity::Staff { id, roles, .. } if self.spans_install || permission.granted_to_roles(roles) => {
                Ok(Actor::Staff(*id))
            }
            Identity::Staff { .. } if of_the_install => Err(forbidden(Phrase::new("problem-install-only"))),
            Identity::Staff { .. } | Identity::Broker => Err(forbidden(Phrase::new("problem-role"))),
            Identity::Recipient(..) => Err(forbidden(Phrase::new("problem-token-scope"))),
        }
    }

    pub(crate) fn manages_install(&self) -> bool {
        self.require(Permission::ManageInstall).is_ok()
    }

    /// The same administrator of the install, acting in another organisation.
    pub(crate) fn moved_to(&self, organisation: OrganisationId) -> Result<Self> {
        self.require(Permission::ManageInstall)?;
        Ok(Self { organisation, ..self.clone() })
    }

    pub fn key(&self) -> Option<KeyId> {
        if let Identity::Key(id, _) = self.identity { Some(id) } else { None }
    }

    /// Only a learner has an inbox.
    pub(crate) fn recipient(&self) -> Result<RecipientRowId> {
        self.recipient_until().map(|(id, _)| id)
    }

    pub(crate) fn recipient_until(&self) -> Result<(RecipientRowId, Time)> {
        match self.identity {
            Identity::Recipient(id, until) => Ok((id, until)),
            _ => Err(forbidden(Phrase::new("problem-needs-token"))),
        }
    }

    pub(crate) fn session(&self) -> Option<&[u8]> {
        if let Identity::Staff { session, .. } = &self.identity { Some(session) } else { None }
    }

    pub(crate) fn staff(&self) -> Result<StaffId> {
        match self.identity {
            Identity::Staff { id, .. } => Ok(id),
            _ => Err(forbidden(Phrase::new("problem-role"))),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Identity {
    /// Has every permission: anyone who can run the binary with the secret key can read the database anyway.
    CommandLine,
    /// May only post events. The broker itself controls who may publish to it.
    Broker,
    Key(KeyId, Arc<[Scope]>),
    Staff {
        id: StaffId,
        roles: Vec<Role>,
        /// The groups of a teacher.
        groups: BTreeSet<GroupRowId>,
        /// The organisation requires a second factor, and they have none yet.
        needs_second_factor: bool,
        session: Hash,
    },
    /// The time is when the learner's token or session expires.
    Recipient(RecipientRowId, Time),
}

/// Writes the audit row of a change, in the change's own transaction. `subject` holds ids only.
pub(crate) async fn audit(
    tx: &mut Transaction,
    now: Time,
    actor: Actor,
    action: AuditAction,
    subject: impl ToString + Send,
) -> Result<()> {
    let subject = subject.to_string();
    Ok(store::access::audit::add(tx, now, actor, action, &subject).await?)
}

pub(crate) fn forbidden(detail: Phrase) -> Problem {
    Problem::new(ProblemCode::Forbidden, detail)
}

pub(crate) fn unauthorized(detail: Phrase) -> Problem {
    Problem::new(ProblemCode::Unauthorized, detail)
}

pub fn unknown_credential() -> Problem {
    unauthorized(Phrase::new("problem-credential-unknown"))
}

/// Returns each actor's display name: a key's name, or a staff email, which is masked unless the caller is staff.
#[crate::boxed]
pub(crate) async fn actor_names(
    vault: &Vault,
    db: &mut Reader,
    caller: &Caller,
    actors: &[Actor],
) -> Result<HashMap<Actor, String>> {
    let mut names = HashMap::new();
    for &actor in actors {
        if names.contains_key(&actor) {
            continue;
        }
        let name = match actor {
            Actor::Belfry => Some("Belfry".to_owned()),
            Actor::CommandLine => Some(i18n::say(caller.language, &Phrase::new("actor-command-line"))),
            Actor::Broker => Some("RabbitMQ".to_owned()),
            Actor::Key(id) => store::access::keys::name(db, id).await?,
            Actor::Staff(id) => {
                let sealed = store::access::staff::by_id(db, id).await?.map(|staff| staff.sealed_email);
                let email: Option<String> = vault.unseal_optional(Purpose::StaffEmail, &sealed)?;
                email.map(|email| if caller.staff().is_ok() { email } else { mask::email(&email) })
            }
        };
        names.insert(actor, name.unwrap_or_else(|| actor.to_string()));
    }
    Ok(names)
}
