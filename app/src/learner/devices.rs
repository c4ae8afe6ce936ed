//! The cards for a learner's devices and calendar feed.

use domain::Channel;
use domain::wire::address::{Address, Devices};
use jiff::tz::TimeZone;
use leptos::prelude::*;

use super::frame::{moment, own_action, post_button};
use super::{CALENDAR, CALENDAR_REVOKE, DEVICES, WORKER};
use crate::kit::Icon;
use crate::words::word;

/// The script shows the button where the browser can take a push, and the styles then hide the advice.
pub(super) fn devices(Devices { items, browser_key }: &Devices, this_device: Option<&str>, zone: &TimeZone) -> AnyView {
    let device = |Address { id, label, value, added_at, .. }: &Address| {
        let name = label.clone().unwrap_or_else(|| value.clone());
        let name = if this_device == Some(id) { t!("learner-this-device", name = name) } else { name };
        let remove =
            post_button(format!("remove-{id}"), format!("{DEVICES}/{id}/remove"), "quiet", t!("learner-remove-device"));
        view! { <li class="line"><span>{name}<small>{added_at.map(|at| moment(at, zone))}</small></span>{remove}</li> }
    };
    let offer = browser_key.clone().filter(|_| items.iter().all(|one| this_device != Some(&one.id))).map(|key| {
        view! {
            <button id="push" class="primary" data-key=key data-worker=WORKER data-action=own_action(DEVICES)
                data-denied=t!("learner-push-denied") data-failed=t!("learner-push-failed")>{t!("learner-push-on")}</button>
            <p id="push-trouble" class="news bad" role="alert" hidden></p>
            <p id="no-push" class="hint">{t!("learner-push-unsupported")}</p>
        }
    });
    let (tone, state) =
        if items.is_empty() { ("state", t!("learner-not-set")) } else { ("state good", t!("learner-in-use")) };
    view! {
        <section class="card" aria-label=word(Channel::Push)>
            <div class="line"><h2>{Icon::of(Channel::Push).view()}{word(Channel::Push)}</h2><span class=tone>{state}</span></div>
            <p class="hint">{t!("learner-push-about")}</p>
            <ul>{items.iter().map(device).collect_view()}</ul>
            {offer}
        </section>
    }
    .into_any()
}

pub(super) fn calendar(url: Option<String>) -> AnyView {
    let content = match url {
        None => post_button("feed".to_owned(), CALENDAR.to_owned(), "", t!("learner-calendar-make")),
        Some(url) => {
            let in_an_app = format!("webcal:{}", url.split_once(':').unwrap_or_default().1);
            let revoke =
                post_button("feed".to_owned(), CALENDAR_REVOKE.to_owned(), "quiet", t!("learner-calendar-revoke"));
            view! {
                <p class="address feed">{url}</p>
                <p class="hint">{t!("learner-calendar-private")}</p>
                <div class="actions"><a href=in_an_app>{t!("learner-calendar-subscribe")}</a>{revoke}</div>
            }
            .into_any()
        }
    };
    view! {
        <section id="calendar" class="card" aria-label=t!("learner-calendar")>
            <div class="line"><h2>{Icon::CALENDAR.view()}{t!("learner-calendar")}</h2></div>
            <p class="hint">{t!("learner-calendar-about")}</p>
            {content}
        </section>
    }
    .into_any()
}
