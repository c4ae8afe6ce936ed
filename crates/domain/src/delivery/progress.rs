//! A delivery to several addresses, such as a learner's devices.
//!
//! It goes to one address at a time, so each send has the usual provider, limits and lease. A pass tries each address
//! that has not ended, and uses at most one retry. An address is named by a key, since this is stored unencrypted.

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::history::{DeliveryStatus, Reason};

pub type Ending = (DeliveryStatus, Option<Reason>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    ended: Vec<String>,
    /// The best ending of an address so far.
    best: Option<Ending>,
    /// The addresses that must wait for the next pass, and the earliest time for one of them.
    waiting: Vec<String>,
    again: Option<(Time, Option<Reason>)>,
    uses_a_retry: bool,
    current: Option<Current>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Current {
    key: String,
    is_last_of_the_pass: bool,
    /// The retries that the delivery had used before.
    retries: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    End(Ending),
    Wait(Time, Option<Reason>),
}

impl Progress {
    /// `None` for an address that has ended. Otherwise, whether it waits for the next pass.
    pub fn waits(&self, key: &String) -> Option<bool> {
        (!self.ended.contains(key)).then(|| self.waiting.contains(key))
    }

    /// `keys` are the addresses that can be sent to now. The first is the one that is tried.
    pub fn begin(&mut self, keys: &[String], retries: u32) {
        if keys.iter().all(|key| self.waiting.contains(key)) {
            (self.waiting, self.again) = Default::default();
        }
        let is_last_of_the_pass = keys[1..].iter().all(|key| self.waiting.contains(key));
        self.current = Some(Current { key: keys[0].clone(), is_last_of_the_pass, retries });
    }

    pub fn current(&self) -> Option<&str> {
        Some(&self.current.as_ref()?.key)
    }

    /// Whether the current address is the only one that has not ended.
    pub fn has_one_left(&self) -> bool {
        self.waiting.is_empty() && self.current.as_ref().is_none_or(|current| current.is_last_of_the_pass)
    }

    pub fn got_through(&self) -> bool {
        self.best.is_some_and(|(status, _)| status.got_through())
    }

    /// The current address will be chosen again.
    pub fn put_back(&mut self) {
        self.current = None;
    }

    /// Turns the next step of the current address into that of the delivery. `retries` is the delivery's count.
    pub fn advance(&mut self, step: Step, retries: &mut u32, now: Time) -> Step {
        let Some(current) = self.current.take() else {
            return if let Step::End(ending) = step { Step::End(self.end_with(ending)) } else { step };
        };
        self.uses_a_retry |= std::mem::replace(retries, current.retries) > current.retries;
        match step {
            Step::End(ending) => {
                self.ended.push(current.key);
                self.best = Some(self.end_with(ending));
            }
            Step::Wait(until, reason) => {
                self.waiting.push(current.key);
                self.again = self.again.filter(|(earlier, _)| *earlier < until).or(Some((until, reason)));
            }
        }
        if !current.is_last_of_the_pass {
            return Step::Wait(now, None);
        }
        self.waiting.clear();
        *retries += u32::from(std::mem::take(&mut self.uses_a_retry));
        self.again.take().map(|(until, reason)| Step::Wait(until, reason)).or(self.best.map(Step::End)).unwrap_or(step)
    }

    /// One address that got the message is enough. Otherwise a failure counts before a skip, so that staff see it.
    pub fn end_with(&self, last: Ending) -> Ending {
        let rank = |(status, _): &Ending| match status {
            DeliveryStatus::Delivered => 0,
            DeliveryStatus::Sent => 1,
            DeliveryStatus::Unknown => 2,
            DeliveryStatus::Cancelled => 3,
            DeliveryStatus::Failed | DeliveryStatus::Dead | DeliveryStatus::Expired => 4,
            _ => 5,
        };
        self.best.filter(|best| rank(best) <= rank(&last)).unwrap_or(last)
    }
}
