use domain::address::{AddressState, Source};
use domain::template::Category;
use domain::{Channel, Time};

use super::RecipientRowId;
use crate::{Hash, Reader, Result, Sealed, Transaction, batch, insert, insert_own};

record! {
    #[derive(PartialEq)]
    pub struct AddressRow {
        pub channel: Channel,
        pub hash: Hash,
        pub sealed_value: Sealed,
        pub state: Option<AddressState>,
        pub state_at: Option<Time>,
        pub source: Source,
        /// `None` for the address that one of the recipient's own fields holds.
        pub sealed_details: Option<Sealed>,
    }
}

pub(crate) const COLUMNS: &str = "channel, hash, sealed_value, state, state_at, source, sealed_details";

pub async fn add<'a>(
    tx: &mut Transaction,
    recipients: impl Iterator<Item = (RecipientRowId, &'a [AddressRow])>,
) -> Result<()> {
    let mut rows = Vec::new();
    for (id, addresses) in recipients {
        let row = |a: &AddressRow| {
            values![id, a.channel, a.hash, a.sealed_value, a.state, a.state_at, a.source, a.sealed_details]
        };
        rows.extend(addresses.iter().map(row));
    }
    let columns = "recipient_id, channel, hash, sealed_value, state, state_at, source, sealed_details";
    tx.run(insert("addresses", columns, rows, "")).await.map(drop)
}

/// The recipients who have one of these addresses, on any channel.
pub async fn holders(db: &mut Reader, hashes: &[Hash]) -> Result<Vec<RecipientRowId>> {
    let find = "SELECT recipient_id FROM batch CROSS JOIN addresses WHERE hash = wanted";
    db.all(batch("wanted", hashes.iter().map(|hash| values![hash]), find)).await
}

pub async fn opt_outs(db: &mut Reader, hashes: &[Hash]) -> Result<Vec<(Hash, Category)>> {
    let find = "SELECT hash, category FROM batch CROSS JOIN address_opt_outs WHERE hash = wanted";
    db.all(batch("wanted", hashes.iter().map(|hash| values![hash]), find)).await
}

pub async fn set_opt_outs(tx: &mut Transaction, opt_outs: &[(Hash, Category)], opted_out: bool) -> Result<()> {
    let rows = opt_outs.iter().map(|(hash, category)| values![hash, category]);
    let remove = "DELETE FROM address_opt_outs WHERE (hash, category) IN (SELECT wanted, kind FROM batch)";
    let statement = match opted_out {
        true => insert_own("address_opt_outs", "hash, category", rows, "ON CONFLICT DO NOTHING"),
        false => batch("wanted, kind", rows, remove),
    };
    tx.run(statement).await.map(drop)
}
