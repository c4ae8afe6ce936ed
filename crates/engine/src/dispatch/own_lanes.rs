//! An organisation that has its own providers on a channel has its own lane, which runs while it has work.

use std::collections::{BTreeSet, HashSet};

use domain::{Channel, OrganisationId};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::Lane;
use super::waiting::Waiting;
use crate::{Engine, POLL, Result};

impl Engine {
    /// Runs until `stop` is cancelled and the lanes have finished.
    pub(crate) async fn run_own_lanes(self, stop: CancellationToken) {
        let (mut lanes, mut running) = (JoinSet::new(), HashSet::new());
        while !stop.is_cancelled() {
            // An error has been logged, and the next round tries again.
            for key in
                self.own_lanes_with_work().await.unwrap_or_default().into_iter().filter(|key| running.insert(*key))
            {
                let lane = Lane::new(&self, key.0, key.1).run(stop.clone());
                lanes.spawn(async move { (lane.await, key).1 });
            }
            tokio::select! {
                Some(ended) = lanes.join_next() => drop(running.take(&ended.expect("a lane does not panic"))),
                () = self.wake.own_lanes.notified() => {}
                () = tokio::time::sleep(POLL) => {}
            }
        }
        lanes.join_all().await;
    }

    pub(crate) async fn own_lanes_with_work(&self) -> Result<Vec<(OrganisationId, Channel)>> {
        let (catalogue, mut found) = (self.catalogue(), Vec::new());
        let others = catalogue.organisations().filter(|one| !one.id().is_default());
        let channels = BTreeSet::from_iter(others.flat_map(|one| one.own_providers()).map(|provider| provider.channel));
        for channel in channels {
            let busy = Waiting::read(&mut self.store.spanning().reader(), channel).await?.busy(self.now());
            let has_a_lane = |id: &OrganisationId| {
                !id.is_default() && catalogue.get(*id).is_some_and(|one| one.lane_owner(channel) == *id)
            };
            found.extend(busy.into_iter().filter(has_a_lane).map(|id| (id, channel)));
        }
        Ok(found)
    }

    /// The organisations that have something due or at a gate, on any channel.
    pub(crate) async fn busy_organisations(&self) -> Result<BTreeSet<OrganisationId>> {
        let mut busy = BTreeSet::new();
        for &channel in Channel::ALL {
            busy.extend(Waiting::read(&mut self.store.spanning().reader(), channel).await?.busy(self.now()));
        }
        self.refresh_catalogue().await?;
        Ok(busy)
    }
}
