//! A second person decides whether a version goes live.

use domain::message::Message;
use domain::pause::PauseSubject;
use domain::template::{TemplateSource, VersionStatus};
use domain::view::template::Review;
use domain::wire::template::{Approval, Rejection, Version, VersionSummary};
use domain::{Actor, AuditAction, Channel, Code, Locale, Loose, Permission, Phrase, Problem, ProblemCode, Time};
use render::Template;
use store::templates::VersionRow;
use store::{Transaction, off_thread};

use super::differences::{self, Fields};
use super::drafts::{require_revision, undoes_live_changes};
use super::preview::Viewer;
use super::{lock_version, readable_version, subject, version_summaries};
use crate::catalogue::{Catalogue, Settings};
use crate::{Caller, Engine, Result, audit};

const LONGEST_COMMENT: usize = 2_000;

impl Engine {
    #[crate::boxed]
    pub async fn review_queue(&self, caller: &Caller) -> Result<Vec<VersionSummary>> {
        self.require(caller, Permission::ReadContent)?;
        let db = &mut self.store.snapshot().await?;
        let rows = store::templates::in_review(db).await?;
        version_summaries(&self.vault, db, caller, &rows).await
    }

    /// Returns the rejected versions that have no newer version.
    #[crate::boxed]
    pub async fn rejections(&self, caller: &Caller) -> Result<Vec<VersionSummary>> {
        self.require(caller, Permission::ReadContent)?;
        let db = &mut self.store.snapshot().await?;
        let mut rows = store::templates::current_versions(db).await?;
        rows.retain(|row| row.status == VersionStatus::Rejected);
        version_summaries(&self.vault, db, caller, &rows).await
    }

    #[crate::boxed]
    pub async fn review(&self, caller: &Caller, code: &Code, number: u32) -> Result<Review> {
        let version = self.version(caller, code, number).await?;
        let db = &mut self.store.reader();
        let (_, row) = readable_version(db, code, number).await?;
        let cannot_approve = match self.require(caller, Permission::ApproveVersions) {
            _ if row.status != VersionStatus::InReview => None,
            Ok(actor) => approval_by(&self.catalogue(), actor, &row).err().map(|refusal| refusal.detail),
            Err(refusal) => Some(refusal.detail),
        };
        let live_version = store::templates::live_version(db, code).await?.map(|live| live.version);
        let live_version = live_version.filter(|live| *live != number);
        let live = match live_version {
            Some(live) => Some(store::templates::source(db, code, live).await?),
            None => None,
        };
        let is_open = matches!(row.status, VersionStatus::Draft | VersionStatus::InReview);
        let (undoes_live_changes, catalogue) = (is_open && undoes_live_changes(db, &row).await?, self.catalogue());
        Ok(off_thread(move || {
            let messages = with_examples(&version.source, &catalogue.settings);
            let rendered = |all: &[(Locale, Vec<Message>)]| -> Fields {
                all.iter().flat_map(|(locale, messages)| differences::of_messages(locale, messages)).collect()
            };
            let live_messages = live.as_ref().map(|live| with_examples(live, &catalogue.settings)).unwrap_or_default();
            Review {
                source_differences: differences::between(
                    &live.as_ref().map(differences::of_source).unwrap_or_default(),
                    &differences::of_source(&version.source),
                ),
                rendered_differences: differences::between(&rendered(&live_messages), &rendered(&messages)),
                fields: differences::wording_of(&version.source),
                version,
                live_version,
                cannot_approve,
                undoes_live_changes,
                messages,
            }
        })
        .await)
    }

    #[crate::boxed]
    pub async fn approve_version(
        &self,
        caller: &Caller,
        code: &Code,
        number: u32,
        shown: Loose<Approval>,
    ) -> Result<Version> {
        let (actor, now) = (self.require(caller, Permission::ApproveVersions)?, self.now());
        let shown = shown.checked()?;
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let row = lock_version(tx, code, number, VersionStatus::InReview).await?;
            let action = approval_by(&self.catalogue(), actor, &row)?;
            require_revision(&self.vault, tx, caller, &row, shown.revision.unwrap_or(row.revision)).await?;
            let live = store::templates::live_version(tx, code).await?.map_or(0, |live| live.version);
            match shown.live_version {
                Some(seen) if seen != live => {
                    return Err(Problem::conflict(Phrase::new("problem-live-changed").with("version", live)));
                }
                None if undoes_live_changes(tx, &row).await? => {
                    return Err(Problem::conflict(Phrase::new("problem-undoes-live").with("version", live)));
                }
                _ => {}
            }
            make_live(tx, VersionRow { reviewer: Some(actor), reviewed_at: Some(now), ..row }, now).await?;
            audit(tx, now, actor, action, subject(code, number)).await
        })?;
        self.version(caller, code, number).await
    }

    #[crate::boxed]
    pub async fn reject_version(
        &self,
        caller: &Caller,
        code: &Code,
        number: u32,
        rejection: Loose<Rejection>,
    ) -> Result<Version> {
        let (actor, now) = (self.require(caller, Permission::ApproveVersions)?, self.now());
        let Loose { value: Rejection { comment }, mut faults } = rejection;
        let comment = comment.trim();
        if comment.is_empty() {
            faults.add("/comment", Phrase::new("fault-empty"));
        } else if comment.chars().count() > LONGEST_COMMENT {
            faults.add("/comment", Phrase::new("fault-too-long").count("max", LONGEST_COMMENT));
        } else if comment.contains('\0') {
            faults.add("/comment", Phrase::new("fault-control-character"));
        }
        faults.into_result()?;
        transact!(self, |tx| {
            let mut row = lock_version(tx, code, number, VersionStatus::InReview).await?;
            (row.status, row.updated_at) = (VersionStatus::Rejected, now);
            (row.reviewer, row.reviewed_at, row.comment) = (Some(actor), Some(now), Some(comment.to_owned()));
            store::templates::update(tx, &row).await?;
            audit(tx, now, actor, AuditAction::VersionRejected, subject(code, number)).await
        })?;
        self.version(caller, code, number).await
    }
}

/// Nobody who has saved a version may approve it, unless self-approval is on.
fn approval_by(catalogue: &Catalogue, actor: Actor, row: &VersionRow) -> Result<AuditAction> {
    if !row.authors.0.contains(&actor) {
        Ok(AuditAction::VersionApproved)
    } else if catalogue.settings.self_approval {
        Ok(AuditAction::VersionSelfApproved)
    } else {
        Err(Problem::new(ProblemCode::Forbidden, Phrase::new("problem-own-version")))
    }
}

/// Also lifts the template's pauses, which releases the deliveries that were waiting for a fix.
pub(super) async fn make_live(tx: &mut Transaction, row: VersionRow, now: Time) -> Result<()> {
    let on = |channel: &Channel| PauseSubject::Template(row.template.clone(), *channel);
    let subjects = Vec::from_iter(Channel::ALL.iter().map(on));
    store::pauses::lift(tx, &subjects).await?;
    if tx.organisation().is_default() {
        store::pauses::lift_where_inherited(tx, &row.template, &subjects).await?;
    }
    if let Some(live) = store::templates::live_version(tx, &row.template).await? {
        store::templates::update(tx, &VersionRow { status: VersionStatus::Superseded, updated_at: now, ..live })
            .await?;
    }
    Ok(store::templates::update(tx, &VersionRow { status: VersionStatus::Live, updated_at: now, ..row }).await?)
}

/// Renders each locale's own content with the variables' example values.
fn with_examples(source: &TemplateSource, settings: &Settings) -> Vec<(Locale, Vec<Message>)> {
    let template = Template::compile_leniently(source.clone());
    let examples = template.examples();
    let in_locale = |(locale, content): (&Locale, &domain::template::Content)| {
        let viewer = Viewer::sample(settings, locale.clone());
        let input = viewer.input(settings, &examples, None);
        let channels = Channel::ALL.iter().filter(|channel| content.has(**channel));
        (locale.clone(), channels.filter_map(|channel| Some(template.render(*channel, &input).ok()?.message)).collect())
    };
    source.content.iter().map(in_locale).collect()
}
