//! Read-only views of a version: the rendered messages and the source.

use domain::Locale;
use domain::message::Message;
use domain::template::{Severity, Variable};
use domain::wire::template::FindingDetails;

use super::place::{locale_name, place};
use crate::prelude::*;

pub fn rendered(mut messages: Vec<(Locale, Vec<Message>)>, default_locale: &Locale) -> AnyView {
    messages.retain(|(locale, _)| locale == default_locale || organisation().writes_in(locale));
    messages.iter_mut().for_each(|(_, messages)| messages.retain(|message| is_in_use(message.channel())));
    if messages.is_empty() {
        return ().into_any();
    }
    let selected = RwSignal::new(messages.iter().position(|(locale, _)| locale == default_locale).unwrap_or(0));
    let tabs = messages.iter().map(|(locale, _)| locale_name(locale.as_str())).collect();
    let on_channel = |message: &Message| {
        view! {
            <div class="rendered">
                <h3>{Icon::of(message.channel()).view()} {word(message.channel())}</h3>
                {message_view(message.clone())}
            </div>
        }
    };
    let panel = move || messages[selected.get()].1.iter().map(on_channel).collect_view();
    let aside = view! { <span class="muted">{t!("version-with-examples")}</span> }.into_any();
    view! {
        <Card title=t!("version-rendered") aside>
            <Tabs label=t!("console-language") tabs selected>
                {panel}
            </Tabs>
        </Card>
    }
    .into_any()
}

pub fn source(fields: Vec<(String, String)>) -> AnyView {
    let is_shown = |(pointer, _): &(String, String)| {
        pointer.split('/').nth(3).and_then(|step| step.parse().ok()).is_none_or(is_in_use)
    };
    let fields = fields.into_iter().filter(is_shown).map(|(pointer, text)| {
        view! {
            <Fact label=place(&pointer)>
                <pre class="source">{text}</pre>
            </Fact>
        }
    });
    let fields = fields.collect_view();
    view! {
        <Card title=t!("version-source")>
            <Facts>{fields}</Facts>
        </Card>
    }
    .into_any()
}

pub fn variables(variables: &[Variable]) -> AnyView {
    let facts = variables.iter().map(|variable| {
        let required = if variable.required { t!("place-required") } else { t!("place-optional") };
        let traits = [word(variable.r#type), required].into_iter().chain(variable.secret.then(|| t!("place-secret")));
        let (label, traits) = (variable.name.clone(), traits.collect::<Vec<_>>().join(" · "));
        view! { <Fact label>{traits}</Fact> }
    });
    let facts = facts.collect_view();
    let card = || {
        view! {
            <Card title=t!("place-variables")>
                <Facts>{facts}</Facts>
            </Card>
        }
    };
    (!variables.is_empty()).then(card).into_any()
}

pub fn findings(findings: &[FindingDetails]) -> AnyView {
    if findings.is_empty() {
        return ().into_any();
    }
    let has_errors = findings.iter().any(|finding| finding.severity == Severity::Error);
    let (tone, title) =
        if has_errors { (Tone::Bad, t!("version-errors")) } else { (Tone::Warning, t!("version-warnings")) };
    let items = findings.iter().map(|finding| {
        // The pointer has only the variable's index. It is omitted, because the finding's text names the variable.
        let pointer = if finding.pointer.starts_with("/variables") { "/variables" } else { &finding.pointer };
        view! { <li>{t!("kit-fault", field = place(pointer), fault = finding.detail)}</li> }
    });
    let items = items.collect_view();
    view! {
        <Note tone>
            <div>
                <p>{title}</p>
                <ul>{items}</ul>
            </div>
        </Note>
    }
    .into_any()
}
