//! Shows a rendered message roughly as the learner will see it. Links are visible but cannot be opened.

use domain::message::{EmailMessage, InAppMessage, Message, SmsMessage, WechatMessage};
use leptos::prelude::*;

use super::{Fact, Facts, Icon, Tabs};

/// The selected tab of a mail preview. A screen that re-renders the mail provides this to keep the selection.
#[derive(Clone, Copy, Default)]
pub struct MailTab(RwSignal<usize>);

pub fn message_view(message: Message) -> AnyView {
    match message {
        Message::Email(email) => mail(email),
        Message::Wechat(card) => wechat_card(card),
        Message::Sms(sms) => sms_bubble(sms),
        other => other.as_plain().cloned().map(|words| plain(words, Icon::of(other.channel()))).into_any(),
    }
}

fn with_pictures(html: &str) -> String {
    domain::message::with_pictures_in(crate::paths::FILES, html)
}

fn link_line(link: Option<String>) -> AnyView {
    link.map(|link| view! { <p class="message-link">{link}</p> }).into_any()
}

fn named_values(values: Vec<(String, String)>) -> AnyView {
    let facts = values.into_iter().map(|(label, value)| view! { <Fact label>{value}</Fact> });
    view! { <Facts>{facts.collect_view()}</Facts> }.into_any()
}

fn plain(item: InAppMessage, icon: Icon) -> AnyView {
    // The server wrote the HTML, and escaped all its text.
    let body = match item.html {
        Some(html) => view! { <div class="formatted" inert inner_html=with_pictures(&html) /> }.into_any(),
        None => view! { <p>{item.body}</p> }.into_any(),
    };
    view! {
        <div class="message">
            <div class="message-item">
                {icon.view()} <div>
                    <strong>{item.title}</strong>
                    {body}
                    {link_line(item.link)}
                </div>
            </div>
        </div>
    }
    .into_any()
}

fn mail(EmailMessage { subject, html, text }: EmailMessage) -> AnyView {
    const PHONE: usize = 1;
    const TEXT: usize = 2;
    let MailTab(selected) = use_context().unwrap_or_default();
    let tabs = labels!["kit-mail-desktop", "kit-mail-phone", "kit-mail-text"];
    let as_text = move || selected.get() == TEXT;
    // Links target a new window, which the sandbox blocks. Otherwise a click would replace the mail.
    let sandbox = if html.contains(" src=\"cid:") { "allow-same-origin" } else { "" };
    let html = format!("{}<base target=_blank>", with_pictures(&html));
    // The closure makes a new frame for each mail: a frame whose content changes adds an entry to the browser's history.
    // The sandbox allows no script, form or navigation. A letter's pictures need the session's cookie.
    let frame =
        move || view! { <iframe sandbox=sandbox title=t!("kit-mail-frame") srcdoc=html.clone() hidden=as_text /> };
    view! {
        <div class="message-mail">
            <p class="subject">
                <span class="muted">{t!("kit-mail-subject")}</span>
                <strong>{subject}</strong>
            </p>
            <Tabs label=t!("kit-mail-views") tabs selected>
                <div class="message" data-phone=move || selected.get() == PHONE>
                    {frame}
                    <pre hidden=move || !as_text()>{text}</pre>
                </div>
            </Tabs>
        </div>
    }
    .into_any()
}

fn wechat_card(card: WechatMessage) -> AnyView {
    let page = card.mini_program.map(|program| t!("kit-wechat-mini-program", page = program.page));
    view! {
        <div class="message">
            <div class="message-card">
                <strong>{t!("kit-wechat-card")}</strong>
                {named_values(card.fields.into_iter().collect())}
                {link_line(page.or(card.url))}
            </div>
        </div>
    }
    .into_any()
}

fn sms_bubble(sms: SmsMessage) -> AnyView {
    // Aliyun and Tencent store the text themselves, and receive only a template id and values.
    let binding = |title: String, values| {
        view! {
            <div class="message-card">
                <strong>{title}</strong>
                {named_values(values)}
            </div>
        }
    };
    let aliyun = sms
        .aliyun
        .map(|aliyun| binding(t!("kit-sms-aliyun", id = aliyun.template_code), aliyun.params.into_iter().collect()));
    let tencent = sms.tencent.map(|tencent| {
        let numbered = (1..).map(|number: u32| format!("{{{number}}}")).zip(tencent.params);
        binding(t!("kit-sms-tencent", id = tencent.template_id), numbered.collect())
    });
    let text = sms.text.map(|text| view! { <p class="message-bubble">{text}</p> });
    view! { <div class="message">{text}{aliyun}{tencent}</div> }.into_any()
}
