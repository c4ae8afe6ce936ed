//! An event's audience: its named recipients, and groups or everyone, which are read one chunk at a time.

use domain::history::Reason;
use domain::scenario::DeliverTo;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::sync::Arc;
use store::guardians::LinkRow;

use domain::{Faults, Phrase, PlatformId, Time};
use store::deadlines::{DeadlineRowId, NoticeKind};
use store::expansions::{AudienceSpec, ExpansionRow};
use store::groups::GroupRowId;
use store::recipients::RecipientRowId;
use store::{Json, Reader, Store, Transaction};

use super::{Personal, PinnedEvent, Target};
use crate::people::{RECIPIENTS_IN_A_CHUNK, Recipient, load_recipients};
use crate::{Result, Vault, isolate};

/// Some of an event's recipients, without duplicates.
pub(crate) struct Audience<'a> {
    pub event: &'a PinnedEvent,
    /// The number of the first target's task.
    pub first_number: u32,
    pub targets: Vec<Target>,
    /// This is the event's only recipient, so a cap may refuse the whole event.
    pub alone: bool,
}

impl<'a> Audience<'a> {
    pub fn new(event: &'a PinnedEvent, targets: Vec<Target>) -> Self {
        Self { event, first_number: 1, targets, alone: false }
    }

    /// The recipients that a request names. `others` is the rest of its audience.
    pub fn named(event: &'a PinnedEvent, targets: Vec<Target>, others: &AudienceSpec) -> Self {
        Self { alone: targets.len() == 1 && others.is_empty(), ..Self::new(event, targets) }
    }

    /// Queues `others` for the expander, which will skip this audience's own targets.
    pub async fn expand_later(
        &self,
        tx: &mut Transaction,
        others: &AudienceSpec,
        deadline: Option<(DeadlineRowId, NoticeKind)>,
        due_at: Time,
    ) -> Result<()> {
        let expansion = ExpansionRow {
            passed_over: Json(self.targets.iter().filter_map(|target| Some(target.learner()?.id)).collect()),
            deadline: deadline.map(Json),
            ..ExpansionRow::new(self.event.row.id, others.clone())
        };
        Ok(store::expansions::add(
            tx,
            self.event.row.organisation,
            &expansion,
            self.event.scenario.priority.rank(),
            due_at,
        )
        .await?)
    }
}

/// Reads a whole audience without storing anything, as a forecast does.
pub(crate) struct Chunks<'a> {
    audience_spec: &'a AudienceSpec,
    skipped: &'a BTreeSet<RecipientRowId>,
    after: Option<RecipientRowId>,
}

impl<'a> Chunks<'a> {
    pub fn new(audience_spec: &'a AudienceSpec, skipped: &'a BTreeSet<RecipientRowId>) -> Self {
        Self { audience_spec, skipped, after: (!audience_spec.is_empty()).then(RecipientRowId::default) }
    }

    pub async fn next(&mut self, vault: &Vault, db: &mut Reader) -> Result<Option<Vec<Target>>> {
        let Some(after) = self.after else { return Ok(None) };
        let (targets, next) =
            next_targets(vault, db, self.audience_spec, (after, RecipientRowId::LAST), self.skipped).await?;
        self.after = next;
        Ok(Some(targets))
    }
}

/// An unknown group is an error. Otherwise a misspelt key would silently reach nobody.
#[crate::boxed]
pub(crate) async fn resolve_audience(
    store: &Store,
    keys: &[PlatformId],
    everyone: bool,
    faults: &mut Faults,
) -> Result<AudienceSpec> {
    let found = store::groups::find(&mut store.reader(), &Vec::from_iter(keys)).await?;
    let found: HashMap<PlatformId, GroupRowId> = found.into_iter().map(|group| (group.key, group.id)).collect();
    for (index, key) in keys.iter().enumerate().filter(|(_, key)| !found.contains_key(*key)) {
        faults.add(format!("/groups/{index}"), Phrase::new("fault-no-group").with("key", key));
    }
    Ok(AudienceSpec { everyone, groups: found.into_values().collect(), listed: BTreeSet::new() })
}

/// Returns the next chunk without the recipients in `passed_over`, and the cursor for the chunk after it.
#[crate::boxed]
pub(crate) async fn next_targets(
    vault: &Vault,
    db: &mut Reader,
    audience_spec: &AudienceSpec,
    (after, up_to): (RecipientRowId, RecipientRowId),
    passed_over: &BTreeSet<RecipientRowId>,
) -> Result<(Vec<Target>, Option<RecipientRowId>)> {
    let mut ids = match audience_spec.everyone {
        true => store::recipients::after(db, after, RECIPIENTS_IN_A_CHUNK as u32).await?,
        false => next_members(db, audience_spec, after).await?,
    };
    ids.retain(|id| *id <= up_to);
    let next = ids.last().copied().filter(|_| ids.len() == RECIPIENTS_IN_A_CHUNK);
    ids.retain(|id| !passed_over.contains(id));
    let mut targets = load_targets(vault, db, &ids).await?;
    let is_meant =
        |one: &Recipient| !(audience_spec.everyone && one.only_guardian) || audience_spec.listed.contains(&one.id);
    let targets = ids.iter().filter_map(|id| targets.remove(id));
    Ok((targets.filter(|target| target.recipient.as_deref().is_some_and(is_meant)).collect(), next))
}

/// Turns learners into those who get the event. Call it last, after any filter that is about learners.
#[crate::boxed]
pub(crate) async fn with_guardians(
    vault: &Vault,
    tx: &mut Transaction,
    event: &PinnedEvent,
    learners: Vec<Target>,
) -> Result<Vec<Target>> {
    if event.row.deliver_to == DeliverTo::Learner {
        return Ok(learners);
    }
    let links = store::guardians::hold(tx, &ids_of(&learners)).await?;
    follow_links(vault, tx, event, learners, links).await
}

/// Like [`with_guardians`], for a forecast.
#[crate::boxed]
pub(crate) async fn preview_guardians(
    vault: &Vault,
    db: &mut Reader,
    event: &PinnedEvent,
    learners: Vec<Target>,
) -> Result<Vec<Target>> {
    if event.row.deliver_to == DeliverTo::Learner {
        return Ok(learners);
    }
    let links = store::guardians::of_learners(db, &ids_of(&learners)).await?;
    follow_links(vault, db, event, learners, links).await
}

fn ids_of(targets: &[Target]) -> Vec<RecipientRowId> {
    targets.iter().filter_map(|target| Some(target.recipient.as_ref()?.id)).collect()
}

/// Each learner gives at least one target, so that the history says why nobody was told.
async fn follow_links(
    vault: &Vault,
    db: &mut Reader,
    event: &PinnedEvent,
    learners: Vec<Target>,
    links: Vec<LinkRow>,
) -> Result<Vec<Target>> {
    let mut by_learner = HashMap::<RecipientRowId, BTreeSet<RecipientRowId>>::new();
    links
        .iter()
        .filter(|link| link.is_in_force())
        .for_each(|link| _ = by_learner.entry(link.learner).or_default().insert(link.guardian));
    let guardians = load_targets(vault, db, &Vec::from_iter(by_learner.values().flatten().copied())).await?;
    let mut targets = Vec::new();
    for learner in learners {
        let own = learner.recipient.as_ref().and_then(|recipient| by_learner.get(&recipient.id));
        let personal =
            learner.personal.as_ref().map(|own| own.for_a_guardian()).filter(Personal::is_needed).map(Arc::new);
        let about_them = |guardian: &Target| Target {
            subject: learner.recipient.clone(),
            personal: personal.clone(),
            unreadable: guardian.unreadable || learner.unreadable,
            ..guardian.clone()
        };
        let theirs = Vec::from_iter(own.into_iter().flatten().filter_map(|id| guardians.get(id)).map(about_them));
        if event.row.deliver_to == DeliverTo::Both {
            targets.push(learner);
        } else if theirs.is_empty() {
            targets.push(Target { barred: Some(Reason::NoGuardian), ..about_them(&learner) });
        }
        targets.extend(theirs);
    }
    Ok(targets)
}

/// Skips deleted recipients, and marks unreadable ones.
#[crate::boxed]
pub(crate) async fn load_targets(
    vault: &Vault,
    db: &mut Reader,
    ids: &[RecipientRowId],
) -> Result<HashMap<RecipientRowId, Target>> {
    let (loaded, unreadable) = isolate!(ids, |ids| load_recipients(vault, db, ids).await)?;
    let readable = loaded.into_iter().flatten().map(|(id, recipient)| (id, Target::new(Some(recipient), None)));
    Ok(readable.chain(unreadable.into_iter().map(|id| (id, Target::unreadable(id)))).collect())
}

/// Merges the groups. Each is read only up to the chunk's current last id, so many groups cost little more than one.
async fn next_members(
    db: &mut Reader,
    audience_spec: &AudienceSpec,
    after: RecipientRowId,
) -> Result<Vec<RecipientRowId>> {
    let heads = store::groups::next_members(db, &Vec::from_iter(audience_spec.groups.iter().copied()), after).await?;
    let heads: BTreeSet<_> = heads.into_iter().filter_map(|(first, group)| Some((first?, group))).collect();
    let listed = audience_spec.listed.range((Bound::Excluded(after), Bound::Unbounded)).copied();
    let mut ids: BTreeSet<RecipientRowId> = listed.chain(heads.iter().map(|(first, _)| *first)).collect();
    let mut heads = heads.into_iter();
    // Each round reads more groups, within a closer bound.
    for round in 0.. {
        let bound = ids.iter().nth(RECIPIENTS_IN_A_CHUNK - 1).copied().unwrap_or(RecipientRowId::LAST);
        let some = Vec::from_iter(heads.by_ref().take(4usize.pow(round)).filter(|(first, _)| *first < bound));
        if some.is_empty() {
            break;
        }
        ids.extend(store::groups::members_of_each(db, &some, bound, RECIPIENTS_IN_A_CHUNK).await?);
    }
    Ok(ids.into_iter().take(RECIPIENTS_IN_A_CHUNK).collect())
}

/// The group memberships of a set of recipients.
pub(crate) struct Memberships {
    groups: HashSet<(RecipientRowId, GroupRowId)>,
    only_guardians: Vec<RecipientRowId>,
}

impl Memberships {
    pub async fn of(db: &mut Reader, recipients: &[RecipientRowId]) -> Result<Self> {
        let groups = store::groups::memberships(db, recipients).await?.into_iter().collect();
        Ok(Self { groups, only_guardians: store::guardians::only_guardians(db, recipients).await? })
    }

    pub fn is_in(&self, recipient: RecipientRowId, audience_spec: &AudienceSpec) -> bool {
        (audience_spec.everyone && !self.only_guardians.contains(&recipient))
            || audience_spec.listed.contains(&recipient)
            || audience_spec.groups.iter().any(|group| self.groups.contains(&(recipient, *group)))
    }
}
