//! Setting, adding, removing and listing a learner's guardians.

use domain::address::Source;
use domain::view::family::Family;
use domain::wire::Page;
use domain::wire::guardian::{Guardian, GuardianEntry, GuardianList};
use domain::{Actor, AuditAction, Faults, Loose, Permission, Phrase, PlatformId, Problem, check_name, limits};
use store::guardians::{self, LinkRow};

use crate::delivery::end_links;
use crate::people::{add_links, known_recipient, learners_of, load_recipients, no_recipient, normalise};
use crate::{Caller, Engine, Result, audit, random_token};

impl Engine {
    #[crate::boxed]
    pub async fn guardians(&self, caller: &Caller, id: &PlatformId) -> Result<Page<Guardian>> {
        Ok(Page { items: self.family(caller, id).await?.guardians, next: None })
    }

    #[crate::boxed]
    pub async fn family(&self, caller: &Caller, id: &PlatformId) -> Result<Family> {
        self.require(caller, Permission::ReadRecipients)?;
        self.family_of(id).await
    }

    async fn family_of(&self, id: &PlatformId) -> Result<Family> {
        let (learner, db) = (known_recipient(&self.store, &self.vault, id).await?, &mut self.store.reader());
        let mut links = guardians::of_learners(db, &[learner.id]).await?;
        links.sort_by_key(|link| link.guardian);
        let all = load_recipients(&self.vault, db, &Vec::from_iter(links.iter().map(|link| link.guardian))).await?;
        let describe = |link: &LinkRow| {
            let guardian = all.get(&link.guardian)?;
            let (relation, shares) = (link.relation.clone(), guardian.channels_shared_with(&learner));
            Some(Guardian { recipient: guardian.to_wire(false), relation, shares })
        };
        Ok(Family {
            guardians: links.iter().filter(|link| link.is_in_force()).filter_map(describe).collect(),
            removed: links.iter().filter(|link| link.ended_by_staff).filter_map(describe).collect(),
            learners: learners_of(db, learner.id).await?,
        })
    }

    /// For the platform. It creates the learner if the id is unknown.
    #[crate::boxed]
    pub async fn set_guardians(
        &self,
        caller: &Caller,
        id: &PlatformId,
        list: Loose<GuardianList>,
    ) -> Result<Page<Guardian>> {
        self.require(caller, Permission::WriteRecipients)?;
        let Loose { value: GuardianList { guardians: mut entries }, mut faults } = list;
        if entries.len() > limits::GUARDIANS {
            return Err(too_many());
        }
        for index in 0..entries.len() {
            if entries[..index].iter().any(|earlier| earlier.id == entries[index].id) {
                faults.add(format!("/guardians/{index}/id"), Phrase::new("fault-repeated"));
            }
            self.check_guardian(id, &mut entries[index], &format!("/guardians/{index}"), &mut faults);
        }
        faults.into_result()?;

        let (learner, now) = (self.find_or_create_recipient(id).await?.id, self.now());
        let links = Vec::from_iter(entries.into_iter().map(|entry| (id.clone(), entry)));
        transact!(self, |tx| {
            store::recipients::lock_one(tx, learner).await?;
            let kept = add_links(&self.vault, tx, &links, Source::Platform, now).await?;
            let mut gone = guardians::of_learners(tx, &[learner]).await?;
            gone.retain(|link| link.is_in_force() && !kept.contains(&(learner, link.guardian)));
            end_links(&self.vault, &self.catalogue(), tx, &gone, false, now).await
        })?;
        Ok(Page { items: self.family_of(id).await?.guardians, next: None })
    }

    /// For staff. Without an id it makes a new recipient. It also restores a link that staff removed.
    #[crate::boxed]
    pub async fn add_guardian(&self, caller: &Caller, id: &PlatformId, mut fields: domain::Object) -> Result<()> {
        let (actor, learner) =
            (self.require(caller, Permission::WriteRecipients)?, known_recipient(&self.store, &self.vault, id).await?);
        let is_known = fields.contains_key("id");
        fields.entry("id").or_insert_with(|| format!("guardian-{}", &random_token()[..12]).into());
        let Loose { value: mut entry, mut faults } = Loose::<GuardianEntry>::parse(fields.into());
        self.check_guardian(id, &mut entry, "", &mut faults);
        if is_known && known_recipient(&self.store, &self.vault, &entry.id).await.is_err() {
            faults.add("/id", Phrase::new("fault-no-recipient"));
        } else if !is_known && entry.change.name.given().is_none() {
            faults.add("/name", Phrase::new("fault-required"));
        }
        faults.into_result()?;
        let link = [(id.clone(), entry)];
        transact!(self, |tx| {
            store::recipients::lock_one(tx, learner.id).await?.ok_or_else(|| no_recipient(id))?;
            add_links(&self.vault, tx, &link, Source::Staff, self.now()).await?;
            if guardians::of_learners(tx, &[learner.id]).await?.iter().filter(|link| link.is_in_force()).count()
                > limits::GUARDIANS
            {
                return Err(too_many());
            }
            audit(tx, self.now(), actor, AuditAction::GuardianAdded, format!("{id} {}", link[0].1.id)).await
        })
    }

    /// For staff. No import, and no call of the platform, restores the link.
    #[crate::boxed]
    pub async fn remove_guardian(&self, caller: &Caller, id: &PlatformId, guardian: &PlatformId) -> Result<()> {
        let actor = self.require(caller, Permission::WriteRecipients)?;
        self.end_link(actor, id, guardian, true).await
    }

    pub(crate) async fn end_link(
        &self,
        actor: Actor,
        id: &PlatformId,
        guardian: &PlatformId,
        by_staff: bool,
    ) -> Result<()> {
        let learner = known_recipient(&self.store, &self.vault, id).await?.id;
        let row = known_recipient(&self.store, &self.vault, guardian).await?.id;
        transact!(self, |tx| {
            store::recipients::lock_one(tx, learner).await?;
            let link = guardians::of_learners(tx, &[learner]).await?.into_iter().find(|link| link.guardian == row);
            // A second press, and a link that the platform ended meanwhile, end the same way.
            let link = link.unwrap_or(LinkRow { learner, guardian: row, ..LinkRow::default() });
            if !link.ended_by_staff && (by_staff || link.is_in_force()) {
                end_links(&self.vault, &self.catalogue(), tx, &[link], by_staff, self.now()).await?;
                audit(tx, self.now(), actor, AuditAction::GuardianRemoved, format!("{id} {guardian}")).await?;
            }
            Ok(())
        })
    }

    fn check_guardian(&self, learner: &PlatformId, entry: &mut GuardianEntry, at: &str, faults: &mut Faults) {
        normalise::change(&mut entry.change, self.catalogue().settings.phone_region, at, faults);
        entry.relation = entry.relation.take().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        faults.check(format!("{at}/relation"), entry.relation.as_deref().map_or(Ok(()), check_name));
        if entry.id == *learner {
            faults.add(format!("{at}/id"), Phrase::new("fault-own-guardian"));
        }
    }
}

fn too_many() -> Problem {
    Problem::invalid_at("/guardians", Phrase::new("fault-too-many").count("max", limits::GUARDIANS))
}
