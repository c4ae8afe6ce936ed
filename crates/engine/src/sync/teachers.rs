//! The teachers of a source. One who is invited from here gains and loses classes as the source says.

use std::collections::{BTreeSet, HashMap};

use connectors::{SourceId, Teacher};
use domain::view::access::{Assignment, PasswordLink};
use domain::view::connector::FoundTeacher;
use domain::wire::connector::SyncChange;
use domain::wire::{DEFAULT_PAGE_SIZE, Page};
use domain::{Actor, Permission, Phrase, PlatformId, Problem, Role, StaffId};
use serde::{Deserialize, Serialize};
use store::access::{roles, staff};
use store::synced::{self, Kind, SyncedRow};
use store::{Reader, Transaction};

use super::review::Review;
use super::run::Run;
use crate::admin::write_roles;
use crate::people::{RECIPIENTS_IN_A_CHUNK, normalise};
use crate::{Caller, Engine, Purpose, Result};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct State {
    name: String,
    email: Option<String>,
    groups: BTreeSet<PlatformId>,
}

struct Write {
    key: String,
    old: State,
    new: State,
}

pub(super) struct Teachers(Vec<Write>);

impl Teachers {
    #[crate::boxed]
    pub async fn plan(
        run: &Run,
        listed: Vec<Teacher>,
        mut classes: HashMap<SourceId, BTreeSet<PlatformId>>,
        review: &mut Review,
    ) -> Result<Self> {
        let (mut listed, mut writes) =
            (HashMap::<_, _>::from_iter(listed.into_iter().map(|one| (one.source_id.clone(), one))), Vec::new());
        let mut stored = HashMap::new();
        for row in run.synced(Kind::Teacher).await? {
            stored.insert(row.key.clone(), run.state_of::<State>(&row)?);
        }
        let new = classes.keys().filter(|id| listed.contains_key(*id) && !stored.contains_key(&***id));
        let new = Vec::from_iter(new.map(|id| (id.to_string(), State::default())));
        for (key, old) in stored.into_iter().chain(new) {
            let (name, email) = match listed.remove(&*key) {
                Some(Teacher { name, email, .. }) => (name, email.and_then(|email| normalise::email(&email).ok())),
                None => (old.name.clone(), old.email.clone()),
            };
            let new = State { name, email, groups: classes.remove(&*key).unwrap_or_default() };
            writes.extend((new != old).then_some(Write { key, old, new }));
        }
        writes.sort_by(|one, other| one.new.name.cmp(&other.new.name));
        review.count(SyncChange::TeachersChanged, writes.len());
        Ok(Self(writes))
    }

    #[crate::boxed]
    pub async fn store(self, run: &Run) -> Result<()> {
        for writes in self.0.chunks(RECIPIENTS_IN_A_CHUNK) {
            transact!(run.engine, |tx| {
                // In the same order as a save of the connector takes them.
                store::settings::lock(tx).await?;
                run.hold_lease(tx, writes.len()).await?;
                let stored =
                    synced::find(tx, run.id(), Kind::Teacher, &Vec::from_iter(writes.iter().map(|write| &*write.key)))
                        .await?;
                let (mut rows, mut removed) = (Vec::new(), Vec::new());
                for write @ Write { key, new, .. } in writes {
                    let account = stored.iter().find(|row| row.key == *key).and_then(|row| row.row_id);
                    match account {
                        Some(account) => change_classes(run, tx, StaffId(account), write).await?,
                        None if new.groups.is_empty() => {
                            removed.push(&**key);
                            continue;
                        }
                        None => {}
                    }
                    rows.push(SyncedRow {
                        key: key.clone(),
                        sealed_state: Some(run.engine.vault.seal(Purpose::Synced, new)),
                        ..SyncedRow::default()
                    });
                }
                synced::save(tx, run.id(), Kind::Teacher, &rows).await?;
                Ok(synced::remove(tx, run.id(), Kind::Teacher, &removed).await?)
            })?;
        }
        Ok(())
    }
}

/// Groups that an administrator gave them stay.
async fn change_classes(
    run: &Run,
    tx: &mut Transaction,
    account: StaffId,
    Write { old, new, .. }: &Write,
) -> Result<()> {
    let here = tx.organisation();
    let held = roles::of_account(tx, account).await?.into_iter().find(|row| row.organisation == here);
    let Some(mut row) = held.filter(|row| row.roles.0.contains(&Role::Teacher) && old.groups != new.groups) else {
        return Ok(());
    };
    for group in store::groups::find(tx, &Vec::from_iter(old.groups.symmetric_difference(&new.groups))).await? {
        _ = if new.groups.contains(&group.key) {
            row.groups.0.insert(group.id)
        } else {
            row.groups.0.remove(&group.id)
        };
    }
    write_roles(tx, Actor::Belfry, &row, run.engine.now()).await
}

impl Engine {
    #[crate::boxed]
    pub async fn found_teachers(&self, caller: &Caller, cursor: Option<i64>) -> Result<Page<FoundTeacher>> {
        self.require(caller, Permission::ManageAccess)?;
        let (db, mut found) = (&mut self.store.reader(), Vec::new());
        for (id, sealed) in synced::teachers(db, cursor.unwrap_or_default(), DEFAULT_PAGE_SIZE + 1).await? {
            found.push(self.describe_teacher(db, id, &sealed).await?);
        }
        Ok(Page::cut(found, DEFAULT_PAGE_SIZE, |last| last.id.to_string()))
    }

    async fn describe_teacher(&self, db: &mut Reader, id: i64, sealed: &[u8]) -> Result<FoundTeacher> {
        let State { name, email, groups } = self.vault.unseal(Purpose::Synced, sealed)?;
        let groups = store::groups::find(db, &Vec::from_iter(&groups)).await?.into_iter();
        let (classes, groups) =
            groups.map(|group| (group.name.unwrap_or_else(|| group.key.to_string()), group.key)).unzip();
        let mut held = Vec::new();
        if let Some(account) =
            staff::by_email(db, &self.vault.hash_staff_email(email.as_deref().unwrap_or_default())).await?
        {
            held = roles::of_account(db, account.id).await?;
        }
        let staff = held.iter().find(|row| row.organisation == self.organisation_id()).map(|row| row.staff);
        Ok(FoundTeacher { id, name, email, classes, groups, staff })
    }

    #[crate::boxed]
    pub async fn invite_teacher(&self, caller: &Caller, id: i64) -> Result<PasswordLink> {
        self.require(caller, Permission::ManageAccess)?;
        let db = &mut self.store.reader();
        let found = synced::teachers(db, id.saturating_sub(1), 1).await?.pop().filter(|(found, _)| *found == id);
        let (_, sealed) = found.ok_or_else(|| Problem::not_found(Phrase::new("problem-nothing-named")))?;
        let FoundTeacher { email, groups, .. } = self.describe_teacher(db, id, &sealed).await?;
        let assignment = Assignment { roles: vec![Role::Teacher], groups, whole_install: None };
        let link = self.invite_staff(caller, &email.unwrap_or_default(), &assignment).await?;
        let account = self.describe_teacher(db, id, &sealed).await?.staff.ok_or_else(Problem::internal)?;
        transact!(self, |tx| Ok(synced::link_teacher(tx, id, account).await?)).map(|()| link)
    }
}
