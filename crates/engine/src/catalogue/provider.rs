use domain::message::Message;
use std::ops::RangeInclusive;
use std::sync::Arc;

use channels::{Adapter, Context, Networks, SANDBOX};
use domain::provider::kind::{Kind, Setting};
use domain::wire::provider as wire;
use domain::wire::provider::{ProviderRequest, Rate};
use domain::{AddressKind, Channel, Code, Faults, Object, Period, Phrase, Problem};
use serde_json::Value;
use store::Reader;
use store::providers::{ProviderKey, ProviderRow};
use tokio::sync::Semaphore;

use super::coverage::Coverage;
use super::{Catalogue, inherited, no_longer_valid};
use crate::{Config, Purpose, Result, Vault, phone_region};

const DEFAULT_TIMEOUT: Period = Period::seconds(30);
const TIMEOUTS: RangeInclusive<Period> = Period::from_millis(100)..=Period::minutes(10);
const RATE_WINDOWS: RangeInclusive<Period> = Period::from_millis(100)..=Period::days(1);
const DEFAULT_CONCURRENCY: u16 = 8;
const MOST_CONCURRENCY: u16 = 256;

/// A provider ready to send. It and its connections are reused until its row changes.
pub(crate) struct Provider {
    pub row: ProviderRow,
    request: ProviderRequest,
    pub channel: Channel,
    pub coverage: Coverage,
    pub kind: &'static Kind,
    pub adapter: Box<dyn Adapter>,
    /// One permit for each concurrent send.
    pub slots: Semaphore,
}

impl Provider {
    /// `faults` holds the errors from parsing the request. They are returned together with any found here.
    pub fn new(config: &Config, row: ProviderRow, request: ProviderRequest, mut faults: Faults) -> Result<Self> {
        let timeout = request.timeout.unwrap_or(DEFAULT_TIMEOUT);
        faults.check("/timeout", within(timeout, TIMEOUTS));
        check_limits(&request, &mut faults);
        let concurrency = request.concurrency.unwrap_or(DEFAULT_CONCURRENCY);
        if !(1..=MOST_CONCURRENCY).contains(&concurrency) {
            faults.add("/concurrency", Phrase::new("fault-between").count("min", 1).count("max", MOST_CONCURRENCY));
        }
        // The settings cannot be checked without a valid kind.
        let vendor = if faults.covers("/kind") { None } else { faults.check("/kind", channels::vendor(&request.kind)) };
        let Some(vendor) = vendor else { return Err(faults.into()) };
        let chosen = || request.settings.get("channel")?.as_str()?.parse().ok();
        let channel = vendor.kind.channel.or_else(chosen).unwrap_or(Channel::Sms);
        if channel.traits().address != AddressKind::Phone && !request.regions.is_empty() {
            faults.add("/regions", Phrase::new("fault-only-for-sms"));
        }
        if request.shared && !row.organisation.is_default() {
            faults.add("/shared", Phrase::new("fault-only-default-lends"));
        }
        let region = |(index, code): (usize, &String)| faults.check(format!("/regions/{index}"), phone_region(code));
        let regions = request.regions.iter().enumerate().filter_map(region);
        let regions = regions.map(|region| region.as_ref().to_owned()).collect();
        let coverage = Coverage { channel, kind: request.kind.clone(), regions, shared: request.shared };
        let context = Context { timeout, networks: &networks(config, row.is_trusted), public_url: &config.public_url };
        match vendor.build(&request.settings, context, &mut faults) {
            Some(adapter) if faults.is_empty() => {
                let slots = Semaphore::new(concurrency.into());
                Ok(Self { row, request, channel, coverage, kind: &vendor.kind, adapter, slots })
            }
            _ => Err(faults.into()),
        }
    }

    pub fn name(&self) -> &Code {
        &self.row.name
    }

    pub fn key(&self) -> ProviderKey {
        (self.row.organisation, self.row.name.clone())
    }

    /// Each setting that names a host to which it connects, with its value.
    pub fn destinations(&self) -> Vec<(&str, &str)> {
        let given = |setting: &'static Setting| Some((&*setting.path, setting.of(&self.request.settings)?.as_str()?));
        self.kind.settings().filter(|setting| setting.is_destination).filter_map(given).collect()
    }

    pub fn order(&self) -> u16 {
        self.request.order.unwrap_or(1)
    }

    pub fn weight(&self) -> u16 {
        self.request.weight.unwrap_or(1)
    }

    pub fn concurrency(&self) -> u16 {
        self.request.concurrency.unwrap_or(DEFAULT_CONCURRENCY)
    }

    pub fn timeout(&self) -> Period {
        self.request.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    pub fn rate(&self) -> Option<Rate> {
        self.request.rate
    }

    pub fn daily_quota(&self) -> Option<u32> {
        self.request.daily_quota
    }

    pub fn is_limited(&self) -> bool {
        self.rate().is_some() || self.daily_quota().is_some()
    }

    /// The billed parts of an SMS, and 0 for any other message.
    pub fn parts_of(&self, message: &Message) -> u32 {
        let Message::Sms(sms) = message else { return 0 };
        // Vendors in mainland China put a signature before the text.
        let sign_name = self.request.settings.get("sign_name").and_then(Value::as_str);
        // Without a text, only the vendor knows the template's length, so one part is assumed.
        sms.text.as_ref().map_or(1, |text| render::sms_parts(text, sign_name).parts)
    }

    pub fn is_sandbox(&self) -> bool {
        self.kind.name == SANDBOX
    }

    /// Where its vendor sends receipts and events.
    pub fn callback_url(&self, config: &Config, catalogue: &Catalogue) -> Option<String> {
        let owner = &catalogue.of(self.row.organisation).row;
        let folder = if owner.id.is_default() { String::new() } else { format!("{}/", owner.key) };
        let calls_back = self.kind.callback.is_some() && self.adapter.expects_callbacks();
        calls_back.then(|| config.link(&format!("/callbacks/{folder}{}", self.name())))
    }

    pub fn to_wire(&self, config: &Config, catalogue: &Catalogue) -> wire::Provider {
        let is_own = self.row.organisation == catalogue.id();
        let mut settings = if is_own { self.request.settings.clone() } else { Object::new() };
        let stored = self.kind.secrets().filter(|setting| {
            let secret = parent(&mut settings, &setting.path).and_then(|(parent, key)| parent.remove(key));
            secret.is_some_and(|secret| !secret.is_null())
        });
        wire::Provider {
            name: self.row.name.clone(),
            kind: self.request.kind.clone(),
            channel: self.channel,
            sandbox: self.is_sandbox(),
            order: self.order(),
            weight: self.weight(),
            regions: self.coverage.regions.clone(),
            rate: self.request.rate.filter(|_| is_own),
            daily_quota: self.request.daily_quota.filter(|_| is_own),
            callback_url: self.callback_url(config, catalogue).filter(|_| is_own),
            shared: self.request.shared,
            inherited: !is_own,
            timeout: self.timeout(),
            concurrency: self.concurrency(),
            secrets: stored.map(|setting| setting.path.replace('/', ".")).collect(),
            settings,
            updated_at: self.row.updated_at,
        }
    }

    /// Copies the stored secrets that a new request omits, since the request's author cannot read them.
    pub fn copy_secrets_to(&self, request: &mut ProviderRequest) {
        let (old, new) = (&self.request.settings, &mut request.settings);
        if request.kind != self.request.kind
            || self.kind.settings().any(|one| one.is_destination && one.of(old) != one.of(new))
        {
            return;
        }
        for setting in self.kind.secrets() {
            let companion = self.kind.settings().find(|other| Some(&other.path) == setting.goes_with.as_ref());
            if companion.is_none_or(|companion| companion.of(new).is_some())
                && let (Some((parent, key)), Some(secret)) = (parent(new, &setting.path), setting.of(old))
            {
                parent.entry(key).or_insert_with(|| secret.clone());
            }
        }
    }
}

/// Where a provider or an alert target may connect.
pub(crate) fn networks(config: &Config, is_trusted: bool) -> Networks {
    if is_trusted { Networks::ANY } else { Networks::new(&config.webhook_networks) }
}

fn within(period: Period, range: RangeInclusive<Period>) -> std::result::Result<(), Phrase> {
    let outside = || Phrase::new("fault-between").with("min", range.start()).with("max", range.end());
    range.contains(&period).then_some(()).ok_or_else(outside)
}

fn check_limits(request: &ProviderRequest, faults: &mut Faults) {
    let counts = [
        ("/weight", request.weight.map(u32::from)),
        ("/rate/limit", request.rate.map(|rate| rate.limit)),
        ("/daily_quota", request.daily_quota),
    ];
    for (pointer, _) in counts.into_iter().filter(|(_, count)| *count == Some(0)) {
        faults.add(pointer, Phrase::new("fault-not-zero"));
    }
    if let Some(rate) = request.rate {
        faults.check("/rate/per", within(rate.per, RATE_WINDOWS));
    }
}

/// Returns the object that holds a setting, and the setting's key there.
fn parent<'s, 'p>(settings: &'s mut Object, path: &'p str) -> Option<(&'s mut Object, &'p str)> {
    match path.split_once('/') {
        Some((object, key)) => Some((settings.get_mut(object)?.as_object_mut()?, key)),
        None => Some((settings, path)),
    }
}

pub(crate) fn no_provider(name: &Code) -> Problem {
    Problem::not_found(Phrase::new("problem-no-provider").with("name", name))
}

#[crate::boxed]
pub(super) async fn load_providers(
    vault: &Vault,
    config: &Config,
    db: &mut Reader,
    old: &[Arc<Provider>],
) -> Result<Vec<Arc<Provider>>> {
    let mut providers = Vec::new();
    for row in store::providers::all(db).await? {
        providers.push(match old.iter().find(|provider| provider.row == row) {
            Some(unchanged) => unchanged.clone(),
            None => {
                let (name, request) = (row.name.clone(), vault.unseal(Purpose::Provider, &row.sealed_request)?);
                Arc::new(
                    Provider::new(config, row, request, Faults::default())
                        .map_err(|_| no_longer_valid("provider", &name))?,
                )
            }
        });
    }
    providers.sort_by_key(|provider| provider.order());
    Ok(providers)
}

/// Finds one of the organisation's own providers.
pub(crate) fn find_provider(catalogue: &Catalogue, name: &Code) -> Result<Arc<Provider>> {
    match catalogue.providers.iter().find(|provider| provider.name() == name) {
        Some(provider) if provider.row.organisation == catalogue.id() => Ok(provider.clone()),
        Some(_) => Err(inherited(name)),
        None => Err(no_provider(name)),
    }
}
