//! The people of a source. One who leaves it is never erased: they leave its groups, and `everyone`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use connectors::{Listed, Person, Role, SourceId};
use domain::text::search_key;
use domain::wire::connector::SyncChange;
use domain::wire::recipient::RecipientChange;
use domain::wire::roster::RosterField;
use domain::{Channel, Fault, Faults, Patch, Phrase};
use i18n::Label;
use store::guardians;
use store::recipients::RecipientRowId;
use store::synced::{self, Kind, SyncedRow};

use super::review::{Owned, Review};
use super::run::Run;
use crate::people::{RECIPIENTS_IN_A_CHUNK, Recipient, RecipientRef, normalise, upsert_recipients};
use crate::{Purpose, Result};

/// A recipient's id. It is shared, because groups repeat it many times.
pub(super) type Id = Arc<str>;

/// A short keyed hash of each field as the source gave it last, or zeros. So no second copy of an address is stored.
/// The last one is their role.
type Digest = [[u8; 4]; 6];
const BLANK: [u8; 4] = [0; 4];
const ROLE: usize = 5;
const LEARNER: [u8; 4] = [1; 4];
const FIELDS: [RosterField; 5] =
    [RosterField::Name, RosterField::Email, RosterField::Phone, RosterField::TimeZone, RosterField::Locale];

/// What is stored of somebody whom the source has listed.
struct Known {
    /// `None` once they have left the source.
    source_id: Option<SourceId>,
    row: RecipientRowId,
    digest: Digest,
    is_own: bool,
    is_erased: bool,
    is_listed: bool,
}

struct Write {
    /// The person's place in `listed`.
    place: usize,
    digest: Digest,
    is_known: bool,
}

#[derive(Default)]
pub(super) struct People {
    /// Everybody who is in the source after this sync, unless they were erased.
    ids: HashMap<SourceId, Id>,
    known: HashMap<Id, Known>,
    /// Each `change` holds only the fields that differ.
    listed: Vec<Person>,
    writes: Vec<Write>,
    pub leavers: HashSet<Id>,
}

impl People {
    pub fn id_of(&self, source_id: &str) -> Option<&Id> {
        self.ids.get(source_id)
    }

    /// `None` for somebody who is not stored yet, or was erased.
    pub fn row(&self, id: &str) -> Option<RecipientRowId> {
        self.known.get(id).filter(|known| !known.is_erased).map(|known| known.row)
    }

    /// As the source said at an earlier sync.
    pub fn is_learner(&self, source_id: &str) -> bool {
        self.id_of(source_id).and_then(|id| self.known.get(id)).is_some_and(|known| known.digest[ROLE] == LEARNER)
    }

    pub fn row_of(&self, source_id: &str) -> Option<RecipientRowId> {
        self.row(self.id_of(source_id)?)
    }

    pub async fn plan(run: &Run, listed: Listed<Person>, review: &mut Review) -> Result<Self> {
        let count = listed.items.len();
        let mut people =
            Self { ids: HashMap::with_capacity(count), known: HashMap::with_capacity(count), ..Self::default() };
        let mut cursor = Some(String::new());
        while cursor.is_some() {
            for row in synced::page(&mut run.engine.store.reader(), run.id(), Kind::Person, &mut cursor).await? {
                let (SyncedRow { source_id, row_id, is_own, digest, is_missing: is_erased, .. }, id) =
                    (&row, Id::from(&*row.key));
                let digest = digest.as_ref().and_then(|bytes| bytes.as_chunks().0.try_into().ok()).unwrap_or_default();
                let (source_id, row) = (
                    source_id.as_deref().map(|text| if *id == *text { id.clone() } else { text.into() }),
                    RecipientRowId(row_id.unwrap_or_default()),
                );
                people.known.insert(
                    id,
                    Known { source_id, row, digest, is_own: *is_own, is_erased: *is_erased, is_listed: false },
                );
            }
        }
        people.compare(run, listed, review).await;
        people.check_identities(run, review).await?;
        Ok(people)
    }

    async fn compare(
        &mut self,
        run: &Run,
        Listed { mut items, removed, is_whole }: Listed<Person>,
        review: &mut Review,
    ) {
        for known in self.known.values().filter(|known| known.source_id.is_some() && !known.is_erased) {
            review.owns(Owned::People, 1);
            review.owns(Owned::Addresses, known.digest[1..3].iter().filter(|hash| **hash != BLANK).count());
        }
        // Of two people with one id, it stays with the one who had it.
        items.sort_by_cached_key(|one| {
            self.known.get(&*one.id).is_none_or(|known| known.source_id.as_ref() != Some(&one.source_id))
        });
        let mut taken = HashSet::new();
        for (place, person) in items.iter_mut().enumerate() {
            tokio::task::coop::consume_budget().await;
            let id = self.known.get_key_value(&*person.id).map_or_else(|| person.id.clone(), |(id, _)| id.clone());
            let known = self.known.get_mut(&id);
            let is_current = known.as_ref().is_some_and(|known| known.source_id.is_some());
            if known.as_ref().is_some_and(|known| known.is_erased) {
                continue;
            } else if person.role == Role::Unknown && !is_current {
                // With several organisations, they may only be in another.
                if run.connector.request.settings.organisations.is_empty() {
                    review.warn(Phrase::new("sync-no-role").with("id", id));
                }
                continue;
            } else if !taken.insert(id.clone()) {
                review.warn(Phrase::new("sync-id-twice").with("id", id));
                continue;
            }
            let before = known.as_ref().map(|known| known.digest).unwrap_or_default();
            let digest = keep_differences(run, person, before, review);
            if (0..2).all(|field| ![BLANK, digest[field]].contains(&before[field]) && digest[field] != BLANK) {
                review.loses(Owned::Identities, &id);
            }
            self.ids.insert(person.source_id.clone(), id);
            let is_same = known
                .as_ref()
                .is_some_and(|known| known.source_id.as_ref() == Some(&person.source_id) && digest == before);
            let is_known = known.map(|known| known.is_listed = true).is_some();
            if !is_same {
                review.count(if is_current { SyncChange::PeopleChanged } else { SyncChange::PeopleAdded }, 1);
                self.writes.push(Write { place, digest, is_known });
            }
        }
        self.listed = if self.writes.is_empty() { Vec::new() } else { items };
        let removed = HashSet::<SourceId>::from_iter(removed);
        for (id, known) in self.known.iter().filter(|(_, known)| !known.is_listed && !known.is_erased) {
            let Some(source_id) = &known.source_id else { continue };
            let has_another_id = self.ids.contains_key(source_id);
            if review.may_remove && (is_whole || has_another_id || removed.contains(source_id)) {
                review.loses(Owned::People, id);
                self.leavers.insert(id.clone());
            } else if !has_another_id {
                self.ids.insert(source_id.clone(), id.clone());
            }
        }
        review.count(SyncChange::PeopleRemoved, self.leavers.len());
    }

    /// Two sources give one person only if they agree about who that is.
    async fn check_identities(&self, run: &Run, review: &mut Review) -> Result<()> {
        review.owns(Owned::Identities, self.ids.len());
        let new =
            Vec::from_iter(self.writes.iter().filter(|write| !write.is_known).map(|write| &self.listed[write.place]));
        for people in new.chunks(RECIPIENTS_IN_A_CHUNK) {
            let people = HashMap::<_, _>::from_iter(people.iter().map(|person| (person.recipient_id(), person)));
            let ids = Vec::from_iter(people.keys());
            for row in store::recipients::find(&mut run.engine.store.reader(), &ids)
                .await?
                .into_iter()
                .filter(|row| !row.deleted)
            {
                let stored = Recipient::unseal(&run.engine.vault, row)?;
                if is_somebody_else(&stored, &people[&stored.platform_id].change()) {
                    review.loses(Owned::Identities, &stored.platform_id);
                }
            }
        }
        Ok(())
    }

    #[crate::boxed]
    pub async fn store(&mut self, run: &Run) -> Result<()> {
        let (engine, own) = (&run.engine, run.engine.organisation_id());
        let listed = std::mem::take(&mut self.listed);
        for writes in std::mem::take(&mut self.writes).chunks(RECIPIENTS_IN_A_CHUNK) {
            let writes = Vec::from_iter(
                writes.iter().map(|write| (listed[write.place].recipient_id(), listed[write.place].change(), write)),
            );
            let rows = transact!(engine, |tx| {
                run.hold_lease(tx, writes.len()).await?;
                // Somebody who was erased since the plan was made stays erased.
                let keys =
                    BTreeSet::from_iter(writes.iter().filter(|(.., write)| write.is_known).map(|(id, ..)| (own, id)));
                let stored = store::recipients::lock(tx, &Vec::from_iter(keys)).await?.into_iter();
                let erased = Vec::from_iter(stored.filter(|row| row.deleted).map(|row| row.platform_id));
                let writes = Vec::from_iter(writes.iter().filter(|(id, ..)| !erased.contains(id)));
                let references: Vec<RecipientRef<'_>> =
                    writes.iter().map(|(id, change, _)| ((own, id), Some(change))).collect();
                let saved = upsert_recipients(&engine.vault, tx, &references, engine.now()).await?;
                let (mut rows, mut only_guardians, mut learners) = (Vec::new(), Vec::new(), Vec::new());
                for (id, _, Write { place, digest, .. }) in &writes {
                    let (person, recipient) = (&listed[*place], saved.get((own, id)));
                    let is_new = saved.new.contains(&recipient.id);
                    only_guardians.extend((is_new && person.role == Role::Guardian).then_some(recipient.id));
                    learners.extend((recipient.only_guardian && person.role == Role::Learner).then_some(recipient.id));
                    rows.push(SyncedRow {
                        key: person.id.to_string(),
                        source_id: Some(person.source_id.to_string()),
                        row_id: Some(recipient.id.0),
                        is_own: is_new || self.known.get(&*person.id).is_some_and(|known| known.is_own),
                        digest: Some(digest.concat()),
                        ..SyncedRow::default()
                    });
                }
                guardians::set_only_guardian(tx, &only_guardians, true).await?;
                guardians::set_only_guardian(tx, &learners, false).await?;
                synced::save(tx, run.id(), Kind::Person, &rows).await?;
                Ok(rows)
            })?;
            for SyncedRow { source_id, row_id, is_own, .. } in rows {
                let row = RecipientRowId(row_id.unwrap_or_default());
                self.known.insert(
                    self.ids[&*source_id.unwrap_or_default()].clone(),
                    Known {
                        source_id: None,
                        row,
                        digest: Digest::default(),
                        is_own,
                        is_erased: false,
                        is_listed: true,
                    },
                );
            }
        }
        Ok(())
    }

    #[crate::boxed]
    pub async fn store_leavers(&self, run: &Run) -> Result<()> {
        for ids in Vec::from_iter(&self.leavers).chunks(RECIPIENTS_IN_A_CHUNK) {
            let row = |id: &&Id| {
                let Known { is_own, digest, .. } = self.known[*id];
                SyncedRow { key: id.to_string(), is_own, digest: Some(digest.concat()), ..SyncedRow::default() }
            };
            let rows = Vec::from_iter(ids.iter().map(row));
            transact!(run.engine, |tx| {
                run.hold_lease(tx, ids.len()).await?;
                let mut own = Vec::from_iter(
                    ids.iter().map(|id| &self.known[*id]).filter(|known| known.is_own).map(|known| known.row),
                );
                let members = HashSet::<_>::from_iter(
                    store::groups::memberships(tx, &own).await?.into_iter().map(|(member, _)| member),
                );
                own.retain(|row| !members.contains(row));
                guardians::set_only_guardian(tx, &own, true).await?;
                Ok(synced::save(tx, run.id(), Kind::Person, &rows).await?)
            })?;
        }
        Ok(())
    }
}

/// Leaves in the person's change only what the source has changed, normalised. Returns the new digest.
///
/// A blank field clears only a value that this source gave. An invalid one is left out, and warned of at each sync.
fn keep_differences(run: &Run, person: &mut Person, before: Digest, review: &mut Review) -> Digest {
    let mut change = person.change();
    let (mut digest, mut locale) = (before, change.locale.map(ToString::to_string));
    let RecipientChange { name, email, phone, time_zone, .. } = &mut change;
    for (field, hash) in [name, email, phone, time_zone, &mut locale].into_iter().zip(&mut digest) {
        let hashed =
            |text: &String| *run.engine.vault.hash(Purpose::Synced, text).first_chunk().expect("a hash is longer");
        match field.given().map_or(BLANK, hashed) {
            new if new != *hash && !field.is_keep() => *hash = new,
            _ => *field = Patch::Keep,
        }
    }
    if locale.is_keep() {
        change.locale = Patch::Keep;
    }
    if person.role != Role::Unknown {
        digest[ROLE] = if person.role == Role::Learner { LEARNER } else { BLANK };
    }
    let mut faults = Faults::default();
    if digest != before {
        normalise::change(&mut change, run.engine.catalogue().settings.phone_region, "", &mut faults);
    }
    for Fault { pointer, detail } in faults {
        let Some(place) = FIELDS.iter().position(|field| field.as_str() == &pointer[1..]) else { continue };
        let RecipientChange { name, email, phone, time_zone, .. } = &mut change;
        (*[name, email, phone, time_zone][place], digest[place]) = (Patch::Keep, before[place]);
        review.warn(
            Phrase::new("sync-bad-field")
                .with("id", &person.id)
                .nest("field", FIELDS[place].label())
                .nest("fault", detail),
        );
    }
    for _ in [&change.email, &change.phone].into_iter().filter(|field| **field == Patch::Clear) {
        review.loses(Owned::Addresses, &person.id);
    }
    person.set_change(&change);
    digest
}

fn is_somebody_else(stored: &Recipient, change: &RecipientChange) -> bool {
    // Systems differ in which name comes first.
    let words =
        |name: &str| BTreeSet::from_iter(name.split([' ', ',']).map(search_key).filter(|word| !word.is_empty()));
    let is_same_name =
        |(one, other): (&str, &String)| search_key(one) == search_key(other) || words(one) == words(other);
    let differs = |channel, given: &Patch<String>| {
        stored.address(channel).zip(given.given()).is_some_and(|(one, other)| !one.eq_ignore_ascii_case(other))
    };
    !stored.name.as_deref().zip(change.name.given()).is_none_or(is_same_name)
        || differs(Channel::Email, &change.email)
        || differs(Channel::Sms, &change.phone)
}
