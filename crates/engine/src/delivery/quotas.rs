//! Each organisation's daily quota on lent providers. Like a provider's, it is counted in the transaction that claims.

use std::collections::{BTreeMap, BTreeSet};

use domain::provider::meter::Meter;
use domain::statistics::Grain;
use domain::{Channel, OrganisationId, Period, Time};
use store::{Reader, Transaction};

use crate::catalogue::{Catalogue, Organisation};
use crate::{Result, start_of};

/// The locked meters of one channel.
pub(crate) struct Quotas {
    channel: Channel,
    meters: BTreeMap<OrganisationId, Meter>,
}

impl Quotas {
    /// Locks nothing for an organisation that has no quota.
    pub async fn lock(
        tx: &mut Transaction,
        catalogue: &Catalogue,
        channel: Channel,
        organisations: BTreeSet<OrganisationId>,
        now: Time,
    ) -> Result<Self> {
        let limited =
            Vec::from_iter(organisations.into_iter().filter(|id| catalogue.of(*id).quota_on(channel).is_some()));
        let mut meters = BTreeMap::from_iter(store::usage::lock_meters(tx, channel, &limited).await?);
        meters.iter_mut().for_each(|(id, meter)| meter.catch_up(now, &catalogue.of(*id).settings.zone));
        Ok(Self { channel, meters })
    }

    /// Returns the organisation's next midnight, if its quota is used up.
    pub fn spent_until(&self, organisation: &Organisation, now: Time) -> Option<Time> {
        let (used, zone) = (self.meters.get(&organisation.id())?.used_today(), &organisation.settings.zone);
        // A day may have 23 or 25 hours.
        let tomorrow = || start_of(Grain::Day, start_of(Grain::Day, now, zone) + Period::hours(36), zone);
        (used >= organisation.quota_on(self.channel)?).then(tomorrow)
    }

    pub fn charge(&mut self, organisation: OrganisationId) {
        self.meters.entry(organisation).and_modify(Meter::charge);
    }

    pub fn refund(&mut self, organisation: OrganisationId, charged_at: Time) {
        self.meters.entry(organisation).and_modify(|meter| meter.refund(charged_at));
    }

    pub async fn save(&self, tx: &mut Transaction) -> Result<()> {
        let meters = Vec::from_iter(self.meters.iter().map(|(id, meter)| (*id, meter)));
        Ok(store::usage::save_meters(tx, self.channel, &meters).await?)
    }
}

pub(crate) async fn used_of_quota(
    db: &mut Reader,
    organisation: &Organisation,
    channel: Channel,
    now: Time,
) -> Result<u32> {
    let mut meter = store::usage::meter(db, channel).await?;
    meter.catch_up(now, &organisation.settings.zone);
    Ok(meter.used_today())
}

/// Nothing is charged while there is no quota, so a new one begins with what lent providers have sent today.
pub(crate) async fn count_what_was_sent(
    tx: &mut Transaction,
    channels: Vec<Channel>,
    zone: &jiff::tz::TimeZone,
    now: Time,
) -> Result<()> {
    let own = tx.organisation();
    for (key, (sent, _)) in store::usage::sum(tx, &[(own, start_of(Grain::Day, now, zone), Time::NEVER)]).await? {
        if key.source == domain::usage::Source::Lent && channels.contains(&key.channel) {
            let (_, mut meter) = store::usage::lock_meters(tx, key.channel, &[own]).await?.remove(0);
            meter.catch_up(now, zone);
            (meter.used_today().into()..sent).for_each(|_: u64| meter.charge());
            store::usage::save_meters(tx, key.channel, &[(own, &meter)]).await?;
        }
    }
    Ok(())
}
