//! Counts tasks against their scenarios' caps.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use domain::Time;
use domain::cap::{CapVerdict, judge};
use domain::scenario::{Cap, CapSubject};
use store::{Reader, Transaction};

use super::unique_key::{self, SEPARATOR};
use super::{Audience, PinnedEvent, Target};
use crate::{Result, Vault};

/// The cap uses that affect one batch of tasks, including the uses that the batch itself adds.
#[derive(Default)]
pub(super) struct CapCounter {
    /// For each subject, the time from which its uses count.
    wanted: BTreeMap<String, Time>,
    uses: HashMap<String, Vec<Time>>,
}

/// Returns each of the scenario's caps, paired with each subject (recipient or address) that it counts for the target.
fn subjects<'a>(vault: &Vault, event: &'a PinnedEvent, target: &Target) -> Vec<(&'a Cap, String)> {
    let counted = |cap: &'a Cap| {
        let addressees = match (&target.recipient, cap.by) {
            (Some(recipient), CapSubject::Recipient) => vec![unique_key::recipient(recipient.id)],
            _ => event
                .steps()
                .filter_map(|step| Some(unique_key::address(vault, event, target.address(step.channel)?)))
                .collect(),
        };
        addressees.into_iter().map(move |addressees| (cap, format!("{}{SEPARATOR}{addressees}", event.row.scenario)))
    };
    event.scenario.cap.all().iter().filter(|_| !event.is_notice()).flat_map(counted).collect()
}

impl CapCounter {
    pub fn new(vault: &Vault, audiences: &[Audience<'_>]) -> Self {
        let mut cap_counter = Self::default();
        for Audience { event, targets, .. } in audiences {
            for (cap, subject) in targets.iter().flat_map(|target| subjects(vault, event, target)) {
                let since = event.row.send_at - cap.per;
                cap_counter
                    .wanted
                    .entry(subject)
                    .and_modify(|earliest| *earliest = since.min(*earliest))
                    .or_insert(since);
            }
        }
        cap_counter
    }

    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty()
    }

    fn wanted(&self) -> Vec<(&str, Time)> {
        self.wanted.iter().map(|(subject, since)| (subject.as_str(), *since)).collect()
    }

    pub async fn lock(&self, tx: &mut Transaction) -> Result<()> {
        Ok(store::caps::lock(tx, &self.wanted()).await?)
    }

    pub async fn load(&mut self, db: &mut Reader) -> Result<()> {
        for (subject, at) in store::caps::uses(db, &self.wanted()).await? {
            self.note(subject, at);
        }
        Ok(())
    }

    fn note(&mut self, subject: String, at: Time) {
        let uses = self.uses.entry(subject).or_default();
        uses.insert(uses.partition_point(|used| *used <= at), at);
    }

    /// Checks a task against the caps, and returns the uses that it adds. Only an allowed or delayed task adds any.
    pub fn charge(&mut self, vault: &Vault, event: &PinnedEvent, target: &Target) -> (CapVerdict, Vec<(String, Time)>) {
        let subjects = subjects(vault, event, target);
        let uses = |subject| self.uses.get(subject).map_or(&[][..], Vec::as_slice);
        let caps: Vec<(&Cap, &[Time])> = subjects.iter().map(|(cap, subject)| (*cap, uses(subject))).collect();
        let verdict = judge(&caps, event.row.send_at);
        let at = match verdict {
            CapVerdict::Under => event.row.send_at,
            CapVerdict::Delay(until) => until,
            CapVerdict::Skip | CapVerdict::InAppOnly | CapVerdict::Reject(_) => {
                return (verdict, Vec::new());
            }
        };
        let subjects: BTreeSet<String> = subjects.into_iter().map(|(_, subject)| subject).collect();
        subjects.iter().for_each(|subject| self.note(subject.clone(), at));
        (verdict, subjects.into_iter().map(|subject| (subject, at)).collect())
    }
}
