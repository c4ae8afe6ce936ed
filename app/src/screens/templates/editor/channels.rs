//! A tab for each channel of the open locale, and the fields for the inbox and email.

use domain::Channel;
use domain::template::MailFormat;
use serde_json::{Value, json};

use super::draft::Draft;
use super::field::Wording;
use super::visual::Visual;
use super::{checks, languages, sms, toolbar, wechat};
use crate::prelude::*;

/// The parts of a template that the channels in use read.
pub fn parts_in_use() -> Vec<Channel> {
    let in_use = organisation().channels;
    Channel::WORDED
        .iter()
        .copied()
        .filter(|part| in_use.iter().any(|channel| channel.traits().wording == *part))
        .collect()
}

/// Returns a channel's empty content.
pub fn blank(channel: Channel) -> Value {
    match channel {
        Channel::Email => json!({"subject": "", "format": MailFormat::Markdown.as_str(), "body": ""}),
        Channel::Wechat => json!({"fields": {}}),
        Channel::Sms => json!({"text": ""}),
        _ => json!({"title": "", "body": ""}),
    }
}

fn pointer(locale: &str, channel: Channel) -> String {
    format!("/content/{locale}/{channel}")
}

pub fn tabs(draft: Draft) -> AnyView {
    rebuild_on(move || draft.channels.get(), move |channels| tabs_of(draft, channels))
}

fn tabs_of(draft: Draft, channels: Vec<Channel>) -> AnyView {
    let tabs = channels.iter().map(|channel| word(*channel)).collect();
    let mark = move |tab: usize| {
        let at = pointer(&draft.locale(), channels[tab]);
        match checks::worst_within(draft, &at) {
            Some(worst) => checks::sign(worst),
            None => (!draft.has(&at)).then(|| view! { <span class="unwritten">{Icon::PLUS.view()}</span> }).into_any(),
        }
    };
    let open = move || {
        let (locale, channel) = (draft.locale(), draft.channel());
        (draft.has(&pointer(&locale, channel)), locale, channel)
    };
    view! {
        <Tabs label=t!("editor-channels") tabs selected=draft.channel_tab mark>
            {rebuild_on(open, move |(written, locale, channel)| panel(draft, locale, channel, written))}
        </Tabs>
    }
    .into_any()
}

fn panel(draft: Draft, locale: String, channel: Channel, written: bool) -> AnyView {
    let at = pointer(&locale, channel);
    let fields = match channel {
        _ if !written => invitation(draft, &locale, channel),
        Channel::InApp => inbox(draft, &at),
        Channel::Email => mail(draft, &at),
        Channel::Wechat => wechat::fields(draft, &at),
        Channel::Sms => sms::fields(draft, &at),
        _ => view! { <p class="muted">{t!("editor-about-push")}</p> {inbox(draft, &at)} }.into_any(),
    };
    let (remarks, removal) = (checks::remarks(draft, &at), written.then(|| remove_button(draft, &locale, channel)));
    view! {
        <div class="stack editor-panel" id=checks::id(&at) tabindex="-1">
            {written.then(|| toolbar::variables(draft))}
            {fields}
            {remarks}
            <div class="row removals">{removal} {languages::remove_button(draft, locale)}</div>
        </div>
    }
    .into_any()
}

fn invitation(draft: Draft, locale: &str, channel: Channel) -> AnyView {
    let at = StoredValue::new(pointer(locale, channel));
    let begin = move |content: Value| {
        draft.set(&at.read_value(), content);
        checks::focus(at.get_value(), None);
    };
    let written = draft.keys("/content").into_iter().filter(|other| draft.has(&pointer(other, channel)));
    let copy = move |other: String| {
        let text = t!("editor-copy-from", language = languages::name(&other));
        view! { <Button text on_click=move || begin(untrack(|| draft.get(&pointer(&other, channel)))) /> }
    };
    let copies = written.take(2).map(copy).collect_view();
    let advice = if channel == Channel::Push { t!("editor-about-push") } else { t!("editor-unwritten-advice") };
    let title = t!("editor-unwritten", channel = word(channel), language = languages::name(locale));
    view! {
        <EmptyState icon=Icon::of(channel) title advice>
            <div class="row">
                <Button text=t!("editor-write") look=Look::Primary on_click=move || begin(blank(channel)) />
                {copies}
            </div>
        </EmptyState>
    }
    .into_any()
}

fn remove_button(draft: Draft, locale: &str, channel: Channel) -> AnyView {
    let confirm = Confirm {
        button: t!("editor-remove-channel"),
        question: t!("editor-remove-channel-question", channel = word(channel), language = languages::name(locale)),
        consequence: t!("editor-remove-channel-consequence"),
    };
    let at = pointer(locale, channel);
    let remove = move || {
        draft.remove(&at);
        checks::focus(at.clone(), None);
    };
    confirm.then(|| std::future::ready(Ok(())), remove)
}

fn inbox(draft: Draft, at: &str) -> AnyView {
    view! {
        <Wording draft pointer=format!("{at}/title") label=t!("place-title") />
        <Wording draft pointer=format!("{at}/body") label=t!("place-body") rows=5 />
        <Wording draft pointer=format!("{at}/link") label=t!("place-link") hint=t!("editor-link-hint") />
    }
    .into_any()
}

fn mail(draft: Draft, at: &str) -> AnyView {
    let (body, format) = (format!("{at}/body"), StoredValue::new(format!("{at}/format")));
    let is = move |wanted: MailFormat| draft.text(&format.read_value()) == wanted.as_str();
    let switch = move |wanted: MailFormat, name: String| {
        view! {
            <button
                type="button"
                aria-pressed=move || is(wanted).to_string()
                on:click=move |_| draft.set(&format.read_value(), wanted.as_str().into())
            >
                {name}
            </button>
        }
    };
    let visual = Visual::new(draft, body.clone());
    let is_visual = Memo::new(move |_| !is(MailFormat::Html) && visual.is_shown(draft));
    let mode = move |shows_source: bool, name: String| {
        view! { <button type="button" aria-pressed=move || (is_visual.get() != shows_source).to_string() on:click=move |_| draft.shows_source.set(shows_source)>{name}</button> }
    };
    let tools = view! {
        <div hidden=move || is(MailFormat::Html)>{toolbar::markdown(body.clone())}</div>
        <div class="segments" role="group" aria-label=t!("place-format")>
            {switch(MailFormat::Markdown, t!("editor-markdown"))}
            {switch(MailFormat::Html, t!("editor-html"))}
        </div>
    };
    view! {
        <Wording draft pointer=format!("{at}/subject") label=t!("editor-subject") />
        <div class="row ending" hidden=move || is(MailFormat::Html)>
            {move || visual.is_too_intricate().then(|| view! { <span class="muted">{t!("visual-too-intricate")}</span> })}
            <div class="segments" role="group" aria-label=t!("visual-mode")>{mode(false, t!("visual"))}{mode(true, t!("visual-source"))}</div>
        </div>
        <div hidden=move || !is_visual.get()>{visual.view(draft, body.clone())}</div>
        <div hidden=move || is_visual.get()><Wording draft pointer=body label=t!("place-body") rows=10 tools=tools.into_any() /></div>
    }
    .into_any()
}
