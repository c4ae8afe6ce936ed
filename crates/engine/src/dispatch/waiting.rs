//! Chooses which of a lane's waiting deliveries to claim. Within a priority, organisations take turns.

use std::collections::{BTreeSet, HashSet};

use domain::{Channel, OrganisationId, Time};
use store::queue::gates::{self, StoredGate};
use store::queue::{NextDue, QueueRow};
use store::{Reader, Transaction};

use super::routing::Routes;
use crate::Result;
use crate::catalogue::Catalogue;

/// Each costs a statement, so a turn serves only a few, and the next turn continues after them.
const ORGANISATIONS_IN_A_TURN: u32 = 16;

/// For each rank, the organisation after which the next turn begins.
pub(super) type LastServed = [OrganisationId; 3];

/// What waits on one channel.
pub(super) struct Waiting {
    next_due: Vec<NextDue>,
    pub gates: Vec<StoredGate>,
}

impl Waiting {
    pub async fn read(db: &mut Reader, channel: Channel) -> Result<Self> {
        let next_due = store::queue::next_due(db, channel).await?;
        // A row at a gate is also in the index by time, so an empty queue needs no second look.
        let gates = if next_due.is_empty() { Vec::new() } else { gates::on(db, channel).await? };
        Ok(Self { next_due, gates })
    }

    /// Keeps the organisations whose messages `owner`'s lane sends.
    pub fn of_lane(mut self, catalogue: &Catalogue, owner: OrganisationId, channel: Channel) -> Self {
        let is_served = |id| catalogue.get(id).is_some_and(|one| one.lane_owner(channel) == owner);
        self.next_due.retain(|one| is_served(one.organisation));
        self.gates.retain(|one| is_served(one.organisation));
        self
    }

    pub fn next_due(&self) -> Time {
        self.next_due.iter().flat_map(NextDue::by_rank).flatten().min().unwrap_or(Time::NEVER)
    }

    /// The organisations that have something due or at a gate.
    pub fn busy(&self, now: Time) -> BTreeSet<OrganisationId> {
        (0..3).flat_map(|rank| self.due_in(rank, now)).chain(self.gates.iter().map(|gate| gate.organisation)).collect()
    }

    fn due_in(&self, rank: usize, now: Time) -> impl Iterator<Item = OrganisationId> {
        let is_due = move |one: &&NextDue| one.by_rank()[rank].is_some_and(|at| at <= now);
        self.next_due.iter().filter(is_due).map(|one| one.organisation)
    }

    /// Returns the most urgent first, and within a priority one row of each organisation in turn. An organisation's
    /// rows that waited at a gate come before its others.
    pub async fn lock(
        &self,
        tx: &mut Transaction,
        channel: Channel,
        routes: &Routes,
        last_served: &mut LastServed,
        now: Time,
    ) -> Result<Vec<QueueRow>> {
        let (mut rows, mut room) = (Vec::new(), routes.claim_limit());
        for (rank, last) in last_served.iter_mut().enumerate() {
            let gates = self.gates.iter().filter(|one| usize::from(one.gate.priority.rank()) == rank);
            let open =
                Vec::from_iter(gates.map(|gate| (gate, routes.capacity_at(gate))).filter(|(_, limit)| *limit > 0));
            let due = BTreeSet::from_iter(self.due_in(rank, now).filter(|_| room > 0));
            let most = open.iter().map(|(_, limit)| *limit).chain(due.first().map(|_| room)).max().unwrap_or(0);
            let all = open.iter().map(|(gate, _)| gate.organisation).chain(due.iter().copied()).collect();
            let chosen = take_turns(all, last, most.min(ORGANISATIONS_IN_A_TURN) as usize);
            let (sharing, mut numbered) = (chosen.len() as u32, Vec::new());
            for (place, organisation) in (0..).zip(chosen) {
                let mut own = Vec::new();
                for (gate, limit) in open.iter().filter(|(gate, _)| gate.organisation == organisation) {
                    own.extend(match limit {
                        1 if routes.probes_refusals(&gate.gate) => gates::lock_newest(tx, channel, gate).await?,
                        _ => gates::lock_first(tx, channel, gate, limit.div_ceil(sharing)).await?,
                    });
                }
                if due.contains(&organisation) && room > 0 {
                    let share = room.div_ceil(sharing - place);
                    let locked = store::queue::lock_due(tx, channel, (organisation, rank as u8), now, share).await?;
                    room -= locked.len() as u32;
                    own.extend(locked);
                }
                numbered.extend(own.into_iter().enumerate());
            }
            numbered.sort_by_key(|(number, _)| *number);
            rows.extend(numbered.into_iter().map(|(_, row)| row));
        }
        // A delivery that expires at a gate is returned by both queries.
        let mut seen = HashSet::new();
        rows.retain(|row| seen.insert(row.id));
        Ok(rows)
    }
}

/// Returns up to `most` organisations, beginning after `last`, and moves `last` on.
fn take_turns(all: BTreeSet<OrganisationId>, last: &mut OrganisationId, most: usize) -> Vec<OrganisationId> {
    let mut chosen = Vec::from_iter(all);
    chosen.sort_by_key(|id| *id <= *last);
    // If all are chosen, another is first the next time, because there may be only one slot.
    let served = if chosen.len() <= most { chosen.first() } else { chosen[..most].last() };
    *last = served.copied().unwrap_or(*last);
    chosen.truncate(most);
    chosen
}
