//! A message's question: its buttons, and the reader's own answer.

use domain::wire::question::{AnswerRequest, ItemQuestion, SEEN, choice_label};
use domain::{Loose, limits};
use jiff::tz::TimeZone;
use leptos::prelude::*;

use super::frame::{escaped, moment, own_action, post_button};
use crate::paths::Query;
use crate::words::say;

/// A form that showed no comment removes none, since another tab may have added one.
pub fn read_answer(form: &Query) -> Loose<AnswerRequest> {
    let comment =
        Some(form.get("comment").to_owned()).filter(|text| !text.is_empty() || !form.get("had_comment").is_empty());
    AnswerRequest { choice: Some(form.get("choice").to_owned()), comment }.into()
}

/// Each button posts the form to `action`.
pub(super) fn form(question: &ItemQuestion, action: &str, zone: &TimeZone) -> AnyView {
    let is_acknowledgement = question.choices == [SEEN];
    let button = |choice: &String| {
        let is_chosen = (question.answer.as_ref() == Some(choice)).to_string();
        view! { <button name="choice" value=choice.clone() aria-pressed=is_chosen>{say(&choice_label(choice))}</button> }
    };
    let form = (!question.closed).then(|| {
        let comment = view! {
            {question.comment.is_some().then(|| view! { <input type="hidden" name="had_comment" value="true" /> })}
            <label for="comment">{t!("learner-comment")}</label>
            <textarea id="comment" name="comment" rows="2" maxlength=limits::COMMENT_CHARS
                inner_html=escaped(question.comment.as_deref().unwrap_or_default())></textarea>
        };
        let change = (question.answer.is_some() && !is_acknowledgement)
            .then(|| view! { <p class="hint">{t!("learner-may-change")}</p> });
        view! {
            <form method="post" action=own_action(action)>
                {comment}
                <div class="choices">{question.choices.iter().map(button).collect_view()}</div>
                {change}
            </form>
        }
    });
    view! { <section id="question" class="question">{state(question, zone)} {form}</section> }.into_any()
}

/// For the list. An answer is changed on the item's own page, which has its comment.
pub(super) fn buttons(question: &ItemQuestion, id: domain::TaskId, place: &Query, zone: &TimeZone) -> AnyView {
    let button = |(index, choice): (usize, &String)| {
        let action = place.clone().with("choice", choice).at(&format!("{}/{id}/answer", super::INBOX));
        post_button(format!("choice-{id}-{index}"), action, "", say(&choice_label(choice)))
    };
    let buttons = is_awaited(question)
        .then(|| view! { <div class="choices">{question.choices.iter().enumerate().map(button).collect_view()}</div> });
    view! { <div class="question">{state(question, zone)} {buttons}</div> }.into_any()
}

pub(super) fn is_awaited(question: &ItemQuestion) -> bool {
    !question.closed && question.answer.is_none()
}

fn state(question: &ItemQuestion, zone: &TimeZone) -> AnyView {
    let answer = question.answer.as_deref().map(|choice| {
        let text = if choice == SEEN {
            t!("learner-acknowledged")
        } else {
            t!("learner-answered", choice = say(&choice_label(choice)))
        };
        view! { <p class="news" role="status">{text}</p> }
    });
    let time = match question.closes_at {
        _ if question.closed => Some(view! { <p class="prompt">{t!("learner-question-closed")}</p> }.into_any()),
        at => at.map(|at| view! { <p class="hint">{t!("learner-answer-by")}" "{moment(at, zone)}</p> }.into_any()),
    };
    view! { {answer} {time} }.into_any()
}
