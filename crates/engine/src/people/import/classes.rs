//! The groups that an import fills: the one that it was given, and those of its class columns.

use std::collections::{BTreeMap, HashMap, HashSet};

use domain::text::search_key;
use domain::wire::roster::{Imported, Leaver};
use domain::{Actor, AuditAction, PlatformId, Problem, Time, limits};
use store::recipients::RecipientRowId;
use store::{Reader, Transaction};

use super::rows::ReadRow;
use crate::people::{RECIPIENTS_IN_A_CHUNK, Saved, load_people};
use crate::{Engine, Result, audit};

/// The learners of each group, by its key.
type Members = BTreeMap<PlatformId, HashSet<PlatformId>>;

#[derive(Default)]
pub(super) struct Classes {
    pub group: Option<PlatformId>,
    replaces: bool,
    /// The key of the group that each key or name means. It is read when the first class is met.
    keys: Option<HashMap<String, PlatformId>>,
    created: Vec<PlatformId>,
    /// These two are kept only if members are replaced. A row with an error must not take its learner out of a class.
    all: Members,
    with_errors: HashSet<PlatformId>,
}

impl Classes {
    pub fn new(group: Option<PlatformId>, replaces: bool) -> Self {
        Self { group, replaces, ..Self::default() }
    }

    pub async fn plan(&mut self, db: &mut Reader, rows: &[ReadRow]) -> Result<Members> {
        let mut members = Members::from_iter(self.group.clone().map(|key| (key, HashSet::new())));
        for ReadRow { id, family, .. } in rows {
            let Some(family) = family else {
                self.with_errors.extend(self.replaces.then(|| id.clone()));
                continue;
            };
            let mut keys = Vec::from_iter(self.group.clone());
            for class in &family.classes {
                keys.push(self.key_of(db, class).await?);
            }
            keys.into_iter().for_each(|key| _ = members.entry(key).or_default().insert(id.clone()));
        }
        for (key, ids) in members.iter().filter(|_| self.replaces) {
            self.all.entry(key.clone()).or_default().extend(ids.iter().cloned());
        }
        Ok(members)
    }

    async fn key_of(&mut self, db: &mut Reader, class: &str) -> Result<PlatformId> {
        if self.keys.is_none() {
            let groups = store::groups::page(db, None, u32::MAX).await?;
            let names = groups.iter().filter_map(|group| Some((class_key(group.name.as_ref()?), group.key.clone())));
            self.keys =
                Some(names.chain(groups.iter().map(|group| (class_key(&group.key), group.key.clone()))).collect());
        }
        let new: PlatformId = class.parse().map_err(|_| Problem::internal())?;
        let key = self.keys.get_or_insert_default().entry(class_key(class)).or_insert_with(|| {
            self.created.push(new.clone());
            new
        });
        Ok(key.clone())
    }

    /// Call it only after the whole file has been read. Without an `importer` nobody is removed.
    pub async fn finish(self, engine: &Engine, importer: Option<Actor>, mut imported: Imported) -> Result<Imported> {
        let db = &mut engine.store.reader();
        for (key, staying) in self.all.iter().filter(|(_, staying)| !staying.is_empty()) {
            let Some(group) = store::groups::find(db, &[key]).await?.pop() else { continue };
            let everybody = (RecipientRowId::default(), RecipientRowId::LAST);
            for chunk in store::groups::members(db, group.id, everybody, u32::MAX).await?.chunks(RECIPIENTS_IN_A_CHUNK)
            {
                let mut leavers = BTreeMap::from_iter(load_people(db, chunk).await?);
                leavers.retain(|_, one| !staying.contains(&one.id) && !self.with_errors.contains(&one.id));
                let ids = Vec::from_iter(leavers.keys().copied());
                if let Some(actor) = importer.filter(|_| !ids.is_empty()) {
                    transact!(engine, |tx| {
                        store::groups::lock(tx, key).await?;
                        store::groups::remove_members(tx, group.id, &ids, engine.now()).await?;
                        audit(tx, engine.now(), actor, AuditAction::MembersChanged, key).await
                    })?;
                }
                imported.leaving += ids.len() as u32;
                let listed = leavers.into_values().take(limits::ITEMS - imported.leavers.len());
                imported.leavers.extend(listed.map(|person| Leaver { group: key.clone(), person }));
            }
        }
        Ok(Imported { groups_created: self.created, ..imported })
    }
}

/// A learner who is not in `saved` was stored by an earlier row.
pub(super) async fn fill(tx: &mut Transaction, members: &Members, saved: &Saved, now: Time) -> Result<()> {
    let own = tx.organisation();
    for (key, learners) in members {
        store::groups::add(tx, key, now).await?;
        let group = store::groups::lock(tx, key).await?.ok_or_else(Problem::changed_meanwhile)?;
        let (mut ids, mut earlier) = (Vec::new(), Vec::new());
        for id in learners {
            match saved.recipients.get(&(own, id.clone())) {
                Some(learner) => ids.push(learner.id),
                None => earlier.push(id),
            }
        }
        ids.extend(store::recipients::find(tx, &earlier).await?.iter().filter(|row| !row.deleted).map(|row| row.id));
        ids.sort();
        store::groups::add_members(tx, group, &ids, now).await?;
    }
    Ok(())
}

/// Ignores case and spaces, except that a space between digits counts: `1 2` is not `12`.
fn class_key(name: &str) -> String {
    name.split_whitespace().map(search_key).fold(String::new(), |key, word| {
        let parts_digits =
            key.ends_with(|c: char| c.is_ascii_digit()) && word.starts_with(|c: char| c.is_ascii_digit());
        key + if parts_digits { " " } else { "" } + &word
    })
}
