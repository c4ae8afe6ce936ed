use domain::PlatformId;
use domain::text::{clean, search_key};

use super::{RecipientRow, RecipientRowId, by_row_ids};
use crate::{Conditions, Reader, Result, contains};

pub enum Match<'a> {
    All,
    Among(Vec<RecipientRowId>),
    /// Part of a name, or of a learner's id: a guardian's id is often made up. This scans every row.
    Part(&'a str),
}

/// Newest first, starting after `last`.
pub async fn page(
    db: &mut Reader,
    wanted: &Match<'_>,
    group: Option<&PlatformId>,
    last: Option<&PlatformId>,
    limit: u32,
) -> Result<Vec<RecipientRow>> {
    let mut search = Conditions::default();
    let (tables, order) = match group {
        Some(_) => ("group_members CROSS JOIN recipients", "recipient_id"),
        None => ("recipients", "id"),
    };
    search.given("id = recipient_id AND group_id = (SELECT id FROM groups WHERE key = ? AND org_id = $org)", &group);
    search.given(&format!("{order} < (SELECT id FROM recipients WHERE platform_id = ? AND org_id = $org)"), &last);
    match wanted {
        Match::All => {}
        Match::Among(ids) => search.among(order, ids),
        Match::Part(text) => {
            // The `C` collation makes the result independent of the database's locale.
            let id = if db.is_postgres() { "lower(platform_id COLLATE \"C\")" } else { "lower(platform_id)" };
            let in_id = contains(db, id, &search.bind(clean(text).to_ascii_lowercase()));
            let in_name = contains(db, "search_key", &search.bind(search_key(text)));
            search.add(format!(
                "(({in_id} AND NOT only_guardian) OR (SELECT {in_name} FROM names WHERE recipient_id = recipients.id AND in_use))"
            ));
        }
    }
    let is_narrow = group.is_some() || matches!(wanted, Match::Among(_));
    search.add(if is_narrow { "@no_index(org_id) = $org" } else { "org_id = $org" });
    search.add("NOT deleted");
    let select = format!("SELECT id FROM {tables}");
    let ids: Vec<RecipientRowId> =
        db.all(search.between(&select, &format!("ORDER BY {order} DESC LIMIT {limit}"))).await?;
    let mut rows = by_row_ids(db, &ids).await?;
    rows.sort_by_key(|row| std::cmp::Reverse(row.id));
    Ok(rows)
}

pub async fn count(db: &mut Reader) -> Result<u64> {
    db.one(crate::sql("SELECT count(*) FROM recipients WHERE org_id = $org AND NOT deleted", [])).await
}
