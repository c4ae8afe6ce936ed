//! Changes in a recipient's history, other than messages and group memberships.

use domain::{EventId, OrganisationId, Time};

use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Sealed, Transaction, batch, sql};

/// Represents the whole audience of one of an organisation's deadlines.
pub fn many(organisation: OrganisationId) -> RecipientRowId {
    RecipientRowId(1 - organisation.0)
}

record! {
    pub struct NoteRow {
        pub recipient: RecipientRowId,
        pub at: Time,
        /// An event that named the recipient, but created no task because it was a duplicate.
        pub repeat: Option<EventId>,
        pub sealed_change: Option<Sealed>,
    }
}

const COLUMNS: &str = "recipient_id, at, repeat_event_id, sealed_change";

pub async fn add(tx: &mut Transaction, notes: &[NoteRow]) -> Result<()> {
    let rows = notes.iter().map(|note| values![note.recipient, note.at, note.repeat, note.sealed_change]);
    let add = format!(
        "INSERT INTO notes ({COLUMNS}, org_id)
         SELECT *, coalesce((SELECT org_id FROM recipients WHERE id = recipient_id), $org) FROM batch"
    );
    tx.run(batch(COLUMNS, rows, add)).await.map(drop)
}

/// Newest first: the notes at or after `from`, and before `to`.
pub async fn of(
    db: &mut Reader,
    recipient: RecipientRowId,
    (from, to): (Time, Time),
    limit: u32,
) -> Result<Vec<NoteRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM notes WHERE recipient_id = $1 AND at >= $2 AND at < $3 ORDER BY at DESC, id DESC LIMIT @any_limit($4)"
    );
    db.all(sql(find, values![recipient, from, to, limit])).await
}
