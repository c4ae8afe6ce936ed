use domain::preferences::OptOut;
use domain::template::Category;
use domain::view::inbox::{InboxChrome, PreferencesPage};
use domain::wire::preferences::{MandatoryScenario, PreferencesChange, RecipientPreferences};
use domain::{Channel, Language, Loose, Problem};
use leptos::prelude::*;
use serde_json::json;

use super::PREFERENCES;
use super::frame::{Content, framed, own_action};
use crate::kit::Icon;
use crate::paths::Query;
use crate::words::{listed, own_name, say, word};

const LOCK: Icon = Icon("M3.5 7h9v6.5h-9zm2 0V5a2.5 2.5 0 0 1 5 0v2");

/// `outcome` is the result of the save, if the learner has just submitted the form.
pub fn preferences(
    assets: &str,
    chrome: &InboxChrome,
    page: PreferencesPage,
    outcome: Option<Result<(), Problem>>,
) -> String {
    framed(assets, chrome, || {
        let news = outcome.map(|outcome| match outcome {
            Ok(()) => view! { <p class="news" role="alert">{t!("learner-saved")}</p> }.into_any(),
            Err(problem) => {
                let faults = listed(problem.faults.iter().map(|fault| say(&fault.detail)));
                view! { <p class="news bad" role="alert">{t!("learner-not-saved", faults = faults)}</p> }.into_any()
            }
        });
        let categories = page
            .optional
            .iter()
            .map(|(each, channels)| category(*each, say(&chrome.categories.label(*each)), channels, &page));
        let (categories, times, locale) = (categories.collect_view(), times(&page), language_and_zone(&page));
        let main = view! {
            <div class="heading"><h1>{t!("learner-preferences")}</h1></div>
            {news}
            <form class="cards" method="post" action=own_action(PREFERENCES)>
                {original_values(&page.stored)}
                {categories}
                {times}
                {locale}
                <div class="save"><button class="primary">{t!("learner-save")}</button></div>
            </form>
            {mandatory(page.chosen.mandatory, &chrome.brand.name)}
        };
        Content { title: t!("learner-preferences"), tab: PREFERENCES, reload_from: None, main: main.into_any() }
    })
}

/// Applies only what the learner changed on this form. Other values stay as in `before`, because another tab or an
/// unsubscribe link may have changed them after the form was rendered.
pub fn read_preferences_form(
    form: &Query,
    before: &RecipientPreferences,
    categories: &[Category],
) -> Loose<PreferencesChange> {
    let has = |name: &str, value: &str| form.0.iter().any(|(key, given)| key == name && given == value);
    let every =
        categories.iter().flat_map(|&category| Channel::ALL.iter().map(move |&channel| OptOut { category, channel }));
    let is_off = |each: &OptOut| {
        let [shown, on, was_off] = ["shown", "on", "was_off"].map(|name| has(name, &key(*each)));
        if shown && on == was_off { !on } else { before.opt_outs.contains(each) }
    };
    let is_digested = |&&category: &&Category| {
        let [on, was_on] = ["digest", "was_digest"].map(|name| has(name, category.as_str()));
        let shown = has("shown", &key(OptOut { category, channel: Channel::Email }));
        if shown && on != was_on { on } else { before.digests.contains(&category) }
    };
    let mut change = json!({
        "opt_outs": Vec::from_iter(every.filter(is_off)),
        "digests": Vec::from_iter(categories.iter().filter(is_digested)),
    });
    for name in ["digest_at", "locale", "time_zone"] {
        if form.get(name) != form.get(&format!("was_{name}")) {
            change[name] = json!(Some(form.get(name)).filter(|value| !value.is_empty()));
        }
    }
    let quiet = has("quiet", "on").then(|| (form.get("from"), form.get("to")));
    if quiet != form.get("was_quiet").split_once('-') {
        change["quiet_hours"] = json!(quiet.map(|(from, to)| json!({"from": from, "to": to})));
    }
    Loose::parse(change)
}

/// Hidden fields with the stored values, so that a save can detect what the learner changed.
fn original_values(stored: &RecipientPreferences) -> AnyView {
    let mut fields = vec![("was_digest_at", stored.digest_at.to_string())];
    fields.extend(stored.opt_outs.iter().map(|pair| ("was_off", key(*pair))));
    fields.extend(stored.digests.iter().map(|category| ("was_digest", category.to_string())));
    fields.extend(stored.quiet_hours.as_ref().map(|quiet| ("was_quiet", format!("{}-{}", quiet.from, quiet.to))));
    fields.extend(stored.locale.as_ref().map(|locale| ("was_locale", locale.to_string())));
    fields.extend(stored.time_zone.clone().map(|zone| ("was_time_zone", zone)));
    let hidden = |(name, value): (&'static str, String)| view! { <input type="hidden" name=name value=value /> };
    fields.into_iter().map(hidden).collect_view().into_any()
}

fn key(OptOut { category, channel }: OptOut) -> String {
    format!("{category}.{channel}")
}

fn switch(name: &'static str, value: String, text: String, on: bool) -> AnyView {
    view! {
        <label class="line"><span>{text}</span><input type="checkbox" name=name value=value checked=on /></label>
    }
    .into_any()
}

fn category(category: Category, name: String, channels: &[Channel], page: &PreferencesPage) -> AnyView {
    let chosen = &page.chosen;
    let channel = |&channel: &Channel| {
        let pair = OptOut { category, channel };
        let digested = chosen.digests.contains(&category);
        let digest = (channel == Channel::Email).then(|| {
            view! { <div class="under">{switch("digest", category.to_string(), t!("learner-digest"), digested)}</div> }
        });
        view! {
            <input type="hidden" name="shown" value=key(pair) />
            {switch("on", key(pair), word(channel), !chosen.opt_outs.contains(&pair))}
            {digest}
        }
    };
    let channels = channels.iter().map(channel).collect_view();
    view! { <fieldset class="card"><legend>{name}</legend>{channels}</fieldset> }.into_any()
}

fn times(PreferencesPage { chosen, optional, .. }: &PreferencesPage) -> AnyView {
    let time = |name: &'static str, text: String, value: String| {
        view! { <label class="line"><span>{text}</span><input type="time" name=name value=value /></label> }
    };
    let has_mail = optional.iter().any(|(_, channels)| channels.contains(&Channel::Email));
    let digest_at = has_mail.then(|| time("digest_at", t!("learner-digest-at"), chosen.digest_at.to_string()));
    let quiet = chosen.quiet_hours.as_ref().map(|quiet| (quiet.from.to_string(), quiet.to.to_string()));
    let (from, to) = quiet.unwrap_or(("22:00".to_owned(), "07:00".to_owned()));
    view! {
        <fieldset class="card">
            <legend>{t!("learner-times")}</legend>
            {digest_at}
            {switch("quiet", "on".to_owned(), t!("learner-quiet"), chosen.quiet_hours.is_some())}
            <div class="under">{time("from", t!("learner-quiet-from"), from)}{time("to", t!("learner-quiet-to"), to)}</div>
            <p class="hint">{t!("learner-quiet-hint")}</p>
        </fieldset>
    }
    .into_any()
}

fn language_and_zone(PreferencesPage { chosen, school_zone, time_zones, .. }: &PreferencesPage) -> AnyView {
    let languages = Language::ALL.iter().map(|&language| (language.tag().to_owned(), own_name(language)));
    let locale = chosen.locale.as_ref().map(ToString::to_string);
    // Only `Area/City` names and UTC are offered. The other names are mostly old aliases.
    let is_current = |zone: &&String| (zone.contains('/') && !zone.starts_with("Etc/")) || *zone == "UTC";
    let zones = time_zones.iter().filter(is_current).map(|zone| (zone.clone(), zone.replace('_', " ")));
    let usual_zone = t!("learner-school-zone", zone = school_zone);
    view! {
        <fieldset class="card">
            <legend>{t!("learner-language-and-zone")}</legend>
            {select("locale", t!("console-language"), t!("learner-usual-language"), languages.collect(), locale)}
            {select("time_zone", t!("console-time-zone"), usual_zone, zones.collect(), chosen.time_zone.clone())}
        </fieldset>
    }
    .into_any()
}

/// If the chosen value is not among the options, it is added, so that saving does not change it.
fn select(
    name: &'static str,
    label: String,
    none: String,
    mut options: Vec<(String, String)>,
    chosen: Option<String>,
) -> AnyView {
    options.sort();
    let chosen = chosen.unwrap_or_default();
    options.insert(0, (String::new(), none));
    if options.iter().all(|(value, _)| *value != chosen) {
        options.insert(1, (chosen.clone(), chosen.clone()));
    }
    let option = |(value, text): (String, String)| {
        let selected = value == chosen;
        view! { <option value=value selected=selected>{text}</option> }
    };
    let options = options.into_iter().map(option).collect_view();
    view! { <div class="line"><label for=name>{label}</label><select id=name name=name>{options}</select></div> }
        .into_any()
}

fn mandatory(scenarios: Vec<MandatoryScenario>, school: &str) -> Option<AnyView> {
    let line = |MandatoryScenario { name, channels, .. }: MandatoryScenario| {
        let channels = listed(channels.into_iter().map(word));
        view! { <li class="line"><span>{name}<small>{channels}</small></span>{LOCK.view()}</li> }
    };
    (!scenarios.is_empty()).then(|| {
        view! {
            <section class="card locked">
                <h2>{t!("learner-always-on")}</h2>
                <p class="hint">{t!("learner-always-on-reason", school = school)}</p>
                <ul>{scenarios.into_iter().map(line).collect_view()}</ul>
            </section>
        }
        .into_any()
    })
}
