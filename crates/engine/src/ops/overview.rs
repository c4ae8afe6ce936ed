use std::collections::BTreeMap;
use store::Reader;

use domain::history::Reason;
use domain::statistics::Grain;
use domain::view::overview::{Bar, Counts, Overview, Span};
use domain::{Channel, Period, Permission, Time};
use jiff::tz::TimeZone;
use store::statistics::Key;

use crate::admin::Backlog;
use crate::{Caller, Engine, Result, start_of, zone_name};

impl Engine {
    /// Reads the statistics and the queue, never the history, so it stays fast as the history grows.
    #[crate::boxed]
    pub async fn overview(&self, caller: &Caller, span: Span) -> Result<Overview> {
        self.require(caller, Permission::ReadHistory)?;
        self.store_journal().await;
        let (catalogue, now) = (self.catalogue(), self.now());
        let (grain, bars) = match span {
            Span::Day => (Grain::Hour, 24),
            Span::Week => (Grain::Day, 7),
            Span::Month => (Grain::Day, 30),
        };
        let (db, zone) = (&mut self.store.reader(), &catalogue.settings.zone);
        let mut overview = Overview {
            span,
            total: Counts::default(),
            bars: empty_bars(grain, bars, zone, now),
            channels: BTreeMap::new(),
            templates: BTreeMap::new(),
            providers: BTreeMap::new(),
            time_zone: zone_name(zone),
            backlog: backlog_of(db, now).await?,
            retries_waiting: store::queue::census::tried(db, now)
                .await?
                .iter()
                .filter(|tried| tried.reason == Some(Reason::Retry))
                .map(|tried| tried.count)
                .sum(),
            dead_letters: store::dead_letters::by_cause(db, now).await?.iter().map(|cause| cause.count).sum(),
        };
        for (key, count) in store::statistics::since(db, grain, overview.bars[0].from).await? {
            add(&mut overview, key, count);
        }
        Ok(overview)
    }
}

/// The deliveries that are due, on all channels.
pub(super) async fn backlog_of(db: &mut Reader, now: Time) -> Result<u64> {
    let mut backlog = 0;
    for &channel in Channel::ALL {
        let counts = Backlog::of(db, channel, now).await?.counts;
        backlog += counts.ready + counts.held.values().sum::<u64>();
    }
    Ok(backlog)
}

/// The last bar contains `now`. Days vary in length because of daylight saving time.
fn empty_bars(grain: Grain, count: usize, zone: &TimeZone, now: Time) -> Vec<Bar> {
    let (format, into_the_next) = match grain {
        Grain::Hour => ("%H:%M", Period::hours(1)),
        Grain::Day => ("%m-%d", Period::hours(36)),
    };
    let latest = start_of(grain, now, zone);
    let starts = std::iter::successors(Some(latest), |start| Some(start_of(grain, *start - Period::seconds(1), zone)));
    let bar = |from: Time| Bar {
        from,
        to: start_of(grain, from + into_the_next, zone),
        name: zone.to_datetime(from.timestamp()).strftime(format).to_string(),
        counts: Counts::default(),
    };
    let mut bars: Vec<Bar> = starts.take(count).map(bar).collect();
    bars.reverse();
    bars
}

fn add(overview: &mut Overview, Key { start, template, channel, provider, measure, .. }: Key, count: i64) {
    if let Some(provider) = provider {
        return overview.providers.entry(provider).or_default().add(measure, count);
    }
    let bar = overview.bars.partition_point(|bar| bar.from <= start) - 1;
    overview.bars[bar].counts.add(measure, count);
    overview.total.add(measure, count);
    overview.templates.entry(template).or_default().add(measure, count);
    if let Some(channel) = channel {
        overview.channels.entry(channel).or_default().add(measure, count);
    }
}
