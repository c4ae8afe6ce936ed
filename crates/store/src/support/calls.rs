//! The log of API calls from services.

use domain::view::logs::{CallFilter, CallResult};
use domain::{CallId, KeyId, OrganisationId, Time};

use crate::{Conditions, Reader, Result, Sealed, Transaction, insert};

record! {
    pub struct CallRow {
        pub id: CallId,
        pub organisation: OrganisationId,
        pub at: Time,
        pub result: CallResult,
        pub request: String,
        pub key: Option<KeyId>,
        pub method: String,
        pub route: String,
        pub status: u32,
        pub duration_ms: u32,
        pub sealed_detail: Sealed,
        pub more: u32,
    }
}

const COLUMNS: &str = "org_id, at, result, request, key_id, method, route, status, duration_ms, sealed_detail, more";

/// The database assigns the ids.
pub async fn add(tx: &mut Transaction, calls: &[CallRow]) -> Result<()> {
    let rows = calls.iter().map(|call| {
        let CallRow { at, result, request, key, method, route, status, duration_ms, sealed_detail, more, .. } = call;
        values![call.organisation, at, result, request, key, method, route, status, duration_ms, sealed_detail, more]
    });
    tx.run(insert("calls", COLUMNS, rows, "")).await.map(drop)
}

/// Newest first.
pub async fn search(db: &mut Reader, filter: &CallFilter, with_strangers: bool, limit: u32) -> Result<Vec<CallRow>> {
    let mut conditions = Conditions::default();
    conditions.add("org_id = $org");
    if !with_strangers {
        conditions.add("key_id IS NOT NULL");
    }
    conditions.given("result = ?", &filter.result);
    conditions.given("key_id = ?", &filter.key);
    conditions.given("route = ?", &filter.route);
    conditions.given("request = ?", &filter.request);
    conditions.given("@no_index(at) < ?", &filter.to);
    conditions.given("id < ?", &filter.cursor);
    let select = format!("SELECT id, {COLUMNS} FROM calls");
    db.all(conditions.between(&select, &format!("ORDER BY id DESC LIMIT {limit}"))).await
}
