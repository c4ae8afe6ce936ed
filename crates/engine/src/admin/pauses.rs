//! Stopping and resuming all sending, a channel, a provider, a template on one channel, or an event.

use super::providers::require_lender;
use domain::pause::PauseSubject;
use domain::wire::sending::Pause;
use domain::wire::{Page, Stored};
use domain::{Actor, AuditAction, Permission, Phrase, Problem};
use store::Reader;
use store::pauses::PauseRow;

use crate::catalogue::{Catalogue, find_provider};
use crate::delivery::load_readable_events;
use crate::delivery::{ProviderHealth, change_health};
use crate::{Caller, Engine, Purpose, Result, Vault, actor_names, audit, forbidden};

impl Engine {
    #[crate::boxed]
    pub async fn pauses(&self, caller: &Caller) -> Result<Page<Pause>> {
        self.require(caller, Permission::ReadHistory)?;
        Ok(Page {
            items: describe_pauses(&self.vault, &self.catalogue(), &mut self.store.reader(), caller).await?,
            next: None,
        })
    }

    /// Sends in progress still finish. Other deliveries wait, without using a retry.
    #[crate::boxed]
    pub async fn pause(&self, caller: &Caller, subject: &PauseSubject) -> Result<Stored<Pause>> {
        let (actor, now) = (self.require_for_pause(caller, subject).await?, self.now());
        match subject {
            PauseSubject::Provider(name) => drop(find_provider(&self.catalogue(), name)?),
            PauseSubject::Template(code, _) if !self.catalogue().templates.contains_key(code) => {
                return Err(Problem::not_found(Phrase::new("problem-no-template").with("code", code)));
            }
            PauseSubject::All | PauseSubject::Channel(_) | PauseSubject::Template(..) | PauseSubject::Event(_) => {}
        }
        let row = PauseRow { subject: subject.clone(), since: now, actor, sealed_error: None };
        let created = transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let created = store::pauses::add(tx, &row).await?;
            if created {
                audit(tx, now, actor, AuditAction::Paused, subject).await?;
            }
            Ok(created)
        })?;
        self.refresh_catalogue().await?;
        let pauses = describe_pauses(&self.vault, &self.catalogue(), &mut self.store.reader(), caller).await?;
        let value = pauses.into_iter().find(|pause| pause.subject == *subject).ok_or_else(|| not_paused(subject))?;
        Ok(Stored { value, created })
    }

    /// Resuming a provider also resets its breaker, so this works for a provider that is down but not paused.
    #[crate::boxed]
    pub async fn resume(&self, caller: &Caller, subject: &PauseSubject) -> Result<()> {
        let (actor, now, catalogue) = (self.require_for_pause(caller, subject).await?, self.now(), self.catalogue());
        match catalogue.pauses.get(subject).map(|pause| pause.actor) {
            // The pause after a restore holds every organisation's messages.
            Some(Actor::CommandLine) if !catalogue.id().is_default() => {
                return Err(forbidden(Phrase::new("problem-restore-pause")));
            }
            Some(Actor::CommandLine) if !catalogue.is_alone() => drop(self.require(caller, Permission::ManageInstall)?),
            // A teacher may undo only their own pause.
            Some(other) if other != actor => drop(self.require(caller, subject.permission())?),
            _ => {}
        }
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let was_paused = store::pauses::lift(tx, std::slice::from_ref(subject)).await?;
            if let PauseSubject::Provider(name) = subject
                && let Ok(provider) = find_provider(&self.catalogue(), name)
            {
                change_health(&self.vault, &self.catalogue(), &self.clock, tx, &provider, ProviderHealth::reset)
                    .await?;
            } else if !was_paused {
                return Err(not_paused(subject));
            }
            audit(tx, now, actor, AuditAction::Resumed, subject).await
        })?;
        self.refresh_catalogue().await.map(drop)
    }

    async fn require_for_pause(&self, caller: &Caller, subject: &PauseSubject) -> Result<Actor> {
        if let PauseSubject::Event(id) = subject {
            return self.require_for_event(caller, subject.permission(), *id).await;
        }
        let actor = self.require(caller, subject.permission())?;
        if let PauseSubject::Provider(name) = subject
            && let Ok(provider) = find_provider(&self.catalogue(), name)
        {
            require_lender(caller, &provider)?;
        }
        Ok(actor)
    }
}

#[crate::boxed]
pub(super) async fn describe_pauses(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    caller: &Caller,
) -> Result<Vec<Pause>> {
    let actors: Vec<Actor> = catalogue.pauses.values().map(|row| row.actor).collect();
    let names = actor_names(vault, db, caller, &actors).await?;
    let event_of = |subject: &PauseSubject| if let PauseSubject::Event(id) = subject { Some(*id) } else { None };
    let events =
        load_readable_events(vault, catalogue, db, catalogue.pauses.keys().filter_map(event_of).collect()).await?;
    let describe = |row: &PauseRow| {
        let event = event_of(&row.subject).and_then(|id| events.get(&id));
        let title = event
            .map(|event| event.template.first_text(&event.given).unwrap_or(&event.template.source().name).to_owned());
        let error: Option<Phrase> = vault.unseal_optional(Purpose::AttemptError, &row.sealed_error)?;
        let error = error.map(|error| i18n::say(caller.language(), &error));
        Ok(Pause { subject: row.subject.clone(), title, since: row.since, by: names[&row.actor].clone(), error })
    };
    catalogue.pauses.values().map(describe).collect()
}

fn not_paused(subject: &PauseSubject) -> Problem {
    Problem::not_found(Phrase::new("problem-not-paused").with("subject", subject))
}
