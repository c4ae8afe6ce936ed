//! Browser sessions. Each is stored with its owner, so that the server can end all of an owner's sessions.

use domain::{Period, Phrase, StaffId, Time};
use serde::{Deserialize, Serialize};
use store::Hash;
use store::access::sessions::SessionRow;
use store::recipients::RecipientRowId;

use super::authentication::{caller_in, digest};
use super::staff::roles_in_force;
use crate::catalogue::no_organisation;
use crate::{Caller, Engine, Identity, Result, unauthorized};

/// Long enough for a weekend.
const LONGEST_IDLE: Period = Period::days(3);
const NOTE_USE_EVERY: Period = Period::minutes(5);

/// The staff member who signed in, or the recipient who opened an inbox link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionOwner {
    staff: Option<StaffId>,
    recipient: Option<RecipientRowId>,
    /// The identity provider signed them in, and is responsible for a second factor.
    by_provider: bool,
    /// The hash of the address to which a code went, if the session began with one.
    address: Option<Hash>,
    is_remembered: bool,
}

impl SessionOwner {
    pub(crate) fn staff(id: StaffId, by_provider: bool) -> Self {
        Self { staff: Some(id), by_provider, ..Self::default() }
    }

    pub(crate) fn by_code(recipient: RecipientRowId, address: Hash, is_remembered: bool) -> Self {
        Self { recipient: Some(recipient), address: Some(address), is_remembered, ..Self::default() }
    }

    /// The same session, for another holder of its address.
    pub(crate) fn switched_to(self, recipient: RecipientRowId) -> Self {
        Self { recipient: Some(recipient), ..self }
    }

    /// Whether it is this recipient's, or began with a code to this address.
    pub(crate) fn continues(&self, recipient: RecipientRowId, address: Option<&Hash>) -> bool {
        self.recipient == Some(recipient) || (address.is_some() && self.address.as_ref() == address)
    }

    pub fn log_sign_in(&self, client: std::net::IpAddr) {
        let method = match self {
            Self { by_provider: true, .. } => "identity provider",
            Self { staff: Some(_), .. } => "password",
            Self { address: Some(_), .. } => "code",
            _ => "link",
        };
        let (staff, recipient) = (self.staff.map(|id| id.0), self.recipient.map(|id| id.0));
        tracing::info!(method, staff, recipient, %client, "a session began");
    }

    /// How long the session lasts, if its owner asked that the device be remembered.
    pub fn remembered_for(&self) -> Option<Period> {
        self.is_remembered.then_some(Period::days(90))
    }
}

impl Engine {
    #[crate::boxed]
    pub async fn open_inbox(&self, token: &str) -> Result<SessionOwner> {
        self.refresh_catalogue().await?;
        let recipient = self.token_caller(token, None).await?.recipient()?;
        Ok(SessionOwner { recipient: Some(recipient), ..SessionOwner::default() })
    }

    #[crate::boxed]
    pub async fn save_session(&self, id: &str, owner: &SessionOwner, expires_at: Time) -> Result<()> {
        let SessionOwner { staff, recipient, by_provider, address, is_remembered } = owner.clone();
        let session = SessionRow { staff, recipient, by_provider, expires_at, address, is_remembered, used_at: None };
        transact!(self, |tx| Ok(store::access::sessions::save(tx, &digest(id), &session).await?))
    }

    #[crate::boxed]
    pub async fn load_session(&self, id: &str) -> Result<Option<(SessionOwner, Time)>> {
        let session = store::access::sessions::find(&mut self.store.reader(), &digest(id), self.now()).await?;
        Ok(session.map(|SessionRow { staff, recipient, by_provider, expires_at, address, is_remembered, .. }| {
            (SessionOwner { staff, recipient, by_provider, address, is_remembered }, expires_at)
        }))
    }

    #[crate::boxed]
    pub async fn end_session(&self, id: &str) -> Result<()> {
        transact!(self, |tx| Ok(store::access::sessions::end(tx, &digest(id)).await?))
    }

    /// When each of the caller's other sessions was last used.
    #[crate::boxed]
    pub async fn other_sessions(&self, caller: &Caller) -> Result<Vec<Time>> {
        let (db, now) = (&mut self.store.reader(), self.now());
        Ok(store::access::sessions::others_of(
            db,
            caller.staff()?,
            caller.session().unwrap_or_default(),
            (now - LONGEST_IDLE, now),
        )
        .await?)
    }

    #[crate::boxed]
    pub async fn end_other_sessions(&self, caller: &Caller) -> Result<()> {
        let id = caller.staff()?;
        transact!(self, |tx| Ok(store::access::sessions::end_all_of(tx, id, caller.session()).await?))
    }

    /// For a learner or guardian who has lost a phone.
    #[crate::boxed]
    pub async fn end_inbox_sessions(&self, caller: &Caller) -> Result<()> {
        let id = caller.recipient()?;
        transact!(self, |tx| Ok(store::access::sessions::end_all_of_recipient(tx, id).await?))
    }

    /// Returns false for a staff session that has not been used for too long.
    async fn keep_alive(&self, session: &Hash, used_at: Option<Time>) -> bool {
        let now = self.now();
        let is_alive = used_at.is_none_or(|at| now - at < LONGEST_IDLE);
        if is_alive && used_at.is_none_or(|at| now - at >= NOTE_USE_EVERY) {
            // The store has logged any error. Reads may still work while writes fail.
            _ = transact!(self, |tx| Ok(store::access::sessions::note_use(tx, session, now).await?));
        }
        is_alive
    }

    pub(super) async fn session_caller(&self, id: &str, named: Option<&str>) -> Result<Caller> {
        let hash = digest(id);
        let caller = match store::access::sessions::find(&mut self.store.reader(), &hash, self.now()).await? {
            Some(SessionRow { staff: Some(staff), by_provider, used_at, .. })
                if self.keep_alive(&hash, used_at).await =>
            {
                tracing::Span::current().record("actor", tracing::field::display(domain::Actor::Staff(staff)));
                self.staff_caller(staff, id, by_provider, named).await?
            }
            Some(SessionRow { recipient: Some(recipient), address, expires_at, .. }) => {
                self.recipient_caller(recipient, address, expires_at).await?
            }
            _ => None,
        };
        caller.ok_or_else(|| unauthorized(Phrase::new("problem-session-ended")))
    }

    /// A session that began with a code ends when its owner no longer has that address, or codes are turned off.
    async fn recipient_caller(&self, id: RecipientRowId, address: Option<Hash>, until: Time) -> Result<Option<Caller>> {
        let db = &mut self.store.reader();
        let Some(owner) = store::recipients::owner(db, id).await? else { return Ok(None) };
        let catalogue = self.unless_deleted(owner)?.catalogue();
        let holders = store::recipients::addresses::holders(db, address.as_slice()).await?;
        let is_valid = address.is_none() || (holders.contains(&id) && catalogue.settings.inbox_sign_in);
        Ok(is_valid.then(|| Caller { address, ..caller_in(&catalogue, owner, Identity::Recipient(id, until), false) }))
    }

    /// Roles are read on every request, so a change takes effect at once. Without `named`, staff act in their oldest
    /// organisation.
    async fn staff_caller(
        &self,
        id: StaffId,
        session: &str,
        by_provider: bool,
        named: Option<&str>,
    ) -> Result<Option<Caller>> {
        let db = &mut self.store.reader();
        let (account, mut held) = (store::access::staff::by_id(db, id).await?, roles_in_force(db, id).await?);
        let catalogue = self.catalogue();
        held.retain(|row| catalogue.get(row.organisation).is_some());
        let Some((account, first)) = account.zip(held.first()) else { return Ok(None) };

        let has_a_role = |id| first.whole_install || held.iter().any(|row| row.organisation == id);
        let organisation = match named {
            Some(key) => {
                Some(catalogue.named(key)?.id()).filter(|id| has_a_role(*id)).ok_or_else(|| no_organisation(key))?
            }
            None => first.organisation,
        };
        // An administrator of the install works in every organisation through their role in the default one.
        let row = held.iter().find(|row| row.whole_install || row.organisation == organisation).unwrap_or(first);
        let is_required =
            [organisation, row.organisation].iter().any(|id| catalogue.of(*id).settings.requires_second_factor);
        let identity = Identity::Staff {
            id,
            roles: row.roles.0.clone(),
            groups: row.groups.0.clone(),
            needs_second_factor: is_required && !by_provider && account.sealed_second_factor.is_none(),
            session: digest(session),
        };
        Ok(Some(caller_in(&catalogue, organisation, identity, row.whole_install)))
    }
}
