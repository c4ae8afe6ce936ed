//! The template editor: a draft's content, next to a preview and the results of the checks.

mod caret;
mod channels;
mod checks;
mod combine;
mod draft;
mod example;
mod field;
mod languages;
mod new;
mod preview;
mod saver;
mod slots;
mod sms;
mod status;
mod submit;
pub(super) mod test_send;
mod toolbar;
mod variables;
mod visual;
mod wechat;

use crate::shared::descriptions::category_choices;
use domain::template::VersionStatus;
use domain::view::template::RecentEvent;
use domain::wire::template::{Version, VersionSummary};
use domain::{Code, Permission};
use draft::Draft;
pub use new::new_template;
use saver::Saver;

use super::actions::discard;
use super::version::rejection;
use crate::prelude::*;
use crate::shared::descriptions::shown_name;

staff_fn! {
    #[at = "open-draft"]
    async fn open_draft(engine, caller, code: Code, number: u32) -> (Version, Vec<RecentEvent>, Option<VersionSummary>) {
        let version = engine.version(caller, &code, number).await?;
        // Finds the latest reviewed version before this draft, if it was rejected.
        let mut earlier = engine.template(caller, &code).await?.versions.into_iter().filter(|other| other.version < number);
        let rejected = earlier.find(|other| other.reviewer.is_some()).filter(|other| other.status == VersionStatus::Rejected);
        Ok((version, engine.recent_events(caller, &code).await?, rejected))
    }
}

pub fn editor(code: Code, number: u32) -> AnyView {
    // Rendered only after hydration: the editor needs wasm, and unsaved work is stored only in the browser.
    let once_hydrated = |opened: (Version, Vec<RecentEvent>, Option<VersionSummary>)| {
        let hydrated = browser::hydrated();
        let show = move |hydrated| match hydrated {
            true => screen(&opened.0, opened.1.clone(), opened.2.as_ref()),
            false => view! { <p class="loading">{t!("kit-loading")}</p> }.into_any(),
        };
        rebuild_on(move || hydrated.get(), show)
    };
    view! {
        {tab_title(&t!("editor"))}
        {load(move || open_draft(code.clone(), number), once_hydrated)}
    }
    .into_any()
}

fn screen(version: &Version, events: Vec<RecentEvent>, rejected: Option<&VersionSummary>) -> AnyView {
    let (saver, status) = (Saver::open(version), version.summary.status);
    if !may(Permission::EditContent) {
        return closed(version, t!("problem-role"));
    }
    if status != VersionStatus::Draft && !saver.has_unsaved() {
        return closed(version, t!("editor-closed-advice", status = word(status)));
    }
    let draft = Draft::new(saver, version.findings.clone());
    view! {
        {rebuild_on(move || draft.text("/name"), move |name| header(draft, name))}
        {rejected.map(rejection)}
        {status::save_error(draft)}
        <div class="editor">
            <div class="stack">{languages::tabs(draft)} {variables::table(draft)} {details(draft)}</div>
            <div class="stack editor-side">{preview::card(draft, events)} {checks::card(draft)}</div>
        </div>
    }
    .into_any()
}

fn closed(Version { summary, .. }: &Version, advice: String) -> AnyView {
    let (title, href) =
        (shown_name(&summary.template, &summary.name), version_path(&summary.template, summary.version));
    view! {
        <PageHeader title />
        <EmptyState icon=Icon::PAGE title=t!("editor-closed") advice>
            <LinkButton text=t!("editor-see-version") href />
        </EmptyState>
    }
    .into_any()
}

fn header(draft: Draft, name: String) -> AnyView {
    let saver = draft.saver();
    let (code, number) = (saver.code.clone(), saver.number);
    let title = if name.trim().is_empty() { code.to_string() } else { name };
    let (back, about) = (
        (template_path(&code), crate::shared::descriptions::template_name(&code)),
        t!("editor-version", number = number),
    );
    let discard = discard(&code, number, move || saver.mark_as_saved());
    view! {
        <PageHeader title back about badge=status_badge(VersionStatus::Draft)>
            {status::saving(draft)}
            {discard}
            {test_send::of_draft(draft)}
            {submit::button(draft)}
        </PageHeader>
    }
    .into_any()
}

fn details(draft: Draft) -> AnyView {
    let select = move |pointer: &'static str, label: String, choices| {
        let value = Signal::derive(move || draft.text(pointer));
        view! {
            <div id=checks::id(pointer) tabindex="-1">
                <Select name=pointer label choices value on_change=move |word: String| draft.set(pointer, word.into()) />
                {checks::remarks(draft, pointer)}
            </div>
        }
        .into_any()
    };
    let default_language = move |locales: Vec<String>| {
        select("/default_locale", t!("editor-default-language"), languages::choices(&locales))
    };
    view! {
        <Card title=t!("console-details")>
            {field::plain(draft, "/name".to_owned(), t!("editor-name"), Some(t!("editor-name-hint")))}
            <div class="pair">
                {select("/category", t!("place-category"), category_choices())}
                {rebuild_on(move || draft.keys("/content"), default_language)}
            </div>
        </Card>
    }
    .into_any()
}
