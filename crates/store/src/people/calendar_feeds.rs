use crate::recipients::RecipientRowId;
use crate::{Hash, Reader, Result, Sealed, Transaction, insert, sql};

record! {
    pub struct FeedRow {
        pub recipient: RecipientRowId,
        pub token_hash: Hash,
        pub sealed_token: Sealed,
        /// If it was made in a session that began with a code: the address to which the code went.
        pub address: Option<Hash>,
    }
}

const COLUMNS: &str = "recipient_id, token_hash, sealed_token, address_hash";

/// Keeps the feed that the recipient already has.
pub async fn add(tx: &mut Transaction, feed: &FeedRow) -> Result<()> {
    let row = values![feed.recipient, feed.token_hash, feed.sealed_token, feed.address];
    tx.run(insert("calendar_feeds", COLUMNS, [row], "ON CONFLICT DO NOTHING")).await.map(drop)
}

pub async fn of(db: &mut Reader, recipient: RecipientRowId) -> Result<Option<FeedRow>> {
    db.optional(sql(format!("SELECT {COLUMNS} FROM calendar_feeds WHERE recipient_id = $1"), values![recipient])).await
}

/// In any organisation.
pub async fn by_token(db: &mut Reader, hash: &Hash) -> Result<Option<FeedRow>> {
    db.optional(sql(format!("SELECT {COLUMNS} FROM calendar_feeds WHERE token_hash = $1"), values![hash])).await
}

pub async fn remove(tx: &mut Transaction, recipient: RecipientRowId) -> Result<()> {
    tx.run(sql("DELETE FROM calendar_feeds WHERE recipient_id = $1", values![recipient])).await.map(drop)
}
