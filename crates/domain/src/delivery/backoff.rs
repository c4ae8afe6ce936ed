use crate::Period;
use crate::scenario::RetrySchedule;

/// Spreads out the retries after an outage, while staying close to the scenario's schedule.
const JITTER: f64 = 0.1;

/// The wait after `retries_spent` retries, or `None` when they are used up. `random` lies in `0.0..1.0`.
pub fn next_retry(schedule: &RetrySchedule, retries_spent: u32, random: f64) -> Option<Period> {
    let wait = schedule.0.get(retries_spent as usize)?.millis();
    Some(Period::from_millis(wait + (wait as f64 * JITTER * random) as i64))
}

/// How long background work rests. The pause doubles with each consecutive failure that is not transient.
pub fn rest_after(failures: u32) -> std::time::Duration {
    std::time::Duration::from_secs(2u64.saturating_pow(failures.saturating_sub(1)).min(60))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_schedule_has_four_retries_and_jitter_only_adds() {
        let waits = |random| (0..5).map(|spent| next_retry(&RetrySchedule::default(), spent, random)).collect();
        let (earliest, middle): (Vec<_>, Vec<_>) = (waits(0.0), waits(0.5));
        let minutes = |minutes| Some(Period::minutes(minutes));
        assert_eq!(earliest, [minutes(1), minutes(5), minutes(15), minutes(60), None]);
        assert_eq!(middle[3], minutes(63));
    }

    #[test]
    fn a_chore_that_keeps_failing_rests_longer_up_to_a_minute() {
        assert_eq!([0, 1, 2, 3, 7, 1_000].map(|failures| rest_after(failures).as_secs()), [1, 1, 2, 4, 60, 60]);
    }
}
