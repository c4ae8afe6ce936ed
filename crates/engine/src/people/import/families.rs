//! Decides who each guardian in a roster is. A roster gives them no id.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use domain::text::search_key;
use domain::wire::guardian::GuardianEntry;
use domain::wire::roster::Imported;
use domain::{Channel, Language, OrganisationId, Phrase, PlatformId, limits};
use roster::GuardianCells;
use store::guardians::LinkRow;
use store::{Hash, Reader};

use super::rows::ReadRow;
use crate::people::{NewLink, Recipient, load_people, load_recipients};
use crate::{Purpose, Result, Vault};

/// A guardian's name, as it is compared, and the hashes of their addresses.
#[derive(Clone, Default)]
struct Details {
    name: String,
    /// A mail address, and a phone.
    addresses: [Option<Hash>; 2],
}

impl Details {
    fn of_cells(vault: &Vault, organisation: OrganisationId, GuardianCells { change, .. }: &GuardianCells) -> Self {
        Self {
            name: change.name.given().map(|name| search_key(name)).unwrap_or_default(),
            addresses: [&change.email, &change.phone]
                .map(|address| Some(vault.hash_address(organisation, address.given()?))),
        }
    }

    fn of(vault: &Vault, recipient: &Recipient) -> Self {
        Self {
            name: recipient.name.as_deref().map(search_key).unwrap_or_default(),
            addresses: [Channel::Email, Channel::Sms].map(|channel| recipient.address_hash(vault, channel)),
        }
    }

    fn shares_an_address(&self, other: &Self) -> bool {
        self.addresses.iter().any(|address| address.is_some() && other.addresses.contains(address))
    }

    /// Two people of one name may share the office's number, but then their mail addresses differ.
    fn contradicts(&self, other: &Self) -> bool {
        self.addresses.iter().zip(&other.addresses).any(|(one, other)| one.is_some() && other.is_some() && one != other)
    }

    /// Offices fill in one number for many families, so an address alone says nothing.
    fn keys(&self) -> impl Iterator<Item = (String, Hash)> {
        let is_named = !self.name.is_empty() && !roster::is_only_a_relation(&self.name);
        self.addresses.iter().flatten().filter(move |_| is_named).map(|address| (self.name.clone(), address.clone()))
    }
}

/// One of a learner's stored or planned guardians.
struct Linked {
    id: PlatformId,
    details: Details,
    link: LinkRow,
}

#[derive(Default)]
pub(super) struct Families {
    /// Who has each name and address.
    known: HashMap<(String, Hash), Vec<(PlatformId, Details)>>,
    /// The first guardian of the file who has each address, and their learner.
    holders: HashMap<Hash, (PlatformId, PlatformId)>,
    /// The addresses that guardians of different families have, each with two of their learners.
    shared: BTreeMap<Hash, (PlatformId, PlatformId)>,
    /// Each learner's guardians.
    linked: HashMap<PlatformId, Vec<Linked>>,
    counts: Imported,
}

impl Families {
    /// A dry run stores nothing, so it must remember what its earlier rows would have made.
    pub async fn plan(
        &mut self,
        vault: &Vault,
        db: &mut Reader,
        rows: &[ReadRow],
        is_dry_run: bool,
    ) -> Result<Vec<NewLink>> {
        if !is_dry_run {
            (self.known, self.linked) = Default::default();
        }
        let own = db.organisation();
        let guardians = rows.iter().filter_map(|row| Some((&row.id, &row.family.as_ref()?.guardians)));
        let families = Vec::from_iter(guardians.filter(|(_, all)| !all.is_empty()));
        let addresses = families
            .iter()
            .flat_map(|(_, all)| *all)
            .flat_map(|one| Details::of_cells(vault, own, one).addresses)
            .flatten();
        let addresses = Vec::from_iter(HashSet::<Hash>::from_iter(addresses));
        self.load(vault, db, Vec::from_iter(families.iter().map(|(id, _)| *id)), &addresses).await?;

        let mut links = Vec::new();
        for (learner, all) in families {
            let (mut taken, mut held) = (vec![learner.clone()], Vec::new());
            for cells in all {
                let details = Details::of_cells(vault, own, cells);
                let (id, is_new) = self.identify(vault, own, learner, &details, &taken);
                taken.push(id.clone());
                held.extend(details.addresses.iter().flatten().map(|address| (address.clone(), id.clone())));
                if self.link(learner, &id, details) {
                    self.counts.guardians_created += u32::from(is_new);
                    let GuardianCells { change, relation } = cells.clone();
                    links.push((learner.clone(), GuardianEntry { id, relation, change }));
                }
            }
            for (address, id) in held {
                let (holder, other) = self.holders.entry(address.clone()).or_insert((id, learner.clone()));
                if !taken.contains(holder) {
                    self.shared.entry(address).or_insert((other.clone(), learner.clone()));
                }
            }
        }
        Ok(links)
    }

    async fn load(
        &mut self,
        vault: &Vault,
        db: &mut Reader,
        mut learners: Vec<&PlatformId>,
        addresses: &[Hash],
    ) -> Result<()> {
        learners.retain(|id| !self.linked.contains_key(*id));
        let learners = store::recipients::find(db, &learners).await?.into_iter();
        let learners: HashMap<_, _> = learners.map(|row| (row.id, row.platform_id)).collect();
        let links = store::guardians::of_learners(db, &Vec::from_iter(learners.keys().copied())).await?;
        let mut ids = Vec::from_iter(links.iter().map(|link| link.guardian));
        let people = load_people(db, &ids).await?;
        ids.extend(store::recipients::addresses::holders(db, addresses).await?);
        let recipients = load_recipients(vault, db, &ids).await?;
        for link in links {
            let details = recipients.get(&link.guardian).map(|one| Details::of(vault, one)).unwrap_or_default();
            let linked = Linked { id: people[&link.guardian].id.clone(), details, link };
            self.linked.entry(learners[&linked.link.learner].clone()).or_default().push(linked);
        }
        for recipient in recipients.values() {
            self.remember(&recipient.platform_id, &Details::of(vault, recipient));
        }
        Ok(())
    }

    /// Returns the guardian's id, and whether it is new. `taken` are the ids that this row already has.
    fn identify(
        &self,
        vault: &Vault,
        organisation: OrganisationId,
        learner: &PlatformId,
        details: &Details,
        taken: &[PlatformId],
    ) -> (PlatformId, bool) {
        let own = || self.linked.get(learner).into_iter().flatten().filter(|one| !taken.contains(&one.id));
        let by_name = |one: &&Linked| !details.name.is_empty() && one.details.name == details.name;
        // Another spelling of the name must not bring back somebody whom staff removed.
        let by_address = |one: &&Linked| {
            one.details.shares_an_address(details)
                && (one.link.ended_by_staff || one.details.name.is_empty() || details.name.is_empty())
        };
        let of_the_learner = own().find(by_name).or_else(|| own().find(by_address)).map(|one| &one.id);
        let of_a_sibling = || {
            let namesakes = details.keys().filter_map(|key| self.known.get(&key)).flatten();
            namesakes.filter(|(_, known)| !known.contradicts(details)).map(|(id, _)| id).find(|id| !taken.contains(id))
        };
        if let Some(id) = of_the_learner.or_else(of_a_sibling) {
            return (id.clone(), false);
        }
        // The same row gives the same id, so an erased guardian is still the one whom staff removed.
        let nameless = details
            .addresses
            .iter()
            .flatten()
            .next()
            .filter(|_| details.name.is_empty())
            .map(hex::encode)
            .unwrap_or_default();
        let id = |number: usize| {
            let hash = vault
                .hash(Purpose::GuardianId, &format!("{organisation} {learner} {} {nameless} {number}", details.name));
            format!("guardian-{}", hex::encode(&hash[..8])).parse().expect("it is a valid id")
        };
        ((0..).map(id).find(|id| !taken.contains(id)).expect("the numbers do not end"), true)
    }

    /// Returns `false` if staff have removed this link.
    fn link(&mut self, learner: &PlatformId, id: &PlatformId, details: Details) -> bool {
        let own = self.linked.entry(learner.clone()).or_default();
        let before = own.iter().position(|one| one.id == *id);
        if before.is_some_and(|at| own[at].link.ended_by_staff) {
            self.counts.links_refused += 1;
            return false;
        }
        self.counts.links_created += u32::from(!before.is_some_and(|at| own.remove(at).link.is_in_force()));
        own.push(Linked { id: id.clone(), details: details.clone(), link: LinkRow::default() });
        self.remember(id, &details);
        true
    }

    fn remember(&mut self, id: &PlatformId, details: &Details) {
        for key in details.keys() {
            let namesakes = self.known.entry(key).or_default();
            if namesakes.iter().all(|(known, _)| known != id) {
                namesakes.push((id.clone(), details.clone()));
            }
        }
    }

    pub fn add_to(self, mut imported: Imported, language: Language) -> Imported {
        let warning = |(one, other)| {
            i18n::say(language, &Phrase::new("roster-shared-address").with("one", one).with("other", other))
        };
        imported
            .warnings
            .extend(BTreeSet::from_iter(self.shared.into_values()).into_iter().take(limits::FAULTS).map(warning));
        let Imported { guardians_created, links_created, links_refused, .. } = self.counts;
        Imported { guardians_created, links_created, links_refused, ..imported }
    }
}
