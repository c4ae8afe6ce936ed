//! What each organisation has sent, for billing.

use std::collections::HashMap;

use domain::usage::{STEP, Source};
use domain::wire::organisation::{Boundary, ChannelUsage, Usage, UsageFilter};
use domain::{Channel, Loose, OrganisationId, Permission, Phrase, Problem, Time};
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::catalogue::Organisation;
use crate::{Caller, Engine, Result, csv_file};

const HEADER: [&str; 11] =
    ["organisation", "name", "deleted", "from", "to", "channel", "sent", "parts", "lent", "lent_parts", "sandbox"];

impl Engine {
    #[crate::boxed]
    pub async fn usage(&self, caller: &Caller, key: &str, filter: Loose<UsageFilter>) -> Result<Usage> {
        let catalogue = self.readable_organisation(caller, key)?.catalogue();
        Ok(self.usage_of(&[&catalogue], &filter.checked()?).await?.remove(0))
    }

    /// A row for each channel of each organisation that the caller may read. A deleted one has rows if it sent anything.
    #[crate::boxed]
    pub async fn usage_csv(&self, caller: &Caller, filter: Loose<UsageFilter>) -> Result<Vec<u8>> {
        self.require(caller, if caller.spans_install { Permission::ReadHistory } else { Permission::ManageSettings })?;
        let catalogue = self.catalogue();
        let all =
            Vec::from_iter(catalogue.with_deleted().filter(|one| caller.spans_install || one.id() == catalogue.id()));
        let mut rows = vec![HEADER.map(str::to_owned)];
        for (one, Usage { from, to, channels }) in all.iter().zip(self.usage_of(&all, &filter.checked()?).await?) {
            let is_deleted = one.row.deleted_at.is_some();
            for (channel, used) in channels.into_iter().filter(|(_, used)| !is_deleted || used.sent > 0) {
                let [sent, parts, lent, lent_parts, sandbox] =
                    [Some(used.sent), used.parts, Some(used.lent), used.lent_parts, Some(used.sandbox)]
                        .map(|count| count.map(|count| count.to_string()).unwrap_or_default());
                let (key, name) = (one.row.key.to_string(), one.name().to_owned());
                rows.push([
                    key,
                    name,
                    is_deleted.to_string(),
                    from.to_string(),
                    to.to_string(),
                    channel.to_string(),
                    sent,
                    parts,
                    lent,
                    lent_parts,
                    sandbox,
                ]);
            }
        }
        Ok([csv_file::BYTE_ORDER_MARK.as_bytes(), &csv_file::rows(rows)].concat())
    }

    /// In the order of `organisations`. Days and months are each organisation's own.
    pub(crate) async fn usage_of(&self, organisations: &[&Organisation], filter: &UsageFilter) -> Result<Vec<Usage>> {
        let span =
            |one: &&Organisation| period(filter, &one.settings.zone, self.now()).map(|(from, to)| (one.id(), from, to));
        let spans = organisations.iter().map(span).collect::<Result<Vec<_>>>()?;
        let mut counts = HashMap::<(OrganisationId, Channel), ChannelUsage>::new();
        for (key, (sent, parts)) in store::usage::sum(&mut self.store.reader(), &spans).await? {
            let used = counts.entry((key.organisation, key.channel)).or_insert_with(|| nothing_on(key.channel));
            used.sent += sent;
            used.parts = used.parts.map(|so_far| so_far + parts);
            match key.source {
                Source::Lent => (used.lent, used.lent_parts) = (sent, used.lent_parts.map(|_| parts)),
                Source::Sandbox => used.sandbox = sent,
                Source::Own => {}
            }
        }
        let usage = |((id, from, to), one): (_, &&Organisation)| {
            let shown = Vec::from_iter(
                Channel::EXTERNAL.iter().filter(|&&on| one.reports_on(on) || counts.contains_key(&(id, on))),
            );
            let on =
                |&channel: &Channel| (channel, counts.remove(&(id, channel)).unwrap_or_else(|| nothing_on(channel)));
            Usage { from, to, channels: shown.into_iter().map(on).collect() }
        };
        Ok(spans.into_iter().zip(organisations).map(usage).collect())
    }
}

fn nothing_on(channel: Channel) -> ChannelUsage {
    let parts = (channel == Channel::Sms).then_some(0);
    ChannelUsage { parts, lent_parts: parts, ..ChannelUsage::default() }
}

/// Counts are kept by the quarter hour, so the period is widened to whole ones.
fn period(filter: &UsageFilter, zone: &TimeZone, now: Time) -> Result<(Time, Time)> {
    let day_of = |time: Time| zone.to_datetime(time.timestamp()).date();
    let start = |day: Date| day.to_zoned_datetime(zone.clone()).map_or(Time::NEVER, |start| start.timestamp().into());
    let end = |day: Date| day.tomorrow().map_or(Time::NEVER, start);
    let from = match filter.from {
        Some(Boundary::Time(time)) => time,
        Some(Boundary::Day(day)) => start(day),
        None => start(day_of(now).first_of_month()),
    };
    let to = match filter.to {
        Some(Boundary::Time(time)) => time,
        Some(Boundary::Day(day)) => end(day),
        None => end(day_of(from.max(now)).last_of_month()),
    };
    if to <= from {
        return Err(Problem::invalid_at("/to", Phrase::new("fault-before-from")));
    }
    Ok((from.floor(STEP), if to.floor(STEP) == to { to } else { to.floor(STEP) + STEP }))
}
