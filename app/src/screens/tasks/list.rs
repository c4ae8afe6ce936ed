use domain::history::{DeliveryResult, DeliveryStatus, Reach, Reason, TaskStatus};
use domain::wire::history::Task;

use crate::prelude::*;
use crate::shared::descriptions::shown_name;

use crate::shared::tasks::task_table;

staff_fn! {
    #[at = "tasks"]
    async fn find_tasks(engine, caller, query: Query) -> Counted<Task> {
        let all = domain::Loose::from_query(query.clone().with("cursor", "").0);
        let page = engine.tasks(caller, domain::Loose::from_query(query.0)).await?;
        let count = engine.count_tasks(caller, all, MOST_COUNTED + 1).await?;
        Ok(Counted::new(page, if count > MOST_COUNTED.into() { Total::Above(MOST_COUNTED.into()) } else { count.into() }))
    }
}

pub fn list() -> AnyView {
    let (query, loads) = (Query::here(), Loads::here());
    let scenarios = organisation()
        .scenario_names
        .into_iter()
        .map(|(code, name)| Choice { value: code.to_string(), label: shown_name(&code, &name) });
    let common = vec![
        Filter::text("recipient", t!("console-recipient-id")),
        Filter::choice("scenario", t!("console-scenario"), scenarios.collect()),
        Filter::choice("status", t!("console-status"), choices(TaskStatus::ALL)),
        Filter::choice("channel", t!("console-channel"), choices(&organisation().channels)),
    ];
    let read = [("true", t!("console-is-read")), ("false", t!("console-is-unread"))];
    let read = read.map(|(value, label)| Choice { value: value.into(), label });
    let listed = [("true", t!("console-is-listed")), ("false", t!("console-is-unlisted"))];
    let listed = listed.map(|(value, label)| Choice { value: value.into(), label });
    let more = vec![
        Filter::time("from", t!("console-from")),
        Filter::time("to", t!("console-to")),
        Filter::text("subject", t!("console-subject")),
        Filter::text("email", t!("console-email")),
        Filter::text("phone", t!("console-phone")),
        Filter::text("biz_type", t!("console-biz-type")),
        Filter::text("biz_id", t!("console-biz-id")),
        Filter::text("occasion", t!("console-occasion")),
        Filter::text("event", t!("console-event")),
        Filter::text("template", t!("console-template")),
        Filter::text("template_version", t!("console-template-version")),
        Filter::text("idempotency_key", t!("console-idempotency-key")),
        Filter::text("provider_message_id", t!("console-provider-message-id")),
        Filter::choice("reach", t!("console-reach"), choices(Reach::ALL)),
        Filter::choice("read", t!("console-inbox-item"), read.into()),
        Filter::choice("result", t!("console-result"), choices(DeliveryResult::ALL)),
        Filter::choice("delivery_status", t!("console-delivery-is"), choices(DeliveryStatus::ALL)),
        Filter::choice("reason", t!("console-reason"), choices(Reason::ALL)),
        Filter::text("provider", t!("console-tried-at")),
        Filter::choice("dead_letter", t!("dead-letters"), listed.into()),
        Filter::text("slower_than", t!("console-slower-than")),
    ];
    let typed = RwSignal::new(None);
    let export = Signal::derive(move || typed.get().unwrap_or_else(|| query.get()).with("cursor", "").at(TASKS_EXPORT));
    let show = move |page: Counted<Task>| {
        if page.items.is_empty() { nothing(query.get().0.is_empty()) } else { table(page) }
    };
    view! {
        <PageHeader title=t!("console-tasks") about=t!("console-tasks-about")>
            <DownloadButton text=t!("console-export") href=export />
            <Button text=t!("console-refresh") on_click=move || loads.refresh() />
        </PageHeader>

        <Filtered common more typed>
            {load(move || find_tasks(query.get()), show)}
        </Filtered>
    }
    .into_any()
}

fn nothing(unfiltered: bool) -> AnyView {
    if unfiltered {
        view! {
            <EmptyState
                icon=Icon::BELL
                title=t!("console-no-tasks")
                advice=t!("console-no-tasks-advice")
            >
                <a class="button primary" href="/api/docs" rel="external">
                    {t!("console-api-docs")}
                </a>
            </EmptyState>
        }
        .into_any()
    } else {
        view! {
            <EmptyState
                icon=Icon::SEARCH
                title=t!("console-no-match")
                advice=t!("console-no-match-advice")
            >
                <LinkButton text=t!("console-show-all") href=TASKS />
            </EmptyState>
        }
        .into_any()
    }
}

fn table(Counted { items, next, total }: Counted<Task>) -> AnyView {
    view! {
        {task_table(items)}
        <Pager next total />
    }
    .into_any()
}
