//! The form for a new announcement. Sending requires a forecast, and any edit clears the forecast.

use domain::template::Variable;
use domain::view::announcement::{Announceable, AnnouncementPreview, AnnouncementRequest, Forecast};
use domain::{AnnouncementId, Code};

use super::audience::Audience;
use super::forecast::forecast_table;
use super::progress::find_progress;
use super::{question, words};
use crate::prelude::*;
use crate::shared::variable_fields::{list_announceable, read_variables, scenario_choices, variable_field};
use domain::scenario::DeliverTo;

const USUAL_SCENARIO: &str = "system.announcement";
const CONSENT: &str = "school.consent";

staff_fn! {


    #[at = "rehearse-announcement"]
    pub async fn preview_announcement(engine, caller, request: AnnouncementRequest, organisations: Option<Vec<Code>>) -> AnnouncementPreview {
        engine.preview_announcement(caller, &request, &organisations.unwrap_or_default()).await
    }
}

staff_action! {
    #[at = "announce"]
    pub async fn announce(engine, caller, request: AnnouncementRequest, organisations: Option<Vec<Code>>, draft: Option<Code>) -> AnnouncementId {
        Ok(engine.announce_in(caller, &request, &organisations.unwrap_or_default(), draft.as_ref()).await?[0])
    }
}

/// `?copy=ID` begins from that announcement, and with `&again=true` it asks its question again.
pub fn compose() -> AnyView {
    let header = view! { <PageHeader title=t!("announcement-new") back=(ANNOUNCEMENTS, t!("announcements")) /> };
    let query = Query::here().get_untracked();
    let Ok(id) = query.get("copy").parse() else {
        return view! { {header} {form(AnnouncementRequest::default())} }.into_any();
    };
    // Not a `load`, because the form has loads of its own.
    let (earlier, fetching) = (RwSignal::new(None), Submission::default());
    Effect::new(move || {
        fetching.run(find_progress(id), move |progress| _ = earlier.try_set(Some(progress.announcement.request)))
    });
    let asks_again = (query.get("again") == "true").then_some(id);
    let show = move |earlier: Option<AnnouncementRequest>| {
        earlier.map(|earlier| form(AnnouncementRequest { asks_again, ..earlier })).into_any()
    };
    view! {
        {header}
        {asks_again.map(|_| view! { <Note tone=Tone::Info><p>{t!("question-again-about")}</p></Note> })}
        {fetching.note()}
        {rebuild_on(move || earlier.get(), show)}
    }
    .into_any()
}

fn form(start: AnnouncementRequest) -> AnyView {
    let (submission, audience, asks_again) = (Submission::default(), Audience::new(&start), start.asks_again);
    let start = StoredValue::new(start);
    let chosen = RwSignal::new(None::<Announceable>);
    let (previewed, edits) = (RwSignal::new(None), StoredValue::new(0_u32));
    // Submitting only fetches a forecast, but the form treats that as a save, so edits are counted here.
    ask_before_leaving(move || edits.try_get_value() > Some(0));
    let submit = move |fields: Fields| {
        let Some(Announceable { code, variables, .. }) = chosen.get_untracked() else { return };

        let mut request = AnnouncementRequest {
            scenario: Some(code),
            variables: read_variables(&variables, &fields),
            send_at: from_input(&fields.text("send_at")).parse().ok(),
            deliver_to: fields.text("deliver_to").parse().ok(),
            question: question::read(&fields),
            asks_again,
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
    let usual_readers =
        move || start.read_value().deliver_to.or(chosen.read().as_ref().map(|one| one.deliver_to)).unwrap_or_default();
    let readers = |usual: DeliverTo| {
        view! { <Radios name="deliver_to" label=t!("deliver-to") choices=choices(DeliverTo::ALL) value=usual.to_string() /> }.into_any()
    };
    let usual_question = move || {
        let is_consent = chosen.read().as_ref().is_some_and(|one| &*one.code == CONSENT);
        start.read_value().question.clone().or(is_consent.then(question::yes_or_no))
    };
    view! {
        <div class="halves">
            <div on:input=move |_| edited()>
                <Form submission on_submit=submit>
                    <Card title=t!("announcement-message")>
                        {load(list_announceable, move |scenarios| message_fields(scenarios, chosen, start.get_value()))}
                        {rebuild_on(usual_question, question::fields)}
                    </Card>
                    <Card title=t!("announcement-who-and-when")>
                        {audience.fields()}
                        {rebuild_on(usual_readers, readers)}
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

fn message_fields(
    scenarios: Vec<Announceable>,
    chosen: RwSignal<Option<Announceable>>,
    start: AnnouncementRequest,
) -> AnyView {
    let wanted = start.scenario.as_deref().unwrap_or(USUAL_SCENARIO);
    let usual = scenarios.iter().find(|scenario| &*scenario.code == wanted).or(scenarios.first());
    let code = RwSignal::new(usual.map(|scenario| scenario.code.to_string()).unwrap_or_default());
    let choices = scenario_choices(&scenarios);
    let scenario = Memo::new(move |_| scenarios.iter().find(|one| *one.code == code.get()).cloned());
    Effect::new(move || chosen.set(scenario.get()));
    let fields = move |scenario: Option<Announceable>| {
        let field = |variable: Variable| variable_field(start.variables.get(&variable.name), variable);
        scenario.into_iter().flat_map(|scenario| scenario.variables).map(field).collect_view().into_any()
    };
    view! {
        <Select name="scenario" label=t!("announcement-kind") choices value=code on_change=move |value: String| code.set(value) />
        {rebuild_on(move || scenario.get(), fields)}
    }
    .into_any()
}

fn forecast_card(
    request: AnnouncementRequest,
    organisations: Option<Vec<Code>>,
    (forecast, messages): AnnouncementPreview,
) -> AnyView {
    let (submission, sent) = (Submission::default(), after_sending());
    let (text, approval) = (send_text(&forecast, &request), approval_note(&forecast));
    let on_click = move || {
        let (several, sent) = (organisations.as_ref().map(Vec::len), sent.clone());
        submission.run(announce(request.clone(), organisations.clone(), None), move |id| sent(id, several));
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

pub fn send_text(forecast: &Forecast, request: &AnnouncementRequest) -> String {
    match forecast.approval_above {
        Some(_) => t!("announcement-ask-approval"),
        None if request.send_at.is_some() || request.repeat.is_some() => {
            t!("announcement-schedule", #count = forecast.people)
        }
        None => t!("announcement-send", #count = forecast.people),
    }
}

pub fn approval_note(forecast: &Forecast) -> Option<AnyView> {
    let text = t!("announcement-needs-approval", #count = forecast.approval_above?);
    Some(view! { <Note tone=Tone::Info><p>{text}</p></Note> }.into_any())
}

/// Its second argument is the number of organisations, if several were chosen.
pub fn after_sending() -> impl Fn(AnnouncementId, Option<usize>) + Clone {
    let (navigate, toasts) = (use_navigate(), Toasts::here());
    move |id, several| {
        several.inspect(|count| toasts.show(t!("announcement-made-in-several", #count = *count)));
        navigate(&several.map_or_else(|| announcement_path(id), |_| ORGANISATIONS.to_owned()), Default::default());
    }
}
