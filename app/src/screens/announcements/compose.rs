//! The form for a new announcement. Sending requires a forecast, and any edit clears the forecast.

use domain::template::{Variable, VariableType, example};
use domain::view::announcement::{Announceable, AnnouncementPreview, AnnouncementRequest};
use domain::{AnnouncementId, Code};
use leptos_router::hooks::use_navigate;
use serde_json::Value;

use super::audience::Audience;
use super::forecast::forecast_table;
use super::words;
use crate::prelude::*;

const USUAL_SCENARIO: &str = "system.announcement";

staff_fn! {
    #[at = "announceable"]
    async fn list_announceable(engine, caller) -> Vec<Announceable> {
        engine.announceable(caller)
    }

    #[at = "rehearse-announcement"]
    async fn preview_announcement(engine, caller, request: AnnouncementRequest, organisations: Option<Vec<Code>>) -> AnnouncementPreview {
        engine.preview_announcement(caller, &request, &organisations.unwrap_or_default()).await
    }
}

staff_action! {
    #[at = "announce"]
    async fn announce(engine, caller, request: AnnouncementRequest, organisations: Option<Vec<Code>>) -> AnnouncementId {
        Ok(engine.announce_in(caller, &request, &organisations.unwrap_or_default()).await?[0])
    }
}

pub fn compose() -> AnyView {
    let (submission, audience) = (Submission::default(), Audience::new());
    let chosen = RwSignal::new(None::<Announceable>);
    let (previewed, edits) = (RwSignal::new(None), StoredValue::new(0_u32));
    // Submitting only fetches a forecast, but the form treats that as a save, so edits are counted here.
    ask_before_leaving(move |_| edits.try_get_value() > Some(0));
    let submit = move |fields: Fields| {
        let Some(Announceable { code, variables, .. }) = chosen.get_untracked() else { return };
        let given = variables.into_iter().map(|variable| (value_of(&variable, &fields), variable.name));
        let mut request = AnnouncementRequest {
            scenario: code,
            variables: given.filter(|(value, _)| !value.is_null()).map(|(value, name)| (name, value)).collect(),
            send_at: from_input(&fields.text("send_at")).parse().ok(),
            ..AnnouncementRequest::default()
        };
        let organisations = audience.read(&mut request);
        let asked_at = edits.get_value();
        submission.run(preview_announcement(request.clone(), organisations.clone()), move |preview| {
            if edits.try_get_value() == Some(asked_at) {
                previewed.set(Some((request, organisations, preview)));
            }
        });
    };
    let edited = move || {
        edits.update_value(|count| *count += 1);
        previewed.set(None);
    };
    audience.watch(edited);
    let forecast_card =
        move |previewed: Option<(AnnouncementRequest, Option<Vec<Code>>, AnnouncementPreview)>| match previewed {
            Some((request, organisations, preview)) => forecast_card(request, organisations, preview),
            None => {
                view! { <Card title=t!("forecast")><p class="muted">{t!("forecast-not-yet")}</p></Card> }.into_any()
            }
        };
    view! {
        <PageHeader title=t!("announcement-new") back=(ANNOUNCEMENTS, t!("announcements")) />
        <div class="halves">
            <div on:input=move |_| edited()>
                <Form submission on_submit=submit>
                    <Card title=t!("announcement-message")>
                        {load(list_announceable, move |scenarios| message_fields(scenarios, chosen))}
                    </Card>
                    <Card title=t!("announcement-who-and-when")>
                        {audience.fields()}
                        <TextField name="send_at" kind="datetime-local" label=t!("announcement-send-at") hint=t!("announcement-send-at-hint") />
                    </Card>
                    <SubmitButton text=t!("forecast-show") look=Look::Plain />
                </Form>
            </div>
            <div class="stack" aria-live="polite">{rebuild_on(move || previewed.get(), forecast_card)}</div>
        </div>
    }
    .into_any()
}

fn message_fields(scenarios: Vec<Announceable>, chosen: RwSignal<Option<Announceable>>) -> AnyView {
    let usual = scenarios.iter().find(|scenario| &*scenario.code == USUAL_SCENARIO).or(scenarios.first());
    let code = RwSignal::new(usual.map(|scenario| scenario.code.to_string()).unwrap_or_default());
    let choices = scenarios.iter().map(|one| Choice { value: one.code.to_string(), label: one.name.clone() }).collect();
    let scenario = Memo::new(move |_| scenarios.iter().find(|one| *one.code == code.get()).cloned());
    Effect::new(move || chosen.set(scenario.get()));
    let fields = |scenario: Option<Announceable>| {
        scenario.into_iter().flat_map(|scenario| scenario.variables).map(variable_field).collect_view().into_any()
    };
    view! {
        <Select name="scenario" label=t!("console-scenario") choices value=code on_change=move |value: String| code.set(value) />
        {rebuild_on(move || scenario.get(), fields)}
    }
    .into_any()
}

fn variable_field(Variable { name, r#type, required, example, .. }: Variable) -> AnyView {
    let sample = example::write(r#type, &example);
    let label = if required { name.clone() } else { t!("announcement-optional", name = name) };
    let (name, hint) = (format!("variables/{name}"), t!("announcement-example", example = sample));
    match r#type {
        VariableType::Boolean => view! { <Checkbox name label /> }.into_any(),
        VariableType::Datetime => view! { <TextField name label kind="datetime-local" /> }.into_any(),
        VariableType::List => view! { <TextArea name label hint=t!("editor-list-example") /> }.into_any(),
        VariableType::Object => view! { <TextArea name label hint=t!("editor-object-example") /> }.into_any(),
        // Variables declare no length, so a long example is the only sign that the text may need several lines.
        VariableType::Text if sample.chars().count() > 40 => view! { <TextArea name label hint /> }.into_any(),
        VariableType::Text | VariableType::Number | VariableType::Url => {
            view! { <TextField name label hint /> }.into_any()
        }
    }
}

fn value_of(variable: &Variable, fields: &Fields) -> Value {
    let name = format!("variables/{}", variable.name);
    match variable.r#type {
        VariableType::Boolean => fields.checked(&name).into(),
        VariableType::Datetime => example::read(variable.r#type, &from_input(&fields.text(&name))),
        kind => example::read(kind, fields.text(&name).trim()),
    }
}

fn forecast_card(
    request: AnnouncementRequest,
    organisations: Option<Vec<Code>>,
    (forecast, messages): AnnouncementPreview,
) -> AnyView {
    let (submission, navigate, toasts) = (Submission::default(), use_navigate(), Toasts::here());
    let text = match (forecast.approval_above, request.send_at) {
        (Some(_), _) => t!("announcement-ask-approval"),
        (None, Some(_)) => t!("announcement-schedule", #count = forecast.people),
        (None, None) => t!("announcement-send", #count = forecast.people),
    };
    let approval = forecast.approval_above.map(|above| {
        view! { <Note tone=Tone::Info><p>{t!("announcement-needs-approval", #count = above)}</p></Note> }
    });
    let on_click = move || {
        let navigate = navigate.clone();
        let several = organisations.as_ref().map(Vec::len);
        submission.run(announce(request.clone(), organisations.clone()), move |id| {
            several.inspect(|count| toasts.show(t!("announcement-made-in-several", #count = *count)));
            navigate(&several.map_or_else(|| announcement_path(id), |_| ORGANISATIONS.to_owned()), Default::default());
        });
    };
    view! {
        <Card title=t!("forecast")>
            {forecast_table(&forecast)} {approval} {submission.note()}
            <div class="row"><Button text look=Look::Primary submission on_click /></div>
        </Card>
        {words(messages)}
    }
    .into_any()
}
