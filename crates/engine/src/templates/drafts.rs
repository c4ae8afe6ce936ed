//! Only a draft changes. It may hold errors until it is submitted, so that nothing typed is lost.

use domain::access::{Actor, AuditAction, Permission};
use domain::id::Code;
use domain::request::Loose;
use domain::template::{TemplateSource, VersionStatus};
use domain::wire::template::{DraftChange, Version};
use domain::{Phrase, Problem, ProblemCode, Time};
use store::templates::VersionRow;
use store::{Reader, Transaction};

use super::{find_version, lock_version, subject};
use crate::access::{Caller, audit};
use crate::{Engine, Result};

impl Engine {
    /// Makes a template's first draft, and refuses a code that is taken.
    #[crate::boxed]
    pub async fn create_template(
        &self,
        caller: &Caller,
        code: &Code,
        source: Loose<TemplateSource>,
    ) -> Result<Version> {
        self.start_draft(caller, code, source, true).await
    }

    /// Makes the template too, if there is none.
    #[crate::boxed]
    pub async fn create_draft(&self, caller: &Caller, code: &Code, source: Loose<TemplateSource>) -> Result<Version> {
        self.start_draft(caller, code, source, false).await
    }

    /// Makes a new draft that says what the version says.
    #[crate::boxed]
    pub async fn copy_version(&self, caller: &Caller, code: &Code, number: u32) -> Result<Version> {
        caller.require(Permission::EditContent)?;
        self.create_draft(caller, code, self.source_of(code, number).await?.into()).await
    }

    async fn start_draft(
        &self,
        caller: &Caller,
        code: &Code,
        source: Loose<TemplateSource>,
        must_be_first: bool,
    ) -> Result<Version> {
        let (actor, now) = (caller.require(Permission::EditContent)?, self.now());
        let source = source.checked()?;
        let number = transact!(self, |tx| {
            let number = add_draft(tx, code, &source, actor, now).await?;
            if must_be_first && store::templates::versions(tx, code).await?.len() > 1 {
                return Err(Problem::conflict(Phrase::new("problem-template-exists").with("code", code)));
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
        let (actor, now) = (caller.require(Permission::EditContent)?, self.now());
        let DraftChange { revision, source } = change.checked()?;
        let summary = transact!(self, |tx| {
            let mut row = lock_version(tx, code, number, VersionStatus::Draft).await?;
            self.require_revision(tx, caller, &row, revision).await?;
            row.authors.0.retain(|author| *author != actor);
            row.authors.0.push(actor);
            (row.revision, row.updated_at, row.name) = (revision + 1, now, source.name.clone());
            store::templates::update(tx, &row).await?;
            store::templates::set_source(tx, code, number, &source).await?;
            audit(tx, now, actor, AuditAction::DraftSaved, subject(code, number)).await?;
            Ok(self.summaries(tx, caller, &[row]).await?.remove(0))
        })?;
        // Not read back: a later save's revision would let this caller overwrite what they have not seen.
        let findings = super::worded(self.check_source(source.clone()).await?, caller.language());
        Ok(Version { summary, source, findings })
    }

    /// With a `revision`, it is submitted only if nobody has saved it since.
    #[crate::boxed]
    pub async fn submit_version(
        &self,
        caller: &Caller,
        code: &Code,
        number: u32,
        revision: Option<u32>,
    ) -> Result<Version> {
        let (actor, now) = (caller.require(Permission::EditContent)?, self.now());
        let (checked, source) = {
            let db = &mut self.store.snapshot().await?;
            let row = find_version(db, code, number).await?;
            self.require_revision(db, caller, &row, revision.unwrap_or(row.revision)).await?;
            (row.revision, store::templates::source(db, code, number).await?)
        };
        let errors = self.errors_in(source).await?;
        if !errors.is_empty() {
            return Err(Problem::invalid(errors));
        }
        transact!(self, |tx| {
            let row = lock_version(tx, code, number, VersionStatus::Draft).await?;
            self.require_revision(tx, caller, &row, checked).await?;
            store::templates::update(tx, &VersionRow { status: VersionStatus::InReview, updated_at: now, ..row })
                .await?;
            audit(tx, now, actor, AuditAction::VersionSubmitted, subject(code, number)).await
        })?;
        self.version(caller, code, number).await
    }

    #[crate::boxed]
    pub async fn discard_draft(&self, caller: &Caller, code: &Code, number: u32) -> Result<()> {
        let actor = caller.require(Permission::EditContent)?;
        transact!(self, |tx| {
            lock_version(tx, code, number, VersionStatus::Draft).await?;
            store::templates::delete_version(tx, code, number).await?;
            audit(tx, self.now(), actor, AuditAction::DraftDiscarded, subject(code, number)).await
        })
    }

    async fn require_revision(&self, db: &mut Reader, caller: &Caller, row: &VersionRow, seen: u32) -> Result<()> {
        let Some(&last) = row.authors.0.last().filter(|_| row.revision != seen) else { return Ok(()) };
        let who = &self.names(db, caller, &[last]).await?[&last];
        Err(Problem::new(ProblemCode::DraftChanged, Phrase::new("problem-draft-changed").with("who", who)))
    }
}

/// Makes the template too, if there is none. Answers the draft's number.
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
    audit(tx, now, actor, AuditAction::DraftCreated, subject(code, number)).await?;
    Ok(number)
}
