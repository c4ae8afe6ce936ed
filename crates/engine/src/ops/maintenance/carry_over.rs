//! After a restore, copies from the newer database the preferences, erasures and revocations made since the backup.
//!
//! That database may be damaged, so each part is read separately, and a failed part does not stop the others.

use crate::catalogue::SIGNING;
use domain::wire::organisation::OrganisationRequest;
use std::collections::{HashMap, HashSet};
use store::access::roles::{self, RolesRow};

use domain::preferences::Preferences;
use domain::{OrganisationId, Permission, PlatformId, SuppressionId};
use store::maintenance::newer::{self, Choices};
use store::recipients::{RecipientRowId, addresses};
use store::suppressions::SuppressionRow;
use store::{Hash, Json, Location, Reader, Store};

use crate::people::Recipient;
use crate::{Caller, Engine, Purpose, Result, isolate};

const ROWS_AT_ONCE: u32 = 1_000;

#[derive(Default)]
pub struct CarriedOver {
    pub erasures: u64,
    /// Recipients whose preferences or corrected addresses changed.
    pub choices: u64,
    pub suppressions: u64,
    pub revoked_keys: u64,
    /// The other database was in fact older than the restored database.
    pub was_older: bool,
    /// The parts that could not be read completely.
    pub unread: Vec<&'static str>,
}

#[derive(Debug, thiserror::Error)]
pub enum CarryError {
    #[error(transparent)]
    Open(#[from] store::OpenError),
    #[error("it belongs to another install")]
    AnotherInstall,
    #[error(transparent)]
    Failed(#[from] domain::Problem),
}

struct Carrier<'a> {
    engine: &'a Engine,
    caller: &'a Caller,
    from: Reader,
    /// False if `from` is older, as when a later backup is restored over an earlier one. Only restrictions apply then.
    is_newer: bool,
    has_addresses: bool,
    /// The organisations that both databases have. Those made after the backup are lost with their data.
    shared: HashSet<OrganisationId>,
    done: CarriedOver,
}

impl Engine {
    /// Only reads `newer`, and is safe to repeat. Unless `known_to_be_newer`, compares the databases' latest changes.
    #[crate::boxed]
    pub async fn carry_over(
        &self,
        caller: &Caller,
        newer: &Location,
        known_to_be_newer: bool,
    ) -> std::result::Result<CarriedOver, CarryError> {
        self.require(caller, Permission::ManageInstall)?;
        let store = Store::open_as_it_is(newer).await?;
        let carried = self.carry_from(caller, store.reader(), known_to_be_newer).await;
        store.close().await;
        carried
    }

    async fn carry_from(
        &self,
        caller: &Caller,
        mut from: Reader,
        known_to_be_newer: bool,
    ) -> std::result::Result<CarriedOver, CarryError> {
        let own = &mut self.store.reader();
        let (installed_at, changed_at) = (newer::installed_at(own).await.ok(), newer::changed_at(own).await.ok());
        if newer::installed_at(&mut from).await.is_ok_and(|theirs| Some(theirs) != installed_at) {
            return Err(CarryError::AnotherInstall);
        }
        let is_newer =
            known_to_be_newer || newer::changed_at(&mut from).await.map_or(true, |theirs| Some(theirs) >= changed_at);
        let has_addresses = newer::is_after_0_1(&mut from).await.unwrap_or(true);
        let mut carrier = Carrier {
            engine: self,
            caller,
            from,
            is_newer,
            has_addresses,
            shared: [OrganisationId::DEFAULT].into(),
            done: CarriedOver::default(),
        };
        // Suppressions come after erasures, because an erasure removes some suppressions.
        let parts = [
            ("deleted and suspended organisations", carrier.organisations().await),
            ("erasures and preferences", carrier.recipients().await),
            ("removed guardians", carrier.ended_links().await),
            ("suppressions", carrier.suppressions().await),
            ("opt-outs of one-off addresses", carrier.address_opt_outs().await),
            ("revoked API keys", carrier.keys().await),
            ("staff passwords, roles and deactivations", carrier.accounts().await),
            ("deleted webhooks, alert targets and connectors", carrier.endpoints().await),
            ("removed devices and calendar feeds", carrier.addresses_and_feeds().await),
            ("ended sessions", carrier.sessions().await),
            ("settings for signing JWTs", carrier.signing_secret().await),
        ];
        let unread = parts.into_iter().filter(|(_, read)| read.is_err()).map(|(part, _)| part).collect();
        Ok(CarriedOver { unread, was_older: !is_newer, ..carrier.done })
    }
}

impl Carrier<'_> {
    /// The engine and the caller for one of the organisations that both databases have.
    fn within(&self, id: OrganisationId) -> Option<(Engine, Caller)> {
        Some((self.engine.within(id), self.caller.moved_to(id).ok()?)).filter(|_| self.shared.contains(&id))
    }

    async fn organisations(&mut self) -> Result<()> {
        let theirs = if self.has_addresses {
            store::organisations::changed_after(&mut self.from, -1).await?
        } else {
            Vec::new()
        };
        let catalogue = self.engine.refresh_catalogue().await?;
        for newer in theirs.into_iter().filter(|row| !row.id.is_default()) {
            let own = catalogue.get(newer.id).map(|own| &own.row);
            let Some(own) = own.filter(|own| own.created_at == newer.created_at && own.deleted_at.is_none()) else {
                continue;
            };
            if newer.deleted_at.is_some() {
                self.engine.delete_organisation(self.caller, &own.key).await?;
                continue;
            }
            self.shared.insert(own.id);
            if newer.suspended && !own.suspended && self.is_newer {
                let request = OrganisationRequest { suspended: Some(true), ..Default::default() };
                self.engine.save_organisation(self.caller, &own.key, request.into()).await?;
            }
        }
        Ok(())
    }

    async fn recipients(&mut self) -> Result<()> {
        let own_last = newer::last_recipient(&mut self.engine.store.reader()).await?;
        let last = newer::last_recipient(&mut self.from).await;
        let (end, mut is_whole) = (last.as_ref().unwrap_or(&own_last).0, last.is_ok());
        for first in (1..=end).step_by(ROWS_AT_ONCE as usize) {
            let ids: Vec<RecipientRowId> = (first..=end).take(ROWS_AT_ONCE as usize).map(RecipientRowId).collect();
            let (_, unread) = isolate!(ids, |ids| self.some_recipients(ids).await)?;
            is_whole &= unread.is_empty();
        }
        is_whole.then_some(()).ok_or_else(domain::Problem::internal)
    }

    async fn some_recipients(&mut self, ids: &[RecipientRowId]) -> Result<()> {
        let theirs = newer::choices(&mut self.from, ids).await?;
        let keys = Vec::from_iter(theirs.iter().map(|one| (one.organisation, &one.platform_id)));
        let own = store::recipients::by_keys(&mut self.engine.store.reader(), &keys)
            .await?
            .into_iter()
            .filter(|row| !row.deleted);
        let own: HashMap<_, _> = own.map(|row| ((row.organisation, row.platform_id.clone()), row)).collect();
        let mut corrected = self.corrected(ids).await;
        for Choices { id, organisation, platform_id, preferences, created_at, deleted } in theirs {
            let Some((engine, caller)) = self.within(organisation) else { continue };
            let mut own = own.get(&(organisation, platform_id.clone()));
            // A later creation time means that the recipient was erased and then created again.
            if own.take_if(|own| created_at > own.created_at || (deleted && created_at == own.created_at)).is_some() {
                engine.delete_recipient(&caller, &platform_id).await?;
                self.done.erasures += 1;
            }
            let corrected = corrected.remove(&id);
            if !deleted && (corrected.is_some() || preferences != own.and_then(|own| own.preferences.clone())) {
                let Json(preferences) = preferences.unwrap_or_default();
                self.adopt(&engine, &platform_id, preferences, corrected).await?;
            }
        }
        Ok(())
    }

    /// Returns the recipients with corrected addresses, except any encrypted with a data key that the backup lacks.
    async fn corrected(&mut self, ids: &[RecipientRowId]) -> HashMap<RecipientRowId, Recipient> {
        let wanted = if self.is_newer && self.has_addresses { ids } else { &[] };
        let rows = store::recipients::by_row_ids(&mut self.from, wanted).await.unwrap_or_default().into_iter();
        let corrected = rows.filter(|row| row.sealed_overridden.is_some());
        corrected.filter_map(|row| Some((row.id, Recipient::unseal(&self.engine.vault, row).ok()?))).collect()
    }

    /// Creates a recipient who is not in the backup, so that their choices apply when the platform next uses the id.
    async fn adopt(
        &mut self,
        engine: &Engine,
        id: &PlatformId,
        chosen: Preferences,
        corrected: Option<Recipient>,
    ) -> Result<()> {
        let (before, is_newer) = (engine.find_or_create_recipient(id).await?, self.is_newer);
        let change = |recipient: &mut Recipient| {
            match is_newer {
                true => recipient.preferences = chosen.clone(),
                false => recipient.preferences.opt_outs.extend(&chosen.opt_outs),
            }
            corrected.iter().for_each(|corrected| recipient.adopt_corrections(corrected));
        };
        self.done.choices += u64::from(engine.change_preferences(before.id, change).await? != *before);
        Ok(())
    }

    /// If the other database is newer and is read whole, the suppressions that it lacks were lifted there.
    async fn suppressions(&mut self) -> Result<()> {
        let (engine, mut last, mut theirs) = (self.engine, SuppressionId(i64::MAX), HashSet::new());
        while let rows = newer::suppressions(&mut self.from, last, ROWS_AT_ONCE).await?
            && let Some(oldest) = rows.last()
        {
            last = oldest.id;
            theirs.extend(rows.iter().map(|row| row.address_hash.clone()));
            // After a key rotation the address cannot be decrypted, but its hash is enough to block mail.
            let readable = |row: SuppressionRow| match engine
                .vault
                .try_unseal::<String>(Purpose::Suppression, &row.sealed_address)
            {
                Some(_) => row,
                None => SuppressionRow {
                    sealed_address: engine.vault.seal(Purpose::Suppression, &""),
                    sealed_detail: None,
                    ..row
                },
            };
            let rows = Vec::from_iter(
                rows.into_iter().rev().filter(|row| self.shared.contains(&row.organisation)).map(readable),
            );
            self.done.suppressions += transact!(engine, |tx| Ok(store::suppressions::add(tx, &rows).await?))?;
        }
        last = SuppressionId(i64::MAX);
        while let own = newer::suppressions(&mut engine.store.reader(), last, ROWS_AT_ONCE).await?
            && let Some(oldest) = own.last().filter(|_| self.is_newer)
        {
            last = oldest.id;
            for lifted in own.iter().filter(|row| !theirs.contains(&row.address_hash)) {
                let Some((engine, caller)) = self.within(lifted.organisation) else { continue };
                engine.lift_suppression(&caller, lifted.id).await?;
            }
        }
        Ok(())
    }

    /// Only the tables of a later version than 0.1 have them.
    async fn ended_links(&mut self) -> Result<()> {
        let links = if self.has_addresses { store::guardians::ended(&mut self.from).await? } else { Vec::new() };
        for link in links.into_iter().filter(|link| link.ended_by_staff || self.is_newer).collect::<Vec<_>>() {
            let pair = store::recipients::by_row_ids(&mut self.from, &[link.learner, link.guardian]).await?;
            let [Some(learner), Some(guardian)] =
                [link.learner, link.guardian].map(|id| pair.iter().find(|row| row.id == id))
            else {
                continue;
            };
            let Some((engine, _)) = self.within(learner.organisation) else { continue };
            match engine
                .end_link(domain::Actor::CommandLine, &learner.platform_id, &guardian.platform_id, link.ended_by_staff)
                .await
            {
                Err(problem) if problem.code == domain::ProblemCode::NotFound => {}
                ended => ended?,
            }
        }
        Ok(())
    }

    async fn address_opt_outs(&mut self) -> Result<()> {
        let rows = if self.has_addresses { newer::address_opt_outs(&mut self.from).await? } else { Vec::new() };
        transact!(self.engine, |tx| {
            for (organisation, opt_out) in rows.iter().filter(|(organisation, _)| self.shared.contains(organisation)) {
                tx.switch_to(*organisation);
                addresses::set_opt_outs(tx, std::slice::from_ref(opt_out), true).await?;
            }
            Ok(())
        })
    }

    async fn keys(&mut self) -> Result<()> {
        let catalogue = self.engine.refresh_catalogue().await?;
        for hash in newer::revoked_keys(&mut self.from).await? {
            if let Some(key) = catalogue.key(&hash) {
                self.engine
                    .within(key.organisation)
                    .revoke_key(&self.caller.moved_to(key.organisation)?, key.id)
                    .await?;
                self.done.revoked_keys += 1;
            }
        }
        Ok(())
    }

    async fn accounts(&mut self) -> Result<()> {
        if !self.is_newer {
            return Ok(());
        }
        let (accounts, theirs) = (newer::accounts(&mut self.from).await?, newer::roles(&mut self.from).await?);
        let theirs: HashMap<_, _> = theirs.into_iter().map(|(email, row)| ((email, row.organisation), row)).collect();
        transact!(self.engine, |tx| {
            newer::update_accounts(tx, &accounts).await?;
            for (email, own) in
                newer::roles(tx).await?.into_iter().filter(|(_, row)| self.shared.contains(&row.organisation))
            {
                let Some(newer) = theirs.get(&(email, own.organisation)) else {
                    roles::remove(tx, &own).await?;
                    continue;
                };
                // The id of a group that was made after the backup will be given to another group.
                let groups = Json(own.groups.0.intersection(&newer.groups.0).copied().collect());
                roles::save(tx, &RolesRow { staff: own.staff, groups, ..newer.clone() }).await?;
            }
            Ok(())
        })
    }

    async fn endpoints(&mut self) -> Result<()> {
        if !self.is_newer {
            return Ok(());
        }
        let own = &mut self.engine.store.reader();
        let kept = newer::webhooks(&mut self.from).await?;
        for (id, name) in newer::webhooks(own).await?.into_iter().filter(|one| !kept.contains(one)) {
            let Some((engine, caller)) = self.within(id) else { continue };
            engine.delete_webhook(&caller, &name).await?;
        }
        let kept = newer::connectors(&mut self.from).await?;
        for (id, name) in newer::connectors(own).await?.into_iter().filter(|one| !kept.contains(one)) {
            let Some((engine, caller)) = self.within(id) else { continue };
            engine.delete_connector(&caller, &name).await?;
        }
        let kept = newer::alert_targets(&mut self.from).await?;
        for (id, name) in newer::alert_targets(own).await?.into_iter().filter(|one| !kept.contains(one)) {
            let Some((engine, caller)) = self.within(id) else { continue };
            engine.delete_alert_target(&caller, &name).await?;
        }
        Ok(())
    }

    /// A phone that was signed out must not get pushes again.
    async fn addresses_and_feeds(&mut self) -> Result<()> {
        if !self.is_newer {
            return Ok(());
        }
        let kept: HashSet<_> = newer::added_addresses_and_feeds(&mut self.from).await?.into_iter().collect();
        transact!(self.engine, |tx| {
            let mut removed = newer::added_addresses_and_feeds(tx).await?;
            removed.retain(|one| !kept.contains(one));
            Ok(newer::remove_addresses_and_feeds(tx, &removed).await?)
        })
    }

    /// Ends the sessions that the other database lacks, or every session if its sessions cannot be read.
    async fn sessions(&mut self) -> Result<()> {
        let open: HashSet<Hash> = newer::sessions(&mut self.from).await.unwrap_or_default().into_iter().collect();
        transact!(self.engine, |tx| {
            for session in newer::sessions(tx).await?.iter().filter(|session| !open.contains(*session)) {
                store::access::sessions::end(tx, session).await?;
            }
            Ok(())
        })
    }

    async fn signing_secret(&mut self) -> Result<()> {
        let theirs = if self.is_newer { newer::settings(&mut self.from, SIGNING).await? } else { Vec::new() };
        for (id, Json(sealed)) in theirs {
            let Some((engine, _)) = self.within(id) else { continue };
            engine.adopt_signing_secret(sealed.as_deref()).await?;
        }
        Ok(())
    }
}
