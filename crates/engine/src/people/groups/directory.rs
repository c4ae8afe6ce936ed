//! Finding, naming and deleting groups.

use domain::text::search_key;
use domain::wire::group::{Group, GroupChange, GroupFilter};
use domain::wire::recipient::Person;
use domain::wire::{DEFAULT_PAGE_SIZE, Page, Stored, page_size};
use domain::{Actor, AuditAction, Loose, Permission, Phrase, PlatformId, Problem, check_name, limits};
use std::cmp::Reverse;
use store::Reader;
use store::groups::{GroupRow, GroupRowId};
use store::recipients::RecipientRowId;

use super::no_group;
use crate::people::recipients::known_recipient;
use crate::{Caller, Engine, Result, audit};

const GROUPS_READ_AT_ONCE: u32 = 1_000;

impl Engine {
    /// Returns the group with this key, or else the groups whose key or name matches after `search_key`.
    #[crate::boxed]
    pub async fn groups_called(&self, caller: &Caller, typed: &PlatformId) -> Result<Vec<Group>> {
        self.require(caller, Permission::ReadRecipients)?;
        let (db, wanted) = (&mut self.store.snapshot().await?, search_key(typed));
        let mut rows = store::groups::find(db, &[typed]).await?;
        if rows.is_empty() {
            rows = search_groups(db, None, DEFAULT_PAGE_SIZE, |name| name == wanted).await?;
        }
        counted(db, rows).await
    }

    #[crate::boxed]
    pub async fn groups(&self, caller: &Caller, filter: Loose<GroupFilter>) -> Result<Page<Group>> {
        let for_an_emergency =
            self.require(caller, Permission::SendEmergencies).map(|actor| crate::Grant { actor, groups: None });
        let grant = for_an_emergency.or_else(|_| self.require_or_teach(caller, Permission::ReadRecipients))?;
        let Loose { value: GroupFilter { search, limit, cursor }, mut faults } = filter;
        let size = faults.check("/limit", page_size(limit)).unwrap_or_default();
        let read = |cursor: String| cursor.parse().map(GroupRowId).map_err(|_| Phrase::new("fault-cursor"));
        let last = cursor.and_then(|cursor| faults.check("/cursor", read(cursor)));
        faults.into_result()?;
        let db = &mut self.store.snapshot().await?;
        let rows = match search.as_deref().map(search_key) {
            part if let Some(own) = grant.groups => {
                let own = Vec::from_iter(own.iter().copied().filter(|id| last.is_none_or(|last| *id < last)));
                let mut rows = store::groups::by_row_ids(db, &own).await?;
                rows.retain(|row| is_called(row, |name| name.contains(part.as_deref().unwrap_or_default())));
                rows.sort_by_key(|row| Reverse(row.id));
                rows
            }
            None => store::groups::page(db, last, size + 1).await?,
            Some(part) => search_groups(db, last, size + 1, |name| name.contains(&part)).await?,
        };
        let Page { items: rows, next } = Page::cut(rows, size, |row| row.id.0.to_string());
        Ok(Page { items: counted(db, rows).await?, next })
    }

    #[crate::boxed]
    pub async fn count_groups(&self, caller: &Caller) -> Result<u64> {
        self.require(caller, Permission::ReadRecipients)?;
        Ok(store::groups::count(&mut self.store.reader()).await?)
    }

    #[crate::boxed]
    pub async fn group(&self, caller: &Caller, key: &PlatformId) -> Result<Group> {
        self.require(caller, Permission::ReadRecipients)?;
        find(&mut self.store.snapshot().await?, key).await
    }

    /// The first members of a group, by name, for choosing single people to write to.
    #[crate::boxed]
    pub async fn members_to_choose_from(&self, caller: &Caller, key: &PlatformId) -> Result<Vec<Person>> {
        let (grant, db) = (self.require_or_teach(caller, Permission::Announce)?, &mut self.store.snapshot().await?);
        let group = store::groups::find(db, &[key]).await?.pop();
        let group = group
            .filter(|group| grant.groups.is_none_or(|own| own.contains(&group.id)))
            .ok_or_else(|| no_group(key))?;
        let everybody = (RecipientRowId::default(), RecipientRowId::LAST);
        let ids = store::groups::members(db, group.id, everybody, limits::ITEMS as u32).await?;
        let labels = store::recipients::labels(db, &ids).await?.into_values();
        let mut people = Vec::from_iter(labels.map(|(id, name)| Person { id, name }));
        people.sort_by_cached_key(|person| (person.name.as_deref().map(search_key), person.id.clone()));
        Ok(people)
    }

    #[crate::boxed]
    pub async fn groups_of(&self, caller: &Caller, id: &PlatformId) -> Result<Vec<Group>> {
        self.require(caller, Permission::ReadRecipients)?;
        let (recipient, db) = (known_recipient(&self.store, &self.vault, id).await?, &mut self.store.snapshot().await?);
        let ids: Vec<_> = store::groups::memberships(db, &[recipient.id]).await?.iter().map(|(_, id)| *id).collect();
        let rows = store::groups::by_row_ids(db, &ids).await?;
        counted(db, rows).await
    }

    #[crate::boxed]
    pub async fn save_group(
        &self,
        caller: &Caller,
        key: &PlatformId,
        change: Loose<GroupChange>,
    ) -> Result<Stored<Group>> {
        self.write_group(caller, key, change, false).await
    }

    /// Fails if the key is already in use.
    #[crate::boxed]
    pub async fn create_group(&self, caller: &Caller, key: &str, mut change: Loose<GroupChange>) -> Result<Group> {
        let key = change.faults.check("/key", key.trim().parse()).unwrap_or_default();
        Ok(self.write_group(caller, &key, change, true).await?.value)
    }

    async fn write_group(
        &self,
        caller: &Caller,
        key: &PlatformId,
        change: Loose<GroupChange>,
        must_be_new: bool,
    ) -> Result<Stored<Group>> {
        let (actor, now) = (self.require(caller, Permission::EditGroups)?, self.now());
        let Loose { value: change, mut faults } = change;
        let name = change.name.given().map(|name| name.trim());
        faults.check("/name", name.map_or(Ok(()), check_name));
        faults.into_result()?;
        transact!(self, |tx| {
            let created = store::groups::add(tx, key, now).await?;
            if must_be_new && !created {
                return Err(Problem::invalid_at("/key", Phrase::new("fault-taken")));
            }
            let group = store::groups::lock(tx, key).await?.ok_or_else(|| no_group(key))?;
            if !change.name.is_keep() {
                store::groups::rename(tx, group, name).await?;
            }
            if matches!(actor, Actor::Staff(_)) {
                audit(tx, now, actor, AuditAction::GroupSaved, key).await?;
            }
            Ok(Stored { value: find(tx, key).await?, created })
        })
    }

    /// The members are not deleted.
    #[crate::boxed]
    pub async fn delete_group(&self, caller: &Caller, key: &PlatformId) -> Result<()> {
        let actor = self.require(caller, Permission::EditGroups)?;
        transact!(self, |tx| {
            let group = store::groups::lock(tx, key).await?.ok_or_else(|| no_group(key))?;
            store::groups::delete(tx, group).await?;
            audit(tx, self.now(), actor, AuditAction::GroupDeleted, key).await
        })
    }
}

/// Filters in Rust, because SQL cannot compute `search_key`.
async fn search_groups(
    db: &mut Reader,
    mut last: Option<GroupRowId>,
    limit: u32,
    matches: impl Fn(&str) -> bool,
) -> Result<Vec<GroupRow>> {
    let is_wanted = |row: &GroupRow| is_called(row, &matches);
    let mut found = Vec::new();
    loop {
        let rows = store::groups::page(db, last, GROUPS_READ_AT_ONCE).await?;
        last = rows.get(GROUPS_READ_AT_ONCE as usize - 1).map(|row| row.id);
        found.extend(rows.into_iter().filter(is_wanted).take(limit as usize - found.len()));
        if last.is_none() || found.len() == limit as usize {
            return Ok(found);
        }
    }
}

fn is_called(row: &GroupRow, matches: impl Fn(&str) -> bool) -> bool {
    row.name.as_deref().into_iter().chain([&*row.key]).any(|name| matches(&search_key(name)))
}

async fn find(db: &mut Reader, key: &PlatformId) -> Result<Group> {
    let rows = store::groups::find(db, &[key]).await?;
    counted(db, rows).await?.pop().ok_or_else(|| no_group(key))
}

async fn counted(db: &mut Reader, rows: Vec<GroupRow>) -> Result<Vec<Group>> {
    let mut groups = Vec::new();
    for GroupRow { id, key, name, created_at } in rows {
        groups.push(Group { key, name, members: store::groups::count_members(db, id).await?, created_at });
    }
    Ok(groups)
}
