use domain::view::inbox::{InboxChrome, MissCause, Misses, OwnAddress, ReachPage};
use domain::{Channel, Phrase};
use leptos::prelude::*;

use super::frame::{Content, framed, moment, post_button};
use super::{PREFERENCES, REACH, WECHAT_AUTHORIZE, WECHAT_CODE, WECHAT_UNBIND, devices};
use crate::kit::{Icon, Qr};
use crate::words::{say, word};

/// `failure` is the error from the last step of WeChat binding, if that step failed.
pub fn reach(
    assets: &str,
    chrome: &InboxChrome,
    page: ReachPage,
    in_wechat: bool,
    this_device: Option<String>,
    failure: Option<Phrase>,
) -> String {
    framed(assets, chrome, || {
        let failure = failure.map(|why| view! { <p class="news bad" role="alert">{say(&why)}</p> });
        let card = |own: &OwnAddress| {
            let steps = (own.channel == Channel::Wechat).then(|| wechat(own, &page, chrome, in_wechat));
            address(own, page.can_bind_wechat, steps)
        };
        let addresses = page.addresses.iter().map(card).collect_view();
        let devices = page.devices.as_ref().map(|all| devices::devices(all, this_device.as_deref(), &chrome.zone));
        let calendar = devices::calendar(page.calendar_url.clone());
        let inbox_only = (page.addresses.is_empty() && page.devices.is_none())
            .then(|| view! { <p class="hint">{t!("learner-inbox-only")}</p> });
        let is_blocked = page.addresses.iter().any(|own| own.obstacle.is_some());
        let heading =
            (!is_blocked || !page.misses.is_empty()).then(|| view! { <h2 class="part">{t!("learner-misses")}</h2> });
        let none =
            (!is_blocked && page.misses.is_empty()).then(|| view! { <p class="hint">{t!("learner-no-misses")}</p> });
        let misses = page.misses.iter().map(|each| misses(each, page.can_bind_wechat, chrome)).collect_view();
        let main = view! {
            <div class="heading"><h1>{t!("learner-reach")}</h1></div>
            {failure}
            <div class="cards">
                {addresses}
                {devices} {inbox_only} {calendar}
                {heading}
                {none}
                {misses}
            </div>
        };
        Content { title: t!("learner-reach"), tab: REACH, reload_from: Some(REACH.to_owned()), main: main.into_any() }
    })
}

fn address(own: &OwnAddress, can_bind: bool, steps: Option<AnyView>) -> AnyView {
    let (tone, state, cause) = match (own.masked.first(), own.obstacle) {
        (None, _) => ("state", t!("learner-not-set"), Some(MissCause::NoAddress)),
        (_, Some(MissCause::NotFollowing)) => ("state bad", t!("learner-not-following"), Some(MissCause::NotFollowing)),
        (_, Some(cause)) => ("state bad", t!("learner-blocked"), Some(cause)),
        (_, None) => ("state good", t!("learner-in-use"), None),
    };
    view! {
        <section class="card" aria-label=word(own.channel)>
            <div class="line">
                <h2>{Icon::of(own.channel).view()}{word(own.channel)}</h2>
                <span class=tone>{state}</span>
            </div>
            {own.masked.iter().map(|masked| view! { <p class="address">{masked.clone()}</p> }).collect_view()}
            {own.obstacle.filter(|_| own.channel == Channel::Email).map(|cause| view! { <p>{why(cause)}</p> })}
            {cause.map(|cause| view! { <p class="hint">{fix(own.channel, cause, can_bind)}</p> })}
            {steps}
        </section>
    }
    .into_any()
}

fn wechat(own: &OwnAddress, page: &ReachPage, chrome: &InboxChrome, in_wechat: bool) -> AnyView {
    let wanted = page.can_bind_wechat && (own.masked.is_empty() || own.obstacle.is_some());
    let bind = wanted.then(|| match &page.wechat_code {
        Some((url, until)) => {
            let until = chrome.zone.to_datetime(until.timestamp()).strftime("%H:%M").to_string();
            view! {
                <div class="scan">
                    {Qr::of(url).map(|code| code.view(t!("learner-qr-code")))}
                    <p class="hint">{t!("learner-scan", until = until)}</p>
                    <a id="scanned" href=REACH>{t!("learner-scanned")}</a>
                </div>
            }
            .into_any()
        }
        // OAuth binds a learner but does not make them follow the account, so a bound learner needs the QR code.
        None if in_wechat && own.masked.is_empty() => {
            view! { <a id="bind" class="primary" href=WECHAT_AUTHORIZE>{t!("learner-bind-here")}</a> }.into_any()
        }
        None => post_button("bind".to_owned(), WECHAT_CODE.to_owned(), "primary", t!("learner-show-code")),
    });
    let unbind = (!own.masked.is_empty()).then(|| {
        let button = post_button("unbind".to_owned(), WECHAT_UNBIND.to_owned(), "quiet", t!("learner-unbind"));
        view! { <div class="actions">{button}</div> }
    });
    view! { {bind}{unbind} }.into_any()
}

fn why(cause: MissCause) -> String {
    match cause {
        MissCause::NoAddress => t!("learner-miss-no-address"),
        MissCause::NotFollowing => t!("learner-miss-not-following"),
        MissCause::Refused => t!("learner-miss-refused"),
        MissCause::MailboxFull => t!("learner-miss-mailbox-full"),
        MissCause::ReportedAsSpam => t!("learner-miss-spam"),
        MissCause::Corrected => t!("learner-miss-corrected"),
        MissCause::OptedOut => t!("learner-miss-opted-out"),
        MissCause::Capped => t!("learner-miss-capped"),
        MissCause::Fault => t!("learner-miss-fault"),
    }
}

fn misses(Misses { channel, cause, count, messages }: &Misses, can_bind: bool, chrome: &InboxChrome) -> AnyView {
    let messages = messages.iter().map(|(at, category, title)| {
        let title = title.clone().unwrap_or_else(|| say(&chrome.categories.label(*category)));
        view! { <li class="line"><span>{title}<small>{moment(*at, &chrome.zone)}</small></span></li> }
    });
    let (messages, fix) = (messages.collect_view(), fix(*channel, *cause, can_bind));
    let change = (*cause == MissCause::OptedOut).then(|| view! { <a href=PREFERENCES>{t!("learner-change")}</a> });
    view! {
        <article class="card">
            <h3>{t!("learner-missed", channel = word(*channel), #count = *count)}</h3>
            <p>{why(*cause)}</p>
            <p class="hint">{fix}</p>
            {change}
            <ul>{messages}</ul>
        </article>
    }
    .into_any()
}

fn fix(channel: Channel, cause: MissCause, can_bind: bool) -> String {
    match (cause, channel) {
        (MissCause::NoAddress, Channel::Wechat) if can_bind => t!("learner-fix-bind"),
        (MissCause::NoAddress, _) => t!("learner-fix-add"),
        (MissCause::NotFollowing, _) | (MissCause::Refused, Channel::Wechat) => t!("learner-fix-follow"),
        (MissCause::Refused, _) => t!("learner-fix-correct"),
        (MissCause::MailboxFull, _) => t!("learner-fix-make-room"),
        (MissCause::ReportedAsSpam, _) => t!("learner-fix-not-spam"),
        (MissCause::OptedOut, _) => t!("learner-fix-turn-on"),
        (MissCause::Corrected | MissCause::Capped | MissCause::Fault, _) => t!("learner-fix-nothing"),
    }
}
