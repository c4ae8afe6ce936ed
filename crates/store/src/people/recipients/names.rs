//! Names are searched, so they are not encrypted, and erasure must leave no copy of one in SQLite's file.
//!
//! Even with `secure_delete`, SQLite may leave a copy of a row that it moves to another page. These rows are only
//! appended, and overwritten at the same length, so none ever moves.

use domain::text::search_key;

use super::{RecipientRow, RecipientRowId};
use crate::{Result, Transaction, batch, insert};

/// Selects the name of the recipient whose id is in `column`.
pub(super) fn of(column: &str) -> String {
    format!("(SELECT name FROM names WHERE names.recipient_id = {column} AND in_use)")
}

pub(super) fn of_rows(recipients: &[RecipientRow]) -> Vec<(RecipientRowId, &str)> {
    recipients.iter().filter_map(|row| Some((row.id, row.name.as_deref()?))).collect()
}

/// Skips recipients who already have a name.
pub async fn add(tx: &mut Transaction, names: Vec<(RecipientRowId, &str)>) -> Result<()> {
    let rows: Vec<_> = names.iter().map(|(id, name)| values![id, name, search_key(name), true]).collect();
    tx.run(insert("names", "recipient_id, name, search_key, in_use", rows, "ON CONFLICT DO NOTHING")).await.map(drop)
}

pub(crate) async fn replace(tx: &mut Transaction, names: Vec<(RecipientRowId, Option<&str>)>) -> Result<()> {
    let remove = match tx.is_postgres() {
        true => "DELETE FROM names USING batch",
        false => {
            "UPDATE names SET name = printf('%*s', octet_length(name), ''),
                search_key = printf('%*s', octet_length(search_key), ''), in_use = FALSE FROM batch"
        }
    };
    let remove = format!("{remove} WHERE recipient_id = who AND in_use AND name IS DISTINCT FROM new_name");
    tx.run(batch("who, new_name", names.iter().map(|(id, name)| values![id, name]), remove)).await?;
    add(tx, names.iter().filter_map(|(id, name)| Some((*id, (*name)?))).collect()).await
}
