use domain::TaskId;
use domain::view::history::TaskPage;
use domain::wire::history::Task;

use super::delivery::delivery_card;
use super::policy::policy;
use crate::prelude::*;
use crate::shared::resending::refresh_while_sending;
use crate::shared::tasks::{addressee, business_key};

staff_fn! {
    #[at = "task"]
    async fn find_task(engine, caller, id: TaskId) -> TaskPage {
        engine.task_page(caller, id).await
    }
}

pub fn task(id: TaskId) -> AnyView {
    view! {
        {tab_title(&t!("console-tasks"))}
        {load(move || find_task(id), page)}
    }
    .into_any()
}

fn page(TaskPage { task, scenario, messages, accounts, time_zone }: TaskPage) -> AnyView {
    let (loads, policy_open) = (Loads::here(), RwSignal::new(false));
    let name = scenario.name.clone().unwrap_or_else(|| task.scenario.to_string());
    let title = t!("console-task-title", scenario = name, recipient = addressee(&task));
    let deliveries = task.deliveries.iter().map(|delivery| {
        let message = messages.iter().find(|message| message.channel() == delivery.channel);
        let account = accounts.iter().find(|account| account.delivery == delivery.id);
        delivery_card(delivery.clone(), account.cloned(), message.cloned())
    });
    refresh_while_sending(&task);
    let (deliveries, badge) = (deliveries.collect_view(), status_badge(task.status));
    view! {
        <PageHeader title badge back=(TASKS, t!("console-tasks"))>
            <Button text=t!("console-policy") on_click=move || policy_open.set(true) />
            <Button text=t!("console-refresh") on_click=move || loads.refresh() />
        </PageHeader>
        <div class="columns">
            <div class="stack">{deliveries} <p class="muted">{t!("support-zone", zone = time_zone)}</p></div>
            <Card title=t!("console-details")>
                <Facts>{facts(task)}</Facts>
            </Card>
        </div>
        <Dialog open=policy_open title=t!("console-policy")>
            {policy(&scenario)}
        </Dialog>
    }
    .into_any()
}

fn facts(task: Task) -> AnyView {
    let link = |text: String, href: String| view! { <a href=href>{text}</a> }.into_any();
    let same = |name: &str, value: &str| link(value.to_owned(), Query::of(&[(name, value)]).at(TASKS));
    let copyable = |text: String| view! { <Copyable text /> }.into_any();
    let object = task.biz_type.as_deref().zip(task.biz_id.as_deref());
    let version = version_path(&task.template, task.template_version);
    let template = t!("console-template-at", template = task.template, version = task.template_version);
    let facts = [
        (t!("console-task-id"), Some(copyable(task.id.to_string()))),
        (t!("console-recipient-id"), task.recipient.as_ref().map(|id| link(id.to_string(), learner_path(id, object)))),
        (
            t!("console-subject"),
            task.subject
                .as_ref()
                .filter(|_| task.subject != task.recipient)
                .map(|id| link(id.to_string(), learner_path(id, object))),
        ),
        (
            t!("attachments"),
            (!task.attachments.is_empty()).then(|| {
                listed(task.attachments.iter().map(|file| format!("{} ({})", file.name, file.size_in_words())))
                    .into_any()
            }),
        ),
        (t!("console-combined-into"), task.combined_into.map(|id| link(id.to_string(), format!("{TASKS}/{id}")))),
        (t!("console-event"), Some(same("event", &task.event.to_string()))),
        (t!("console-scenario"), Some(same("scenario", &task.scenario))),
        (t!("console-template"), Some(link(template, version))),
        (
            t!("console-business-key"),
            business_key(&task).zip(object).map(|(key, object)| link(key, object_path(object))),
        ),
        (t!("console-occasion"), task.occasion.clone().map(IntoAny::into_any)),
        (t!("console-idempotency-key"), task.idempotency_key.clone().map(copyable)),
        (t!("console-accepted"), Some(local_time(task.created_at))),
        (t!("console-send-at"), (task.send_at != task.created_at).then(|| local_time(task.send_at))),
        (t!("console-expires"), task.expires_at.map(local_time)),
    ];
    let known = facts.into_iter().filter_map(|(label, value)| Some((label, value?)));
    known.map(|(label, value)| view! { <Fact label>{value}</Fact> }).collect_view().into_any()
}
