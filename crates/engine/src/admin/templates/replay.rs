//! Tests a version against its template's recent real events.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use domain::template::TemplateSource;
use domain::view::template::RecentEvent;
use domain::wire::template::{RefusedCaller, Replay, ReplaySample};
use domain::{Actor, Code, EventId, Faults, Language, Object, Permission, Problem, TaskId};
use render::Template;
use store::{Store, off_thread};

use super::differences::{self, Fields};
use super::preview::Viewer;
use super::source_of;
use crate::catalogue::Catalogue;
use crate::delivery::{Personal, PinnedEvent, Target, load_events};
use crate::intake::check_rendering;
use crate::people::load_recipients;
use crate::{Caller, Engine, Result, Vault, actor_names};

const REPLAYED: u32 = 200;
const SAMPLES: usize = 5;
const OFFERED_TO_A_PREVIEW: u32 = 20;

/// A stored event, with its first recipient.
pub(super) struct RealEvent {
    event: Arc<PinnedEvent>,
    target: Target,
}

impl RealEvent {
    pub fn all_given(&self) -> Object {
        let personal = self.target.personal.iter().flat_map(|personal| personal.given.clone());
        self.event.given.clone().into_iter().chain(personal).collect()
    }

    /// Returns the error that intake would give for this event with `template`, if any.
    fn refusal(&self, catalogue: &Catalogue, template: &Arc<Template>) -> Option<Problem> {
        let (mut faults, given) = (Faults::default(), self.all_given());
        let (variables, found) = template.variables(&given);
        faults.add_all("/variables", found);
        let (row, scenario) = (self.event.row.clone(), self.event.scenario.clone());
        let event = PinnedEvent { row, scenario, template: template.clone(), variables, given };
        // Hide secrets: a template that fails only for certain values could reveal a secret through its errors.
        check_rendering(catalogue, &event, None, "/variables", true, &mut faults);
        faults.into_result().err()
    }

    fn rendered(&self, catalogue: &Catalogue, template: &Template) -> Fields {
        let settings = &catalogue.settings;
        let mut viewer = match &self.target.recipient {
            Some(recipient) => Viewer::of(settings, recipient),
            None => Viewer::sample(settings, settings.locale.clone()),
        };
        viewer.hide_secrets = true;
        let (variables, _) = template.variables(&self.all_given());
        let input = viewer.input(settings, &variables, None);
        let messages = self.event.steps().filter_map(|step| Some(template.render(step.channel, &input).ok()?.message));
        differences::of_messages(&viewer.locale, &messages.collect::<Vec<_>>())
    }
}

/// Returns `source` with the variables named in `secrets` also marked as secret.
pub(super) fn hiding(mut source: TemplateSource, secrets: &BTreeSet<String>) -> TemplateSource {
    source.variables.iter_mut().for_each(|variable| variable.secret |= secrets.contains(&variable.name));
    source
}

impl Engine {
    #[crate::boxed]
    pub async fn recent_events(&self, caller: &Caller, code: &Code) -> Result<Vec<RecentEvent>> {
        self.require(caller, Permission::ReadHistory)?;
        let rows = store::events::latest_of_template(&mut self.store.reader(), code, OFFERED_TO_A_PREVIEW).await?;
        let recent = |row: store::events::EventRow| RecentEvent {
            id: row.id,
            at: row.created_at,
            biz_type: row.biz_type,
            biz_id: row.biz_id,
        };
        Ok(rows.into_iter().map(recent).collect())
    }

    #[crate::boxed]
    pub async fn replay(&self, caller: &Caller, code: &Code, number: u32) -> Result<Replay> {
        self.require(caller, Permission::ReadContent)?;
        let source = source_of(&self.store, code, number).await?;
        let db = &mut self.store.reader();
        let ids = store::events::latest_of_template(db, code, REPLAYED).await?.iter().map(|row| row.id).collect();
        let events = real_events(&self.store, &self.vault, &self.catalogue(), code, ids).await?;
        let callers: Vec<Actor> = events.iter().map(|real| real.event.row.caller).collect();
        let names = actor_names(&self.vault, db, caller, &callers).await?;
        let live = match store::templates::live_version(db, code).await? {
            Some(live) => store::templates::source(db, code, live.version).await?,
            None => self.catalogue().templates.get(code).map_or(&source, |inherited| inherited.value.source()).clone(),
        };
        let mut secrets = secret_names(&self.catalogue(), code, &events);
        secrets.extend(secret_variables(&source).chain(secret_variables(&live)));
        let (catalogue, language) = (self.catalogue(), caller.language());
        Ok(off_thread(move || {
            let [live, candidate] =
                [live, source].map(|source| Arc::new(Template::compile_leniently(hiding(source, &secrets))));
            compare(&catalogue, &events, &live, &candidate, &names, language)
        })
        .await)
    }
}

/// Returns events in the order of `ids`, without erased events and events of other templates.
pub(super) async fn real_events(
    store: &Store,
    vault: &Vault,
    catalogue: &Catalogue,
    code: &Code,
    ids: Vec<EventId>,
) -> Result<Vec<RealEvent>> {
    let db = &mut store.snapshot().await?;
    let mut events = load_events(vault, catalogue, db, ids.iter().copied().collect()).await?;
    events.retain(|_, event| event.row.template == *code && event.row.sealed_variables.is_some());
    let firsts: Vec<TaskId> = events.keys().filter_map(|id| TaskId::new(*id, 1)).collect();
    let tasks = store::tasks::find(db, &firsts).await?;
    let recipients: Vec<_> = tasks.iter().filter_map(|task| task.recipient).collect();
    let recipients = load_recipients(vault, db, &recipients).await?;
    let mut targets = HashMap::new();
    for task in tasks {
        let personal = Personal::of_task(vault, &events[&task.id.event()].template, &task)?;
        let recipient = task.recipient.and_then(|id| recipients.get(&id).cloned());
        targets.insert(task.id.event(), Target::new(recipient, personal));
    }
    let real = |id| Some(RealEvent { event: events.remove(id)?, target: targets.remove(id).unwrap_or_default() });
    // Skip an event that lacks required variables: they were given per recipient, and the first has no task.
    let whole = |real: &RealEvent| {
        let template = &real.event.template;
        template.missing(&template.variables(&real.all_given()).0, None).is_empty()
    };
    Ok(ids.iter().filter_map(real).filter(whole).collect())
}

/// Returns the variables that were secret when these events were accepted, or are secret in the live version.
pub(super) fn secret_names(catalogue: &Catalogue, code: &Code, events: &[RealEvent]) -> BTreeSet<String> {
    let live = catalogue.templates.get(code).map(|live| &live.value);
    let versions = events.iter().map(|real| &real.event.template).chain(live);
    versions.flat_map(|template| secret_variables(template.source())).collect()
}

fn secret_variables(source: &TemplateSource) -> impl Iterator<Item = String> {
    source.variables.iter().filter(|variable| variable.secret).map(|variable| variable.name.clone())
}

/// `events` are newest first.
fn compare(
    catalogue: &Catalogue,
    events: &[RealEvent],
    live: &Template,
    candidate: &Arc<Template>,
    names: &HashMap<Actor, String>,
    language: Language,
) -> Replay {
    let mut replay = Replay { events: events.len() as u32, ..Replay::default() };
    let mut places = HashMap::new();
    for real in events {
        let row = &real.event.row;
        if let Some(refusal) = real.refusal(catalogue, candidate) {
            let place = *places.entry(row.caller).or_insert_with(|| {
                replay.refused.push(RefusedCaller {
                    caller: names[&row.caller].clone(),
                    events: 0,
                    latest_event: row.id,
                    latest_at: row.created_at,
                    errors: i18n::explain(language, &refusal).errors,
                });
                replay.refused.len() - 1
            });
            replay.refused[place].events += 1;
            continue;
        }
        let (before, after) = (real.rendered(catalogue, live), real.rendered(catalogue, candidate));
        if before != after {
            replay.changed += 1;
            if replay.samples.len() < SAMPLES {
                let differences = differences::between(&before, &after);
                replay.samples.push(ReplaySample { event: row.id, at: row.created_at, differences });
            }
        }
    }
    replay
}
