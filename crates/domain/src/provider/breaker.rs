//! Stops giving messages to a provider that keeps failing, and lets one through now and then to find out
//! whether it is back.

use serde::{Deserialize, Serialize};

use crate::id::DeliveryId;
use crate::{Period, Time};

const FAILURES_TO_OPEN: u32 = 5;
const FIRST_PROBE_AFTER: Period = Period::seconds(5);
const LONGEST_BETWEEN_PROBES: Period = Period::minutes(1);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Breaker {
    /// In a row.
    failures: u32,
    last_refused: Option<DeliveryId>,
    pub open: Option<Open>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Open {
    pub since: Time,
    pub probe_at: Time,
    /// A test of the connection may pass all the same, as it does for an account with no balance.
    pub misconfigured: bool,
    probes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// No connection, a timeout, or a refusal of anything at all.
    OfTheProvider,
    /// The vendor refused this message for now, which may be the message's own fault.
    Refusing(DeliveryId),
    Misconfigured,
}

impl Breaker {
    pub fn has_failures(&self) -> bool {
        self.failures > 0
    }

    pub fn close(&mut self) {
        *self = Self::default();
    }

    pub fn fail(&mut self, failure: Failure, was_probe: bool, now: Time) {
        let refused = if let Failure::Refusing(id) = failure { Some(id) } else { None };
        if refused.is_none() || refused != self.last_refused {
            self.failures = self.failures.saturating_add(1);
        }
        self.last_refused = refused;
        let misconfigured = failure == Failure::Misconfigured;
        match &mut self.open {
            Some(open) if was_probe => {
                open.probes = open.probes.saturating_add(1);
                let wait = Period::from_millis(FIRST_PROBE_AFTER.millis() << open.probes.min(8));
                (open.probe_at, open.misconfigured) = (now + wait.min(LONGEST_BETWEEN_PROBES), misconfigured);
            }
            None if misconfigured || self.failures >= FAILURES_TO_OPEN => {
                self.open = Some(Open { since: now, probe_at: now + FIRST_PROBE_AFTER, misconfigured, probes: 0 });
            }
            Some(_) | None => {}
        }
    }

    /// Keeps other probes out until this one has ended, or its node is plainly gone.
    pub fn begin_probe(&mut self, now: Time) {
        if let Some(open) = &mut self.open {
            open.probe_at = now + LONGEST_BETWEEN_PROBES;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Time = Time::from_millis(0);

    fn after(failures: impl IntoIterator<Item = Failure>) -> Breaker {
        let mut breaker = Breaker::default();
        failures.into_iter().for_each(|failure| breaker.fail(failure, false, NOW));
        breaker
    }

    #[test]
    fn it_opens_on_the_fifth_failure_in_a_row_or_the_first_misconfiguration() {
        assert!(after([Failure::OfTheProvider; 4]).open.is_none());
        assert!(after([Failure::OfTheProvider; 5]).open.is_some());
        assert!(after([Failure::Misconfigured]).open.is_some());
    }

    #[test]
    fn one_message_that_is_always_refused_does_not_open_it() {
        let refusing = |number: u32| Failure::Refusing(format!("1-{number}-sms").parse().unwrap());
        assert!(after([refusing(1); 20]).open.is_none());
        assert!(after((1..=5).map(refusing)).open.is_some());
    }

    #[test]
    fn probes_grow_further_apart_up_to_a_minute() {
        let mut breaker = after([Failure::Misconfigured]);
        let waits = [(); 6].map(|()| {
            let wait = breaker.open.unwrap().probe_at - NOW;
            breaker.fail(Failure::OfTheProvider, true, NOW);
            wait.to_string()
        });
        assert_eq!(waits, ["5s", "10s", "20s", "40s", "1m", "1m"]);
    }
}
