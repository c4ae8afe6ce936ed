//! Reads request bodies within a memory budget, so that many requests or slow senders cannot exhaust memory.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use domain::{Loose, Parse, Phrase, Problem, ProblemCode, limits};
use futures::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A body this small is outside the budget, so an urgent event never waits behind large ones.
const FREE_BYTES: usize = 32 * 1024;
const HELD_BYTES: usize = limits::MEMBERS_BYTES + 4 * limits::REQUEST_BYTES;
/// Small, because a parsed and checked batch uses thirty times its size in memory. This much fills two commits.
const WORKED_ON_BYTES: usize = 256 * 1024;
const ARRIVES_WITHIN: Duration = Duration::from_secs(60);

/// The API and the vendor callbacks have separate budgets, so callers without a key cannot use up the API's.
#[derive(Clone)]
pub struct Budget {
    held: Arc<Semaphore>,
    worked_on: Arc<Semaphore>,
}

/// A body's part of the budget. Keep it until the response is ready.
#[derive(Default)]
pub struct Share(Vec<OwnedSemaphorePermit>);

impl Default for Budget {
    fn default() -> Self {
        Self { held: Arc::new(Semaphore::new(HELD_BYTES)), worked_on: Arc::new(Semaphore::new(WORKED_ON_BYTES)) }
    }
}

impl Budget {
    pub async fn receive(&self, body: Body, limit: usize) -> Result<(Bytes, Share), Problem> {
        let (bytes, mut share) =
            tokio::time::timeout(ARRIVES_WITHIN, self.read(body, limit)).await.map_err(cut_off)??;
        if bytes.len() > FREE_BYTES {
            let turn = self.worked_on.clone().acquire_many_owned(bytes.len().min(WORKED_ON_BYTES) as u32).await;
            share.0.push(turn.expect("it is never closed"));
        }
        Ok((bytes.into(), share))
    }

    /// Charges for the bytes received, not the declared length, so a client must send data to use up the budget.
    async fn read(&self, body: Body, limit: usize) -> Result<(Vec<u8>, Share), Problem> {
        let expected = (body.size_hint().lower() as usize).min(FREE_BYTES);
        let (mut kept, mut received, mut charged) = (Some((Vec::with_capacity(expected), Share::default())), 0, 0);
        let mut chunks = body.into_data_stream();
        // Read to the end even when the budget is full, or the client might never read the error response.
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(cut_off)?;
            received += chunk.len();
            if received > limit {
                return Err(too_large(limit));
            }
            kept = kept.and_then(|(mut bytes, mut share)| {
                while FREE_BYTES + charged < received {
                    share.0.push(self.held.clone().try_acquire_many_owned(FREE_BYTES as u32).ok()?);
                    charged += FREE_BYTES;
                }
                bytes.extend_from_slice(&chunk);
                Some((bytes, share))
            });
        }
        kept.ok_or_else(Problem::overloaded)
    }
}

pub fn too_large(limit: usize) -> Problem {
    Problem::new(ProblemCode::TooLarge, Phrase::new("problem-too-large").count("megabytes", limit >> 20))
}

/// An empty body is parsed as an empty object.
pub fn parse<T: Parse>(bytes: &[u8]) -> Result<Loose<T>, Problem> {
    // Windows editors start a file with a byte order mark.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let refusal = |error: serde_json::Error| match error.to_string() {
        cause if cause.starts_with("recursion limit") => {
            Problem::invalid_at("", Phrase::new("fault-too-deep").count("max", limits::NESTING))
        }
        cause => Problem::new(ProblemCode::MalformedRequest, Phrase::new("problem-not-json").with("cause", cause)),
    };
    serde_json::from_slice(if bytes.is_empty() { b"{}" } else { bytes }).map(Loose::parse).map_err(refusal)
}

fn cut_off<E>(_: E) -> Problem {
    Problem::new(ProblemCode::MalformedRequest, Phrase::new("problem-body-cut-off"))
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn large_bodies_take_turns_and_are_refused_past_the_budget_while_small_ones_pass() {
        let budget = Budget::default();
        let receive = |bytes| budget.receive(Body::from(vec![b' '; bytes]), limits::MEMBERS_BYTES);
        let first = receive(limits::MEMBERS_BYTES).await.unwrap();
        let mut second = Box::pin(tokio::task::unconstrained(receive(limits::REQUEST_BYTES)));
        assert!((&mut second).now_or_never().is_none());

        assert_eq!(receive(limits::MEMBERS_BYTES).await.err(), Some(Problem::overloaded()));
        assert_eq!(receive(FREE_BYTES).await.unwrap().0.len(), FREE_BYTES);
        drop(first);
        assert_eq!(second.await.unwrap().0.len(), limits::REQUEST_BYTES);
        assert_eq!(budget.held.available_permits(), HELD_BYTES);
    }
}
