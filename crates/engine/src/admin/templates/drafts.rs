//! Only drafts can be edited. A draft may contain errors until it is submitted, so that no work is lost.

use domain::template::merge::{Merge, merge};
use domain::template::{TemplateSource, VersionStatus};
use domain::wire::template::{DraftChange, Version};
use domain::{Actor, AuditAction, Code, Loose, Permission, Phrase, Problem, ProblemCode, Time};
use serde_json::{Value, json};
use store::templates::VersionRow;
use store::{Reader, Transaction};

use super::{check_source, errors_in, lock_version, own_version, source_of, subject, version_summaries, worded};
use crate::{Caller, Engine, Result, Vault, actor_names, audit};

#[derive(Clone, Copy, PartialEq)]
enum Start {
    First,
    FromLive,
    From(u32),
}

impl Engine {
    /// Creates a template's first draft. Fails if the code is already in use.
    #[crate::boxed]
    pub async fn create_template(
        &self,
        caller: &Caller,
        code: &Code,
        source: Loose<TemplateSource>,
    ) -> Result<Version> {
        self.start_draft(caller, code, source, Start::First).await
    }

    /// Also creates the template if it does not exist.
    #[crate::boxed]
    pub async fn create_draft(&self, caller: &Caller, code: &Code, source: Loose<TemplateSource>) -> Result<Version> {
        self.start_draft(caller, code, source, Start::FromLive).await
    }

    /// Creates a new draft with the source of version `number`, in the languages that are in use. A learner with
    /// another language would otherwise go on getting words that nobody edits.
    #[crate::boxed]
    pub async fn copy_version(&self, caller: &Caller, code: &Code, number: u32) -> Result<Version> {
        self.require(caller, Permission::EditContent)?;
        let (mut source, place) = (source_of(&self.store, code, number).await?, self.catalogue().place());
        if let Some(first) = source.content.keys().find(|locale| place.writes_in(locale)).cloned() {
            source.content.retain(|locale, _| place.writes_in(locale));
            source.default_locale =
                Some(source.default_locale).filter(|locale| place.writes_in(locale)).unwrap_or(first);
        }
        self.branch_draft(caller, code, number, source.into()).await
    }

    /// Creates a new draft from `source`, which is an edited copy of version `from`.
    #[crate::boxed]
    pub async fn branch_draft(
        &self,
        caller: &Caller,
        code: &Code,
        from: u32,
        source: Loose<TemplateSource>,
    ) -> Result<Version> {
        self.start_draft(caller, code, source, Start::From(from)).await
    }

    /// Creates a draft that merges this version with later live changes. This version wins any conflict.
    #[crate::boxed]
    pub async fn combine_with_live(&self, caller: &Caller, code: &Code, number: u32) -> Result<Version> {
        self.require(caller, Permission::EditContent)?;
        let db = &mut self.store.reader();
        let row = own_version(db, code, number).await?;
        let (_, merged) = merge_with_live(db, &row).await?;
        self.create_draft(caller, code, Loose::parse(merged.source)).await
    }

    async fn start_draft(
        &self,
        caller: &Caller,
        code: &Code,
        source: Loose<TemplateSource>,
        start: Start,
    ) -> Result<Version> {
        let (actor, now) = (self.require(caller, Permission::EditContent)?, self.now());
        let (Loose { value: source, mut faults }, catalogue) = (source, self.catalogue());
        faults.check("/category", catalogue.settings.categories.known(source.category));
        faults.into_result()?;
        let number = transact!(self, |tx| {
            let number = add_draft(tx, code, &source, actor, now).await?;
            let versions = store::templates::versions(tx, code).await?;
            if start == Start::First && (versions.len() > 1 || catalogue.templates.contains_key(code)) {
                return Err(Problem::conflict(Phrase::new("problem-template-exists").with("code", code)));
            }
            // A copy of a superseded version is a deliberate revert, so its base stays the live version.
            let never_live =
                versions.iter().filter(|row| !matches!(row.status, VersionStatus::Live | VersionStatus::Superseded));
            if let Some(from) = never_live.into_iter().find(|row| start == Start::From(row.version)) {
                store::templates::set_base(tx, code, number, from.based_on).await?;
            }
            Ok(number)
        })?;
        self.version(caller, code, number).await
    }

    #[crate::boxed]
    pub async fn save_draft(
        &self,
        caller: &Caller,
        code: &Code,
        number: u32,
        change: Loose<DraftChange>,
    ) -> Result<Version> {
        let (actor, now) = (self.require(caller, Permission::EditContent)?, self.now());
        let Loose { value: DraftChange { revision, source }, mut faults } = change;
        faults.check("/source/category", self.catalogue().settings.categories.known(source.category));
        faults.into_result()?;
        let summary = transact!(self, |tx| {
            let mut row = lock_version(tx, code, number, VersionStatus::Draft).await?;
            require_revision(&self.vault, tx, caller, &row, revision).await?;
            row.authors.0.retain(|author| *author != actor);
            row.authors.0.push(actor);
            (row.revision, row.updated_at, row.name) = (revision + 1, now, source.name.clone());
            store::templates::update(tx, &row).await?;
            store::templates::set_source(tx, code, number, &source).await?;
            audit(tx, now, actor, AuditAction::DraftSaved, subject(code, number)).await?;
            Ok(version_summaries(&self.vault, tx, caller, &[row]).await?.remove(0))
        })?;
        // Not reloaded: with a later save's revision, this caller could overwrite changes that they have not seen.
        let findings = worded(check_source(&self.catalogue(), source.clone()).await?, caller.language());
        Ok(Version { summary, source, findings })
    }

    /// If `revision` is given, fails when somebody has saved the draft since that revision.
    #[crate::boxed]
    pub async fn submit_version(
        &self,
        caller: &Caller,
        code: &Code,
        number: u32,
        revision: Option<u32>,
    ) -> Result<Version> {
        let (actor, now) = (self.require(caller, Permission::EditContent)?, self.now());
        let (checked, source) = {
            let db = &mut self.store.snapshot().await?;
            let row = own_version(db, code, number).await?;
            require_revision(&self.vault, db, caller, &row, revision.unwrap_or(row.revision)).await?;
            (row.revision, store::templates::source(db, code, number).await?)
        };
        let errors = errors_in(&self.catalogue(), source).await?;
        if !errors.is_empty() {
            return Err(Problem::invalid(errors));
        }
        transact!(self, |tx| {
            let row = lock_version(tx, code, number, VersionStatus::Draft).await?;
            require_revision(&self.vault, tx, caller, &row, checked).await?;
            store::templates::update(tx, &VersionRow { status: VersionStatus::InReview, updated_at: now, ..row })
                .await?;
            store::approval_notices::add(tx, actor, now).await?;
            audit(tx, now, actor, AuditAction::VersionSubmitted, subject(code, number)).await
        })?;
        self.version(caller, code, number).await
    }

    /// Takes a version out of review and makes it a draft again. If staff wrote it, only an author may do this.
    #[crate::boxed]
    pub async fn withdraw_version(&self, caller: &Caller, code: &Code, number: u32) -> Result<Version> {
        let (actor, now) = (self.require(caller, Permission::EditContent)?, self.now());
        transact!(self, |tx| {
            let row = lock_version(tx, code, number, VersionStatus::InReview).await?;
            let is_staffs = row.authors.0.iter().any(|author| matches!(author, Actor::Staff(_)));
            if is_staffs && !row.authors.0.contains(&actor) {
                return Err(Problem::new(ProblemCode::Forbidden, Phrase::new("problem-not-an-author")));
            }
            store::templates::update(tx, &VersionRow { status: VersionStatus::Draft, updated_at: now, ..row }).await?;
            audit(tx, now, actor, AuditAction::VersionWithdrawn, subject(code, number)).await
        })?;
        self.version(caller, code, number).await
    }

    /// If `revision` is given, fails when somebody has saved the draft since that revision.
    #[crate::boxed]
    pub async fn discard_draft(&self, caller: &Caller, code: &Code, number: u32, revision: Option<u32>) -> Result<()> {
        let actor = self.require(caller, Permission::EditContent)?;
        transact!(self, |tx| {
            let row = lock_version(tx, code, number, VersionStatus::Draft).await?;
            require_revision(&self.vault, tx, caller, &row, revision.unwrap_or(row.revision)).await?;
            store::templates::delete_version(tx, code, number).await?;
            audit(tx, self.now(), actor, AuditAction::DraftDiscarded, subject(code, number)).await
        })
    }
}

pub(super) async fn require_revision(
    vault: &Vault,
    db: &mut Reader,
    caller: &Caller,
    row: &VersionRow,
    seen: u32,
) -> Result<()> {
    let Some(&last) = row.authors.0.last().filter(|_| row.revision != seen) else { return Ok(()) };
    let who = &actor_names(vault, db, caller, &[last]).await?[&last];
    Err(Problem::new(ProblemCode::DraftChanged, Phrase::new("problem-draft-changed").with("who", who)))
}

/// Also creates the template if it does not exist. Returns the draft's version number.
pub(crate) async fn add_draft(
    tx: &mut Transaction,
    code: &Code,
    source: &TemplateSource,
    actor: Actor,
    now: Time,
) -> Result<u32> {
    store::templates::add(tx, code).await?;
    store::templates::lock(tx, code).await?;
    let number = store::templates::add_version(tx, code, source, VersionStatus::Draft, actor, now).await?;
    let live = store::templates::live_version(tx, code).await?;
    store::templates::set_base(tx, code, number, live.map_or(0, |live| live.version)).await?;
    audit(tx, now, actor, AuditAction::DraftCreated, subject(code, number)).await?;
    Ok(number)
}

/// Whether this version lacks changes that went live after its base version.
pub(super) async fn undoes_live_changes(db: &mut Reader, row: &VersionRow) -> Result<bool> {
    let (own, merged) = merge_with_live(db, row).await?;
    Ok(merged.source != own || !merged.clashes.is_empty())
}

/// Returns the version's own source, and that source merged with the live version's later changes.
async fn merge_with_live(db: &mut Reader, row: &VersionRow) -> Result<(Value, Merge)> {
    let live = store::templates::live_version(db, &row.template).await?.map_or(0, |live| live.version);
    let mut sources = [Value::Null, Value::Null, Value::Null];
    for (source, number) in sources.iter_mut().zip([row.based_on, row.version, live]).filter(|(_, number)| *number > 0)
    {
        *source = json!(store::templates::source(db, &row.template, number).await?);
    }
    let [base, own, live] = sources;
    let merged = merge(&base, &own, &live, &[]);
    Ok((own, merged))
}
