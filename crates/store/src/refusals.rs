//! Events that were refused, by whom and what they were about.

use domain::Time;
use domain::id::PlatformId;

use crate::history::objects::Object;
use crate::sql::{insert, sql};
use crate::{Reader, Result, Sealed, Transaction};

/// An empty recipient stands for a group or everyone, and an empty object for none.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub biz_id: PlatformId,
    pub biz_type: PlatformId,
    pub recipient: PlatformId,
}

record! {
    pub struct RefusalRow {
        pub at: Time,
        /// It named the recipient, rather than a group that they may be in.
        pub named: bool,
        pub sealed_cause: Sealed,
    }
}

const SELECT: &str = "SELECT at, recipient <> '', sealed_cause FROM refusals";

/// Give each subject once, and in order.
pub async fn save(tx: &mut Transaction, refusals: &[(&Subject, Time, Sealed)]) -> Result<()> {
    let rows = refusals.iter().map(|(of, at, cause)| values![of.biz_id, of.biz_type, of.recipient, at, cause]);
    let replace = "ON CONFLICT (biz_id, biz_type, recipient) DO UPDATE SET at = excluded.at, sealed_cause = excluded.sealed_cause";
    tx.run(insert("refusals", "biz_id, biz_type, recipient, at, sealed_cause", rows, replace)).await.map(drop)
}

/// The latest that may concern the recipient. Without an object, only one that named them does.
pub async fn latest_for(
    db: &mut Reader,
    recipient: &PlatformId,
    object: Option<Object<'_>>,
) -> Result<Option<RefusalRow>> {
    let statement = match object {
        Some((biz_type, biz_id)) => sql(
            format!(
                "{SELECT} WHERE biz_id = $2 AND biz_type = $1 AND recipient IN ($3, '') ORDER BY at + 0 DESC, 2 DESC"
            ),
            values![biz_type, biz_id, recipient],
        ),
        None => sql(format!("{SELECT} WHERE recipient = $1 ORDER BY at DESC LIMIT 1"), values![recipient]),
    };
    db.optional(statement).await
}

pub async fn latest_about(db: &mut Reader, (biz_type, biz_id): Object<'_>) -> Result<Option<RefusalRow>> {
    let find = format!("{SELECT} WHERE biz_id = $2 AND biz_type = $1 ORDER BY at + 0 DESC LIMIT 1");
    db.optional(sql(find, values![biz_type, biz_id])).await
}
