//! Who has answered a question, and who has not. It is kept current while it is open.

use std::time::Duration;

use domain::view::family::{AnswerBoard, AnswerList, AnswerState, Answerer, AskedLearner, PaperAnswer};
use domain::wire::question::{SEEN, choice_label};
use domain::{EventId, Permission};

use crate::prelude::*;

const REFRESH_EVERY: Duration = Duration::from_secs(3);

staff_fn! {
    #[at = "answers"]
    async fn find_answers(engine, caller, event: EventId) -> AnswerBoard {
        engine.answer_board(caller, event).await
    }
}

staff_action! {
    #[at = "remind-unanswered"]
    async fn remind(engine, caller, event: EventId) -> u64 {
        engine.remind_unanswered(caller, event).await
    }

    #[at = "record-answer"]
    async fn record_answer(engine, caller, event: EventId, answer: PaperAnswer) -> () {
        engine.record_answer(caller, event, answer).await
    }
}

#[derive(Clone, Copy)]
struct Board {
    event: EventId,
    is_emergency: bool,
    may_act: bool,
    reminding: Submission,
    is_recording: RwSignal<bool>,
    /// The learner whose answer is being recorded, and the question's choices.
    recorded: StoredValue<(Option<AskedLearner>, Vec<String>)>,
    loads: Loads,
    toasts: Toasts,
}

/// For an emergency, those who have not answered come first.
pub fn answer_board(event: EventId, is_emergency: bool) -> AnyView {
    let may_act = if is_emergency {
        may(Permission::SendEmergencies)
    } else {
        may(Permission::Announce) || may(Permission::Teach)
    };
    let (reminding, is_recording, recorded) = Default::default();
    let board = Board {
        event,
        is_emergency,
        may_act,
        reminding,
        is_recording,
        recorded,
        loads: Loads::here(),
        toasts: Toasts::here(),
    };
    let tick = Trigger::new();
    board.loads.poll(REFRESH_EVERY, move || tick.notify());
    let fetch = move || {
        tick.track();
        find_answers(event)
    };
    view! {
        {load(fetch, move |answers| board.view(answers))}
        <Dialog open=is_recording title=t!("answers-record")>{board.paper_form()}</Dialog>
    }
    .into_any()
}

fn choice_name(choice: &str) -> String {
    if choice == SEEN { t!("answers-acknowledged") } else { say(&choice_label(choice)) }
}

impl Board {
    fn view(self, AnswerBoard { question, closed, awaited, mut lists }: AnswerBoard) -> AnyView {
        self.recorded.update_value(|(_, choices)| *choices = question.allowed());
        if self.is_emergency {
            lists.reverse();
        }
        let on_click = move || {
            self.reminding
                .run(remind(self.event), move |count| self.toasts.show(t!("answers-reminding", #count = count)))
        };
        let remind = (self.may_act && !closed && awaited > 0).then(|| {
            view! { <Button text=t!("answers-remind", #count = awaited) submission=self.reminding on_click /> }
        });
        let href = Query::of(&[("event", &self.event.to_string())]).at(ANSWERS_EXPORT);
        let closes = question
            .closes_at
            .filter(|_| !closed)
            .map(|at| view! { <span class="muted">{t!("answers-closes")}" "{local_time(at)}</span> });
        let closed = closed.then(|| view! { <Badge text=t!("answers-closed") /> });
        let aside = view! { <div class="row">{closes} {closed} {remind} <DownloadButton text=t!("console-export") href /></div> };
        let total: u64 = lists.iter().map(|list| list.count).sum();
        let is_open = |list: &&AnswerList| matches!(list.state, AnswerState::Seen | AnswerState::NotSeen);
        let unanswered: u64 = lists.iter().filter(is_open).map(|list| list.count).sum();
        let (title, about) = match self.is_emergency {
            true => (t!("emergency-unacknowledged", #count = unanswered), t!("emergency-board-about", #total = total)),
            false => (t!("answers"), t!("answers-about", #answered = total - unanswered, #total = total)),
        };
        view! {
            <Section title about aside=aside.into_any()>
                {self.reminding.note()}
                <div class="answer-lists">{lists.into_iter().map(|list| self.list(list)).collect_view()}</div>
            </Section>
        }
        .into_any()
    }

    fn list(self, AnswerList { state, count, learners }: AnswerList) -> AnyView {
        let (title, tone) = match state {
            AnswerState::Chosen(choice) => {
                (choice_name(&choice), if choice == "no" { Tone::Neutral } else { Tone::Good })
            }
            AnswerState::Conflict => (t!("answers-conflict"), Tone::Bad),
            AnswerState::Seen => (t!("answers-seen"), Tone::Warning),
            AnswerState::NotSeen => (t!("answers-not-seen"), Tone::Warning),
        };
        let more = (count > learners.len() as u64)
            .then(|| view! { <p class="muted">{t!("answers-more", #count = learners.len())}</p> });
        let badge = view! { <Badge tone=if count == 0 { Tone::Neutral } else { tone } text=grouped(count) /> };
        let names = match learners.is_empty() {
            true => view! { <p class="muted">{t!("answers-nobody")}</p> }.into_any(),
            false => {
                view! { <ul class="people">{learners.into_iter().map(|one| self.learner(one)).collect_view()}</ul> }
                    .into_any()
            }
        };
        view! { <Card title aside=badge.into_any()>{names} {more}</Card> }.into_any()
    }

    fn learner(self, learner: AskedLearner) -> AnyView {
        let answerer = |one: &Answerer| {
            let name = (one.person.id != learner.person.id).then(|| one.person.label());
            let marks = [
                one.on_paper.then(|| t!("answers-on-paper")),
                one.shared_address.then(|| t!("answers-shared-address")),
            ];
            let parts =
                name.into_iter().chain(one.choice.as_deref().map(choice_name)).chain(marks.into_iter().flatten());
            view! { <p class="muted">{Vec::from_iter(parts).join(" · ")} {one.comment.clone().map(|text| view! { <q>{text}</q> })}</p> }
        };
        let answerers = learner.answerers.iter().map(answerer).collect_view();
        let (name, nobody) = (
            learner.person.label(),
            learner.answerers.is_empty().then(|| view! { <p class="muted">{t!("drill-no-guardian")}</p> }),
        );
        let name = match may(Permission::ReadRecipients) {
            true => view! { <a href=recipient_path(&learner.person.id)>{name}</a> }.into_any(),
            false => name.into_any(),
        };
        let on_click = move || {
            self.recorded.update_value(|(recorded, _)| *recorded = Some(learner.clone()));
            self.is_recording.set(true);
        };
        let record =
            self.may_act.then(|| view! { <Button text=t!("answers-record-short") look=Look::Quiet on_click /> });
        view! { <li><div><strong>{name}</strong> {answerers} {nobody}</div> {record}</li> }.into_any()
    }

    fn paper_form(self) -> AnyView {
        let (Some(AskedLearner { person, answerers }), allowed) = self.recorded.get_value() else {
            return ().into_any();
        };
        let (submission, subject) = (Submission::default(), person.id.clone());
        let submit = move |fields: Fields| {
            let (by, comment) = (
                fields.text("by").parse().unwrap_or_default(),
                Some(fields.text("comment")).filter(|text| !text.is_empty()),
            );
            let answer = PaperAnswer { subject: subject.clone(), by, choice: fields.text("choice"), comment };
            submission.run(record_answer(self.event, answer), move |()| {
                self.is_recording.try_set(false);
                self.loads.refresh();
            });
        };
        let mut givers = Vec::from_iter(
            answerers.iter().map(|one| Choice { value: one.person.id.to_string(), label: one.person.label() }),
        );
        if answerers.iter().all(|one| one.person.id != person.id) {
            givers.push(Choice { value: person.id.to_string(), label: t!("answers-somebody-else") });
        }
        let (first, value) =
            (givers[0].value.clone(), if let [only] = &allowed[..] { only.clone() } else { String::new() });
        let choices = allowed.into_iter().map(|value| Choice { label: choice_name(&value), value }).collect();
        view! {
            <Form submission on_submit=submit>
                <p>{t!("answers-record-about", name = person.label())}</p>
                <Select name="by" label=t!("answers-given-by") choices=givers value=first />
                <Radios name="choice" label=t!("answers-answer") choices value />
                <TextField name="comment" label=t!("learner-comment") />
                <SubmitButton text=t!("answers-record") />
            </Form>
        }
        .into_any()
    }
}
