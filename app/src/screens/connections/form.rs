//! The form for a new connection, and for changing one.

use domain::wire::connector::{Connector, ConnectorKind, ConnectorSettings, Course, Tell, Told};
use domain::{Code, Permission, Time};
use serde_json::{Value, json};

use super::steps::steps;
use super::{find_connector, joined, test_connector};
use crate::prelude::*;
use crate::shared::group_choices::{Ticked, group_choices};

staff_action! {
    #[at = "save-connector"]
    async fn save_connector(engine, caller, name: String, request: Value, seen: Option<Time>) -> Code {
        let expected = seen.map_or(engine::Expected::Nothing, engine::Expected::SavedAt);
        let saved = engine.save_connector(caller, &name, domain::Loose::parse(request), expected).await;
        saved.map(|stored| stored.value.name).map_err(|mut problem| {
            let of_groups = problem.faults.iter_mut().filter(|fault| fault.pointer.starts_with("/settings/groups"));
            of_groups.for_each(|fault| fault.pointer = "/groups".into());
            problem
        })
    }
}

/// The settings that are typed as one line of text.
const TEXTS: [&str; 9] =
    ["url", "token", "token_url", "client_id", "client_secret", "token_expires", "account", "id_field", "prefix"];
const NEWS: [&str; 5] = ["deadlines", "overdue", "grades", "announcements", "new_courses"];

pub fn new(kind: ConnectorKind) -> AnyView {
    let header =
        view! { <PageHeader title=t!("connections-new", kind = word(kind)) back=(CONNECTIONS, t!("connections")) /> };
    if !may(Permission::ManageProviders) {
        return view! { {header} <Note tone=Tone::Bad>{t!("problem-role")}</Note> }.into_any();
    }
    view! { {header} <div class="source-form">{steps(kind)} {form(kind, None)}</div> }.into_any()
}

pub fn settings(name: Code) -> AnyView {
    let header = view! { <PageHeader title=t!("connections-settings") back=(format!("{CONNECTIONS}/{name}"), name.to_string()) /> };
    // The form has loads of its own, which the server cannot render inside another load.
    let hydrated = browser::hydrated();
    let show = move |stored: Connector| {
        rebuild_on(
            move || hydrated.get(),
            move |hydrated| {
                hydrated.then(|| view! { <div class="source-form">{form(stored.kind, Some(stored.clone()))} {steps(stored.kind)}</div> }).into_any()
            },
        )
    };
    view! { {header} {load(move || find_connector(name.clone()), show)} }.into_any()
}

fn form(kind: ConnectorKind, stored: Option<Connector>) -> AnyView {
    let (submission, navigate) = (Submission::default(), use_navigate());
    let settings = stored.as_ref().map(|stored| stored.settings.clone()).unwrap_or_default();
    // A calendar has groups, and a platform has courses.
    let ticked = Ticked(
        RwSignal::new(settings.groups.iter().chain(&settings.courses).map(ToString::to_string).collect()),
        RwSignal::default(),
    );
    let seen = stored.as_ref().map(|stored| (stored.name.to_string(), stored.updated_at));
    let submit = move |fields: Fields| {
        let (mut request, (name, seen), navigate) =
            (read(kind, &fields, ticked), seen.clone().unzip(), navigate.clone());
        request["enabled"] = json!(seen.is_none().then_some(false));
        submission.run(save_connector(name.unwrap_or_else(|| fields.text("name")), request, seen), move |name| {
            navigate(&format!("{CONNECTIONS}/{name}?test=true"), Default::default());
        });
    };
    view! {
        <Card title=word(kind)>
            <Form submission on_submit=submit>
                {fields(kind, stored, ticked, submission)}
                <SubmitButton text=t!("connections-save") />
            </Form>
        </Card>
    }
    .into_any()
}

fn fields(kind: ConnectorKind, stored: Option<Connector>, ticked: Ticked, submission: Submission) -> AnyView {
    let settings = stored.as_ref().map(|stored| stored.settings.clone()).unwrap_or_default();
    let name = stored.is_none().then(|| {
        view! { <TextField name="name" label=t!("providers-name") hint=t!("connections-name-hint") value=kind.to_string() required=true /> }
    });
    let audience = match &stored {
        _ if kind == ConnectorKind::Icalendar => {
            Some(group_choices(ticked, t!("connections-groups"), || t!("staff-no-groups")))
        }
        Some(stored) if kind.is_platform() => Some(courses(stored.name.clone(), ticked)),
        _ => None,
    };
    let every = stored.as_ref().map_or_else(|| "30m".to_owned(), |stored| stored.every.to_string());
    view! {
        {name}
        {source(kind, &settings, stored.is_some())}
        {audience}
        {messages(kind, stored.as_ref())}
        <details open=move || submission.refusal().is_some()>
            <summary>{t!("connections-more")}</summary>
            <div class="stack">
                <TextField name="every" label=t!("connections-every") hint=t!("connections-every-hint") value=every />
                {more(kind, &settings)}
            </div>
        </details>
    }
    .into_any()
}

/// Nothing, unless the kind takes this setting.
fn field(
    kind: ConnectorKind,
    name: &str,
    input: &'static str,
    value: Option<String>,
    label: String,
    hint: String,
) -> Option<AnyView> {
    let autocomplete = if input == "password" { "new-password" } else { "off" };
    takes(kind, name).then(|| {
        view! { <TextField name=format!("settings/{name}") kind=input autocomplete label hint value=value.unwrap_or_default() /> }.into_any()
    })
}

fn takes(kind: ConnectorKind, name: &str) -> bool {
    kind.settings().any(|own| own == name)
}

fn source(kind: ConnectorKind, settings: &ConnectorSettings, is_stored: bool) -> AnyView {
    let ConnectorSettings { url, token_url, client_id, token_expires, .. } = settings.clone();
    let kept = || if is_stored { t!("connections-secret-kept") } else { String::new() };
    let about_url = if kind == ConnectorKind::Icalendar { kept() } else { t!("connections-url-hint") };
    let day = token_expires.map(|day| day.to_string().chars().take(10).collect());
    vec![
        field(kind, "url", "text", url, t!("connections-url"), about_url),
        field(kind, "token", "password", None, t!("connections-token"), kept()),
        field(kind, "token_url", "text", token_url, t!("connections-token-url"), String::new()),
        field(kind, "client_id", "text", client_id, t!("connections-client-id"), String::new()),
        field(kind, "client_secret", "password", None, t!("connections-client-secret"), kept()),
        field(
            kind,
            "token_expires",
            "date",
            day,
            t!("connections-token-expires"),
            t!("connections-token-expires-hint"),
        ),
    ]
    .into_any()
}

fn more(kind: ConnectorKind, settings: &ConnectorSettings) -> AnyView {
    let ConnectorSettings { account, id_field, prefix, learner_roles, organisations, .. } = settings.clone();
    let id_field = takes(kind, "id_field").then(|| {
        let choices =
            kind.id_fields().iter().map(|&name| Choice { value: name.to_owned(), label: name.to_owned() }).collect();
        let (label, hint, value) = (
            t!("connections-id-field"),
            t!("connections-id-field-hint"),
            id_field.unwrap_or_else(|| kind.id_fields()[0].to_owned()),
        );
        view! { <Select name="settings/id_field" label hint choices value /> }.into_any()
    });
    let schools = (takes(kind, "organisations") && may(Permission::ManageInstall) && !organisation().is_alone).then(|| {
        let value = String::from_iter(organisations.iter().map(|(school, key)| format!("{school} = {key}\n")));
        view! { <TextArea name="settings/organisations" label=t!("connections-schools") hint=t!("connections-schools-hint") value /> }.into_any()
    });
    vec![
        id_field,
        field(kind, "prefix", "text", prefix, t!("connections-prefix"), t!("connections-prefix-hint")),
        field(
            kind,
            "account",
            "text",
            account.map(|id| id.to_string()),
            t!("connections-account"),
            t!("connections-account-hint"),
        ),
        field(
            kind,
            "learner_roles",
            "text",
            Some(joined(&learner_roles)),
            t!("connections-learner-roles"),
            t!("connections-learner-roles-hint"),
        ),
        schools,
    ]
    .into_any()
}

/// Each kind of message that a source gives: its setting, its label and who is told.
pub fn news(kind: ConnectorKind, tell: Tell) -> Vec<(&'static str, String, Told)> {
    let labels = labels![
        "connections-tell-deadlines",
        "connections-tell-overdue",
        "connections-tell-grades",
        "connections-tell-announcements",
        "connections-tell-new-courses"
    ];
    let told = [tell.deadlines, tell.overdue, tell.grades, tell.announcements, tell.new_courses];
    let count = if kind.is_platform() { NEWS.len() } else { takes(kind, "tell").into() };
    NEWS.into_iter().zip(labels).zip(told).map(|((name, label), told)| (name, label, told)).take(count).collect()
}

fn messages(kind: ConnectorKind, stored: Option<&Connector>) -> Option<AnyView> {
    let select = |(name, label, told): (&str, String, Told)| {
        view! { <Select name=format!("settings/tell/{name}") label choices=choices(Told::ALL) value=told.to_string() /> }
    };
    let news = news(kind, stored.map(|stored| stored.settings.tell).unwrap_or_default());
    let (before, after) = stored.map_or(("24h, 2h".to_owned(), String::new()), |stored| {
        (joined(&stored.remind_before), joined(&stored.remind_after))
    });
    (!news.is_empty()).then(|| {
        view! {
            <fieldset>
                <legend>{t!("connections-messages")}</legend>
                {news.into_iter().map(select).collect_view()}
                <TextField name="remind_before" label=t!("connections-remind-before") hint=t!("connections-remind-before-hint") value=before />
                {kind.is_platform().then(|| view! {
                    <TextField name="remind_after" label=t!("connections-remind-after") hint=t!("connections-remind-after-hint") value=after />
                })}
            </fieldset>
        }
        .into_any()
    })
}

/// Only the source knows its courses, so a test is run to list them.
fn courses(name: Code, ticked: Ticked) -> AnyView {
    let (asking, found, search) = (Submission::default(), RwSignal::new(None), RwSignal::new(String::new()));
    asking.run(test_connector(name), move |test| _ = found.try_set(Some(test)));
    let list = move || {
        let Some(test) = found.get() else {
            return view! { <p class="muted" role="status">{t!("connections-testing")}</p> }.into_any();
        };
        // One that is chosen stays in the list when the source has hidden it, so that it can be unticked.
        let mut all = Vec::from_iter(
            test.courses.into_iter().map(|Course { id, name }| Choice { value: id.to_string(), label: name }),
        );
        let unlisted = Vec::from_iter(
            ticked.keys::<String>().into_iter().filter(|id| all.iter().all(|course| course.value != *id)),
        );
        all.extend(unlisted.into_iter().map(|id| Choice { label: id.clone(), value: id }));
        all.retain(|course| course.label.to_lowercase().contains(search.read().to_lowercase().trim()));
        let failure = test.errors.into_iter().next().filter(|_| all.is_empty());
        ticked.list(t!("connections-courses"), all.into_iter().map(|course| (course, String::new())).collect(), failure)
    };
    view! {
        <fieldset>
            <legend>{t!("connections-courses")}</legend>
            <TextField name="course" kind="search" label=t!("connections-courses-search") hint=t!("connections-courses-hint") on_input=move |text: String| search.set(text) />
            {asking.note()}
            {list}
        </fieldset>
    }
    .into_any()
}

fn read(kind: ConnectorKind, fields: &Fields, ticked: Ticked) -> Value {
    let given = |name: &str| Some(fields.text(name).trim().to_owned()).filter(|text| !text.is_empty());
    let words = |name: &str| {
        json!(Vec::from_iter(
            fields.text(name).split([',', '，', '、', ';']).map(str::trim).filter(|word| !word.is_empty())
        ))
    };
    let mut settings = Value::from_iter(TEXTS.map(|name| (name, given(&format!("settings/{name}")))));
    settings["tell"] =
        Value::from_iter(NEWS.into_iter().filter_map(|name| Some((name, given(&format!("settings/tell/{name}"))?))));
    settings["learner_roles"] = words("settings/learner_roles");
    settings[if kind.is_platform() { "courses" } else { "groups" }] = json!(ticked.keys::<String>());
    let schools = fields.text("settings/organisations");
    let schools =
        schools.lines().filter(|line| !line.trim().is_empty()).map(|line| line.rsplit_once('=').unwrap_or((line, "")));
    settings["organisations"] = Value::from_iter(schools.map(|(school, key)| (school.trim(), key.trim())));
    let before = takes(kind, "tell").then(|| words("remind_before"));
    json!({"kind": kind, "settings": settings, "every": given("every"), "remind_before": before, "remind_after": words("remind_after")})
}
