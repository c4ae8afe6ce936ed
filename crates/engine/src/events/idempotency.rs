//! The `Idempotency-Key`. It is a column of the event, so it commits with it and a refusal does not use it up.

use domain::access::Actor;
use domain::id::EventId;
use domain::request::Loose;
use domain::wire::event::EventRequest;
use domain::{Period, Phrase, Problem, ProblemCode, Time, limits};
use store::events::EventRow;
use store::{Hash, Transaction};

use crate::vault::{Purpose, Vault};
use crate::{Engine, Result};

const KEPT_FOR: Period = Period::days(7);

#[derive(Clone)]
pub(super) struct Key {
    caller: Actor,
    pub text: String,
    pub request_hash: Hash,
}

impl Key {
    /// `None` for a request that has no key, or whose shape is too faulty to compare with another.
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

fn answer_again(first: &EventRow, request_hash: Option<&Hash>) -> Result<EventId> {
    if first.request_hash.as_ref() == request_hash {
        return Ok(first.id);
    }
    Err(Problem::new(ProblemCode::IdempotencyKeyReused, Phrase::new("problem-key-reused").with("event", first.id)))
}

impl Engine {
    pub(super) async fn first_answer(&self, key: &Key) -> Result<Option<EventId>> {
        let first =
            store::events::by_idempotency_keys(&mut self.store.reader(), &[(key.caller, &key.text)]).await?.pop();
        let first = first.filter(|first| self.now() < first.created_at + KEPT_FOR);
        first.map(|first| answer_again(&first, Some(&key.request_hash))).transpose()
    }
}

/// Adds the events whose keys are free. Answers, for each event, `None` or the answer to a repeat.
pub(super) async fn add_unless_repeated(
    tx: &mut Transaction,
    events: &[&EventRow],
    now: Time,
) -> Result<Vec<Option<Result<EventId>>>> {
    let mut answers = vec![None; events.len()];
    let mut waiting: Vec<usize> = (0..events.len()).collect();
    // In one order on every node, so that none waits for a key while holding one that the other waits for.
    waiting.sort_by_key(|&index| &events[index].idempotency_key);
    loop {
        let offered: Vec<&EventRow> = waiting.iter().map(|&index| events[index]).collect();
        if store::events::add(tx, &offered).await? == offered.len() as u64 {
            return Ok(answers);
        }
        let keys: Vec<_> =
            offered.iter().filter_map(|event| Some((event.caller, event.idempotency_key.as_deref()?))).collect();
        let holders = store::events::by_idempotency_keys(tx, &keys).await?;
        let holders: std::collections::HashMap<_, _> =
            holders.iter().map(|holder| ((holder.caller, &holder.idempotency_key), holder)).collect();
        let mut lapsed = Vec::new();
        waiting.retain(|&index| {
            let event = events[index];
            let Some(first) = holders.get(&(event.caller, &event.idempotency_key)).filter(|first| first.id != event.id)
            else {
                return false;
            };
            let kept = now < first.created_at + KEPT_FOR;
            if kept {
                answers[index] = Some(answer_again(first, event.request_hash.as_ref()));
            } else {
                lapsed.push(first.id);
            }
            !kept
        });
        store::events::free_idempotency_keys(tx, &lapsed).await?;
    }
}
