//! Export and import of all templates and scenarios. An import is atomic.

use std::collections::BTreeMap;

use domain::scenario::Scenario;
use domain::template::{TemplateSource, VersionStatus};
use domain::{Actor, Code, Faults, Loose, Permission, Phrase, Problem, Time};
use store::Transaction;
use store::scenarios::ScenarioRow;

use super::scenarios;
use super::templates::drafts::add_draft;
use super::templates::errors_in;
use crate::catalogue::Catalogue;
use crate::{Caller, Engine, Result};

pub struct Export {
    /// The live version of each template, or `None` if it has never been approved.
    pub templates: BTreeMap<Code, Option<TemplateSource>>,
    pub scenarios: BTreeMap<Code, Scenario>,
}

/// Validation errors are reported under `/templates/CODE` and `/scenarios/CODE`.
pub struct Import {
    pub templates: BTreeMap<Code, Loose<TemplateSource>>,
    pub scenarios: BTreeMap<Code, Loose<Scenario>>,
    /// The scenarios as they were exported, if that is known.
    pub exported: BTreeMap<Code, Scenario>,
    /// Overwrites what was changed after the export.
    pub force: bool,
}

pub struct Imported {
    pub templates: Vec<(Code, TemplateOutcome)>,
    pub scenarios: Vec<(Code, ScenarioOutcome)>,
}

pub enum TemplateOutcome {
    Drafted(u32),
    /// This existing version has the same source.
    Same(u32, VersionStatus),
}

pub enum ScenarioOutcome {
    Saved(u32),
    Same,
    /// The file has not changed since the export, but the stored scenario has.
    ChangedSince,
    /// Not saved, because events would be rejected until the imported version of this template is live.
    WaitsFor(Code),
}

impl Engine {
    #[crate::boxed]
    pub async fn export(&self, caller: &Caller) -> Result<Export> {
        self.require(caller, Permission::ReadContent)?;
        let db = &mut self.store.snapshot().await?;
        let mut templates = BTreeMap::new();
        for row in store::templates::current_versions(db).await? {
            let live = templates.entry(row.template.clone()).or_default();
            if row.status == VersionStatus::Live {
                *live = Some(store::templates::source(db, &row.template, row.version).await?);
            }
        }
        let scenarios = store::scenarios::in_force(db).await?.into_iter().map(|row| (row.code, row.policy.0));
        Ok(Export { templates, scenarios: scenarios.collect() })
    }

    /// Templates are imported only as drafts. A `dry_run` does the same work but does not commit.
    #[crate::boxed]
    pub async fn import(&self, caller: &Caller, import: Import, dry_run: bool) -> Result<Imported> {
        let (actor, now) = (self.require(caller, Permission::EditContent)?, self.now());
        let catalogue = self.refresh_catalogue().await?;
        check_import(&import, &catalogue).await?;
        if dry_run {
            return apply(&mut self.store.begin().await?, &import, &catalogue, actor, now).await;
        }
        transact!(self, |tx| apply(tx, &import, &catalogue, actor, now).await)
    }
}

async fn check_import(import: &Import, catalogue: &Catalogue) -> Result<()> {
    let mut all = Faults::default();
    for (code, Loose { value: source, faults }) in &import.templates {
        let at = format!("/templates/{code}");
        all.add_all(&at, faults.clone());
        if faults.is_empty() {
            all.add_all(&at, errors_in(catalogue, source.clone()).await?);
        }
    }
    for (code, Loose { value: scenario, faults }) in &import.scenarios {
        // An unchanged scenario is not validated again, even if its template has changed since.
        if faults.is_empty() && catalogue.scenarios.get(code).is_some_and(|stored| *stored.value == *scenario) {
            continue;
        }
        let mut faults = faults.clone();
        scenario.check(&mut faults);
        match (import.templates.get(&scenario.template), catalogue.templates.get(&scenario.template)) {
            (Some(file), _) if !file.faults.is_empty() => {}
            (Some(file), _) => scenario.check_against(&file.value, &mut faults),
            (None, Some(live)) => scenario.check_against(live.value.source(), &mut faults),
            (None, None) => {
                faults.add("/template", Phrase::new("fault-template-nowhere").with("code", &scenario.template));
            }
        }
        all.add_all(&format!("/scenarios/{code}"), faults);
    }
    all.into_result()
}

async fn apply(
    tx: &mut Transaction,
    import: &Import,
    catalogue: &Catalogue,
    actor: Actor,
    now: Time,
) -> Result<Imported> {
    store::settings::revise(tx).await?;
    let mut imported = Imported { templates: Vec::new(), scenarios: Vec::new() };
    for (code, Loose { value: source, .. }) in &import.templates {
        let outcome = match same_version(tx, code, source).await? {
            Some(same) => same,
            None => TemplateOutcome::Drafted(add_draft(tx, code, source, actor, now).await?),
        };
        imported.templates.push((code.clone(), outcome));
    }
    for (code, Loose { value: scenario, .. }) in &import.scenarios {
        // A new scenario has no traffic to break, so it need not wait for its template.
        let revisions = store::scenarios::latest(tx, code, u32::MAX).await?;
        let exported = import.exported.get(code).unwrap_or(scenario);
        let outcome = match revisions.first() {
            Some(old) if old.policy.0 == *scenario => ScenarioOutcome::Same,
            Some(_) if !import.force && was_changed_after(exported, &revisions) => {
                if exported != scenario {
                    return Err(Problem::invalid_at(
                        format!("/scenarios/{code}"),
                        Phrase::new("fault-changed-since-export"),
                    ));
                }
                ScenarioOutcome::ChangedSince
            }
            Some(_) if !fits_live_template(scenario, catalogue) => ScenarioOutcome::WaitsFor(scenario.template.clone()),
            _ => ScenarioOutcome::Saved(scenarios::revise(tx, code, scenario, actor, now).await?.revision),
        };
        imported.scenarios.push((code.clone(), outcome));
    }
    Ok(imported)
}

/// Whether the scenario was changed after the export, other than by an import. A file from another install matches
/// no revision, or only a built-in revision.
fn was_changed_after(exported: &Scenario, newest_first: &[ScenarioRow]) -> bool {
    let is_later = newest_first.iter().position(|row| row.policy.0 == *exported).is_some_and(|place| place > 0);
    is_later && newest_first[0].author != Actor::CommandLine
}

/// Ignores superseded versions, so that importing an old file creates a new draft.
async fn same_version(tx: &mut Transaction, code: &Code, source: &TemplateSource) -> Result<Option<TemplateOutcome>> {
    let mut versions = store::templates::versions(tx, code).await?;
    versions.retain(|row| row.status != VersionStatus::Superseded);
    versions.sort_by_key(|row| row.status != VersionStatus::Live);
    for row in versions {
        if store::templates::source(tx, code, row.version).await? == *source {
            return Ok(Some(TemplateOutcome::Same(row.version, row.status)));
        }
    }
    Ok(None)
}

fn fits_live_template(scenario: &Scenario, catalogue: &Catalogue) -> bool {
    catalogue.templates.get(&scenario.template).is_some_and(|live| {
        let mut faults = Faults::default();
        scenario.check_against(live.value.source(), &mut faults);
        faults.is_empty()
    })
}
