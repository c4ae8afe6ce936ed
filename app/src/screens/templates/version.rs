//! One version: its content, its differences from the live version, and its actions.

use crate::shared::descriptions::category_name;
use domain::template::VersionStatus;
use domain::view::template::{Impact, Review};
use domain::wire::template::{Difference, Version, VersionSummary};
use domain::{Code, Permission};

use super::decision::{Shown, decision};
use super::differences::differences;
use super::editor::test_send::test_send_button;
use super::place::locale_name;
use super::{actions, impact, wording};
use crate::prelude::*;
use crate::shared::descriptions::shown_name;

staff_fn! {
    #[at = "review"]
    async fn find_review(engine, caller, code: Code, version: u32) -> (Review, Option<Impact>) {
        let review = engine.review(caller, &code, version).await?;
        // Loaded together with the review, so that the reviewer always sees the impact before deciding.
        let impact = match review.version.summary.status {
            VersionStatus::InReview => Some(engine.impact(caller, &code, version).await?),
            _ => None,
        };
        Ok((review, impact))
    }
}

pub fn version(code: Code, version: u32) -> AnyView {
    view! {
        {tab_title(&t!("templates"))}
        {load(move || find_review(code.clone(), version), always_rebuild(page))}
    }
    .into_any()
}

fn page((review, impact): (Review, Option<Impact>)) -> AnyView {
    let Review {
        version,
        live_version,
        cannot_approve,
        undoes_live_changes,
        source_differences,
        rendered_differences,
        messages,
        fields,
    } = review;
    let (summary, impact, drafting) = (&version.summary, RwSignal::new(impact), Submission::default());
    let (code, number) = (&summary.template, summary.version);
    let title = t!("version-title", name = shown_name(&summary.template, &summary.name), version = number);
    let (badge, back, offers) = (
        status_badge(summary.status),
        (template_path(code), crate::shared::descriptions::template_name(code)),
        offers(&version, drafting),
    );
    let is_live = summary.status == VersionStatus::Live;
    let changes = (!is_live).then(|| changes(live_version, number, source_differences, rendered_differences));
    let replay = live_version.map(|_| impact::card(code, number, impact));
    let shown =
        Shown { revision: summary.revision, live_version: live_version.unwrap_or_default(), undoes_live_changes };
    let decision =
        (summary.status == VersionStatus::InReview).then(|| decision(code, number, cannot_approve, shown, impact));
    let outdated = undoes_live_changes.then(|| {
        let (text, combine) =
            (t!("version-undoes-live", version = shown.live_version), actions::combine(code, number, drafting));
        view! { <Note tone=Tone::Warning><p>{text}</p>{combine}</Note> }
    });
    view! {
        <PageHeader title badge back>
            {offers}
        </PageHeader>
        {drafting.note()}
        {rejection(summary)}
        {outdated}
        {wording::findings(&version.findings)}
        <div class="columns">
            <div class="stack">
                {changes} {replay}
                {wording::rendered(messages, &version.source.default_locale)} {wording::source(fields)}
            </div>
            <div class="stack in-sight">
                {decision} {details(&version)} {wording::variables(&version.source.variables)}
            </div>
        </div>
    }
    .into_any()
}

fn offers(version: &Version, drafting: Submission) -> AnyView {
    let (code, number) = (&version.summary.template, version.summary.version);
    let copy = |look| actions::new_draft(code, number, t!("version-copy"), look, drafting);
    let edit = || view! { <LinkButton text=t!("version-edit") href=edit_path(code, number) look=Look::Primary /> };
    let offers = match version.summary.status {
        VersionStatus::Draft => {
            vec![actions::discard(code, number, || ()), may(Permission::EditContent).then(edit).into_any()]
        }
        VersionStatus::InReview => vec![actions::withdraw(&version.summary, drafting), copy(Look::Plain)],
        VersionStatus::Live | VersionStatus::Rejected => vec![copy(Look::Primary)],
        // An inherited version names no author.
        VersionStatus::Superseded if version.summary.authors.is_empty() => vec![copy(Look::Plain)],
        VersionStatus::Superseded => vec![copy(Look::Plain), actions::roll_back(code, number)],
    };
    (test_send_button(version), offers).into_any()
}

pub fn rejection(summary: &VersionSummary) -> AnyView {
    let note = summary.reviewer.clone().zip(summary.comment.clone()).map(|(reviewer, comment)| {
        view! {
            <Note tone=Tone::Warning>
                <div>
                    <strong>{t!("version-rejected-by", reviewer = reviewer)}</strong>
                    <p class="source">{comment}</p>
                </div>
            </Note>
        }
    });
    note.into_any()
}

fn changes(live: Option<u32>, version: u32, in_source: Vec<Difference>, in_result: Vec<Difference>) -> AnyView {
    let (tabs, selected) = (vec![t!("review-in-source"), t!("review-in-result")], RwSignal::new(0));
    let panel = move || differences(if selected.get() == 0 { &in_source } else { &in_result }, version);
    let against = live.map_or_else(|| t!("review-nothing-live"), |live| t!("review-compared", version = live));
    let aside = view! { <span class="muted">{against}</span> }.into_any();
    view! {
        <Card title=t!("review-changes") aside>
            <Tabs label=t!("review-changes") tabs selected>
                <div class="changes-panel">{panel}</div>
            </Tabs>
        </Card>
    }
    .into_any()
}

fn details(Version { summary, source, .. }: &Version) -> AnyView {
    let facts = [
        (t!("place-category"), Some(category_name(source.category).into_any())),
        (t!("place-default-locale"), Some(locale_name(source.default_locale.as_str()).into_any())),
        (t!("version-authors"), (!summary.authors.is_empty()).then(|| listed(summary.authors.clone()).into_any())),
        (t!("version-created"), Some(local_time(summary.created_at))),
        (t!("version-reviewer"), summary.reviewer.clone().map(IntoAny::into_any)),
        (t!("version-reviewed"), summary.reviewed_at.map(local_time)),
    ];
    let known = facts.into_iter().filter_map(|(label, value)| Some((label, value?)));
    let facts = known.map(|(label, value)| view! { <Fact label>{value}</Fact> }).collect_view();
    view! {
        <Card title=t!("console-details")>
            <Facts>{facts}</Facts>
        </Card>
    }
    .into_any()
}
