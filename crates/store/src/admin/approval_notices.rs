//! Organisations whose approvers have not been told that something waits.

use domain::{Actor, OrganisationId, Time};

use crate::{Reader, Result, Transaction, insert_own, sql};

/// If two people submit before the mail goes, each may approve the other's, so it names no author.
pub async fn add(tx: &mut Transaction, author: Actor, due_at: Time) -> Result<()> {
    let unless_same =
        "ON CONFLICT (org_id) DO UPDATE SET author = 'belfry' WHERE approval_notices.author <> excluded.author";
    tx.run(insert_own("approval_notices", "author, due_at", [values![author, due_at]], unless_same)).await.map(drop)
}

pub async fn due(db: &mut Reader, now: Time) -> Result<Option<OrganisationId>> {
    db.optional(sql("SELECT org_id FROM approval_notices WHERE due_at <= $1 LIMIT 1", values![now])).await
}

/// Returns the author, or `None` if another node has taken it.
pub async fn take(tx: &mut Transaction) -> Result<Option<Actor>> {
    tx.optional(sql("DELETE FROM approval_notices WHERE org_id = $org RETURNING author", [])).await
}
