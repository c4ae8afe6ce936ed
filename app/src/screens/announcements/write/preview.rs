//! The letter as one reader gets it on each channel, and whom it reaches. Both follow every change.

use std::time::Duration;

use domain::message::Message;
use domain::view::announcement::{AnnouncementRequest, Forecast};
use domain::view::letter::LetterPreview;
use domain::{Code, Fault};

use super::Current;
use crate::prelude::*;
use crate::screens::announcements::compose::approval_note;
use crate::screens::announcements::forecast::forecast_table;

const LOOK_EVERY: Duration = Duration::from_millis(400);
const FAULTS_LISTED: usize = 20;

staff_fn! {
    #[at = "preview-letter"]
    async fn preview_letter(engine, caller, request: AnnouncementRequest, organisations: Option<Vec<Code>>, shown: (usize, usize)) -> LetterPreview {
        engine.preview_letter(caller, &request, &organisations.unwrap_or_default(), shown).await
    }
}

staff_action! {
    #[at = "mail-letter-to-me"]
    async fn mail_to_me(engine, caller, request: AnnouncementRequest, shown: (usize, usize)) -> String {
        engine.mail_letter_to_author(caller, &request, shown).await
    }
}

pub fn cards(current: Current, shown: RwSignal<(usize, usize)>) -> AnyView {
    let (preview, asking, is_stale) =
        (RwSignal::new(None::<LetterPreview>), Submission::default(), StoredValue::new(true));
    Effect::watch(move || (current.track(), shown.track()), move |_, _, _| is_stale.set_value(true), false);
    // One call at a time, since a forecast for a whole school takes a while.
    Loads::here().poll(LOOK_EVERY, move || {
        if is_stale.get_value() && !untrack(|| asking.pending()) {
            is_stale.set_value(false);
            let (request, organisations) = current.get_untracked();
            asking.run(preview_letter(request, organisations, shown.get_untracked()), move |fresh| {
                if fresh.learners > 0 && shown.try_get_untracked().is_some_and(|(_, learner)| learner >= fresh.learners)
                {
                    shown.write().1 = 0;
                }
                preview.try_set(Some(fresh));
            });
        }
    });
    let (mailing, toasts, tab, mail_tab) =
        (Submission::default(), Toasts::here(), RwSignal::new(0), MailTab::default());
    let mail = move || {
        mailing.run(mail_to_me(current.get_untracked().0, shown.get_untracked()), move |to| {
            toasts.show(t!("write-mailed", to = to))
        })
    };
    let aside = view! { <Button text=t!("write-to-me") submission=mailing on_click=mail /> }.into_any();
    let messages =
        Memo::new(move |_| preview.read().as_ref().map(|preview| preview.messages.clone()).unwrap_or_default());
    let tabs = move |tabs: Vec<String>| {
        tab.update(|tab| *tab = (*tab).min(tabs.len().saturating_sub(1)));
        let message = move |message: Option<Message>| {
            provide_context(mail_tab);
            message.map(message_view).into_any()
        };
        let content = move || rebuild_on(move || messages.read().get(tab.get()).cloned(), message);
        (!tabs.is_empty())
            .then(|| view! { <Tabs label=t!("editor-channels") tabs selected=tab>{content()}</Tabs> })
            .into_any()
    };
    let language = move || {
        let (current, index) = (current.read(), shown.get().0);
        let words = &current.0.letter.as_ref()?.words;
        words.get(index).filter(|_| words.len() > 1).map(|words| crate::shared::locales::name(words.locale.as_str()))
    };
    let outlook = move || preview.read().as_ref().map(|preview| (preview.forecast.clone(), preview.faults.clone()));
    view! {
        <Card title=t!("editor-preview") aside>
            {asking.note()}
            {mailing.note()}
            {stepper(preview, shown)}
            {move || language().map(|language| view! { <p class="muted">{t!("write-shown-in", language = language)}</p> })}
            <div class="stack">{rebuild_on(move || messages.read().iter().map(|message| word(message.channel())).collect(), tabs)}</div>
        </Card>
        <Card title=t!("forecast")>{rebuild_on(outlook, |outlook| outlook.map(forecast).into_any())}</Card>
    }
    .into_any()
}

fn stepper(preview: RwSignal<Option<LetterPreview>>, shown: RwSignal<(usize, usize)>) -> AnyView {
    let count = move || preview.read().as_ref().map_or(0, |preview| preview.learners);
    let step = move |by: fn(usize) -> usize| {
        move || shown.update(|(_, learner)| *learner = (*learner + by(count())) % count().max(1))
    };
    let who = move || {
        let name = preview.read().as_ref()?.learner.as_ref()?.label();
        Some(t!("write-shown-for", name = name, #number = shown.read_untracked().1 + 1, #count = count()))
    };
    view! {
        <div class="offer stepper" hidden=move || count() == 0>
            <span role="status">{who}</span>
            <div class="row">
                <Button text=t!("write-previous") on_click=step(|count| count.saturating_sub(1)) />
                <Button text=t!("write-next") on_click=step(|_| 1) />
            </div>
        </div>
    }
    .into_any()
}

fn forecast((forecast, faults): (Option<Forecast>, Vec<Fault>)) -> AnyView {
    if let Some(forecast) = forecast {
        return view! { {warning(&forecast)} {forecast_table(&forecast)} {approval_note(&forecast)} }.into_any();
    }

    let rows = Vec::from_iter(faults.iter().filter(|fault| fault.pointer.starts_with("/sheet/")));
    if rows.is_empty() {
        let is_basic = |fault: &&Fault| {
            fault.detail.code == "fault-required"
                && (fault.pointer.starts_with("/letter/words/0") || fault.pointer == "/letter/from")
        };
        let line = |fault: &Fault| view! { <li>{t!("kit-fault", field = part_name(&fault.pointer), fault = say(&fault.detail))}</li> };
        return match faults.is_empty() || faults.iter().any(|fault| is_basic(&fault)) {
            true => view! { <p class="muted">{t!("write-no-forecast")}</p> }.into_any(),
            false => {
                view! { <p>{t!("write-not-ready")}</p><ul>{faults.iter().map(line).collect_view()}</ul> }.into_any()
            }
        };
    }
    let (title, rows) = (
        t!("sheet-faults", #count = rows.len()),
        rows.iter().take(FAULTS_LISTED).map(|fault| view! { <li>{say(&fault.detail)}</li> }).collect_view(),
    );
    view! { <Note tone=Tone::Bad><div><p>{title}</p><ul>{rows}</ul></div></Note> }.into_any()
}

fn part_name(pointer: &str) -> String {
    match Vec::from_iter(pointer.split('/').skip(1))[..] {
        ["letter", "words", _, "subject"] => t!("editor-subject"),
        ["letter", "words", ..] => t!("place-body"),
        ["letter", "attachments", ..] => t!("attachments"),
        ["letter", "from"] => t!("write-from"),
        ["question", ..] => t!("write-question"),
        ["repeat" | "send_at", ..] => t!("write-when"),
        ["sheet"] => t!("sheet"),
        _ => t!("write-to"),
    }
}

pub fn warning(forecast: &Forecast) -> Option<AnyView> {
    let leaves = forecast
        .reach
        .iter()
        .any(|(channel, reach)| channel.is_external() && reach.reached > reach.sandbox.unwrap_or(0));
    (!leaves).then(|| view! { <Note tone=Tone::Warning><p>{t!("write-nothing-leaves")}</p></Note> }.into_any())
}
