//! Counts what waits for approval, and tells the approvers by mail.

use domain::{Actor, Period, Permission, Phrase, Role};
use store::access::roles::RolesRow;
use store::{Reader, approval_notices};

use super::find;
use super::mail::{is_real, mail_in};
use crate::{Caller, Engine, Result};

const TRY_AGAIN_AFTER: Period = Period::minutes(15);

impl Engine {
    /// Versions and announcements together.
    #[crate::boxed]
    pub async fn approvals_waiting(&self, caller: &Caller) -> Result<u64> {
        self.require(caller, Permission::ReadContent)?;
        count_waiting(&mut self.store.reader()).await
    }

    /// Administrators are mailed only where nobody has the role of approver. Returns whether there was any work.
    #[crate::boxed]
    pub(crate) async fn mail_approvers(&self) -> Result<bool> {
        let Some(owner) = approval_notices::due(&mut self.store.reader(), self.now()).await? else { return Ok(false) };
        self.refresh_catalogue().await?;
        let engine = self.within(owner);
        let Some(author) = transact!(engine, |tx| Ok(approval_notices::take(tx).await?))? else { return Ok(true) };
        let (db, catalogue) = (&mut engine.store.reader(), engine.catalogue());
        let waiting = count_waiting(db).await?;
        let mut staff = store::access::roles::all(db).await?;
        staff.retain(|row| {
            row.is_in_force() && Actor::Staff(row.staff) != author && waiting > 0 && engine.can_mail(is_real)
        });
        let has = |row: &RolesRow, role| row.roles.0.contains(&role);
        let role = if staff.iter().any(|row| has(row, Role::Approver)) { Role::Approver } else { Role::Admin };

        let subject =
            Phrase::new("approval-mail-subject").with("organisation", catalogue.name()).count("count", waiting);
        let body =
            Phrase::new("approval-mail-body").with("url", catalogue.console_link(&self.config, "/console/reviews"));
        let (mail, mut results) = (mail_in(engine.default_language(), &subject, &body), Vec::new());
        for row in staff.iter().filter(|row| has(row, role)) {
            results.push(engine.mail_staff(is_real, &self.email_of(&find(db, row.staff).await?)?, &mail).await);
        }
        if !results.is_empty() && !results.contains(&true) {
            transact!(engine, |tx| Ok(approval_notices::add(tx, author, self.now() + TRY_AGAIN_AFTER).await?))?;
        }
        Ok(true)
    }
}

async fn count_waiting(db: &mut Reader) -> Result<u64> {
    Ok((store::templates::in_review(db).await?.len() + store::announcements::undecided(db).await?.len()) as u64)
}
