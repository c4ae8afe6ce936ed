//! One learner: the explanation for a business object, and their timeline.

use domain::view::support::{Case, TimelineEntry, TimelineMessage};
use domain::{Permission, PlatformId};

use super::case::case;
use crate::prelude::*;
use crate::shared::erase::erase_recipient;

staff_fn! {
    #[at = "explain"]
    async fn explain(engine, caller, query: Query) -> Option<(Case, Counted<TimelineEntry>)> {
        caller.require(Permission::ReadHistory)?;
        if query.get("recipient").is_empty() {
            return Ok(None);
        }

        let question = domain::Loose::<domain::wire::history::Question>::from_query(query.clone().with("cursor", "").0);
        let id = question.value.recipient.clone();
        let timeline = counted(query, |query| engine.timeline(caller, &id, query.get("cursor").parse().ok()));
        Ok(Some((engine.case(caller, question).await?, timeline.await?)))
    }
}

pub fn learner() -> AnyView {
    let query = Query::here();
    let common = vec![
        Filter::text("recipient", t!("console-recipient-id")),
        Filter::text("biz_type", t!("console-biz-type")),
        Filter::text("biz_id", t!("console-biz-id")),
    ];
    view! {
        <PageHeader title=t!("support-explain") about=t!("support-explain-about") back=(SUPPORT, t!("support")) />
        <Filtered common>{load(move || explain(query.get()), page)}</Filtered>
    }
    .into_any()
}

fn page(answer: Option<(Case, Counted<TimelineEntry>)>) -> AnyView {
    let Some((found, entries)) = answer else {
        return view! {
            <EmptyState icon=Icon::SEARCH title=t!("support-which") advice=t!("support-which-advice")>
                <LinkButton text=t!("support-search") href=SUPPORT />
            </EmptyState>
        }
        .into_any();
    };
    let id = found.recipient.as_ref().map(|recipient| recipient.id.clone());
    let offers = id.clone().filter(|_| may(Permission::DeleteRecipients)).map(rights).into_any();
    view! { <div class="stack">{case(found, offers)} {id.map(|id| timeline(id, entries))}</div> }.into_any()
}

fn rights(id: PlatformId) -> AnyView {
    let (href, loads, toasts) = (Query::of(&[("recipient", &id)]).at(RECIPIENT_EXPORT), Loads::here(), Toasts::here());
    let erased = move || {
        toasts.show(t!("support-erased"));
        loads.refresh();
    };
    let question = t!("support-erase-question", id = id);
    let erase = Confirm { button: t!("support-erase"), question, consequence: t!("support-erase-consequence") }
        .then(move || erase_recipient(id.clone()), erased);
    view! {
        <div class="row">
            <DownloadButton text=t!("support-export") href />
            {erase}
        </div>
    }
    .into_any()
}

fn timeline(id: PlatformId, Counted { items, next, total }: Counted<TimelineEntry>) -> AnyView {
    let moment = move |TimelineEntry { at, title, message }| match message {
        None => view! { <Moment at title /> }.into_any(),
        Some(TimelineMessage { task, object, reach, summary }) => {
            let about = object.map(|object| {
                let href = learner_path(&id, Some((&object.biz_type, &object.biz_id)));
                let name = format!("{} {}", object.biz_type, object.biz_id);
                view! { <a href=href>{t!("support-explain-object", object = name)}</a> }
            });
            view! {
                <Moment at title tone=reach.tone()>
                    <p>{summary}</p>
                    <p class="row spaced">
                        {status_badge(reach)} <a href=format!("{}/{task}", TASKS)>{t!("support-open-task")}</a>
                        {about}
                    </p>
                </Moment>
            }
            .into_any()
        }
    };
    view! {
        <Card title=t!("timeline") icon=Icon::HISTORY>
            <Timeline>{items.into_iter().map(moment).collect_view()}</Timeline>
        </Card>
        <Pager next total />
    }
    .into_any()
}
