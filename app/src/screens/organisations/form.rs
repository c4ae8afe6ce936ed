//! The forms that add an organisation, and change one.

use domain::wire::organisation::Organisation;
use domain::{Channel, Code};
use serde_json::{Map, Value, json};

use super::page_path;
use crate::prelude::*;
use crate::shared::settings_fields::{language_field, phone_region_field, time_zone_field};

staff_fn! {
    #[at = "new-organisation"]
    async fn defaults(engine, caller) -> (Organisation, Vec<String>) {
        caller.require(domain::Permission::ManageInstall)?;
        Ok((engine.organisation(caller, "default")?, engine::time_zones()))
    }
}

staff_action! {
    #[at = "add-organisation"]
    async fn add_organisation(engine, caller, key: String, request: Value) -> Code {
        Ok(engine.add_organisation(caller, &key, domain::Loose::parse(request)).await?.key)
    }

    #[at = "save-organisation"]
    async fn save_organisation(engine, caller, key: Code, request: Value, seen: Option<Organisation>) -> Organisation {
        let stored = || async { engine.organisation(caller, &key) };
        let save = async {
            // A save must not make an organisation again that somebody has just deleted.
            stored().await?;
            engine.save_organisation(caller, &key, domain::Loose::parse(request)).await.map(drop)
        };
        engine.save_unless_changed(caller, seen, stored, save).await
    }
}

pub fn new() -> AnyView {
    load(defaults, |(default, zones): (Organisation, Vec<String>)| {
        let submission = Submission::default();
        let submit = move |fields: Fields| {
            let mut request = read(&fields);
            request["locale"] = fields.text("language").into();
            // A full load, because the second organisation makes the switcher appear.
            submission.run(add_organisation(fields.text("key"), request), |key| browser::open(&page_path(&key)));
        };
        view! {
            <Form submission on_submit=submit>
                {name_field(String::new())}
                <TextField name="key" label=t!("organisation-key") hint=t!("organisation-key-hint") required=true />
                {language_field(default.locale.language())}
                {place_fields(&default, zones)}
                <SubmitButton text=t!("organisation-create") />
            </Form>
        }
        .into_any()
    })
}

pub fn existing(stored: Organisation) -> AnyView {
    let (submission, toasts, loads, seen) =
        (Submission::default(), Toasts::here(), Loads::here(), Seen::new(stored.clone()));
    let (key, is_default) = (stored.key.clone(), &*stored.key == "default");
    let submit = move |fields: Fields| {
        let typed = |channel: &Channel| (channel.to_string(), fields.text(&quota_name(*channel)).trim().to_owned());
        let quotas = Channel::EXTERNAL.iter().map(typed).filter(|(_, text)| !text.is_empty());
        // Text that is no number goes to the server as it is, which names the fault.
        let quotas: Map<_, _> =
            quotas.map(|(channel, text)| (channel, text.parse::<u64>().map_or(text.into(), Value::from))).collect();
        let request = json!({"name": fields.text("name"), "daily_quotas": quotas});
        submission.save(seen, save_organisation(key.clone(), request, seen.get()), move |()| {
            toasts.show(t!("organisation-saved"));
            loads.refresh();
        });
    };
    let name = stored.name.clone();
    let quotas = move || {
        let field = |&channel: &Channel| {
            let value = stored.daily_quotas.get(&channel).map(u32::to_string).unwrap_or_default();
            view! { <TextField name=quota_name(channel) label=word(channel) value /> }
        };
        view! {
            <fieldset>
                <legend>{t!("organisation-quotas")}</legend>
                <p class="muted">{t!("organisation-quotas-about")}</p>
                <div class="field-pairs">{Channel::EXTERNAL.iter().filter(|one| is_in_use(**one) || stored.daily_quotas.contains_key(one)).map(field).collect_view()}</div>
            </fieldset>
        }
    };
    view! {
        <Card title=t!("console-details")>
            <Form submission on_submit=submit>
                {name_field(name)}
                {(!is_default).then(quotas)}
                <SubmitButton text=t!("organisation-save") />
            </Form>
        </Card>
    }
    .into_any()
}

fn name_field(value: String) -> AnyView {
    view! { <TextField name="name" label=t!("organisation-name") value required=true /> }.into_any()
}

fn place_fields(like: &Organisation, zones: Vec<String>) -> AnyView {
    (
        time_zone_field(like.time_zone.clone().into(), zones),
        phone_region_field(like.phone_region.clone().unwrap_or_default()),
    )
        .into_any()
}

fn quota_name(channel: Channel) -> String {
    format!("daily_quotas/{channel}")
}

fn read(fields: &Fields) -> Value {
    let region = Some(fields.text("phone_region")).filter(|region| !region.trim().is_empty());
    json!({"name": fields.text("name"), "time_zone": fields.text("time_zone"), "phone_region": region})
}
