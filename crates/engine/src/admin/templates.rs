//! Templates and their versions, from draft to live.

mod differences;
pub(super) mod drafts;
mod impact;
mod inheritance;
mod preview;
mod replay;
mod review;
mod roll_back;
pub(super) mod test_send;
mod visual;

use domain::template::{Finding, Severity, TemplateSource, VersionStatus};
use domain::wire::template as wire;
use domain::wire::template::{FindingDetails, TemplateChange, Version, VersionSummary};
use domain::{Actor, AuditAction, Code, Fault, Language, Loose, Permission, Phrase, Problem};
use i18n::Label;
use store::templates::VersionRow;
use store::{Reader, Store, Transaction, off_thread};

use self::inheritance::{add_inherited, own_version, readable_source, readable_version};
use crate::catalogue::{Catalogue, inherited};
use crate::{Caller, Engine, Result, Vault, actor_names, audit};

impl Engine {
    #[crate::boxed]
    pub async fn templates(&self, caller: &Caller) -> Result<Vec<wire::Template>> {
        self.require(caller, Permission::ReadContent)?;
        let db = &mut self.store.snapshot().await?;
        let mut rows = store::templates::current_versions(db).await?;
        add_inherited(&self.catalogue(), db, None, &mut rows).await?;
        let mut templates = assemble_templates(&self.vault, &self.catalogue(), db, caller, &rows).await?;
        for template in &mut templates {
            template.versions.retain(|v| !matches!(v.status, VersionStatus::Rejected | VersionStatus::Superseded));
        }
        Ok(templates)
    }

    #[crate::boxed]
    pub async fn template(&self, caller: &Caller, code: &Code) -> Result<wire::Template> {
        self.require(caller, Permission::ReadContent)?;
        let db = &mut self.store.snapshot().await?;
        let mut rows = store::templates::versions(db, code).await?;
        add_inherited(&self.catalogue(), db, Some(code), &mut rows).await?;
        assemble_templates(&self.vault, &self.catalogue(), db, caller, &rows)
            .await?
            .pop()
            .ok_or_else(|| no_template(code))
    }

    #[crate::boxed]
    pub async fn change_template(
        &self,
        caller: &Caller,
        code: &Code,
        change: Loose<TemplateChange>,
    ) -> Result<wire::Template> {
        let actor = self.require(caller, Permission::SwitchVersions)?;
        let TemplateChange { disabled } = change.checked()?;
        let action = if disabled { AuditAction::TemplateDisabled } else { AuditAction::TemplateEnabled };
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            if self.catalogue().inherited_version(code).is_some() {
                return Err(inherited(code));
            }
            if store::templates::versions(tx, code).await?.is_empty() {
                return Err(no_template(code));
            }
            store::templates::set_disabled(tx, code, disabled).await?;
            audit(tx, self.now(), actor, action, code).await
        })?;
        self.template(caller, code).await
    }

    #[crate::boxed]
    pub async fn version(&self, caller: &Caller, code: &Code, number: u32) -> Result<Version> {
        self.require(caller, Permission::ReadContent)?;
        let (summary, source) = {
            let db = &mut self.store.snapshot().await?;
            let (owner, row) = readable_version(db, code, number).await?;
            (
                version_summaries(&self.vault, db, caller, &[row]).await?.remove(0),
                store::templates::source_of(db, owner, code, number).await?,
            )
        };
        let findings = check_source(&self.catalogue(), source.clone()).await?;
        Ok(Version { summary, source, findings: worded(findings, caller.language()) })
    }
}

/// `rows` must be sorted by template, and then newest first.
async fn assemble_templates(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    caller: &Caller,
    rows: &[VersionRow],
) -> Result<Vec<wire::Template>> {
    let disabled = store::templates::disabled(db).await?;
    let mut summaries = version_summaries(vault, db, caller, rows).await?.into_iter();
    let template = |rows: &[VersionRow]| {
        let live = rows.iter().find(|row| row.status == VersionStatus::Live);
        let VersionRow { template: code, name, category, .. } = live.unwrap_or(&rows[0]).clone();
        let users = catalogue.scenarios.iter().filter(|(_, scenario)| scenario.value.template == code);
        wire::Template {
            name,
            category,
            disabled: disabled.contains(&code),
            inherited: catalogue.inherited_version(&code).is_some(),
            live_version: live.map(|live| live.version),
            scenarios: users.map(|(scenario, _)| scenario.clone()).collect(),
            versions: summaries.by_ref().take(rows.len()).collect(),
            code,
        }
    };
    Ok(rows.chunk_by(|a, b| a.template == b.template).map(template).collect())
}

async fn version_summaries(
    vault: &Vault,
    db: &mut Reader,
    caller: &Caller,
    rows: &[VersionRow],
) -> Result<Vec<VersionSummary>> {
    let actors: Vec<Actor> = rows.iter().flat_map(|row| row.authors.0.iter().chain(&row.reviewer)).copied().collect();
    let names = actor_names(vault, db, caller, &actors).await?;
    let summary = |row: &VersionRow| VersionSummary {
        template: row.template.clone(),
        version: row.version,
        name: row.name.clone(),
        status: row.status,
        revision: row.revision,
        authors: row.authors.0.iter().map(|author| names[author].clone()).collect(),
        created_at: row.created_at,
        updated_at: row.updated_at,
        reviewer: row.reviewer.map(|reviewer| names[&reviewer].clone()),
        reviewed_at: row.reviewed_at,
        comment: row.comment.clone(),
    };
    Ok(rows.iter().map(summary).collect())
}

async fn source_of(store: &Store, code: &Code, number: u32) -> Result<TemplateSource> {
    readable_source(&mut store.snapshot().await?, code, number).await
}

async fn check_source(catalogue: &Catalogue, source: TemplateSource) -> Result<Vec<Finding>> {
    let catalogue = catalogue.clone();
    Ok(off_thread(move || findings_in(&catalogue, &source)).await)
}

/// Leaves out the warnings about channels and languages that are not in use.
fn findings_in(catalogue: &Catalogue, source: &TemplateSource) -> Vec<Finding> {
    let (mut findings, place) = (render::check(source, &catalogue.settings.layout), catalogue.place());
    findings.retain(|found| {
        let mut steps = found.pointer.strip_prefix("/content/").unwrap_or_default().split('/');
        let (locale, channel) =
            (steps.next().and_then(|step| step.parse().ok()), steps.next().and_then(|step| step.parse().ok()));
        let is_in_use = locale.is_none_or(|locale| place.writes_in(&locale) || source.default_locale == locale)
            && channel.is_none_or(|channel| place.channels.contains(&channel));
        is_in_use || found.severity == Severity::Error
    });
    if let Err(detail) = catalogue.settings.categories.known(source.category) {
        findings
            .insert(0, Finding { severity: Severity::Error, pointer: "/category".to_owned(), position: None, detail });
    }
    findings
}

#[crate::boxed]
pub(super) async fn errors_in(catalogue: &Catalogue, source: TemplateSource) -> Result<Vec<Fault>> {
    let errors = check_source(catalogue, source).await?.into_iter().filter(|found| found.severity == Severity::Error);
    Ok(errors.map(Finding::into_fault).collect())
}

/// Locks a version that is about to change. Fails unless its status is `wanted`.
async fn lock_version(tx: &mut Transaction, code: &Code, number: u32, wanted: VersionStatus) -> Result<VersionRow> {
    store::templates::lock(tx, code).await?;
    let row = own_version(tx, code, number).await?;
    if row.status != wanted {
        let detail = Phrase::new("problem-version-status").with("version", number);
        return Err(Problem::conflict(detail.nest("status", row.status.label()).nest("wanted", wanted.label())));
    }
    Ok(row)
}

/// Returns the version's name in the audit log.
fn subject(code: &Code, number: u32) -> String {
    format!("{code}/{number}")
}

fn worded(findings: Vec<Finding>, language: Language) -> Vec<FindingDetails> {
    let details = |Finding { severity, pointer, position, detail }| FindingDetails {
        severity,
        pointer,
        line: position.map(|(line, _)| line),
        column: position.map(|(_, column)| column),
        detail: i18n::say(language, &detail),
    };
    findings.into_iter().map(details).collect()
}

fn no_template(code: &Code) -> Problem {
    Problem::not_found(Phrase::new("problem-no-template").with("code", code))
}
