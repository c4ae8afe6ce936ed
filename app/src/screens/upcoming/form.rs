//! The form for a new deadline, and the fields that a timetable shares with it.

use domain::scenario::DeliverTo;
use domain::template::VariableType;
use domain::view::announcement::Announceable;
use domain::{Period, PlatformId};
use serde_json::{Value, json};

use crate::prelude::*;
use crate::shared::group_choices::{Ticked, group_choices};
use crate::shared::variable_fields::{list_announceable, read_variables, scenario_choices, variable_field};

const BIZ_TYPE: &str = "date";
const USUAL_SCENARIO: &str = "exam.reminder";

staff_fn! {
    #[at = "add-deadline"]
    async fn add_deadline(engine, caller, id: PlatformId, request: Value) -> () {
        engine.save_deadline(caller, (&BIZ_TYPE.parse().unwrap_or_default(), &id), domain::Loose::parse(request)).await.map(drop)
    }
}

pub fn new_deadline() -> AnyView {
    let (submission, groups, chosen, navigate) =
        (Submission::default(), Ticked::default(), RwSignal::new(None), use_navigate());
    // Made once, so that a repeat after a lost response adds no second deadline.
    let id: PlatformId = browser::random_key().parse().unwrap_or_default();
    let submit = move |fields: Fields| {
        let Some(Announceable { code, variables, .. }) = chosen.get_untracked() else { return };
        let (remind_before, deliver_to) = read_reminders(&fields);
        let request = json!({
            "scenario": code, "at": from_input(&fields.text("at")), "variables": read_variables(&variables, &fields),
            "groups": groups.keys::<PlatformId>(), "remind_before": remind_before, "deliver_to": deliver_to, "calendar": true,
        });
        let (path, navigate) = (deadline_path((BIZ_TYPE, &id)), navigate.clone());
        submission.run(add_deadline(id.clone(), request), move |()| navigate(&path, Default::default()));
    };
    let variables = |chosen: Option<Announceable>| {
        let others = chosen.into_iter().flat_map(|one| one.variables).filter(|variable| variable.name != "at");
        others.map(|variable| variable_field(None, variable)).collect_view().into_any()
    };
    view! {
        <Form submission on_submit=submit>
            {kind_field(chosen)}
            {rebuild_on(move || chosen.get(), variables)}
            <TextField name="at" kind="datetime-local" label=t!("upcoming-at") hint=t!("write-own-zone") required=true />
            <FieldGroup name="recipients" label=t!("announcement-audience")>
                <div class="stack">{group_choices(groups, t!("announcement-find-groups"), || t!("announcement-no-groups"))}</div>
            </FieldGroup>
            {reminder_fields()}
            <SubmitButton text=t!("deadline-add") />
        </Form>
    }
    .into_any()
}

/// Offers the scenarios whose words say when something is due.
pub fn kind_field(chosen: RwSignal<Option<Announceable>>) -> AnyView {
    let show = move |mut scenarios: Vec<Announceable>| {
        scenarios.retain(|one| {
            one.variables.iter().any(|variable| variable.name == "at" && variable.r#type == VariableType::Datetime)
        });
        scenarios.sort_by_key(|one| &*one.code != USUAL_SCENARIO);
        let (choices, code) = (scenario_choices(&scenarios), RwSignal::new(None::<String>));
        Effect::new(move || {
            chosen
                .set(scenarios.iter().find(|one| code.read().as_deref().is_none_or(|code| *one.code == *code)).cloned())
        });
        view! { <Select name="scenario" label=t!("announcement-kind") choices on_change=move |value: String| code.set(Some(value)) /> }.into_any()
    };
    load(list_announceable, show)
}

pub fn reminder_fields() -> AnyView {
    let offsets = [
        ("7d", t!("question-days-before", #count = 7)),
        ("3d", t!("question-days-before", #count = 3)),
        ("24h", t!("question-days-before", #count = 1)),
        ("1h", t!("question-hours-before", #count = 1)),
    ];
    let offsets = offsets.map(|(value, label)| (Choice { value: value.into(), label }, String::new())).into();
    view! {
        <div class="weekdays"><Checkboxes name="remind_before" label=t!("deadline-remind") choices=offsets ticked=vec!["24h".to_owned()] /></div>
        <Radios name="deliver_to" label=t!("deliver-to") choices=choices(DeliverTo::ALL) value=DeliverTo::Learner.to_string() />
    }
    .into_any()
}

pub fn read_reminders(fields: &Fields) -> (Vec<Period>, Option<DeliverTo>) {
    (fields.ticked("remind_before"), fields.text("deliver_to").parse().ok())
}
