//! The groups of a source. Members whom staff added stay, and members whom staff removed are not added again.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use connectors::{Group, Listed, SourceId};
use domain::wire::connector::SyncChange;
use domain::{PlatformId, Problem};
use serde::{Deserialize, Serialize};
use store::Transaction;
use store::groups::{self, GroupRowId};
use store::synced::{self, Kind, SyncedRow};

use super::people::{Id, People};
use super::review::{Owned, Review};
use super::run::Run;
use crate::{Purpose, Result};

/// Groups and changed members in one transaction. A group is never split.
const CHANGES_AT_ONCE: usize = 2_000;

/// The group as the source listed it last. The lists are sorted.
#[derive(Default, Serialize, Deserialize)]
struct State {
    name: String,
    members: Vec<String>,
    /// Those of `members` who were in the group already, and so are not the connector's to remove.
    others: Vec<String>,
    teachers: Vec<String>,
}

struct Write {
    key: PlatformId,
    name: String,
    members: Vec<Id>,
    teachers: Vec<SourceId>,
    /// What is stored, and whether the connector made the group.
    old: Option<Box<(State, bool)>>,
    is_removed: bool,
}

#[derive(Default)]
pub(super) struct Groups {
    writes: Vec<Write>,
    /// The groups of each teacher after this sync.
    pub classes: HashMap<SourceId, BTreeSet<PlatformId>>,
}

/// The list after this sync, sorted. `resolve` gives the id under which somebody is listed, if they are known.
fn merge(
    old: &[String],
    new: &Listed<SourceId>,
    may_remove: bool,
    resolve: impl Fn(&SourceId) -> Option<Id>,
) -> Vec<Id> {
    let mut all = Vec::from_iter(new.items.iter().filter_map(&resolve));
    if !(new.is_whole && may_remove) {
        let removed = HashSet::<Id>::from_iter(new.removed.iter().filter(|_| may_remove).filter_map(&resolve));
        all.extend(old.iter().map(|id| Id::from(&**id)).filter(|id| !removed.contains(id)));
    }
    all.sort();
    all.dedup();
    all.shrink_to_fit();
    all
}

/// Those of `all` who are not in `others`, which is sorted.
fn without<'a>(all: &'a [impl AsRef<str>], others: &'a [impl AsRef<str>]) -> impl Iterator<Item = &'a str> {
    all.iter().map(AsRef::as_ref).filter(|id| others.binary_search_by(|other| other.as_ref().cmp(id)).is_err())
}

impl Groups {
    /// `left` are the source ids of those who have left, which may include teachers.
    #[crate::boxed]
    pub async fn plan(
        run: &Run,
        listed: Listed<Group>,
        people: &People,
        left: &HashSet<SourceId>,
        review: &mut Review,
    ) -> Result<Self> {
        let (mut plan, removed, is_whole) =
            (Self::default(), HashSet::<SourceId>::from_iter(listed.removed), listed.is_whole);
        let mut compare = |row: Option<SyncedRow>, group: Group, is_listed: bool| -> Result<()> {
            let is_removed = review.may_remove && (removed.contains(&*group.key) || (is_whole && !is_listed));
            let old = row.as_ref().map(|row| run.state_of::<State>(row)).transpose()?;
            let name = group.name.or(old.as_ref().map(|old| old.name.clone()));
            let Some(name) = name.filter(|_| old.is_some() || !is_removed) else { return Ok(()) };
            let before = old.unwrap_or_default();
            let mut members = merge(&before.members, &group.members, review.may_remove, |id| people.id_of(id).cloned());
            let mut teachers = merge(&before.teachers, &group.teachers, review.may_remove, |id| Some(id.clone()));
            members.retain(|id| !is_removed && !people.leavers.contains(id));
            teachers.retain(|id| !is_removed && (!review.may_remove || !left.contains(id)));
            teachers.iter().for_each(|id| _ = plan.classes.entry(id.clone()).or_default().insert(group.key.clone()));
            // A group that staff deleted is made again, since the source's deadlines need it.
            let old = row.filter(|row| !row.is_missing || is_removed).map(|row| Box::new((before, row.is_own)));
            let write = Write { key: group.key, name, members, teachers, old, is_removed };
            if write.count(people, review) {
                plan.writes.push(write);
            }
            Ok(())
        };
        let (mut listed, mut cursor) = (
            BTreeMap::from_iter(listed.items.into_iter().map(|group| (group.key.clone(), group))),
            Some(String::new()),
        );
        while cursor.is_some() {
            for row in synced::page(&mut run.engine.store.reader(), run.id(), Kind::Group, &mut cursor).await? {
                let (key, (members, teachers)) =
                    (row.key.parse().map_err(|_| Problem::internal())?, Default::default());
                match listed.remove(&key) {
                    Some(group) => compare(Some(row), group, true)?,
                    None => compare(Some(row), Group { key, name: None, school: None, members, teachers }, false)?,
                }
            }
        }
        for group in listed.into_values() {
            tokio::task::coop::consume_budget().await;
            compare(None, group, true)?;
        }
        plan.writes.sort_by(|one, other| one.key.cmp(&other.key));
        Ok(plan)
    }

    pub fn new_keys(&self) -> Vec<String> {
        self.writes.iter().filter(|write| write.old.is_none()).map(|write| write.key.to_string()).collect()
    }

    #[crate::boxed]
    pub async fn store(self, run: &Run, people: &People) -> Result<()> {
        let mut size = 0;
        let is_full = |write: &Write| {
            size = if size >= CHANGES_AT_ONCE { 0 } else { size } + 5 + write.members.len();
            size >= CHANGES_AT_ONCE
        };
        for writes in Vec::from_iter(self.writes.split_inclusive(is_full)) {
            transact!(run.engine, |tx| store_groups(run, tx, writes, people).await)?;
        }
        Ok(())
    }
}

impl Write {
    fn old_members(&self) -> &[String] {
        self.old.as_ref().map_or(&[], |old| &old.0.members)
    }

    /// Returns whether anything differs.
    fn count(&self, people: &People, review: &mut Review) -> bool {
        let (joiners, leavers) =
            (without(&self.members, self.old_members()).count(), without(self.old_members(), &self.members).count());
        review.count(SyncChange::MembersAdded, joiners);
        // Somebody who was erased is already in no group.
        let lost = || without(self.old_members(), &self.members).filter(|id| people.row(id).is_some());
        review.count(SyncChange::MembersRemoved, lost().count());
        let Some((old, _)) = self.old.as_deref() else {
            review.count(SyncChange::GroupsAdded, 1);
            return true;
        };
        review.owns(Owned::Groups, 1);
        review.owns(Owned::Members, old.members.len());
        lost().for_each(|id| review.loses(Owned::Members, id));
        if self.is_removed {
            review.loses(Owned::Groups, &self.name);
        }
        review.count(SyncChange::GroupsRemoved, self.is_removed.into());
        review.count(SyncChange::GroupsRenamed, (old.name != self.name).into());
        let has_same_teachers = old.teachers.iter().map(String::as_str).eq(self.teachers.iter().map(|id| &**id));
        joiners + leavers > 0 || self.is_removed || old.name != self.name || !has_same_teachers
    }
}

async fn store_groups(run: &Run, tx: &mut Transaction, writes: &[Write], people: &People) -> Result<()> {
    run.hold_lease(tx, writes.len()).await?;
    let now = run.engine.now();
    let found =
        groups::add_and_lock(tx, &Vec::from_iter(writes.iter().map(|write| (&write.key, &*write.name))), now).await?;
    let found = |write: &Write| -> Result<(GroupRowId, bool)> {
        found.get(&write.key).copied().ok_or_else(Problem::overloaded)
    };
    let mut joiners = Vec::new();
    for write in writes {
        let (group, _) = found(write)?;
        joiners.extend(without(&write.members, write.old_members()).filter_map(|id| Some((group, people.row(id)?))));
    }
    joiners.sort();
    let added = BTreeSet::from_iter(groups::add_memberships(tx, &joiners, now).await?);
    let (mut rows, mut removed, mut joined) = (Vec::new(), Vec::new(), Vec::new());
    for write @ Write { key, name, members, teachers, old, is_removed } in writes {
        let ((group, is_new), blank) = (found(write)?, State::default());
        let (old, is_own) = old.as_deref().map_or((&blank, is_new), |(state, is_own)| (state, *is_own || is_new));
        let leavers = Vec::from_iter(
            without(&old.members, members)
                .filter(|id| old.others.iter().all(|other| other != id))
                .filter_map(|id| people.row(id)),
        );
        groups::remove_members(tx, group, &leavers, now).await?;
        if *is_removed {
            if is_own && groups::count_members(tx, group).await? == 0 {
                groups::delete(tx, group).await?;
            }
            removed.push(&**key);
            continue;
        } else if write.old.is_some() && old.name != *name {
            groups::rename(tx, group, Some(name)).await?;
        }
        let (new, were_in): (Vec<_>, Vec<_>) = without(members, &old.members)
            .filter_map(|id| Some((id, people.row(id)?)))
            .partition(|(_, row)| added.contains(&(group, *row)));
        // A new group has no deadline yet.
        joined.extend((!is_new).then(|| (group, Vec::from_iter(new.into_iter().map(|(_, row)| row)))));
        let staying = old
            .others
            .iter()
            .map(String::as_str)
            .filter(|id| members.binary_search_by(|member| (**member).cmp(id)).is_ok());
        let others = BTreeSet::from_iter(staying.chain(were_in.into_iter().map(|(id, _)| id)))
            .into_iter()
            .map(str::to_owned)
            .collect();
        let texts = |ids: &[Id]| ids.iter().map(ToString::to_string).collect();
        let state = State { name: name.clone(), members: texts(members), others, teachers: texts(teachers) };
        let sealed_state = Some(run.engine.vault.seal(Purpose::Synced, &state));
        rows.push(SyncedRow {
            key: key.to_string(),
            row_id: Some(group.0),
            is_own,
            sealed_state,
            ..SyncedRow::default()
        });
    }
    store::new_members::add(tx, &Vec::from_iter(joined.iter().map(|(group, rows)| (*group, &rows[..])))).await?;
    synced::save(tx, run.id(), Kind::Group, &rows).await?;
    Ok(synced::remove(tx, run.id(), Kind::Group, &removed).await?)
}
