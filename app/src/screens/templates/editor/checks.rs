//! Shows the checks' findings: under each field, on each tab, and in a list that links to the fields.

use domain::Channel;
use domain::template::Severity;
use domain::wire::template::FindingDetails;
use leptos::web_sys::HtmlElement;
use wasm_bindgen::JsCast;

use super::caret::Caret;
use super::draft::Draft;
use crate::prelude::*;
use crate::screens::templates::place::place;

/// Returns the id of the DOM element for a JSON pointer into the source.
pub fn id(pointer: &str) -> String {
    format!("at{}", pointer.replace(char::is_whitespace, "_"))
}

pub fn count(draft: Draft, severity: Severity) -> usize {
    draft.findings.read().iter().filter(|found| found.severity == severity).count()
}

pub fn found_at(draft: Draft, pointer: &str) -> Vec<FindingDetails> {
    draft.findings.read().iter().filter(|found| found.pointer == pointer).cloned().collect()
}

/// Returns the worst severity among the findings at or below `pointer`.
pub fn worst_within(draft: Draft, pointer: &str) -> Option<Severity> {
    let within = |found: &&FindingDetails| {
        found.pointer.strip_prefix(pointer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    draft.findings.read().iter().filter(within).map(|found| found.severity).min()
}

pub fn tone(severity: Severity) -> Tone {
    match severity {
        Severity::Error => Tone::Bad,
        Severity::Warning => Tone::Warning,
    }
}

pub fn sign(severity: Severity) -> AnyView {
    let (icon, name) = match severity {
        Severity::Error => (Icon::ERROR, t!("editor-error")),
        Severity::Warning => (Icon::WARNING, t!("editor-warning")),
    };
    view! {
        <span class="sign" role="img" aria-label=name data-tone=tone(severity).name()>
            {icon.view()}
        </span>
    }
    .into_any()
}

pub fn remark(found: FindingDetails) -> AnyView {
    view! {
        <p class="finding" data-tone=tone(found.severity).name()>
            {sign(found.severity)}
            {found.detail}
        </p>
    }
    .into_any()
}

pub fn remarks(draft: Draft, pointer: &str) -> AnyView {
    let pointer = pointer.to_owned();
    (move || found_at(draft, &pointer).into_iter().map(remark).collect_view()).into_any()
}

pub fn card(draft: Draft) -> AnyView {
    let badges = move || {
        let (errors, warnings) = (count(draft, Severity::Error), count(draft, Severity::Warning));
        let badge = |shown: bool, tone, text: String| shown.then(|| view! { <Badge tone text /> });
        [
            badge(errors == 0, Tone::Good, t!("editor-no-errors")),
            badge(errors > 0, Tone::Bad, t!("editor-errors", #count = errors)),
            badge(warnings > 0, Tone::Warning, t!("editor-warnings", #count = warnings)),
        ]
    };
    let aside = view! { <div class="row" aria-live="polite">{badges}</div> }.into_any();
    view! {
        <Card title=t!("editor-checks") aside>
            {list(draft)}
        </Card>
    }
    .into_any()
}

pub fn list(draft: Draft) -> AnyView {
    let item = move |found: FindingDetails| {
        let mut at = place(&by_name(draft, &found.pointer));
        if let Some((line, column)) = found.line.zip(found.column) {
            at = t!("editor-at-position", place = at, line = line, column = column);
        }
        let (sign, detail) = (sign(found.severity), found.detail.clone());
        view! {
            <li>
                <button type="button" on:click=move |_| go_to(draft, &found)>
                    {sign}
                    <span>{detail}</span>
                    <small>{at}</small>
                </button>
            </li>
        }
    };
    view! { <ul class="findings">{move || draft.findings.get().into_iter().map(item).collect_view()}</ul> }.into_any()
}

/// Replaces a variable's index in `pointer` with its name, which users recognise.
fn by_name(draft: Draft, pointer: &str) -> String {
    let Some(rest) = pointer.strip_prefix("/variables/") else { return pointer.to_owned() };
    let index = rest.split('/').next().unwrap_or_default();
    let name = untrack(|| draft.text(&format!("/variables/{index}/name")));
    format!("/variables/{name}{}", &rest[index.len()..])
}

fn go_to(draft: Draft, found: &FindingDetails) {
    let mut steps = found.pointer.strip_prefix("/content/").unwrap_or_default().split('/');
    if steps.next().is_some_and(|locale| draft.open_locale(locale))
        && let Some(channel) = steps.next().and_then(|step| step.parse::<Channel>().ok())
    {
        draft.open_channel(channel);
    }
    focus(found.pointer.clone(), found.line.zip(found.column));
}

/// After the next render, focuses the element for `pointer`, or for its nearest parent that has an element.
pub fn focus(pointer: String, position: Option<(u32, u32)>) {
    request_animation_frame(move || {
        let mut outwards = std::iter::successors(Some(pointer.as_str()), |inner| Some(inner.rsplit_once('/')?.0));
        let Some(element) = outwards.find_map(|pointer| document().get_element_by_id(&id(pointer))) else { return };
        _ = element.unchecked_ref::<HtmlElement>().focus();
        if let (Some((line, column)), Some(caret)) = (position, Caret::of(element)) {
            caret.move_to(line, column);
        }
    });
}
