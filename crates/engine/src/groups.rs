//! Named sets of recipients.

mod directory;

use std::collections::BTreeSet;

use domain::access::{Actor, AuditAction, Permission};
use domain::id::PlatformId;
use domain::request::Loose;
use domain::wire::Stored;
use domain::wire::group::{MemberCounts, Members, MembersChange};
use domain::{Phrase, Problem};
use store::recipients::RecipientRowId;

use crate::access::{Caller, audit};
use crate::recipients::Mention;
use crate::tasks::RECIPIENTS_IN_A_CHUNK;
use crate::{Engine, Result};

impl Engine {
    /// Adding to a group, or replacing its members, creates it. The members change in one commit.
    #[crate::boxed]
    pub async fn change_members(
        &self,
        caller: &Caller,
        key: &PlatformId,
        change: MembersChange,
        members: Loose<Members>,
    ) -> Result<Stored<MemberCounts>> {
        let (actor, now) = (caller.require(Permission::EditGroups)?, self.now());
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
            // A platform's own syncing would drown the log.
            if matches!(actor, Actor::Staff(_)) {
                audit(tx, now, actor, AuditAction::MembersChanged, key).await?;
            }
            let members = store::groups::count_members(tx, group).await?;
            Ok(Stored { value: MemberCounts { key: key.clone(), members, added, removed }, created })
        })
    }

    /// Unknown ids are created in short transactions, or else left out.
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
                let mentions: Vec<Mention<'_>> = unknown.into_iter().map(|id| (id, None)).collect();
                let saved = transact!(self, |tx| self.upsert_recipients(tx, &mentions, self.now()).await)?;
                row_ids.extend(saved.recipients.values().map(|recipient| recipient.id));
            }
        }
        Ok(row_ids)
    }
}

fn no_group(key: &PlatformId) -> Problem {
    Problem::not_found(Phrase::new("problem-no-group").with("key", key))
}
