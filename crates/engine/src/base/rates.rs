//! Limits how often each key, each person and each organisation may call this node.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Mutex;

use domain::{KeyId, OrganisationId, Period, Phrase, Problem, ProblemCode, StaffId};
use store::recipients::RecipientRowId;

use super::{Caller, Identity};
use crate::{Engine, Result};

const MICROSECONDS: i64 = 1_000_000;
/// A caller that has been quiet may make this many seconds' requests at once.
const BURST_SECONDS: i64 = 10;

/// Requests a second.
#[derive(Clone, Copy)]
pub struct RequestRates {
    /// Also for one learner, and for one member of staff.
    pub key: NonZeroU32,
    /// For all its keys together.
    pub organisation: NonZeroU32,
}

impl Default for RequestRates {
    fn default() -> Self {
        let rate = |rate| NonZeroU32::new(rate).expect("it is not zero");
        Self { key: rate(1_000), organisation: rate(2_000) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Key(KeyId),
    Organisation(OrganisationId),
    /// An organisation's urgent events that came when their key or organisation was over its limit.
    Urgent(OrganisationId),
    Learner(RecipientRowId),
    Staff(StaffId),
}

/// For each subject, the time in microseconds until which its requests so far have used its rate.
#[derive(Default)]
pub(crate) struct Requests(Mutex<HashMap<Subject, i64>>);

impl Engine {
    /// A refused request is not counted, so a key that is over its limit uses none of its organisation's.
    pub fn count_request(&self, caller: &Caller) -> Result<()> {
        let RequestRates { key, organisation } = self.config.rates;
        let limits: &[_] = match caller.identity {
            Identity::Key(id, _) => {
                &[(Subject::Key(id), key), (Subject::Organisation(caller.organisation), organisation)]
            }
            Identity::Recipient(id, _) => &[(Subject::Learner(id), key)],
            Identity::Staff { id, .. } => &[(Subject::Staff(id), key)],
            _ => &[],
        };
        self.count_against(limits)
    }

    pub(crate) fn count_urgent_event(&self, caller: &Caller) -> Result<()> {
        self.count_against(&[(Subject::Urgent(caller.organisation), self.config.rates.key)])
    }

    fn count_against(&self, limits: &[(Subject, NonZeroU32)]) -> Result<()> {
        let (now, mut used) = (self.now().millis() * 1_000, self.requests.0.lock().expect("no holder panics"));
        if used.len() == used.capacity() {
            used.retain(|_, until| *until > now);
            let kept = used.len();
            used.reserve(kept);
        }
        for (subject, rate) in limits {
            if used.get(subject).is_some_and(|until| until - now >= BURST_SECONDS * MICROSECONDS) {
                let detail = match subject {
                    Subject::Organisation(_) => Phrase::new("problem-organisation-rate"),
                    _ => Phrase::new("problem-key-rate"),
                };
                return Err(Problem::new(ProblemCode::TooManyRequests, detail.count("rate", rate.get()))
                    .retry_after(Period::seconds(1)));
            }
        }
        for (subject, rate) in limits {
            let until = used.entry(*subject).or_default();
            *until = now.max(*until) + MICROSECONDS / i64::from(rate.get());
        }
        Ok(())
    }
}
