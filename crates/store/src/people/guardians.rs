//! The links between learners and their guardians.

use domain::Time;

use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Transaction, batch, insert, sql};

record! {
    #[derive(Default, PartialEq)]
    pub struct LinkRow {
        pub learner: RecipientRowId,
        pub guardian: RecipientRowId,
        pub relation: Option<String>,
        pub ended_at: Option<Time>,
        pub ended_by_staff: bool,
    }
}

impl LinkRow {
    pub fn is_in_force(&self) -> bool {
        self.ended_at.is_none()
    }
}

const COLUMNS: &str = "learner_id, recipient_id, relation, ended_at, ended_by_staff";

async fn by(db: &mut Reader, column: &str, ids: &[RecipientRowId], locking: &str) -> Result<Vec<LinkRow>> {
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN guardians WHERE {column} = wanted {locking}");
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

/// Ended links are included, here and below.
pub async fn of_learners(db: &mut Reader, learners: &[RecipientRowId]) -> Result<Vec<LinkRow>> {
    by(db, "learner_id", learners, "").await
}

/// For making tasks. A link's removal waits for this transaction, and then finds its tasks.
pub async fn hold(tx: &mut Transaction, learners: &[RecipientRowId]) -> Result<Vec<LinkRow>> {
    let locking = tx.locking("FOR SHARE OF guardians");
    by(tx, "learner_id", learners, locking).await
}

pub async fn of_guardian(db: &mut Reader, guardian: RecipientRowId) -> Result<Vec<LinkRow>> {
    by(db, "recipient_id", &[guardian], "").await
}

/// A link that staff ended stays as it is, unless `by_staff`.
pub async fn save(tx: &mut Transaction, links: &[LinkRow], by_staff: bool) -> Result<()> {
    macro_rules! replace {
        ($condition:literal) => {
            concat!(
                "ON CONFLICT (learner_id, recipient_id) DO UPDATE
                SET relation = excluded.relation, ended_at = excluded.ended_at, ended_by_staff = excluded.ended_by_staff",
                $condition
            )
        };
    }
    let rows = links
        .iter()
        .map(|link| values![link.learner, link.guardian, link.relation, link.ended_at, link.ended_by_staff]);
    let then = if by_staff { replace!("") } else { replace!(" WHERE NOT guardians.ended_by_staff") };
    tx.run(insert("guardians", COLUMNS, rows, then)).await.map(drop)
}

/// Says whether the recipients are left out of `everyone`.
pub async fn set_only_guardian(tx: &mut Transaction, ids: &[RecipientRowId], only_guardian: bool) -> Result<()> {
    let set = "UPDATE recipients SET only_guardian = flag FROM batch WHERE id = wanted AND only_guardian <> flag";
    tx.run(batch("wanted, flag", ids.iter().map(|id| values![id, only_guardian]), set)).await.map(drop)
}

pub async fn only_guardians(db: &mut Reader, ids: &[RecipientRowId]) -> Result<Vec<RecipientRowId>> {
    let find = "SELECT id FROM batch CROSS JOIN recipients WHERE id = wanted AND only_guardian";
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

/// The ended links of every organisation.
pub async fn ended(db: &mut Reader) -> Result<Vec<LinkRow>> {
    db.all(sql(format!("SELECT {COLUMNS} FROM guardians WHERE ended_at IS NOT NULL"), [])).await
}
