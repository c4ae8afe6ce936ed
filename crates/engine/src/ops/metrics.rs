//! Prometheus metrics. Counters and histograms are per process. Gauges come from the database, and are the same on
//! every node. Each label value comes from a fixed set, or is the name of one of the default organisation's templates
//! or providers, or the key of one of the first organisations. An empty label is left out.

mod gauges;

use prometheus::proto::{Metric, MetricFamily};
use std::collections::BTreeSet;
use std::time::Instant;

use domain::history::{DeliveryStatus, Reason};
use domain::provider::Outcome;
use domain::statistics::{Measure, Observation, Observed};
use domain::{Channel, OrganisationId, Permission, Problem};
use prometheus::core::Collector;
use prometheus::{HistogramOpts, HistogramVec, IntCounterVec, Opts, Registry, TextEncoder};

use crate::catalogue::{Catalogue, Organisation};
use crate::{Caller, Engine, Exchange, Result, Sums};

/// Histogram buckets in seconds, for short operations.
const SHORT: &[f64] = &[0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0];
/// Histogram buckets in seconds, up to a night of quiet hours.
const LONG: &[f64] = &[0.1, 1.0, 10.0, 60.0, 600.0, 3_600.0, 43_200.0];
/// The provider label for a delivery that used no provider.
const NO_PROVIDER: &str = "none";
const ORGANISATION: &str = "organisation";
/// The organisations made after these share one label, which no key can equal.
const NAMED_ORGANISATIONS: i64 = 500;
const OTHER_ORGANISATIONS: &str = "(other)";

pub(crate) struct Metrics {
    pub registry: Registry,
    tasks: IntCounterVec,
    deliveries: IntCounterVec,
    failures: IntCounterVec,
    render_failures: IntCounterVec,
    attempts: IntCounterVec,
    attempt_durations: HistogramVec,
    latencies: HistogramVec,
    calls: IntCounterVec,
    call_durations: HistogramVec,
    chores: HistogramVec,
    chore_failures: IntCounterVec,
}

fn registered<T: Collector + Clone + 'static>(registry: &Registry, metric: prometheus::Result<T>) -> T {
    let metric = metric.expect("a metric's name and labels are well formed");
    registry.register(Box::new(metric.clone())).expect("no two metrics share a name");
    metric
}

impl Default for Metrics {
    fn default() -> Self {
        let registry = Registry::new();
        let counter = |name: &str, labels: &[&str], help: &str| {
            registered(&registry, IntCounterVec::new(Opts::new(format!("belfry_{name}_total"), help), labels))
        };
        let seconds = |name: &str, labels: &[&str], buckets: &[f64], help: &str| {
            let options = HistogramOpts::new(format!("belfry_{name}_seconds"), help).buckets(buckets.to_vec());
            registered(&registry, HistogramVec::new(options, labels))
        };
        let (by_template, by_provider) =
            (&[ORGANISATION, "template", "channel"], &[ORGANISATION, "channel", "provider"]);
        Self {
            tasks: counter("tasks_created", &[ORGANISATION, "template"], "Tasks made from events."),
            deliveries: counter(
                "deliveries",
                &[ORGANISATION, "channel", "status"],
                "Deliveries that reached a final status.",
            ),
            failures: counter(
                "delivery_failures",
                by_template,
                "Deliveries that ended failed, dead, unknown or expired.",
            ),
            render_failures: counter("render_failures", by_template, "Deliveries whose words could not be made."),
            attempts: counter("attempts", &[ORGANISATION, "channel", "provider", "outcome"], "Tries at a provider."),
            attempt_durations: seconds("attempt_duration", by_provider, SHORT, "How long a provider took to answer."),
            latencies: seconds("delivery_latency", by_provider, LONG, "From falling due to getting through."),
            calls: counter("calls", &[ORGANISATION, "route", "status"], "Calls to the API."),
            call_durations: seconds(
                "call_duration",
                &[ORGANISATION, "route"],
                SHORT,
                "How long the API took to answer.",
            ),
            chores: seconds("chore_duration", &["chore"], SHORT, "How long one round of a background chore took."),
            chore_failures: counter("chore_failures", &["chore"], "Rounds of a background chore that failed."),
            registry,
        }
    }
}

impl Metrics {
    fn observe(&self, catalogue: &Catalogue, Observation { organisation, template, what, times, .. }: &Observation) {
        let (whose, count) = (label_of(catalogue, *organisation), u64::from(*times));
        let template = name_in(*organisation, template);
        let timed = shared_label_of(*organisation);
        match what {
            Observed::Task => self.tasks.with_label_values(&[whose, template]).inc_by(count),
            Observed::Ended(channel, status, reason) => {
                self.deliveries.with_label_values(&[whose, channel.as_str(), status.as_str()]).inc_by(count);
                if Measure::of(*status) == Some(Measure::Failed) {
                    self.failures.with_label_values(&[whose, template, channel.as_str()]).inc_by(count);
                }
                if *reason == Some(Reason::RenderFailed) {
                    self.render_failures.with_label_values(&[whose, template, channel.as_str()]).inc_by(count);
                }
            }
            Observed::Arrived(channel, provider, took) => {
                let provider = name_in(*organisation, provider.as_deref().unwrap_or(NO_PROVIDER));
                let latencies = self.latencies.with_label_values(&[timed, channel.as_str(), provider]).local();
                (0..count).for_each(|_| latencies.observe(took.duration().as_secs_f64()));
            }
            Observed::Attempt(channel, provider, outcome, took) => {
                let (channel, provider) = (channel.as_str(), name_in(*organisation, provider));
                self.attempts.with_label_values(&[whose, channel, provider, outcome.as_str()]).inc_by(count);
                self.attempt_durations
                    .with_label_values(&[timed, channel, provider])
                    .observe(took.duration().as_secs_f64());
            }
            Observed::TakenBack(..) | Observed::Read | Observed::MarkedUnread => {}
        }
    }

    pub fn observe_call(&self, call: &Exchange<'_>) {
        let whose = shared_label_of(call.organisation());
        self.calls.with_label_values(&[whose, call.route, &call.status.to_string()]).inc();
        self.call_durations.with_label_values(&[whose, call.route]).observe(call.took.as_secs_f64());
    }

    pub async fn time_chore<T>(&self, chore: &str, round: impl Future<Output = Result<T>>) -> Result<T> {
        let (began, result) = (Instant::now(), round.await);
        self.chores.with_label_values(&[chore]).observe(began.elapsed().as_secs_f64());
        self.chore_failures.with_label_values(&[chore]).inc_by(result.is_err().into());
        result
    }

    /// Prometheus misses the first increase of a counter that first appears as 1, so counters start at 0.
    fn start_at_zero(&self, whose: &str, organisation: &Organisation) {
        let id = organisation.id();
        for channel in
            Channel::ALL.iter().filter(|channel| organisation.reports_on(**channel)).map(|channel| channel.as_str())
        {
            for status in DeliveryStatus::ALL.iter().filter(|status| status.is_final() && id.is_default()) {
                self.deliveries.with_label_values(&[whose, channel, status.as_str()]);
            }
            for template in BTreeSet::from_iter(organisation.templates.keys().map(|template| name_in(id, template))) {
                self.tasks.with_label_values(&[whose, template]);
                self.failures.with_label_values(&[whose, template, channel]);
                self.render_failures.with_label_values(&[whose, template, channel]);
            }
        }
        for provider in organisation.providers.iter().filter(|_| id.is_default()) {
            for outcome in Outcome::ALL {
                self.attempts.with_label_values(&[
                    whose,
                    provider.channel.as_str(),
                    &**provider.name(),
                    outcome.as_str(),
                ]);
            }
        }
    }
}

/// Empty for the default organisation, so that an install with no other has no such label.
fn label_of(catalogue: &Catalogue, id: OrganisationId) -> &str {
    match catalogue.get(id) {
        _ if id.is_default() => "",
        Some(one) if id.0 <= NAMED_ORGANISATIONS && one.row.deleted_at.is_none() => &one.row.key,
        _ => OTHER_ORGANISATIONS,
    }
}

/// For histograms and calls, which have too many series for each of the other organisations to have its own.
fn shared_label_of(id: OrganisationId) -> &'static str {
    if id.is_default() { "" } else { OTHER_ORGANISATIONS }
}

/// The names that the other organisations choose would make the number of series unlimited.
fn name_in(organisation: OrganisationId, name: &str) -> &str {
    if organisation.is_default() { name } else { "" }
}

/// Leaves out empty labels. With `only`, keeps the series of that one organisation.
fn tidy(families: &mut Vec<MetricFamily>, only: Option<&str>) {
    for series in families.iter_mut().map(MetricFamily::mut_metric) {
        let is_of = |one: &Metric, wanted: &str| {
            one.get_label().iter().find(|label| label.name() == ORGANISATION).map_or("", |label| label.value())
                == wanted
        };
        series.retain(|one| only.is_none_or(|wanted| is_of(one, wanted)));
        for one in series {
            let labels = one.take_label().into_iter().filter(|label| !label.value().is_empty());
            one.set_label(labels.collect());
        }
    }
    families.retain(|family| !family.get_metric().is_empty());
}

impl Engine {
    /// Returns the metrics in Prometheus's text format: of all organisations for a key for all that names none.
    #[crate::boxed]
    pub async fn metrics(&self, caller: &Caller) -> Result<String> {
        self.require(caller, Permission::ReadHistory)?;
        let catalogue = self.catalogue();
        let (is_for_all, own) =
            (caller.spans_install && catalogue.id().is_default(), label_of(&catalogue, catalogue.id()));
        let shown = Vec::from_iter(catalogue.organisations().filter(|one| is_for_all || one.id() == catalogue.id()));
        shown.iter().for_each(|one| self.metrics.start_at_zero(label_of(&catalogue, one.id()), one));
        let mut families = self.gauges(&catalogue, &shown).await?.gather();
        // Counters under the shared label include other organisations' messages.
        if own != OTHER_ORGANISATIONS {
            families.extend(self.metrics.registry.gather());
        }
        tidy(&mut families, (!is_for_all).then_some(own));
        TextEncoder::new().encode_to_string(&families).map_err(|_| Problem::internal())
    }

    /// Adds a committed transaction's observations to the metrics and the journal.
    pub(crate) fn count(&self, observations: Vec<Observation>) {
        if observations.is_empty() {
            return;
        }
        let (mut sums, catalogue) = (Sums::default(), self.catalogue());
        for observation in &observations {
            self.metrics.observe(&catalogue, observation);
            sums.add(observation, &catalogue.get(observation.organisation).unwrap_or(&catalogue).settings.zone);
        }
        self.journal(|entries| entries.sums.merge(sums));
    }
}
