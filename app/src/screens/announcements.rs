//! Announcements, which are events written by staff: the list, the form with its forecast, and the progress page.

mod audience;
mod compose;
mod controls;
mod forecast;
mod progress;
mod question;
mod recipients;
mod repeats;
mod write;

pub use compose::compose;
use domain::message::Message;
use domain::view::announcement::{Announcement, AnnouncementStatus};
use domain::wire::Page;
use domain::{AnnouncementId, Permission};
pub use progress::progress;
pub use write::write;

use crate::prelude::*;
use crate::shared::descriptions::{audience_in_words, scenario_name};

staff_fn! {
    #[at = "announcements"]
    async fn list_announcements(engine, caller, cursor: Option<AnnouncementId>) -> (Page<Announcement>, u64) {
        Ok((engine.announcements(caller, cursor).await?, engine.count_announcements(caller).await?))
    }
}

impl Toned for AnnouncementStatus {
    fn tone(&self) -> Tone {
        match self {
            Self::AwaitsApproval | Self::Paused => Tone::Warning,
            Self::Scheduled | Self::Repeating | Self::Sending => Tone::Info,
            Self::Done => Tone::Good,
            Self::Declined | Self::Stopped | Self::Cancelled => Tone::Neutral,
        }
    }
}

/// A teacher may too, for their own groups.
fn may_announce() -> bool {
    may(Permission::Announce) || may(Permission::Teach)
}

pub fn list() -> AnyView {
    let query = Query::here();
    let new = may_announce().then(|| {
        view! {
        <LinkButton text=t!("announcement-new") href=NEW_ANNOUNCEMENT />
        <LinkButton text=t!("write") href=WRITE look=Look::Primary />
        }
    });
    view! {
        <PageHeader title=t!("announcements") about=t!("announcements-about")>
            {new}
        </PageHeader>
        {load(move || list_announcements(query.read().get("cursor").parse().ok()), table)}
    }
    .into_any()
}

fn table((Page { items, next }, total): (Page<Announcement>, u64)) -> AnyView {
    if items.is_empty() {
        return view! { <EmptyState icon=Icon::HORN title=t!("announcements-none") advice=t!("announcements-none-advice") /> }
            .into_any();
    }
    let columns = labels![
        "announcement",
        "console-status",
        "announcement-audience",
        "announcement-people",
        "announcement-author",
        "announcement-when"
    ];
    view! {
        <div class="stacked"><Table label=t!("announcements") columns>{items.into_iter().map(row).collect_view()}</Table></div>
        <Pager next total />
    }
    .into_any()
}

fn row(announcement: Announcement) -> AnyView {
    let when = time_of(&announcement);
    let Announcement { id, title, request, audience, status, author, forecast, .. } = announcement;
    view! {
        <tr>
            <td class="prose">
                <a class="row-link" href=announcement_path(id)>{title}</a>
                <span class="beneath">{request.scenario.as_deref().map(scenario_name)}</span>
            </td>
            <td>{status_badge(status)}</td>
            <td>{audience_in_words(&audience)}</td>
            <td data-label=t!("announcement-people")>{forecast.people}</td>
            <td>{author}</td>
            <td class="muted">{when}</td>
        </tr>
    }
    .into_any()
}

fn time_of(announcement: &Announcement) -> AnyView {
    let sent_at = announcement.event.as_ref().map(|event| event.send_at);
    let next = announcement.occurrences.first().map(|(_, at)| *at);
    planned_time(sent_at.or(next).or(announcement.request.send_at).unwrap_or(announcement.created_at))
}

fn words(messages: Vec<Message>) -> AnyView {
    let card = |message: Message| {
        let channel = message.channel();
        view! { <Card title=word(channel) icon=Icon::of(channel)>{message_view(message)}</Card> }
    };
    messages.into_iter().filter(|message| is_in_use(message.channel())).map(card).collect_view().into_any()
}
