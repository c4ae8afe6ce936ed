//! The `Idempotency-Key`. It is a column of the event, so both commit together and a refusal does not use the key.
//!
//! The same key and body is a repeat for any caller, since an API key may be replaced between two calls. The same key
//! with a different body is an error only for the same caller, since two services may both number their calls from 1.

use std::collections::{BTreeSet, HashMap};

use domain::wire::event::EventRequest;
use domain::{Actor, EventId, Loose, Period, Phrase, Problem, ProblemCode, Time, limits};
use store::events::EventRow;
use store::{Hash, Store, Transaction};

use crate::{Clock, Purpose, Result, Vault};

const KEPT_FOR: Period = Period::days(7);

#[derive(Clone)]
pub(crate) struct Key {
    caller: Actor,
    pub text: String,
    pub request_hash: Hash,
}

impl Key {
    /// Returns `None` if the request has no valid key, or has parse errors and so cannot be compared.
    pub fn of(vault: &Vault, caller: Actor, request: &Loose<EventRequest>) -> Option<Self> {
        let text =
            request.value.idempotency_key.clone().filter(|key| request.faults.is_empty() && check(key).is_ok())?;
        let mut body = serde_json::to_value(&request.value).expect("a request came from JSON");
        body.sort_all_objects();
        // A field that a later version adds must not change the hash of a request that does not use it.
        body.as_object_mut()?
            .retain(|_, value| !(value.is_null() || *value == false || *value == serde_json::json!([])));
        Some(Self { caller, text, request_hash: vault.hash(Purpose::Request, &body.to_string()) })
    }
}

pub(super) fn check(key: &str) -> std::result::Result<(), Phrase> {
    if key.is_empty() {
        Err(Phrase::new("fault-empty"))
    } else if key.chars().count() > limits::IDEMPOTENCY_KEY_CHARS {
        Err(Phrase::new("fault-too-long").count("max", limits::IDEMPOTENCY_KEY_CHARS))
    } else {
        Ok(())
    }
}

/// Returns the response if the request repeats or reuses a key. `earlier` holds the events with the same key.
fn repeat_response(
    earlier: &[EventRow],
    caller: Actor,
    request_hash: Option<&Hash>,
    now: Time,
) -> Option<Result<EventId>> {
    let kept = || earlier.iter().filter(|event| !has_expired(event, now));
    if let Some(first) = kept().find(|event| event.request_hash.as_ref() == request_hash) {
        return Some(Ok(first.id));
    }
    let detail = Phrase::new("problem-key-reused").with("event", kept().find(|event| event.caller == caller)?.id);
    Some(Err(Problem::new(ProblemCode::IdempotencyKeyReused, detail)))
}

fn has_expired(event: &EventRow, now: Time) -> bool {
    now >= event.created_at + KEPT_FOR
}

pub(super) async fn original_response(store: &Store, clock: &Clock, key: &Key) -> Result<Option<EventId>> {
    let earlier = store::events::by_idempotency_keys(&mut store.reader(), &[(store.organisation(), &key.text)]).await?;
    repeat_response(&earlier, key.caller, Some(&key.request_hash), clock.now()).transpose()
}

/// Inserts the events that are not repeats. Returns `None` for each inserted event, and the response for each other.
pub(super) async fn add_unless_repeated(
    tx: &mut Transaction,
    events: &[&EventRow],
    now: Time,
) -> Result<Vec<Option<Result<EventId>>>> {
    let mut answers = vec![None; events.len()];
    let mut waiting: Vec<usize> = (0..events.len()).collect();
    // Every node inserts keys in the same order, to avoid deadlocks.
    waiting.sort_by_key(|&index| (&events[index].idempotency_key, events[index].organisation));
    loop {
        let offered: Vec<&EventRow> = waiting.iter().map(|&index| events[index]).collect();
        if store::events::add(tx, &offered).await? == offered.len() as u64 {
            return Ok(answers);
        }
        let keys: BTreeSet<_> =
            offered.iter().filter_map(|event| Some((event.organisation, event.idempotency_key.as_deref()?))).collect();
        let found = store::events::by_idempotency_keys(tx, &Vec::from_iter(keys)).await?;
        let expired: Vec<_> = found.iter().filter(|event| has_expired(event, now)).map(|event| event.id).collect();
        let mut holders = HashMap::<_, Vec<EventRow>>::new();
        let key_of = |event: &EventRow| (event.organisation, event.idempotency_key.clone());
        found.into_iter().for_each(|event| holders.entry(key_of(&event)).or_default().push(event));
        waiting.retain(|&index| {
            let event = events[index];
            let earlier = holders.get(&key_of(event)).map_or(&[][..], Vec::as_slice);
            if event.idempotency_key.is_none() || earlier.iter().any(|holder| holder.id == event.id) {
                return false;
            }
            answers[index] = repeat_response(earlier, event.caller, event.request_hash.as_ref(), now);
            answers[index].is_none()
        });
        store::events::free_idempotency_keys(tx, &expired).await?;
    }
}
