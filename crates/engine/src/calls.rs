//! The log of services' calls. Each second has room for so many; the rest are counted beside one like them.

mod masking;

use std::collections::HashMap;
use std::time::Duration;

use domain::access::{Actor, Permission};
use domain::id::{CallId, KeyId};
use domain::request::Loose;
use domain::view::logs::{Call, CallFilter, CallResult};
use domain::wire::{DEFAULT_PAGE_SIZE, Page};
use domain::{Phrase, Problem};
use store::calls::CallRow;

use crate::access::Caller;
use crate::events::causes;
use crate::vault::Purpose;
use crate::{Engine, Result};

pub const FAULTS_KEPT: usize = 5;
/// Longer than any real one.
const METHOD_CHARS: usize = 10;

fn room_in_a_second(result: CallResult) -> usize {
    match result {
        CallResult::Answered => 200,
        CallResult::Refused => 100,
        CallResult::Stranger => 10,
    }
}

/// A call that has been answered.
pub struct Exchange<'a> {
    pub request: &'a str,
    /// `None` when it came without one that works.
    pub key: Option<KeyId>,
    pub method: &'a str,
    /// As the router has it, so there are only so many.
    pub route: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub body: &'a [u8],
    pub status: u16,
    /// Its refusal, or those of its batch's items.
    pub problems: &'a [Problem],
    pub took: Duration,
}

#[derive(Default)]
pub(crate) struct Calls {
    pub rows: Vec<CallRow>,
    kept: HashMap<CallResult, usize>,
}

impl Calls {
    /// Answers whether the call needs no row of its own.
    fn absorb(&mut self, call: &Exchange<'_>, result: CallResult) -> bool {
        let kept = self.kept.entry(result).or_default();
        let is_like = |row: &&mut CallRow| {
            (row.result, row.key, row.status, row.route.as_str()) == (result, call.key, call.status.into(), call.route)
        };
        if *kept >= room_in_a_second(result)
            && let Some(like) = self.rows.iter_mut().rev().find(is_like)
        {
            like.more += 1;
            return true;
        }
        *kept += 1;
        false
    }
}

impl Engine {
    pub fn note_call(&self, call: &Exchange<'_>) {
        self.metrics.observe_call(call.route, call.status, call.took);
        let result = match call.key {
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
            key: call.key,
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
        caller.require(Permission::ReadHistory)?;
        let filter = filter.checked()?;
        self.store_journal().await;
        let db = &mut self.store.reader();
        let rows = store::calls::search(db, &filter, DEFAULT_PAGE_SIZE + 1).await?;
        let keys: Vec<Actor> = rows.iter().filter_map(|row| row.key.map(Actor::Key)).collect();
        let names = self.names(db, caller, &keys).await?;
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
