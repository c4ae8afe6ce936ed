//! Scenarios. Every change creates a new revision, which applies at once to later events.

pub(super) mod curl;

use domain::scenario::Scenario;
use domain::view::scenario::{LiveTemplate, ScenarioPage};
use domain::wire::scenario::{ScenarioRequest, ScenarioRevision};
use domain::wire::{Page, Stored};
use domain::{Actor, AuditAction, Code, Loose, OrganisationId, Permission, Phrase, Problem, Time};
use store::scenarios::ScenarioRow;
use store::{Reader, Transaction};

use self::curl::curl_command;
use crate::{Caller, Engine, Result, Vault, actor_names, audit};

const REVISIONS_SHOWN: u32 = 100;

impl Engine {
    /// Saving an unchanged scenario creates no revision.
    #[crate::boxed]
    pub async fn save_scenario(
        &self,
        caller: &Caller,
        code: &Code,
        request: Loose<ScenarioRequest>,
    ) -> Result<Stored<ScenarioRevision>> {
        let (actor, now) = (self.require(caller, Permission::EditContent)?, self.now());
        let Loose { value: ScenarioRequest { revision, scenario }, mut faults } = request;
        scenario.check(&mut faults);
        match self.catalogue().templates.get(&scenario.template) {
            Some(live) => scenario.check_against(live.value.source(), &mut faults),
            None => faults.add("/template", Phrase::new("fault-no-live-template").with("code", &scenario.template)),
        }
        faults.into_result()?;
        let (row, created) = transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let old = store::scenarios::latest(tx, code, 1).await?.pop();
            let created = old.is_none();
            match (old, revision) {
                (old, Some(0)) if old.is_some() || self.catalogue().scenarios.contains_key(code) => {
                    Err(Problem::conflict(Phrase::new("problem-scenario-exists").with("code", code)))
                }
                (Some(old), _) if old.policy.0 == scenario => Ok((old, false)),
                (Some(old), Some(seen)) if seen != old.revision => {
                    let author = &actor_names(&self.vault, tx, caller, &[old.author]).await?[&old.author];
                    Err(Problem::conflict(Phrase::new("problem-scenario-changed").with("author", author)))
                }
                _ => Ok((revise(tx, code, &scenario, actor, now).await?, created)),
            }
        })?;
        self.refresh_catalogue().await?;
        let value = with_authors(&self.vault, &mut self.store.reader(), caller, vec![row]).await?.remove(0);
        Ok(Stored { value, created })
    }

    /// Sorted by code.
    #[crate::boxed]
    pub async fn scenarios(&self, caller: &Caller) -> Result<Page<ScenarioRevision>> {
        self.require(caller, Permission::ReadContent)?;
        let db = &mut self.store.reader();
        let own = store::scenarios::in_force(db).await?;
        let mut items = with_authors(&self.vault, db, caller, own).await?;
        items.extend(self.inherited_scenarios().await?);
        items.sort_by(|one, other| one.code.cmp(&other.code));
        Ok(Page { items, next: None })
    }

    #[crate::boxed]
    pub async fn scenario(&self, caller: &Caller, code: &Code) -> Result<ScenarioRevision> {
        Ok(self.latest_revisions(caller, code, 1).await?.remove(0))
    }

    #[crate::boxed]
    pub async fn scenario_revisions(&self, caller: &Caller, code: &Code) -> Result<Page<ScenarioRevision>> {
        Ok(Page { items: self.latest_revisions(caller, code, REVISIONS_SHOWN).await?, next: None })
    }

    #[crate::boxed]
    pub async fn scenario_page(&self, caller: &Caller, code: &Code) -> Result<ScenarioPage> {
        let revisions = self.latest_revisions(caller, code, REVISIONS_SHOWN).await?;
        let (scenario, catalogue) = (&revisions[0].scenario, self.catalogue());
        let curl = catalogue
            .templates
            .get(&scenario.template)
            .map(|live| curl_command(&self.config, &self.clock, code, scenario, &live.value));
        Ok(ScenarioPage { revisions, templates: self.live_templates(caller)?, curl })
    }

    pub fn live_templates(&self, caller: &Caller) -> Result<Vec<LiveTemplate>> {
        self.require(caller, Permission::ReadContent)?;
        let catalogue = self.catalogue();
        let templates = catalogue.templates.iter().map(|(code, live)| {
            let source = live.value.source();
            LiveTemplate {
                code: code.clone(),
                name: source.name.clone(),
                channels: source.channels(),
                variables: source.variables.clone(),
            }
        });
        Ok(templates.collect())
    }

    /// Never returns an empty list: an unknown scenario is an error.
    async fn latest_revisions(&self, caller: &Caller, code: &Code, most: u32) -> Result<Vec<ScenarioRevision>> {
        self.require(caller, Permission::ReadContent)?;
        let db = &mut self.store.reader();
        let own = store::scenarios::latest(db, code, most).await?;
        if !own.is_empty() {
            return with_authors(&self.vault, db, caller, own).await;
        }
        let inherited = self.inherited_scenarios().await?.into_iter().find(|one| one.code == *code);
        Ok(vec![inherited.ok_or_else(|| Problem::not_found(Phrase::new("problem-no-scenario").with("code", code)))?])
    }

    /// Their authors are another organisation's staff, and are not named.
    async fn inherited_scenarios(&self) -> Result<Vec<ScenarioRevision>> {
        let (catalogue, default) = (self.catalogue(), self.store.within(OrganisationId::DEFAULT));
        let is_inherited =
            |row: &ScenarioRow| catalogue.scenarios.get(&row.code).is_some_and(|one| one.owner != catalogue.id());
        let rows = store::scenarios::in_force(&mut default.reader()).await?.into_iter().filter(is_inherited);
        Ok(rows.map(|row| ScenarioRevision { inherited: true, ..describe(row, String::new()) }).collect())
    }
}

fn describe(ScenarioRow { code, revision, policy, created_at, .. }: ScenarioRow, author: String) -> ScenarioRevision {
    ScenarioRevision { code, revision, author, updated_at: created_at, inherited: false, scenario: policy.0 }
}

async fn with_authors(
    vault: &Vault,
    db: &mut Reader,
    caller: &Caller,
    rows: Vec<ScenarioRow>,
) -> Result<Vec<ScenarioRevision>> {
    let authors: Vec<Actor> = rows.iter().map(|row| row.author).collect();
    let names = actor_names(vault, db, caller, &authors).await?;
    Ok(rows
        .into_iter()
        .map(|row| (names[&row.author].clone(), row))
        .map(|(author, row)| describe(row, author))
        .collect())
}

/// Saves a validated scenario as the current revision. The transaction must first call `store::settings::revise`.
pub(crate) async fn revise(
    tx: &mut Transaction,
    code: &Code,
    scenario: &Scenario,
    actor: Actor,
    now: Time,
) -> Result<ScenarioRow> {
    let (owner, revision) = (tx.organisation(), store::scenarios::revise(tx, code, scenario, actor, now).await?);
    audit(tx, now, actor, AuditAction::ScenarioSaved, format!("{code}/{revision}")).await?;
    Ok(store::scenarios::revision(tx, owner, code, revision).await?)
}
