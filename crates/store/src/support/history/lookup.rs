//! Finds the recipients, tasks and business objects that match a search text.

use domain::text::search_key;
use domain::{PlatformId, TaskId};

use crate::recipients::RecipientRowId;
use crate::{Hash, Reader, Result, batch, contains, eras, sql};

/// How many events are read to find the business types that share one business id.
const EVENTS_LOOKED_AT: u32 = 2_000;

/// Recipients whose name contains `part`. Exact matches come first.
pub async fn recipients_by_name(db: &mut Reader, part: &str, limit: u32) -> Result<Vec<RecipientRowId>> {
    let (found, last) = ("recipient_id, length(search_key) AS length", "(SELECT max(id) FROM organisations)");
    let matches = contains(db, "search_key", "$1");
    // The only organisation owns every name, and reading them in their own order is several times quicker.
    // `coalesce` keeps PostgreSQL from reading them through the index.
    let find = format!(
        "SELECT recipient_id FROM (
            SELECT {found} FROM organisations o CROSS JOIN names
            WHERE o.id = $org AND {last} = 1 AND coalesce(in_use, FALSE) AND {matches}
            UNION ALL
            SELECT {found} FROM recipients r CROSS JOIN names
            WHERE {last} > 1 AND org_id = $org AND recipient_id = r.id AND in_use AND {matches}
         ) found ORDER BY length, recipient_id LIMIT @any_limit($2)"
    );
    db.all(sql(find, values![search_key(part), limit])).await
}

/// The latest tasks that went to each of the addresses.
pub async fn tasks_to(db: &mut Reader, addresses: &[Hash], limit: u32) -> Result<Vec<TaskId>> {
    let find = format!(
        "SELECT task_id FROM batch CROSS JOIN deliveries WHERE {} AND address_hash = wanted
         ORDER BY @no_index(task_id) DESC LIMIT {limit}",
        eras::OF_TASKS.any(db, "task_id")
    );
    db.all(batch("wanted", addresses.iter().map(|hash| values![hash]), find)).await
}

/// The kinds of business object that have this id.
pub async fn business_types(db: &mut Reader, biz_id: &PlatformId) -> Result<Vec<PlatformId>> {
    let find = format!(
        "SELECT biz_type FROM (SELECT biz_type FROM events WHERE biz_id = $1 AND org_id = $org LIMIT {EVENTS_LOOKED_AT}) posted
         UNION SELECT biz_type FROM deadlines WHERE biz_id = $1 AND org_id = $org
         UNION SELECT biz_type FROM (SELECT biz_type FROM refusals WHERE biz_id = $1 AND org_id = $org LIMIT {EVENTS_LOOKED_AT}) refused"
    );
    db.all(sql(find, values![biz_id])).await
}

/// Finds the tasks for each recipient and business type, id, scenario and occasion. It matches on the event, so it
/// also finds tasks whose unique key was freed.
pub async fn keyed(db: &mut Reader, keys: &[(RecipientRowId, [&str; 4])]) -> Result<Vec<TaskId>> {
    let rows = keys.iter().map(|(who, [kind, object, code, round])| values![who, kind, object, code, round]);
    let any_era = eras::OF_TASKS.any(db, "t.id");
    let find = format!(
        "SELECT t.id FROM batch CROSS JOIN tasks t WHERE {any_era} AND t.recipient_id = who
            AND (SELECT biz_type = kind AND biz_id = object AND scenario = code AND occasion = round
                 FROM events WHERE id = @event_of(t.id))"
    );
    db.all(batch("who, kind, object, code, round", rows, find)).await
}
