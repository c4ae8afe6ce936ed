//! Creates the recipients that a call mentions and applies its changes to them, writing only what differs.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use domain::address::Source;
use domain::preferences::OptOut;
use domain::wire::recipient::RecipientChange;
use domain::{Channel, OrganisationId, PlatformId, Time};
use store::groups::GroupRowId;
use store::recipients::{RecipientKey, RecipientRow, RecipientRowId, addresses};
use store::{Hash, Reader, Transaction};

use crate::people::{Change, Recipient, note_changes};
use crate::{Result, Vault};

/// A recipient's id, with an optional normalised change.
pub(crate) type RecipientRef<'a> = (RecipientKey<'a>, Option<&'a RecipientChange>);

/// Sorted by id, so that all transactions lock rows in the same order.
type Wanted<'a> = BTreeMap<RecipientKey<'a>, Vec<&'a RecipientChange>>;

#[derive(Default)]
pub(crate) struct Saved {
    pub recipients: HashMap<(OrganisationId, PlatformId), Arc<Recipient>>,
    pub created: u32,
    pub new: Vec<RecipientRowId>,
    /// The earlier state of each existing recipient that changed.
    pub previous: Vec<Recipient>,
}

impl Saved {
    pub fn get(&self, (organisation, id): RecipientKey<'_>) -> &Arc<Recipient> {
        &self.recipients[&(organisation, id.clone())]
    }

    fn keep(&mut self, recipient: Recipient) {
        self.recipients.insert((recipient.organisation, recipient.platform_id.clone()), Arc::new(recipient));
    }
}

/// For data that the platform sends.
pub(crate) async fn upsert_recipients(
    vault: &Vault,
    tx: &mut Transaction,
    references: &[RecipientRef<'_>],
    now: Time,
) -> Result<Saved> {
    upsert_from(vault, tx, references, Source::Platform, now).await
}

#[crate::boxed]
pub(crate) async fn upsert_from(
    vault: &Vault,
    tx: &mut Transaction,
    references: &[RecipientRef<'_>],
    source: Source,
    now: Time,
) -> Result<Saved> {
    let mut wanted = group(references);
    let (mut saved, mut created_ids) = (Saved::default(), BTreeMap::<OrganisationId, Vec<RecipientRowId>>::new());
    // A second pass finds the recipients that another transaction created during the first pass.
    while !wanted.is_empty() {
        let ids: Vec<RecipientKey<'_>> = wanted.keys().copied().collect();
        let rows = if wanted.values().all(Vec::is_empty) {
            store::recipients::by_keys(tx, &ids).await?
        } else {
            store::recipients::lock(tx, &ids).await?
        };
        let mut known = Vec::new();
        for row in rows {
            if row.deleted {
                created_ids.entry(row.organisation).or_default().push(row.id);
            }
            let changes = take(&mut wanted, &ids, &row);
            known.push(apply_references(vault, row, &changes, source, now)?);
        }
        let mut new: BTreeMap<RecipientKey<'_>, Recipient> = wanted
            .iter()
            .map(|(id, changes)| (*id, created(*id, RecipientRowId::default(), changes, source, now)))
            .collect();
        let readdressed = known.iter_mut().filter_map(|(after, before)| {
            (before.as_ref()?.address(Channel::Email) != after.address(Channel::Email)).then_some(after)
        });
        let newly_addressed: Vec<&mut Recipient> = readdressed.chain(new.values_mut()).collect();
        inherit_opt_outs(vault, tx, newly_addressed).await?;

        let (mut changed, mut noted) = (Vec::new(), Vec::new());
        for (recipient, before) in known {
            if let Some(before) = before {
                changed.push(recipient.seal(vault));
                noted.extend(Change::of_addresses(&before, &recipient));
                saved.previous.extend((before.id == recipient.id).then_some(before));
            }
            saved.keep(recipient);
        }
        store::recipients::update(tx, &changed).await?;
        note_changes(vault, tx, noted, now).await?;

        let rows = new.values().map(|recipient| recipient.seal(vault)).collect();
        let added = store::recipients::add(tx, rows).await?;
        for (key, mut recipient) in new {
            let Some(&id) = added.get(&(key.0, key.1.clone())) else { continue };
            wanted.remove(&key);
            created_ids.entry(key.0).or_default().push(id);
            recipient.id = id;
            saved.keep(recipient);
        }
    }
    let joined = Vec::from_iter(created_ids.iter().map(|(whose, ids)| (GroupRowId::everyone(*whose), &ids[..])));
    store::new_members::add(tx, &joined).await?;
    let new = Vec::from_iter(created_ids.into_values().flatten());
    Ok(Saved { created: new.len() as u32, new, ..saved })
}

/// Returns what [`upsert_recipients`] would return, without writing anything.
#[crate::boxed]
pub(crate) async fn preview_recipients(
    vault: &Vault,
    db: &mut Reader,
    references: &[RecipientRef<'_>],
    now: Time,
) -> Result<Saved> {
    let mut wanted = group(references);
    let mut saved = Saved::default();
    let ids: Vec<RecipientKey<'_>> = wanted.keys().copied().collect();
    for row in store::recipients::by_keys(db, &ids).await? {
        let changes = take(&mut wanted, &ids, &row);
        saved.created += u32::from(row.deleted);
        let (recipient, before) = apply_references(vault, row, &changes, Source::Platform, now)?;
        saved.previous.extend(before.filter(|before| before.id == recipient.id));
        saved.keep(recipient);
    }
    saved.created += wanted.len() as u32;
    // Negative ids cannot collide with stored rows.
    for ((id, changes), number) in wanted.into_iter().zip(1..) {
        saved.keep(created(id, RecipientRowId(-number), &changes, Source::Platform, now));
    }
    Ok(saved)
}

/// Returns the changed recipient and, if the row must be written, the recipient's earlier state.
fn apply_references(
    vault: &Vault,
    row: RecipientRow,
    changes: &[&RecipientChange],
    source: Source,
    now: Time,
) -> Result<(Recipient, Option<Recipient>)> {
    if row.deleted {
        return Ok((
            created((row.organisation, &row.platform_id), row.id, changes, source, now),
            Some(Recipient::default()),
        ));
    }
    let mut recipient = Recipient::unseal(vault, row)?;
    let before = (!changes.is_empty()).then(|| recipient.clone());
    changes.iter().for_each(|change| recipient.apply(change, source, now));
    let before = before.filter(|before| *before != recipient);
    Ok((recipient, before))
}

/// If an address unsubscribed while it had no recipient, a recipient who gets that address keeps its opt-outs.
async fn inherit_opt_outs(vault: &Vault, db: &mut Reader, newly_addressed: Vec<&mut Recipient>) -> Result<()> {
    let hash = |recipient: &Recipient| recipient.address_hash(vault, Channel::Email);
    let hashes: Vec<Hash> = newly_addressed.iter().filter_map(|recipient| hash(recipient)).collect();
    let opt_outs = addresses::opt_outs(db, &hashes).await?;
    for recipient in newly_addressed.into_iter().filter(|_| !opt_outs.is_empty()) {
        let own = hash(recipient);
        let theirs = opt_outs.iter().filter(|(address, _)| Some(address) == own.as_ref());
        recipient
            .preferences
            .opt_outs
            .extend(theirs.map(|&(_, category)| OptOut { category, channel: Channel::Email }));
    }
    Ok(())
}

/// Removes the row's recipient from `wanted`, whose keys are `ids`, and returns its changes.
fn take<'a>(wanted: &mut Wanted<'a>, ids: &[RecipientKey<'a>], row: &RecipientRow) -> Vec<&'a RecipientChange> {
    let place = ids.binary_search_by(|(whose, id)| (*whose, *id).cmp(&(row.organisation, &row.platform_id)));
    place.ok().and_then(|place| wanted.remove(&ids[place])).unwrap_or_default()
}

fn group<'a>(references: &[RecipientRef<'a>]) -> Wanted<'a> {
    let mut wanted = Wanted::new();
    for (id, change) in references {
        wanted.entry(*id).or_default().extend(change);
    }
    wanted
}

fn created(
    key: RecipientKey<'_>,
    id: RecipientRowId,
    changes: &[&RecipientChange],
    source: Source,
    now: Time,
) -> Recipient {
    let mut recipient = Recipient::new(key, id, now);
    changes.iter().for_each(|change| recipient.apply(change, source, now));
    recipient
}
