//! Totals for the statistics, grouped by the hour and the day in which each event was accepted.

use std::collections::BTreeMap;

use domain::provider::Outcome;
use domain::statistics::{Grain, Measure, Observation, Observed};
use domain::{Channel, Code, Period, Time};
use jiff::tz::TimeZone;
use store::Transaction;
use store::statistics::Key;

use crate::Result;

#[derive(Default)]
pub(crate) struct Sums(BTreeMap<(Grain, Key), i64>);

impl Sums {
    pub fn add(
        &mut self,
        Observation { organisation, template, accepted_at, what, times }: &Observation,
        zone: &TimeZone,
    ) {
        let mut add = |channel: Option<Channel>, provider: Option<&Code>, measure, sign: i64| {
            for &grain in Grain::ALL {
                let start = start_of(grain, *accepted_at, zone);
                let key = Key {
                    organisation: *organisation,
                    start,
                    template: template.clone(),
                    channel,
                    provider: provider.cloned(),
                    measure,
                };
                *self.0.entry((grain, key)).or_default() += sign * i64::from(*times);
            }
        };
        match what {
            Observed::Task => add(None, None, Measure::Tasks, 1),
            Observed::Read => add(Some(Channel::InApp), None, Measure::Read, 1),
            Observed::MarkedUnread => add(Some(Channel::InApp), None, Measure::Read, -1),
            Observed::Ended(channel, status, _) | Observed::TakenBack(channel, status) => {
                let sign = if matches!(what, Observed::Ended(..)) { 1 } else { -1 };
                Measure::of(*status).into_iter().for_each(|measure| add(Some(*channel), None, measure, sign));
            }
            Observed::Arrived(channel, _, took) => {
                let exceeded = Measure::SLOWNESS.into_iter().filter(|(_, bound)| took > bound);
                exceeded.for_each(|(measure, _)| add(Some(*channel), None, measure, 1));
            }
            Observed::Attempt(channel, provider, outcome, _) => {
                let measure = if *outcome == Outcome::Sent { Measure::Sent } else { Measure::Failed };
                add(Some(*channel), Some(provider), measure, 1);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn merge(&mut self, more: Self) {
        more.0.into_iter().for_each(|(key, count)| *self.0.entry(key).or_default() += count);
    }

    pub async fn store(&self, tx: &mut Transaction) -> Result<()> {
        store::statistics::add(tx, &Vec::from_iter(&self.0)).await?;
        let tasks = self.0.iter().filter(|((grain, key), _)| (*grain, key.measure) == (Grain::Day, Measure::Tasks));
        Ok(store::eras::count_tasks(tx, tasks.map(|(_, count)| count).sum()).await?)
    }
}

pub(crate) fn start_of(grain: Grain, time: Time, zone: &TimeZone) -> Time {
    match grain {
        Grain::Hour => time.floor(Period::hours(1)),
        Grain::Day => {
            time.timestamp().to_zoned_datetime(zone.clone()).start_of_day().map_or(time, |day| day.timestamp().into())
        }
    }
}
