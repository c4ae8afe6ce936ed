//! The links between a source's learners and their guardians. One that staff removed is never restored.

use std::collections::{BTreeMap, HashMap, HashSet};

use connectors::{Link, Listed, SourceId};
use domain::address::Source;
use domain::wire::connector::SyncChange;
use domain::wire::guardian::GuardianEntry;
use domain::{Phrase, limits};
use store::guardians;
use store::synced::{self, Kind, SyncedRow};

use super::people::{Id, People};
use super::review::{Owned, Review};
use super::run::Run;
use crate::Result;
use crate::delivery::end_links;
use crate::people::{NewLink, add_links};
use store::synced::SEPARATOR;

const LINKS_AT_ONCE: usize = 256;

/// A learner's id, and their guardian's.
type Pair = (Id, Id);

#[derive(Default)]
pub(super) struct Links {
    /// Each with the one whose record lists it.
    new: Vec<(Pair, SourceId)>,
    /// Each with whether the connector made it.
    ended: Vec<(Pair, bool)>,
}

fn key((learner, guardian): &Pair) -> String {
    format!("{learner}{SEPARATOR}{guardian}")
}

impl Links {
    #[crate::boxed]
    pub async fn plan(run: &Run, listed: Listed<Link>, people: &People, review: &mut Review) -> Result<Self> {
        let (mut given, mut plan) = (BTreeMap::<Pair, SourceId>::new(), Self::default());
        for Link { mut learner, mut guardian, listed_by, is_unordered } in listed.items {
            match [&learner, &guardian].map(|id| is_unordered && people.is_learner(id)) {
                [false, true] => (learner, guardian) = (guardian, learner),
                [one, other] if is_unordered && one == other => continue,
                _ => {}
            }
            if let Some((learner, guardian)) =
                people.id_of(&learner).zip(people.id_of(&guardian)).filter(|(one, other)| one != other)
            {
                given.entry((learner.clone(), guardian.clone())).or_insert(listed_by);
            }
        }
        let (stored, relisted) = (run.synced(Kind::Link).await?, HashSet::<SourceId>::from_iter(listed.removed));
        review.owns(Owned::Links, stored.len());
        let mut counts = HashMap::<Id, usize>::new();
        for SyncedRow { key, source_id, is_own, .. } in stored {
            let Some(pair) =
                key.split_once(SEPARATOR).map(|(learner, guardian)| (Id::from(learner), Id::from(guardian)))
            else {
                continue;
            };
            let is_known = listed.is_whole
                || source_id.is_some_and(|id| relisted.contains(&*id))
                || [&pair.0, &pair.1].iter().any(|id| people.leavers.contains(*id));
            if given.remove(&pair).is_none() && is_known && review.may_remove {
                review.loses(Owned::Links, &pair.0);
                plan.ended.push((pair, is_own));
            } else {
                *counts.entry(pair.0).or_default() += 1;
            }
        }
        for (pair, listed_by) in given {
            let count = counts.entry(pair.0.clone()).or_default();
            *count += 1;
            match *count {
                ..=limits::GUARDIANS => plan.new.push((pair, listed_by)),
                _ => review.warn(
                    Phrase::new("sync-too-many-guardians")
                        .with("id", pair.0)
                        .with("guardian", pair.1)
                        .count("max", limits::GUARDIANS),
                ),
            }
        }
        review.count(SyncChange::GuardiansAdded, plan.new.len());
        review.count(SyncChange::GuardiansRemoved, plan.ended.len());
        Ok(plan)
    }

    #[crate::boxed]
    pub async fn store(self, run: &Run, people: &People) -> Result<()> {
        let (engine, rows_of) =
            (&run.engine, |(learner, guardian): &Pair| people.row(learner).zip(people.row(guardian)));
        for ended in self.ended.chunks(LINKS_AT_ONCE) {
            let own = HashSet::<_>::from_iter(
                ended.iter().filter(|(_, is_own)| *is_own).filter_map(|(pair, _)| rows_of(pair)),
            );
            let keys = Vec::from_iter(ended.iter().map(|(pair, _)| key(pair)));
            transact!(engine, |tx| {
                run.hold_lease(tx, ended.len()).await?;
                let learners = Vec::from_iter(HashSet::<_>::from_iter(own.iter().map(|(learner, _)| *learner)));
                let mut links = guardians::of_learners(tx, &learners).await?;
                links.retain(|link| link.is_in_force() && own.contains(&(link.learner, link.guardian)));
                end_links(&engine.vault, &engine.catalogue(), tx, &links, false, engine.now()).await?;
                Ok(synced::remove(tx, run.id(), Kind::Link, &Vec::from_iter(keys.iter().map(String::as_str))).await?)
            })?;
        }
        for new in self.new.chunks(LINKS_AT_ONCE) {
            let new =
                Vec::from_iter(new.iter().filter_map(|(pair, listed_by)| Some((rows_of(pair)?, pair, listed_by))));
            let (learners, others): (Vec<_>, Vec<_>) = new.iter().map(|(rows, ..)| *rows).unzip();
            transact!(engine, |tx| {
                run.hold_lease(tx, new.len()).await?;
                // Making a link would bring back somebody who was erased since the plan was made.
                let erased = store::recipients::erased_among(tx, &[&learners[..], &others].concat()).await?;
                let before = guardians::of_learners(tx, &learners).await?.into_iter().filter(|link| link.is_in_force());
                let before = HashSet::<_>::from_iter(before.map(|link| (link.learner, link.guardian)));
                let (mut links, mut rows) = (Vec::<NewLink>::new(), Vec::new());
                for (own, pair, listed_by) in
                    new.iter().filter(|((one, other), ..)| !erased.contains(one) && !erased.contains(other))
                {
                    let ids = pair.0.parse().ok().zip(pair.1.parse().ok());
                    links.extend(ids.map(|(learner, id)| (learner, GuardianEntry { id, ..GuardianEntry::default() })));
                    rows.push(SyncedRow {
                        key: key(pair),
                        source_id: Some(listed_by.to_string()),
                        is_own: !before.contains(own),
                        ..SyncedRow::default()
                    });
                }
                add_links(&engine.vault, tx, &links, Source::Platform, engine.now()).await?;
                Ok(synced::save(tx, run.id(), Kind::Link, &rows).await?)
            })?;
        }
        Ok(())
    }
}
