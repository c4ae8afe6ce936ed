//! The progress of one announcement.

use crate::shared::answers::answer_board;
use std::time::Duration;

use domain::history::{Reason, TaskStatus};
use domain::message::Message;
use domain::view::announcement::{Announcement, AnnouncementStatus, Progress};
use domain::wire::file::File;
use domain::{AnnouncementId, Permission};

use super::controls::Controls;
use super::forecast::{forecast_table, result_table};
use super::{time_of, words};
use crate::prelude::*;
use crate::shared::descriptions::{audience_in_words, scenario_name};

const REFRESH_EVERY: Duration = Duration::from_secs(1);

staff_fn! {
    #[at = "announcement"]
    pub async fn find_progress(engine, caller, id: AnnouncementId) -> Progress {
        engine.announcement_progress(caller, id).await
    }

    #[at = "announcement-words"]
    async fn find_words(engine, caller, id: AnnouncementId) -> Vec<Message> {
        engine.announcement_words(caller, id).await
    }
}

pub fn progress(id: AnnouncementId) -> AnyView {
    let (controls, tick, settled) = (Controls::new(id), Trigger::new(), StoredValue::new(false));
    // Only the numbers are fetched again, and only while they can change.
    Loads::here().poll(REFRESH_EVERY, move || {
        if !settled.get_value() {
            tick.notify();
        }
    });
    let (counts, asked, hydrated) = (RwSignal::new(None), RwSignal::new(None), browser::hydrated());
    let fetch = move || {
        tick.track();
        find_progress(id)
    };
    let show = move |progress: Progress| {
        use AnnouncementStatus::{Cancelled, Declined, Done, Repeating, Stopped};
        let waiting = progress.deliveries.iter().any(|count| !count.status.is_final());
        settled.set_value(
            matches!(progress.announcement.status, Done | Declined | Cancelled | Repeating | Stopped) && !waiting,
        );
        if counts.read_untracked().as_ref() != Some(&progress.deliveries) {
            counts.set(Some(progress.deliveries.clone()));
        }
        let Announcement { request, event, .. } = &progress.announcement;
        asked.set(request.question.as_ref().and(event.as_ref()).map(|event| event.id));
        state(progress, controls)
    };
    // Only in the browser, because it depends on another load.
    let answers = rebuild_on(
        move || hydrated.get().then(|| asked.get()).flatten(),
        |event| event.map(|event| answer_board(event, false)).into_any(),
    );
    view! {
        {load(fetch, show)}
        {answers}
        {controls.dialog()}
        {super::recipients::who_got_it(id, counts)}
        <div class="halves">{load(move || find_words(id), words)}</div>
    }
    .into_any()
}

fn state(progress: Progress, controls: Controls) -> AnyView {
    let (buttons, remark) = (controls.buttons(&progress), controls.remark(&progress));
    let messages = progress.tasks_except(&[Reason::Combined, Reason::NoGuardian]);
    let Progress { announcement, deliveries, .. } = progress;
    let (when, forecast) = (time_of(&announcement), forecast_table(&announcement.forecast));
    let Announcement {
        id,
        title,
        request,
        audience,
        occurrences,
        status,
        author,
        decided_by,
        event,
        forecast: expected,
        ..
    } = announcement;
    let copy = format!("{}?copy={id}", if request.letter.is_some() { WRITE } else { NEW_ANNOUNCEMENT });
    let repeats = request.repeat.as_ref().map(|repeat| super::repeats::card(id, repeat, occurrences, status, controls));
    let again = (request.question.is_some() && event.is_some() && super::may_announce())
        .then(|| view! { <LinkButton text=t!("question-again") href=format!("{copy}&again=true") /> });
    let copy = super::may_announce().then(|| view! { <LinkButton text=t!("write-copy") href=copy /> });
    let readers = request.deliver_to.map(|readers| view! { <Fact label=t!("deliver-to")>{word(readers)}</Fact> });
    let link = |file: &File| {
        let href = Query::of(&[("announcement", &id.to_string())]).at(&format!("{FILES}/{}", file.id));
        view! { <DownloadButton text=file.name.clone() href=Signal::stored(href) /> }
    };
    let files = request.letter.as_ref().map(|letter| &letter.attachments).filter(|files| !files.is_empty());
    let files = files.map(|files| files.iter().map(link).collect_view());
    let result = event.map(|event| {
        let count = |status| event.tasks.by_status.get(&status).copied().unwrap_or(0);
        let ended = messages.saturating_sub(count(TaskStatus::Pending) + count(TaskStatus::Sending));
        let total = if status == AnnouncementStatus::Done { ended } else { expected.people.max(messages) };
        let (text, table) = (t!("announcement-ended", #ended = ended, #total = total), result_table(&deliveries));
        let tasks = may(Permission::ReadHistory)
            .then(|| view! { <a href=format!("{}?event={}", TASKS, event.id)>{t!("announcement-see-tasks")}</a> });
        view! {
            <Card title=t!("announcement-result") aside=tasks.into_any()>
                <p role="status">{text}</p>
                <progress max=total.max(1) value=ended aria-label=t!("announcement-result") />
                {(!deliveries.is_empty()).then_some(table)}
            </Card>
        }
    });
    let decision = if status == AnnouncementStatus::Declined {
        t!("announcement-declined-by")
    } else {
        t!("announcement-approved-by")
    };
    let (scenario, audience) = (request.scenario.as_deref().map(scenario_name), audience_in_words(&audience));
    view! {
        <PageHeader title back=(ANNOUNCEMENTS, t!("announcements")) badge=status_badge(status)>{copy} {again} {buttons}</PageHeader>
        {remark}
        <div class="columns">
            <div class="stack">{repeats}{result}<Card title=t!("forecast")>{forecast}</Card></div>
            <Card title=t!("announcement")>
                <Facts>
                    {scenario.map(|name| view! { <Fact label=t!("announcement-kind")>{name}</Fact> })}
                    <Fact label=t!("announcement-audience")>{audience}</Fact>
                    {readers}
                    {files.map(|links| view! { <Fact label=t!("attachments")><div class="row">{links}</div></Fact> })}
                    <Fact label=t!("announcement-when")>{when}</Fact>
                    <Fact label=t!("announcement-author")>{author}</Fact>
                    {decided_by.map(|name| view! { <Fact label=decision>{name}</Fact> })}
                </Facts>
            </Card>
        </div>
    }
    .into_any()
}
