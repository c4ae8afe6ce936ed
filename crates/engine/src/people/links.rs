//! Makes and reads the links between learners and their guardians.

use std::collections::HashMap;

use domain::address::Source;
use domain::wire::guardian::GuardianEntry;
use domain::wire::recipient::Person;
use domain::{PlatformId, Time};
use store::guardians::{self, LinkRow};
use store::recipients::RecipientRowId;
use store::{Reader, Transaction};

use super::{Change, RecipientRef, load_people, note_changes, upsert_from};
use crate::{Result, Vault};

/// A learner's id, and their guardian with a normalised change.
pub(crate) type NewLink = (PlatformId, GuardianEntry);

/// Creates the recipients that are unknown. Returns each link's learner and guardian, in the order given.
#[crate::boxed]
pub(crate) async fn add_links(
    vault: &Vault,
    tx: &mut Transaction,
    new: &[NewLink],
    source: Source,
    now: Time,
) -> Result<Vec<(RecipientRowId, RecipientRowId)>> {
    let own = tx.organisation();
    let references =
        new.iter().flat_map(|(learner, one)| [((own, learner), None), ((own, &one.id), Some(&one.change))]);
    let references: Vec<RecipientRef<'_>> = references.collect();
    let saved = upsert_from(vault, tx, &references, source, now).await?;
    let pairs =
        Vec::from_iter(new.iter().map(|(learner, one)| (saved.get((own, learner)).id, saved.get((own, &one.id)).id)));
    let learners = Vec::from_iter(pairs.iter().map(|(learner, _)| *learner));
    guardians::set_only_guardian(tx, &saved.new, true).await?;
    guardians::set_only_guardian(tx, &learners, false).await?;

    let stored = guardians::of_learners(tx, &learners).await?.into_iter();
    let mut links: HashMap<_, LinkRow> = stored.map(|link| ((link.learner, link.guardian), link)).collect();
    let (mut changed, mut noted, by_staff) = (HashMap::new(), Vec::new(), source == Source::Staff);
    for (&(learner, guardian), (_, entry)) in pairs.iter().zip(new) {
        let before = links.get(&(learner, guardian));
        let relation = entry.relation.clone().or(before.and_then(|link| link.relation.clone()));
        let link = LinkRow { learner, guardian, relation, ..LinkRow::default() };
        if before != Some(&link) && (by_staff || before.is_none_or(|link| !link.ended_by_staff)) {
            if !before.is_some_and(LinkRow::is_in_force) {
                noted.push((learner, Change::Guardian { id: entry.id.clone(), linked: true }));
            }
            links.insert((learner, guardian), link.clone());
            changed.insert((learner, guardian), link);
        }
    }
    guardians::save(tx, &Vec::from_iter(changed.into_values()), by_staff).await?;
    note_changes(vault, tx, noted, now).await?;
    Ok(pairs)
}

pub(crate) async fn learners_of(db: &mut Reader, guardian: RecipientRowId) -> Result<Vec<Person>> {
    let links = guardians::of_guardian(db, guardian).await?;
    people_of(db, links, |link| link.learner).await
}

pub(crate) async fn guardians_of(db: &mut Reader, learner: RecipientRowId) -> Result<Vec<Person>> {
    let links = guardians::of_learners(db, &[learner]).await?;
    people_of(db, links, |link| link.guardian).await
}

async fn people_of(db: &mut Reader, links: Vec<LinkRow>, side: fn(&LinkRow) -> RecipientRowId) -> Result<Vec<Person>> {
    let ids = Vec::from_iter(links.iter().filter(|link| link.is_in_force()).map(side));
    let mut people = Vec::from_iter(load_people(db, &ids).await?.into_values());
    people.sort_by_key(Person::label);
    Ok(people)
}
