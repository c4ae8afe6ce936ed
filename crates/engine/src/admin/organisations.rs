//! Making, reading, suspending and deleting organisations.

mod usage;

use domain::text::search_key;
use domain::view::install::Choices;
use domain::view::organisation::OrganisationSummary;
use domain::wire::organisation::{OrganisationFilter, OrganisationRequest};
use domain::wire::{Page, Stored, organisation as wire, page_size};
use domain::{AuditAction, Channel, Code, Loose, OrganisationId, Permission, Phrase, Problem, check_name};
use store::organisations::OrganisationRow;

use super::install::settings::{normalise, stored_choices};
use super::staff::roles_in_force;
use crate::catalogue::{Organisation, QUOTAS, no_organisation};
use crate::{Caller, Engine, Result, audit, zone_name};

impl Engine {
    #[crate::boxed]
    pub async fn save_organisation(
        &self,
        caller: &Caller,
        key: &Code,
        request: Loose<OrganisationRequest>,
    ) -> Result<Stored<wire::Organisation>> {
        self.write_organisation(caller, key, request, false).await
    }

    /// For the console's form, where an existing key is an error and must not change that organisation.
    #[crate::boxed]
    pub async fn add_organisation(
        &self,
        caller: &Caller,
        key: &str,
        mut request: Loose<OrganisationRequest>,
    ) -> Result<wire::Organisation> {
        let key = request.faults.check("/key", key.trim().parse()).unwrap_or_default();
        Ok(self.write_organisation(caller, &key, request, true).await?.value)
    }

    async fn write_organisation(
        &self,
        caller: &Caller,
        key: &Code,
        request: Loose<OrganisationRequest>,
        must_be_new: bool,
    ) -> Result<Stored<wire::Organisation>> {
        let (actor, now, catalogue) = (self.require(caller, Permission::ManageInstall)?, self.now(), self.catalogue());
        let Loose { value: request, mut faults } = request;
        let default = catalogue.of(OrganisationId::DEFAULT);
        match request.name.as_deref().map(str::trim) {
            None if catalogue.named(key).is_ok() => {}
            name => drop(faults.check("/name", check_name(name.unwrap_or_default()))),
        }
        if request.suspended == Some(true) && *key == default.row.key {
            faults.add("/suspended", Phrase::new("fault-default-stays"));
        }
        for channel in request.daily_quotas.iter().flat_map(|quotas| quotas.keys()).filter(|one| !one.is_external()) {
            let external = Vec::from_iter(Channel::EXTERNAL.iter().map(|one| one.as_str()));
            faults.add(
                format!("/daily_quotas/{channel}"),
                Phrase::new("fault-one-of").with("words", external.join(", ")),
            );
        }
        normalise(with_changes(default.settings.choices(), &request), &mut faults);
        faults.into_result()?;

        let created = transact!(self, |tx| {
            store::settings::lock(tx).await?;
            let created = store::organisations::find(tx, key).await?.is_none();
            match created {
                true => store::organisations::add(tx, key, now).await?,
                false if must_be_new => return Err(Problem::invalid_at("/key", Phrase::new("fault-taken"))),
                false => {}
            }
            let before = store::organisations::find(tx, key).await?.ok_or_else(Problem::internal)?;
            let (name, suspended) = (
                request.name.as_ref().unwrap_or(&before.name).trim().to_owned(),
                request.suspended.unwrap_or(before.suspended),
            );
            store::organisations::update(tx, &OrganisationRow { name, suspended, ..before.clone() }).await?;
            let switch = if suspended { AuditAction::OrganisationSuspended } else { AuditAction::OrganisationResumed };
            tx.switch_to(OrganisationId::DEFAULT);
            audit(
                tx,
                now,
                actor,
                if suspended == before.suspended { AuditAction::OrganisationSaved } else { switch },
                key,
            )
            .await?;

            tx.switch_to(before.id);
            store::settings::revise(tx).await?;
            if let Some(quotas) = &request.daily_quotas {
                store::settings::set(tx, QUOTAS, quotas).await?;
                let zone = &catalogue.get(before.id).unwrap_or(default).settings.zone;
                crate::delivery::count_what_was_sent(tx, quotas.keys().copied().collect(), zone, now).await?;
            }
            let mut stored = match created {
                true => Choices { retention: None, requires_second_factor: false, ..default.settings.choices() },
                false => stored_choices(tx).await?,
            };
            let new = normalise(with_changes(stored.clone(), &request), &mut Default::default());
            self.within(before.id).change_choices(tx, &mut stored, &new, actor, now).await?;
            Ok(created)
        })?;
        Ok(Stored { value: describe(self.refresh_catalogue().await?.named(key)?), created })
    }

    /// Oldest first.
    pub fn organisations(
        &self,
        caller: &Caller,
        filter: Loose<OrganisationFilter>,
    ) -> Result<Page<wire::Organisation>> {
        self.require_overview(caller)?;
        let catalogue = self.catalogue();
        let Page { items, next } = page_of(catalogue.organisations(), filter)?;
        Ok(Page { items: items.into_iter().map(describe).collect(), next })
    }

    pub fn organisation(&self, caller: &Caller, key: &str) -> Result<wire::Organisation> {
        Ok(describe(&self.readable_organisation(caller, key)?.catalogue()))
    }

    /// The organisations in which a staff member may work, without their figures.
    #[crate::boxed]
    pub async fn own_organisations(
        &self,
        caller: &Caller,
        filter: Loose<OrganisationFilter>,
    ) -> Result<Page<OrganisationSummary>> {
        let (held, catalogue) = (roles_in_force(&mut self.store.reader(), caller.staff()?).await?, self.catalogue());
        let is_theirs =
            |one: &&Organisation| caller.manages_install() || held.iter().any(|row| row.organisation == one.id());
        let Page { items, next } = page_of(catalogue.organisations().filter(is_theirs), filter)?;
        let summary = |one: &Organisation| OrganisationSummary {
            key: one.row.key.clone(),
            name: one.name().to_owned(),
            suspended: one.is_suspended(),
            figures: None,
        };
        Ok(Page { items: items.into_iter().map(summary).collect(), next })
    }

    /// Its keys, roles and links stop working at once, and its key is free again. A chore then removes its data.
    #[crate::boxed]
    pub async fn delete_organisation(&self, caller: &Caller, key: &Code) -> Result<()> {
        let (actor, now) = (self.require(caller, Permission::ManageInstall)?, self.now());
        transact!(self, |tx| {
            store::settings::lock(tx).await?;
            let row = store::organisations::find(tx, key).await?.ok_or_else(|| no_organisation(key))?;
            if row.id.is_default() {
                return Err(Problem::conflict(Phrase::new("problem-default-stays")));
            }
            tx.switch_to(row.id);
            store::settings::revise(tx).await?;
            store::organisations::update(tx, &OrganisationRow { deleted_at: Some(now), ..row }).await?;
            self.remove_all_roles(tx).await?;
            tx.switch_to(OrganisationId::DEFAULT);
            audit(tx, now, actor, AuditAction::OrganisationDeleted, key).await
        })?;
        self.refresh_catalogue().await.map(drop)
    }

    /// Reading about all organisations is also allowed to a `read` key for all, as a billing system would have.
    fn require_overview(&self, caller: &Caller) -> Result<()> {
        self.require(caller, if caller.spans_install { Permission::ReadHistory } else { Permission::ManageInstall })
            .map(drop)
    }

    /// An organisation's own administrator may read only their own.
    fn readable_organisation(&self, caller: &Caller, key: &str) -> Result<Self> {
        let catalogue = self.catalogue();
        if caller.spans_install || *catalogue.row.key != *key {
            self.require_overview(caller)?;
        } else {
            self.require(caller, Permission::ManageSettings)?;
        }
        Ok(self.within(catalogue.named(key)?.id()))
    }
}

fn with_changes(mut choices: Choices, request: &OrganisationRequest) -> Choices {
    let mut region = Some(choices.phone_region);
    request.phone_region.apply(&mut region);
    request.retention.apply(&mut choices.retention);
    Choices {
        locale: request.locale.clone().unwrap_or(choices.locale),
        time_zone: request.time_zone.clone().unwrap_or(choices.time_zone),
        phone_region: region.unwrap_or_default(),
        languages: request.languages.clone().unwrap_or(choices.languages),
        ..choices
    }
}

fn page_of<'a>(
    all: impl Iterator<Item = &'a Organisation>,
    filter: Loose<OrganisationFilter>,
) -> Result<Page<&'a Organisation>> {
    let Loose { value: OrganisationFilter { search, limit, cursor }, mut faults } = filter;
    let size = faults.check("/limit", page_size(limit)).unwrap_or_default();
    let last =
        cursor.and_then(|cursor| faults.check("/cursor", cursor.parse().map_err(|_| Phrase::new("fault-cursor"))));
    faults.into_result()?;
    let part = search_key(&search.unwrap_or_default());
    let matches = |one: &&Organisation| [&*one.row.key, one.name()].iter().any(|name| search_key(name).contains(&part));
    let found = all.filter(|one| Some(one.id()) > last).filter(matches).take(size as usize + 1);
    Ok(Page::cut(found.collect(), size, |one| one.id().to_string()))
}

fn describe(organisation: &Organisation) -> wire::Organisation {
    let Organisation { row, settings, .. } = organisation;
    wire::Organisation {
        key: row.key.clone(),
        name: organisation.name().to_owned(),
        locale: settings.locale.clone(),
        time_zone: zone_name(&settings.zone),
        phone_region: settings.phone_region.map(|region| region.as_ref().to_owned()),
        languages: settings.languages.clone(),
        retention: settings.retention,
        daily_quotas: settings.quotas.clone(),
        suspended: organisation.is_suspended(),
        created_at: row.created_at,
    }
}
