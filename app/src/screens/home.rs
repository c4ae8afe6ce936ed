//! What waits for the viewer, what went wrong, and what goes out next.

use domain::Permission;
use domain::view::home::Home;

use crate::prelude::*;
use crate::shared::first_steps::first_steps;
use crate::shared::planned::planned_table;

staff_fn! {
    #[at = "home"]
    async fn find_home(engine, caller) -> Home {
        engine.home(caller).await
    }
}

pub fn screen() -> AnyView {
    let write = (may(Permission::Announce) || may(Permission::Teach))
        .then(|| view! { <LinkButton text=t!("write") href=WRITE look=Look::Primary /> });
    let support =
        may(Permission::ResendDeliveries).then(|| view! { <LinkButton text=t!("home-support") href=SUPPORT /> });
    view! { <PageHeader title=t!("home")>{support}{write}</PageHeader> {first_steps()} {load(find_home, cards)} }
        .into_any()
}

fn cards(Home { drafts, approvals, versions_to_review, alerts, dead_letters, troubled, next }: Home) -> AnyView {
    let line = |text: String, href: String, remark: AnyView| {
        view! { <li><a href=href>{text}</a><span class="muted">{remark}</span></li> }.into_any()
    };
    let mut waiting = Vec::from_iter(
        approvals.into_iter().map(|one| line(one.title, announcement_path(one.id), word(one.status).into_any())),
    );
    waiting.extend(
        (versions_to_review > 0)
            .then(|| line(t!("home-versions", #count = versions_to_review), REVIEWS.to_owned(), ().into_any())),
    );
    waiting.extend(drafts.into_iter().map(|draft| {
        let title = if draft.title.is_empty() { t!("home-no-subject") } else { draft.title };
        line(
            title,
            Query::of(&[("draft", &draft.key)]).at(WRITE),
            view! { {t!("home-draft")} " · " {planned_time(draft.updated_at)} }.into_any(),
        )
    }));
    let mut wrong = Vec::from_iter(troubled.into_iter().map(|(one, failed)| {
        line(one.title, announcement_path(one.id), t!("home-failed-for", #count = failed).into_any())
    }));
    wrong.extend(alerts.into_iter().map(|alert| line(alert.title, ALERTS.to_owned(), planned_time(alert.began_at))));
    wrong.extend(
        (dead_letters > 0)
            .then(|| line(t!("home-dead-letters", #count = dead_letters), DEAD_LETTERS.to_owned(), ().into_any())),
    );
    let list = |lines: Vec<AnyView>, none: String| match lines.is_empty() {
        true => view! { <p class="muted">{none}</p> }.into_any(),
        false => view! { <ul class="people">{lines}</ul> }.into_any(),
    };
    let (waiting, wrong) = (list(waiting, t!("home-nothing-waits")), list(wrong, t!("home-nothing-wrong")));
    let next = (!next.is_empty()).then(|| planned_table(t!("home-next"), next));
    let about = if next.is_some() { t!("home-next-about") } else { t!("upcoming-none") };
    view! {
        <div class="halves"><Card title=t!("home-waiting")>{waiting}</Card><Card title=t!("home-wrong")>{wrong}</Card></div>
        <Section title=t!("home-next") about>{next}</Section>
    }
    .into_any()
}
