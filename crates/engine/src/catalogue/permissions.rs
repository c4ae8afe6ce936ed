//! The check with which every operation begins.

use domain::{Actor, OrganisationId, Permission, Phrase, Problem};

use crate::{Caller, Engine, Grant, Identity, Result, forbidden, unknown_credential};

impl Engine {
    /// Checks the permission in this handle's organisation, and returns the actor to record for the change.
    pub(crate) fn require(&self, caller: &Caller, permission: Permission) -> Result<Actor> {
        if caller.organisation != self.organisation_id() {
            tracing::error!(%permission, "an operation was called on the handle of another organisation");
            return Err(Problem::internal());
        }
        let actor = caller.require(permission)?;
        if permission.sends() {
            self.require_not_suspended()?;
        }
        Ok(actor)
    }

    /// Also allows a teacher, whom the operation must then confine to the grant's groups.
    pub(crate) fn require_or_teach<'a>(&self, caller: &'a Caller, permission: Permission) -> Result<Grant<'a>> {
        match (self.require(caller, permission), &caller.identity) {
            (Ok(actor), _) => Ok(Grant { actor, groups: None }),
            (Err(refusal), Identity::Staff { groups, .. }) => {
                Ok(Grant { actor: self.require(caller, Permission::Teach).map_err(|_| refusal)?, groups: Some(groups) })
            }
            (Err(refusal), _) => Err(refusal),
        }
    }

    /// The handle for the organisation that a token or a link belongs to, unless it has been deleted.
    pub(crate) async fn existing(&self, organisation: OrganisationId) -> Result<Self> {
        self.refresh_catalogue().await?;
        self.unless_deleted(organisation)
    }

    /// Like [`Self::existing`], for a request that has already refreshed the catalogue.
    pub(crate) fn unless_deleted(&self, organisation: OrganisationId) -> Result<Self> {
        let catalogue = self.catalogue();
        let found = catalogue.get(organisation).filter(|found| found.row.deleted_at.is_none());
        found.map(|_| self.within(organisation)).ok_or_else(unknown_credential)
    }

    pub(crate) fn require_not_suspended(&self) -> Result<()> {
        if self.catalogue().is_suspended() { Err(forbidden(Phrase::new("problem-suspended"))) } else { Ok(()) }
    }
}
