//! The accounts that send on a channel.

use std::sync::Arc;

use channels::Adapter;
use domain::access::{AuditAction, Permission};
use domain::id::Code;
use domain::provider::{ProviderKind, ProviderSettings};
use domain::request::{Faults, Loose};
use domain::wire::provider::{self as wire, ProviderRequest};
use domain::wire::{Page, Stored};
use domain::{Channel, Object, Period, Phrase, Problem};
use serde_json::Value;
use store::Reader;
use store::providers::ProviderRow;
use tokio::sync::Semaphore;

use crate::access::{Caller, audit};
use crate::catalogue::unusable;
use crate::vault::Purpose;
use crate::{Engine, Result};

const DEFAULT_TIMEOUT: Period = Period::seconds(30);
const TIMEOUTS: std::ops::RangeInclusive<Period> = Period::from_millis(100)..=Period::minutes(10);
const DEFAULT_CONCURRENCY: u16 = 8;
const MOST_CONCURRENCY: u16 = 256;

/// A provider ready to send. It lives as long as its row is unchanged, and its connections with it.
pub(crate) struct Provider {
    row: ProviderRow,
    request: ProviderRequest,
    pub channel: Channel,
    pub adapter: Adapter,
    /// One for each send that may be in flight.
    pub slots: Semaphore,
}

impl Provider {
    /// Refuses the request together with the `faults` of its shape.
    fn new(row: ProviderRow, request: ProviderRequest, mut faults: Faults) -> Result<Self> {
        let timeout = request.timeout.unwrap_or(DEFAULT_TIMEOUT);
        if !TIMEOUTS.contains(&timeout) {
            faults.add(
                "/timeout",
                Phrase::new("fault-between").with("min", TIMEOUTS.start()).with("max", TIMEOUTS.end()),
            );
        }
        let concurrency = request.concurrency.unwrap_or(DEFAULT_CONCURRENCY);
        if !(1..=MOST_CONCURRENCY).contains(&concurrency) {
            faults.add("/concurrency", Phrase::new("fault-between").count("min", 1).count("max", MOST_CONCURRENCY));
        }
        if faults.covers("/kind") {
            // Nothing can be said of the settings without it.
            return Err(faults.into());
        }
        let settings = ProviderSettings::parse(request.kind, request.settings.clone(), &mut faults);
        let channel = settings.channel();
        if !channel.is_outside() {
            faults.add("/settings/channel", Phrase::new("fault-one-of").with("words", "email, wechat, sms"));
        }
        let adapter = Adapter::new(&settings, timeout).map_err(|found| faults.add_all("", found));
        match adapter {
            Ok(adapter) if faults.is_empty() => {
                Ok(Self { row, request, channel, adapter, slots: Semaphore::new(concurrency.into()) })
            }
            _ => Err(faults.into()),
        }
    }

    pub fn name(&self) -> &Code {
        &self.row.name
    }

    pub fn order(&self) -> u16 {
        self.request.order.unwrap_or(1)
    }

    pub fn concurrency(&self) -> u16 {
        self.request.concurrency.unwrap_or(DEFAULT_CONCURRENCY)
    }

    pub fn is_sandbox(&self) -> bool {
        self.request.kind == ProviderKind::Capture
    }

    fn to_wire(&self) -> wire::Provider {
        let mut settings = self.request.settings.clone();
        let stored = self.request.kind.secrets().iter().filter(|pointer| {
            let secret = holder(&mut settings, pointer).and_then(|(holder, key)| holder.remove(key));
            secret.is_some_and(|secret| !secret.is_null())
        });
        wire::Provider {
            name: self.row.name.clone(),
            kind: self.request.kind,
            channel: self.channel,
            sandbox: self.is_sandbox(),
            order: self.order(),
            timeout: self.request.timeout.unwrap_or(DEFAULT_TIMEOUT),
            concurrency: self.concurrency(),
            secrets: stored.map(|pointer| pointer[1..].replace('/', ".")).collect(),
            settings,
            updated_at: self.row.updated_at,
        }
    }

    /// Fills in the secrets that a new request leaves out, since its author cannot read them.
    fn hand_down_secrets(&self, request: &mut ProviderRequest) {
        let destination = |request: &ProviderRequest| request.settings.get(request.kind.destination()).cloned();
        if request.kind != self.request.kind || destination(request) != destination(&self.request) {
            return;
        }
        let old = Value::Object(self.request.settings.clone());
        for pointer in request.kind.secrets() {
            if let (Some((holder, key)), Some(secret)) = (holder(&mut request.settings, pointer), old.pointer(pointer))
            {
                holder.entry(key).or_insert_with(|| secret.clone());
            }
        }
    }
}

/// The object that holds what a pointer leads to, and its key there.
fn holder<'s, 'p>(settings: &'s mut Object, pointer: &'p str) -> Option<(&'s mut Object, &'p str)> {
    let (parents, key) = pointer.rsplit_once('/')?;
    let holder = parents.split('/').skip(1).try_fold(settings, |object, step| object.get_mut(step)?.as_object_mut())?;
    Some((holder, key))
}

impl Engine {
    pub(crate) async fn load_providers(&self, db: &mut Reader, old: &[Arc<Provider>]) -> Result<Vec<Arc<Provider>>> {
        let mut providers = Vec::new();
        for row in store::providers::all(db).await? {
            providers.push(match old.iter().find(|provider| provider.row == row) {
                Some(unchanged) => unchanged.clone(),
                None => {
                    let (name, request) =
                        (row.name.clone(), self.vault.unseal(Purpose::Provider, &row.sealed_request)?);
                    Arc::new(Provider::new(row, request, Faults::default()).map_err(|_| unusable("provider", &name))?)
                }
            });
        }
        providers.sort_by_key(|provider| provider.order());
        Ok(providers)
    }

    pub async fn save_provider(
        &self,
        caller: &Caller,
        name: &Code,
        request: Loose<ProviderRequest>,
    ) -> Result<Stored<wire::Provider>> {
        let actor = caller.require(Permission::ManageProviders)?;
        let Loose { value: mut request, faults } = request;
        let old = self.find_provider(name).ok();
        if let Some(old) = &old {
            old.hand_down_secrets(&mut request);
        }
        let now = self.now();
        let sealed_request = self.vault.seal(Purpose::Provider, &request);
        let provider =
            Provider::new(ProviderRow { name: name.clone(), sealed_request, updated_at: now }, request, faults)?;
        transact!(self, |tx| {
            store::catalogue::revise(tx).await?;
            store::providers::save(tx, &provider.row).await?;
            audit(tx, now, actor, AuditAction::ProviderSaved, name).await
        })?;
        self.refresh_catalogue().await?;
        Ok(Stored { value: provider.to_wire(), created: old.is_none() })
    }

    /// In the order in which they are tried.
    pub fn providers(&self, caller: &Caller) -> Result<Page<wire::Provider>> {
        caller.require(Permission::ManageProviders)?;
        Ok(Page { items: self.catalogue().providers.iter().map(|provider| provider.to_wire()).collect(), next: None })
    }

    pub fn provider(&self, caller: &Caller, name: &Code) -> Result<wire::Provider> {
        caller.require(Permission::ManageProviders)?;
        Ok(self.find_provider(name)?.to_wire())
    }

    pub async fn delete_provider(&self, caller: &Caller, name: &Code) -> Result<()> {
        let (actor, now) = (caller.require(Permission::ManageProviders)?, self.now());
        transact!(self, |tx| {
            store::catalogue::revise(tx).await?;
            if !store::providers::delete(tx, name).await? {
                return Err(no_provider(name));
            }
            audit(tx, now, actor, AuditAction::ProviderDeleted, name).await
        })
    }

    fn find_provider(&self, name: &Code) -> Result<Arc<Provider>> {
        self.catalogue()
            .providers
            .iter()
            .find(|provider| provider.name() == name)
            .cloned()
            .ok_or_else(|| no_provider(name))
    }
}

fn no_provider(name: &Code) -> Problem {
    Problem::not_found(Phrase::new("problem-no-provider").with("name", name))
}
