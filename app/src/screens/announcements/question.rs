//! The fields with which an announcement asks a question.

use domain::Period;
use domain::wire::question::EventQuestion;

use crate::prelude::*;

const ACKNOWLEDGE: &str = "acknowledge";
const YES_OR_NO: &str = "yes_or_no";
const OWN: &str = "own";

pub fn yes_or_no() -> EventQuestion {
    EventQuestion { choices: vec!["yes".to_owned(), "no".to_owned()], ..EventQuestion::default() }
}

pub fn fields(start: Option<EventQuestion>) -> AnyView {
    let kind = RwSignal::new(match &start {
        None => String::new(),
        Some(question) if question.choices.is_empty() => ACKNOWLEDGE.to_owned(),
        Some(question) => if question.choices == yes_or_no().choices { YES_OR_NO } else { OWN }.to_owned(),
    });
    let closes_at =
        start.as_ref().and_then(|question| question.closes_at).map(|at| to_input(&at.to_string())).unwrap_or_default();
    let remind =
        start.as_ref().and_then(|question| question.remind_before.first()).map(ToString::to_string).unwrap_or_default();
    let own =
        start.filter(|_| kind.get_untracked() == OWN).map(|question| question.choices.join("\n")).unwrap_or_default();
    let choice = |(value, label): (&str, String)| Choice { value: value.to_owned(), label };
    let kinds = [
        ("", t!("question-none")),
        (ACKNOWLEDGE, t!("question-acknowledge")),
        (YES_OR_NO, t!("question-yes-or-no")),
        (OWN, t!("question-own")),
    ];
    let reminders = [
        ("", t!("question-no-reminder")),
        ("2h", t!("question-hours-before", #count = 2)),
        ("24h", t!("question-days-before", #count = 1)),
        ("3d", t!("question-days-before", #count = 3)),
    ];
    view! {
        <Select name="question" label=t!("question") choices=kinds.map(choice).into() value=kind on_change=move |chosen: String| kind.set(chosen) />
        <div hidden=move || *kind.read() != OWN>
            <TextArea name="question/choices" label=t!("question-choices") hint=t!("question-choices-hint") value=own />
        </div>
        <div class="stack" hidden=move || kind.read().is_empty()>
            <TextField name="question/closes_at" kind="datetime-local" label=t!("question-closes-at") value=closes_at />
            <Select name="question/remind_before" label=t!("question-remind") choices=reminders.map(choice).into() value=remind />
        </div>
    }
    .into_any()
}

pub fn read(fields: &Fields) -> Option<EventQuestion> {
    let own = fields.text("question/choices");
    let choices = match fields.text("question").as_str() {
        ACKNOWLEDGE => Vec::new(),
        YES_OR_NO => yes_or_no().choices,
        // An empty choice is refused. With none at all, it would ask for an acknowledgement.
        OWN if own.trim().is_empty() => vec![String::new()],
        OWN => own.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect(),
        _ => return None,
    };
    let remind_before = Vec::from_iter(fields.text("question/remind_before").parse::<Period>());
    Some(EventQuestion {
        choices,
        closes_at: from_input(&fields.text("question/closes_at")).parse().ok(),
        remind_before,
    })
}
