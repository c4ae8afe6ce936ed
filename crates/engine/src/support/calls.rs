//! The log of API calls from services.

mod masking;

use domain::view::logs::{Call, CallFilter, CallResult};
use domain::wire::{DEFAULT_PAGE_SIZE, Page};
use domain::{Actor, CallId, Loose, Permission, Phrase};
use store::calls::CallRow;

use crate::intake::causes;
use crate::{Caller, Engine, Exchange, Purpose, Result, actor_names};

pub const FAULTS_KEPT: usize = 5;
/// Longer than any real HTTP method.
const METHOD_CHARS: usize = 10;

impl Engine {
    pub fn note_call(&self, call: &Exchange<'_>) {
        self.metrics.observe_call(call);
        let result = match call.key() {
            None => CallResult::Stranger,
            Some(_) if call.problems.is_empty() => CallResult::Answered,
            Some(_) => CallResult::Refused,
        };
        if self.journal(|entries| entries.calls.absorb(call, result)) {
            return;
        }
        let faults: Vec<Phrase> = call.problems.iter().flat_map(causes).take(FAULTS_KEPT).collect();
        let row = CallRow {
            id: CallId::default(),
            at: self.now(),
            result,
            request: call.request.to_owned(),
            organisation: call.organisation(),
            key: call.key(),
            method: call.method.chars().take(METHOD_CHARS).collect(),
            route: call.route.to_owned(),
            status: call.status.into(),
            duration_ms: call.took.as_millis().try_into().unwrap_or(u32::MAX),
            sealed_detail: self.vault.seal(Purpose::Call, &(masking::arguments(call), faults)),
            more: 0,
        };
        self.journal(|entries| entries.calls.rows.push(row));
    }

    #[crate::boxed]
    pub async fn calls(&self, caller: &Caller, filter: Loose<CallFilter>) -> Result<Page<Call>> {
        self.require(caller, Permission::ReadHistory)?;
        let filter = filter.checked()?;
        self.store_journal().await;
        let db = &mut self.store.reader();
        // A stranger's call may have been meant for any organisation.
        let with_strangers = caller.spans_install || self.catalogue().is_alone();
        let rows = store::calls::search(db, &filter, with_strangers, DEFAULT_PAGE_SIZE + 1).await?;
        let keys: Vec<Actor> = rows.iter().filter_map(|row| row.key.map(Actor::Key)).collect();
        let names = actor_names(&self.vault, db, caller, &keys).await?;
        let call =
            |CallRow { id, at, request, key, method, route, status, duration_ms, sealed_detail, more, .. }| {
                let (arguments, faults): (String, Vec<Phrase>) = self.vault.unseal(Purpose::Call, &sealed_detail)?;
                let faults = faults.iter().map(|fault| i18n::say(caller.language(), fault)).collect();
                let key = key.map(|key| (key, names[&Actor::Key(key)].clone()));
                Ok(Call { id, at, request, key, method, route, status, duration_ms, arguments, faults, more })
            };
        let calls = rows.into_iter().map(call).collect::<Result<_>>()?;
        Ok(Page::cut(calls, DEFAULT_PAGE_SIZE, |call: &Call| call.id.to_string()))
    }
}
