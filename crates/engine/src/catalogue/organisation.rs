//! One organisation's part of the catalogue: what it has stored, and what it inherits from the default organisation.

use std::collections::BTreeMap;
use std::sync::Arc;

use channels::Sender;
use domain::history::Reason;
use domain::pause::PauseSubject;
use domain::scenario::Scenario;
use domain::template::Category;
use domain::usage::Source;
use domain::{Actor, Channel, Code, OrganisationId, Phrase, Problem};
use render::Template;
use store::Reader;
use store::events::EventRow;
use store::organisations::OrganisationRow;
use store::pauses::PauseRow;
use store::usage::UsageKey;

use super::keys::load_keys;
use super::pinned::Pinned;
use super::provider::load_providers;
use super::settings::{StoredSettings, load_settings};
use super::webhook::load_webhooks;
use super::{FormerProvider, Key, Provider, Settings, Webhook};
use crate::{Config, Result, Vault};

/// A scenario's revision or a template's version.
pub(crate) struct Numbered<T> {
    pub owner: OrganisationId,
    pub number: u32,
    pub value: Arc<T>,
}

impl<T> Clone for Numbered<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), ..*self }
    }
}

/// What one organisation has stored. `None` is a template that it has disabled.
#[derive(Default)]
pub(super) struct Own {
    settings: StoredSettings,
    pub keys: Vec<Arc<Key>>,
    scenarios: BTreeMap<Code, Option<Numbered<Scenario>>>,
    templates: BTreeMap<Code, Option<Numbered<Template>>>,
    providers: Vec<Arc<Provider>>,
    former_providers: Vec<FormerProvider>,
    pauses: Vec<PauseRow>,
    webhooks: Vec<Arc<Webhook>>,
}

impl Own {
    /// Providers that have not changed since `old` keep their connections.
    pub async fn load(
        vault: &Vault,
        config: &Config,
        pinned: &Pinned,
        db: &mut Reader,
        old: Option<&Self>,
    ) -> Result<Self> {
        let (owner, mut scenarios, mut templates) = (db.organisation(), BTreeMap::new(), BTreeMap::new());
        for row in store::scenarios::in_force(db).await? {
            scenarios.insert(row.code, Some(Numbered { owner, number: row.revision, value: Arc::new(row.policy.0) }));
        }
        for live in store::templates::live(db).await? {
            let value = match live.disabled {
                true => None,
                false => Some(pinned.template(db, owner, &live.template, live.version).await?),
            };
            templates.insert(live.template, value.map(|value| Numbered { owner, number: live.version, value }));
        }
        let former = store::providers::former(db).await?.into_iter();
        Ok(Self {
            former_providers: former
                .map(|(coverage, last_event)| FormerProvider { coverage: coverage.0, last_event })
                .collect(),
            settings: load_settings(vault, config, db).await?,
            keys: load_keys(db).await?,
            providers: load_providers(vault, config, db, old.map_or(&[], |old| &old.providers)).await?,
            pauses: store::pauses::all(db).await?,
            webhooks: load_webhooks(vault, config, db).await?,
            scenarios,
            templates,
        })
    }
}

pub(crate) struct Organisation {
    pub row: OrganisationRow,
    pub(super) own: Arc<Own>,
    /// Increases whenever it, or what it inherits, changes.
    pub revision: i64,
    pub settings: Settings,
    pub scenarios: Arc<BTreeMap<Code, Numbered<Scenario>>>,
    pub templates: Arc<BTreeMap<Code, Numbered<Template>>>,
    /// Its own, and then the lent ones, in the order in which they are tried. A channel never has both kinds.
    pub providers: Vec<Arc<Provider>>,
    pub former_providers: Vec<FormerProvider>,
    pub pauses: BTreeMap<PauseSubject, PauseRow>,
}

impl Organisation {
    /// `default` is `None` for the default organisation itself.
    pub(super) fn new(config: &Config, row: OrganisationRow, own: Arc<Own>, default: Option<&Self>) -> Self {
        let has_own = |channel| own.providers.iter().any(|provider| provider.channel == channel);
        let lent = default.iter().flat_map(|default| &default.providers);
        let lent = lent.filter(|provider| provider.coverage.shared && !has_own(provider.channel));
        let formerly_lent =
            default.iter().flat_map(|default| &default.former_providers).filter(|one| one.coverage.shared);
        // Only a restore pauses from the command line, and its queue may hold every organisation's sent messages.
        let after_a_restore = default.iter().flat_map(|default| default.pauses.values());
        let pauses = own.pauses.iter().chain(after_a_restore.filter(|pause| pause.actor == Actor::CommandLine));
        Self {
            revision: default.map_or(row.revision, |default| default.revision.max(row.revision)),
            settings: Settings::new(config, &own.settings, default.map(|default| &default.settings)),
            scenarios: overlay(default.map(|default| &default.scenarios), &own.scenarios),
            templates: overlay(default.map(|default| &default.templates), &own.templates),
            providers: own.providers.iter().chain(lent).cloned().collect(),
            former_providers: own.former_providers.iter().chain(formerly_lent).cloned().collect(),
            pauses: pauses.map(|pause| (pause.subject.clone(), pause.clone())).collect(),
            row,
            own,
        }
    }

    pub fn id(&self) -> OrganisationId {
        self.row.id
    }

    pub fn name(&self) -> &str {
        if self.row.name.is_empty() { &self.settings.brand.name } else { &self.row.name }
    }

    pub fn is_suspended(&self) -> bool {
        self.row.suspended || self.row.deleted_at.is_some()
    }

    pub fn webhooks(&self) -> &[Arc<Webhook>] {
        &self.own.webhooks
    }

    pub fn own_providers(&self) -> &[Arc<Provider>] {
        &self.own.providers
    }

    pub fn providers_on(&self, channel: Channel) -> impl Iterator<Item = &Arc<Provider>> + Clone {
        self.providers.iter().filter(move |provider| provider.channel == channel)
    }

    /// Reports always have the first four channels, and another one only once it has had a provider.
    pub fn reports_on(&self, channel: Channel) -> bool {
        channel <= Channel::Sms
            || self.providers_on(channel).next().is_some()
            || self.former_providers.iter().any(|one| one.coverage.channel == channel)
    }

    /// Whose lane sends its messages on this channel: its own if it has its own providers, or else the default one's.
    pub fn lane_owner(&self, channel: Channel) -> OrganisationId {
        self.providers_on(channel).next().map_or(OrganisationId::DEFAULT, |provider| provider.row.organisation)
    }

    /// A quota applies only to lent providers.
    pub fn quota_on(&self, channel: Channel) -> Option<u32> {
        self.settings.quotas.get(&channel).copied().filter(|_| self.lane_owner(channel) != self.id())
    }

    /// What a message through this provider is counted as.
    pub fn usage_of(&self, provider: &Provider) -> UsageKey {
        let source = match provider.row.organisation == self.id() {
            _ if provider.is_sandbox() => Source::Sandbox,
            true => Source::Own,
            false => Source::Lent,
        };
        UsageKey { organisation: self.id(), channel: provider.channel, source }
    }

    /// Mail through a lent provider never bears the lender's name.
    pub fn sender_through(&self, provider: &Provider) -> Sender<'_> {
        let brand = &self.settings.brand;
        let own_name = if self.settings.inherits_brand { self.name() } else { &brand.name };
        let name = brand.sender_name.as_deref().or((provider.row.organisation != self.id()).then_some(own_name));
        Sender { name, reply_to: brand.reply_to.as_deref() }
    }

    /// Returns the category of the template's live version.
    pub fn category_of(&self, template: &Code) -> Option<Category> {
        self.templates.get(template).map(|live| live.value.source().category)
    }

    /// `None` while the scenario's template is disabled.
    pub fn template_of(&self, scenario: &Code) -> Option<&Arc<Template>> {
        Some(&self.templates.get(&self.scenarios.get(scenario)?.value.template)?.value)
    }

    /// The number of the default organisation's live version, if this organisation inherits the template.
    pub fn inherited_version(&self, template: &Code) -> Option<u32> {
        self.templates.get(template).filter(|live| live.owner != self.id()).map(|live| live.number)
    }

    /// Returns the reason if the event is paused on this channel.
    pub fn pause_of(&self, event: &EventRow, channel: Channel) -> Option<Reason> {
        let paused = self.pauses.keys().find_map(|subject| match subject {
            PauseSubject::All => Some(Reason::Paused),
            PauseSubject::Channel(paused) if *paused == channel => Some(Reason::Paused),
            PauseSubject::Template(code, on) if (code, *on) == (&event.template, channel) => {
                Some(Reason::TemplatePaused)
            }
            PauseSubject::Event(id) if *id == event.id => Some(Reason::Paused),
            _ => None,
        });
        self.is_suspended().then_some(Reason::Paused).or(paused)
    }
}

/// Most organisations have nothing of their own, and then share the default organisation's map.
fn overlay<T: Clone>(
    inherited: Option<&Arc<BTreeMap<Code, T>>>,
    own: &BTreeMap<Code, Option<T>>,
) -> Arc<BTreeMap<Code, T>> {
    let mut all = inherited.cloned().unwrap_or_default();
    for (code, value) in own {
        match value {
            Some(value) => Arc::make_mut(&mut all).insert(code.clone(), value.clone()),
            None => Arc::make_mut(&mut all).remove(code),
        };
    }
    all
}

pub(crate) fn no_organisation(key: &str) -> Problem {
    let key = String::from_iter(key.chars().take(domain::limits::NAME_CHARS));
    Problem::not_found(Phrase::new("problem-no-organisation").with("key", key))
}

/// The error for a change to a template, a scenario or a provider that belongs to the default organisation.
pub(crate) fn inherited(code: &Code) -> Problem {
    Problem::conflict(Phrase::new("problem-inherited").with("code", code))
}
