//! Detects a backlog that keeps growing. A broadcast's large but shrinking backlog raises no alert.

use domain::alert::Cause;
use domain::{Channel, Period, Phrase, Time};
use store::Reader;
use store::alerts::AlertRow;
use store::alerts::backlog::Sample;

use crate::admin::Backlog;
use crate::{Engine, Incident, Result};

const MINUTE: Period = Period::minutes(1);
const SMALLEST_BACKLOG: u64 = 100;
const RISING_SAMPLES: usize = 5;
/// Covers the rising samples, plus the current minute, which may have no sample yet.
const LOOKED_BACK: Period = Period::minutes(RISING_SAMPLES as i64);

impl Engine {
    #[crate::boxed]
    pub(crate) async fn sample_backlogs(&self) -> Result<bool> {
        let (now, minute) = (self.now(), minute_of(self.now()));
        let taken = store::alerts::backlog::since(&mut self.store.reader(), minute).await?;
        let mut samples = Vec::new();
        for organisation in self.busy_organisations().await? {
            let db = &mut self.store.within(organisation).reader();
            for &channel in Channel::ALL {
                if taken.iter().any(|sample| (sample.organisation, sample.channel) == (organisation, channel)) {
                    continue;
                }
                if let ready @ SMALLEST_BACKLOG.. = Backlog::of(db, channel, now).await?.counts.ready {
                    samples.push(Sample { organisation, channel, minute, ready: ready.try_into().unwrap_or(u32::MAX) });
                }
            }
        }
        if !samples.is_empty() {
            transact!(self, |tx| Ok(store::alerts::backlog::add(tx, &samples, minute - LOOKED_BACK).await?))?;
        }
        Ok(false)
    }
}

/// Returns an incident for each growing backlog. An open alert continues until the backlog is small.
pub(super) async fn growing(db: &mut Reader, open: &[AlertRow], now: Time) -> Result<Vec<Incident>> {
    let minute = minute_of(now);
    let mut samples = store::alerts::backlog::since(db, minute - LOOKED_BACK).await?;
    samples.sort_by_key(|sample| (sample.organisation, sample.channel));
    let incident = |samples: &[Sample]| {
        let &Sample { organisation, channel, ready, .. } =
            samples.last().filter(|latest| latest.minute >= minute - MINUTE)?;
        let rising =
            samples.last_chunk::<RISING_SAMPLES>().is_some_and(|last| last.is_sorted_by(|a, b| a.ready < b.ready));
        let detail = Phrase::new("alert-backlog-detail").count("count", ready);
        let incident = Incident { organisation, cause: Cause::Backlog { channel }, detail };
        (rising || open.iter().any(|alert| incident.is_of(alert))).then_some(incident)
    };
    Ok(samples
        .chunk_by(|a, b| (a.organisation, a.channel) == (b.organisation, b.channel))
        .filter_map(incident)
        .collect())
}

fn minute_of(time: Time) -> Time {
    time - Period::from_millis(time.millis() % MINUTE.millis())
}
