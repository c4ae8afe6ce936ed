//! Letters that are not sent yet. Only its author finds a draft.

use domain::view::letter::DraftKey;
use domain::{Actor, Code, Time};

use crate::files::{self, Holder};
use crate::{Reader, Result, Sealed, Transaction, insert_own, sql};

const OWN: &str = "org_id = $org AND author = $1";

/// Returns its id and its new revision, or `None` if another tab has saved or removed it meanwhile.
pub async fn save(
    tx: &mut Transaction,
    author: Actor,
    draft: &DraftKey,
    [title, request]: &[Sealed; 2],
    now: Time,
) -> Result<Option<(i64, u32)>> {
    let DraftKey { key, tab, revision } = draft;
    if *revision == 0 {
        let columns = "author, key, tab, revision, sealed_title, sealed_request, updated_at";
        tx.run(insert_own(
            "drafts",
            columns,
            [values![author, key, tab, revision, title, request, now]],
            "ON CONFLICT DO NOTHING",
        ))
        .await?;
    }
    let save = format!(
        "UPDATE drafts SET tab = $3, revision = revision + 1, sealed_title = $5, sealed_request = $6, updated_at = $7
         WHERE {OWN} AND key = $2 AND (tab = $3 OR revision = $4) RETURNING id, revision"
    );
    tx.optional(sql(save, values![author, key, tab, revision, title, request, now])).await
}

pub async fn find(db: &mut Reader, author: Actor, key: &Code) -> Result<Option<(Sealed, u32)>> {
    db.optional(sql(
        format!("SELECT sealed_request, revision FROM drafts WHERE {OWN} AND key = $2"),
        values![author, key],
    ))
    .await
}

/// The key, the title and the time of each, newest first.
pub async fn of_author(db: &mut Reader, author: Actor) -> Result<Vec<(Code, (Sealed, Time))>> {
    let find = format!(
        "SELECT key, sealed_title, updated_at FROM drafts WHERE {OWN} ORDER BY @no_index(updated_at) DESC LIMIT 100"
    );
    db.all(sql(find, values![author])).await
}

/// Returns whether it was there.
pub async fn remove(tx: &mut Transaction, author: Actor, key: &Code) -> Result<bool> {
    let id = tx
        .optional(sql(format!("DELETE FROM drafts WHERE {OWN} AND key = $2 RETURNING id"), values![author, key]))
        .await?;
    files::end_uses(tx, id.map(|id| Holder::Draft(id).task()).as_slice()).await?;
    Ok(id.is_some())
}

/// In any organisation.
pub async fn oldest(db: &mut Reader, cutoff: Time) -> Result<Option<i64>> {
    db.optional(sql("SELECT id FROM drafts WHERE updated_at < $1 ORDER BY updated_at LIMIT 1", values![cutoff])).await
}

pub async fn remove_old(tx: &mut Transaction, id: i64, cutoff: Time) -> Result<()> {
    if tx.run(sql("DELETE FROM drafts WHERE id = $1 AND @no_index(updated_at) < $2", values![id, cutoff])).await? == 1 {
        files::end_uses(tx, &[Holder::Draft(id).task()]).await?;
    }
    Ok(())
}
