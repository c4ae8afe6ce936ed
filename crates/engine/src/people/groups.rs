//! Named sets of recipients.

mod directory;

use std::collections::BTreeSet;

use domain::view::roster::TypedIds;
use domain::wire::Stored;
use domain::wire::group::{MemberCounts, Members, MembersChange};
use domain::{Actor, AuditAction, Loose, Permission, Phrase, PlatformId, Problem, limits};
use store::Store;
use store::recipients::RecipientRowId;

use super::{RecipientRef, upsert_recipients};
use crate::{Caller, Engine, Result, audit};

impl Engine {
    /// Adding or replacing members creates the group if it is missing. The members change in one commit.
    #[crate::boxed]
    pub async fn change_members(
        &self,
        caller: &Caller,
        key: &PlatformId,
        change: MembersChange,
        members: Loose<Members>,
    ) -> Result<Stored<MemberCounts>> {
        let (actor, now) = (self.require(caller, Permission::EditGroups)?, self.now());
        let removing = change == MembersChange::Remove;
        let given = self.row_ids(&members.checked()?.recipients.0, !removing).await?;
        transact!(self, |tx| {
            let created = !removing && store::groups::add(tx, key, now).await?;
            let group = store::groups::lock(tx, key).await?.ok_or_else(|| no_group(key))?;
            let (joiners, leavers) = match change {
                MembersChange::Add => (Vec::from_iter(given.iter().copied()), Vec::new()),
                MembersChange::Remove => (Vec::new(), Vec::from_iter(given.iter().copied())),
                MembersChange::Replace => {
                    let everybody = (RecipientRowId::default(), RecipientRowId::LAST);
                    let old = BTreeSet::from_iter(store::groups::members(tx, group, everybody, u32::MAX).await?);
                    (given.difference(&old).copied().collect(), old.difference(&given).copied().collect())
                }
            };
            let added = store::groups::add_members(tx, group, &joiners, now).await?;
            let removed = store::groups::remove_members(tx, group, &leavers, now).await?;
            // Only staff changes are audited. The platform's regular syncs would fill the audit log.
            if matches!(actor, Actor::Staff(_)) {
                audit(tx, now, actor, AuditAction::MembersChanged, key).await?;
            }
            let members = store::groups::count_members(tx, group).await?;
            Ok(Stored { value: MemberCounts { key: key.clone(), members, added, removed }, created })
        })
    }

    /// Parses ids that were typed or pasted for a group, with the same rules as an import.
    #[crate::boxed]
    pub async fn read_member_ids(&self, caller: &Caller, key: &PlatformId, typed: &str) -> Result<TypedIds> {
        self.require(caller, Permission::EditGroups)?;
        self.group(caller, key).await?;
        let cells = Vec::from_iter(typed.split(['\n', '\t', ',', '，', '、', ';', '；']).map(str::trim));
        if cells.len() > limits::MEMBERS {
            return Err(Problem::invalid_at(
                "/recipients",
                Phrase::new("fault-too-many").count("max", limits::MEMBERS),
            ));
        }
        // A cell that matches a stored id is used unchanged, even if it contains a space.
        let as_typed = known_ids(&self.store, cells.iter().filter_map(|cell| cell.parse().ok()).collect()).await?;
        let mut ids = BTreeSet::new();
        for word in cells.iter().filter(|cell| !as_typed.contains(**cell)).flat_map(|cell| cell.split_whitespace()) {
            ids.insert(roster::read_id(word).map_err(|fault| Problem::invalid_at("/recipients", fault))?);
        }
        let known = known_ids(&self.store, ids.clone()).await?;
        Ok(TypedIds {
            unknown: ids.difference(&known).cloned().collect(),
            known: known.union(&as_typed).cloned().collect(),
        })
    }

    /// Unknown ids are created in short transactions if `creating` is set, and skipped otherwise.
    #[crate::boxed]
    pub(crate) async fn row_ids(&self, ids: &[PlatformId], creating: bool) -> Result<BTreeSet<RecipientRowId>> {
        let mut row_ids = BTreeSet::new();
        for chunk in ids.chunks(RECIPIENTS_IN_A_CHUNK) {
            let mut unknown = BTreeSet::from_iter(chunk);
            for row in store::recipients::find(&mut self.store.reader(), &Vec::from_iter(chunk)).await? {
                if !row.deleted {
                    unknown.remove(&row.platform_id);
                    row_ids.insert(row.id);
                }
            }
            if creating && !unknown.is_empty() {
                let references: Vec<RecipientRef<'_>> =
                    unknown.into_iter().map(|id| ((self.organisation_id(), id), None)).collect();
                let saved = transact!(self, |tx| upsert_recipients(&self.vault, tx, &references, self.now()).await)?;
                row_ids.extend(saved.recipients.values().map(|recipient| recipient.id));
            }
        }
        Ok(row_ids)
    }
}

async fn known_ids(store: &Store, ids: BTreeSet<PlatformId>) -> Result<BTreeSet<PlatformId>> {
    let mut known = BTreeSet::new();
    for chunk in Vec::from_iter(&ids).chunks(RECIPIENTS_IN_A_CHUNK) {
        let rows = store::recipients::find(&mut store.reader(), chunk).await?;
        known.extend(rows.into_iter().filter(|row| !row.deleted).map(|row| row.platform_id));
    }
    Ok(known)
}

fn no_group(key: &PlatformId) -> Problem {
    Problem::not_found(Phrase::new("problem-no-group").with("key", key))
}

/// Recipients per transaction in a broadcast. A chunk takes about 10 ms, and an urgent event may wait that long.
pub(crate) const RECIPIENTS_IN_A_CHUNK: usize = 512;
