//! The organisation's settings.

mod approval;
mod categories;
mod inbox_sign_in;

use domain::view::install::{Choices, Setting, SettingsPage};
use domain::{Language, Locale, Period, Permission, Phrase, Problem};

use crate::api::Refusal;
use crate::prelude::*;
use crate::shared::settings_fields::{language_field, phone_region_field, self_approval_field, time_zone_field};
use crate::shared::usage::usage_card;
use crate::shared::viewer::reload_viewer;

staff_fn! {
    #[at = "settings"]
    async fn find_settings(engine, caller) -> SettingsPage {
        engine.settings(caller)
    }
}

staff_action! {
    #[at = "save-settings"]
    async fn save_settings(engine, caller, choices: Choices, seen: Option<Choices>) -> Choices {
        let stored = || async { Ok(engine.settings(caller)?.in_force) };
        engine.save_unless_changed(caller, seen, stored, engine.save_settings(caller, choices)).await
    }
}

pub fn screen() -> AnyView {
    view! {
        <PageHeader title=t!("settings") about=t!("settings-about") />
        <div class="narrow">{load(find_settings, form)}</div>
        <div class="narrow">{approval::announcements()}</div>
        <div class="narrow">{inbox_sign_in::card()}</div>
        <div class="narrow">{categories::card()}</div>
        <div class="narrow">{organisations()}</div>
    }
    .into_any()
}

/// An install with one organisation mentions the feature only here.
fn organisations() -> AnyView {
    let place = organisation();
    if !place.is_alone {
        return usage_card(place.key);
    }
    let offer = || {
        view! {
            <Card title=t!("settings-several")>
                <div class="offer">
                    <p class="muted">{t!("settings-several-about")}</p>
                    <LinkButton text=t!("settings-several-begin") href=ORGANISATIONS />
                </div>
            </Card>
        }
    };
    may(Permission::ManageInstall).then(offer).into_any()
}

fn form(page: SettingsPage) -> AnyView {
    let (submission, toasts) = (Submission::default(), Toasts::here());
    let (seen, page) = (Seen::new(page.in_force.clone()), StoredValue::new(page));
    let submit = move |fields: Fields| {
        let choices = read(&fields, &page.read_value());
        let newly_required =
            fields.checked("requires_second_factor") && seen.get().is_some_and(|seen| !seen.requires_second_factor);
        submission.save(seen, async move { save_settings(choices.map_err(Refusal)?, seen.get()).await }, move |()| {
            toasts.show(t!("settings-saved"));
            // The viewer may have to add a second factor now.
            if newly_required { browser::open(SETTINGS) } else { reload_viewer() }
        });
    };
    let field = move |setting| {
        let page = page.read_value();
        if page.fixed.contains(&setting) { fixed(setting, &page.in_force) } else { open(setting, &page) }
    };
    view! {
        <Form submission on_submit=submit>
            <Card title=t!("console-set-up-defaults")>
                {[Setting::Locale, Setting::TimeZone, Setting::PhoneRegion].map(field)}
            </Card>
            <Card title=t!("console-set-up-approval")>{field(Setting::SelfApproval)}</Card>
            <Card title=t!("settings-languages")>{field(Setting::Languages)}</Card>
            <Card title=t!("settings-safety")>{[Setting::Retention, Setting::RequiresSecondFactor].map(field)}</Card>
            <SubmitButton text=t!("settings-save") />
        </Form>
    }
    .into_any()
}

/// The engine ignores a fixed setting but still validates it, so its current value is sent.
fn read(fields: &Fields, SettingsPage { in_force, fixed, .. }: &SettingsPage) -> Result<Choices, Problem> {
    let typed = fields.text("languages");
    let others = typed.split([',', '，', '、', ' ']).filter(|tag| !tag.is_empty()).map(str::parse::<Locale>);
    let languages = fields.ticked("known_languages").into_iter().map(Ok).chain(others).collect::<Result<_, _>>();
    let no_number = |_| Problem::invalid_at("/retention", Phrase::new("fault-whole-number").count("max", u16::MAX));
    let retention = match fields.text("retention").trim() {
        days if fixed.contains(&Setting::Retention) || days == days_of(in_force) => in_force.retention,
        days => Some(Period::days(days.parse::<u16>().map_err(no_number)?.into())),
    };
    // A locale such as `fr` is shown as the nearest of Belfry's own languages, and stays unless another is chosen.
    let locale =
        fields.text("language").parse().ok().filter(|chosen: &Locale| chosen.language() != in_force.locale.language());
    Ok(Choices {
        locale: locale.unwrap_or_else(|| in_force.locale.clone()),
        time_zone: if fixed.contains(&Setting::TimeZone) {
            in_force.time_zone.clone()
        } else {
            fields.text("time_zone")
        },
        phone_region: fields.text("phone_region"),
        self_approval: fields.checked("self_approval"),
        languages: languages.map_err(|fault| Problem::invalid_at("/languages", fault))?,
        retention,
        requires_second_factor: fields.checked("requires_second_factor"),
    })
}

fn days_of(choices: &Choices) -> String {
    (choices.retention.unwrap_or_default().millis() / Period::days(1).millis()).to_string()
}

fn languages_fields(chosen: &[Locale]) -> AnyView {
    let is_known = |locale: &&Locale| Language::ALL.iter().any(|language| language.tag() == locale.as_str());
    let choices = Language::ALL
        .iter()
        .map(|&each| (Choice { value: each.tag().into(), label: own_name(each) }, String::new()))
        .collect();
    let ticked = chosen.iter().filter(is_known).map(Locale::to_string).collect();
    let others = Vec::from_iter(chosen.iter().filter(|locale| !is_known(locale)).map(Locale::as_str)).join(", ");
    view! {
        <p class="muted">{t!("settings-languages-about")}</p>
        <Checkboxes name="known_languages" label=t!("settings-languages-written") choices ticked />
        <TextField name="languages" label=t!("settings-other-languages") hint=t!("settings-other-languages-hint") value=others />
    }
    .into_any()
}

fn open(setting: Setting, page: &SettingsPage) -> AnyView {
    let now = &page.in_force;
    match setting {
        Setting::Locale => language_field(now.locale.language()),
        Setting::TimeZone => time_zone_field(now.time_zone.clone().into(), page.time_zones.clone()),
        Setting::PhoneRegion => phone_region_field(now.phone_region.clone()),
        Setting::SelfApproval => self_approval_field(now.self_approval),
        Setting::Languages => languages_fields(&now.languages),
        Setting::Retention => view! { <TextField name="retention" label=t!("settings-retention") hint=t!("settings-retention-hint") value=days_of(now) /> }.into_any(),
        Setting::RequiresSecondFactor => {
            let (label, hint) = (t!("settings-second-factor"), t!("settings-second-factor-hint"));
            view! { <Checkbox name="requires_second_factor" label hint checked=now.requires_second_factor /> }.into_any()
        }
    }
}

fn fixed(setting: Setting, now: &Choices) -> AnyView {
    let (label, value) = match setting {
        Setting::Locale if now.locale == Locale::from(now.locale.language()) => {
            (t!("console-language"), own_name(now.locale.language()))
        }
        Setting::Locale => (t!("console-language"), now.locale.to_string()),
        Setting::TimeZone => (t!("console-time-zone"), now.time_zone.clone()),
        Setting::PhoneRegion => (t!("settings-phone-region"), now.phone_region.clone()),
        Setting::SelfApproval if now.self_approval => (t!("console-self-approval"), t!("settings-on")),
        Setting::SelfApproval => (t!("console-self-approval"), t!("settings-off")),
        Setting::Retention => (t!("settings-retention"), days_of(now)),
        Setting::Languages | Setting::RequiresSecondFactor => return ().into_any(),
    };
    view! {
        <dl class="field fixed">
            <dt>{label}</dt>
            <dd class="row">{value}<Badge text=t!("settings-fixed") /></dd>
            <dd class="remarks">
                <p>{t!("settings-fixed-by", variable = setting.variable())}</p>
            </dd>
        </dl>
    }
    .into_any()
}
