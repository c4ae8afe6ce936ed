use domain::wire::webhook::{WebhookMessage, WebhookMessageStatus};
use domain::{Code, WebhookMessageId};

use crate::prelude::*;

staff_fn! {
    #[at = "webhook-messages"]
    async fn list_messages(engine, caller, name: Code, query: Query) -> Counted<WebhookMessage> {
        counted(query, |query| engine.webhook_messages(caller, &name, domain::Loose::from_query(query.0))).await
    }
}

staff_action! {
    #[at = "replay-webhook-message"]
    async fn replay_message(engine, caller, name: Code, id: WebhookMessageId) -> () {
        engine.replay_webhook_message(caller, &name, id).await.map(drop)
    }
}

pub fn log(name: Code) -> AnyView {
    let (query, name) = (Query::here(), StoredValue::new(name));
    let common = vec![Filter::choice("status", t!("console-status"), choices(WebhookMessageStatus::ALL))];
    view! {
        <Filtered common>
            {load(move || list_messages(name.get_value(), query.get()), move |page| table(name, page))}
        </Filtered>
    }
    .into_any()
}

fn table(name: StoredValue<Code>, Counted { items, next, total }: Counted<WebhookMessage>) -> AnyView {
    if items.is_empty() {
        let (title, advice) = (t!("webhooks-no-messages"), t!("webhooks-no-messages-advice"));
        return view! { <EmptyState icon=Icon::OUTWARD title advice /> }.into_any();
    }
    let columns = labels![
        "audit-when",
        "console-status",
        "webhooks-message",
        "console-task-id",
        "webhooks-attempts",
        "console-next-attempt",
        "keys-actions"
    ];
    view! {
        <Table label=t!("webhooks-log") columns>
            {items.into_iter().map(|message| row(name, message)).collect_view()}
        </Table>
        <Pager next total />
    }
    .into_any()
}

fn row(name: StoredValue<Code>, message: WebhookMessage) -> AnyView {
    let (loads, toasts, replaying) = (Loads::here(), Toasts::here(), Submission::default());
    let WebhookMessage { id, status, attempts, next_attempt_at, error, body, .. } = message;
    let replay = move || {
        replaying.run(replay_message(name.get_value(), id), move |()| {
            toasts.show(t!("webhooks-replayed", #count = 1));
            loads.refresh();
        });
    };
    let task = body.data.task.map(|task| view! { <a href=format!("{}/{task}", TASKS)>{task.to_string()}</a> });
    let json = serde_json::to_string_pretty(&body).unwrap_or_default();
    view! {
        <tr class="topped">
            <td class="muted">{local_time(body.timestamp)}</td>
            <td>{status_badge(status)}</td>
            <td class="prose call">
                <details>
                    <summary>
                        <code>{body.r#type}</code>
                    </summary>
                    <pre>{json}</pre>
                </details>
                {move || replaying.refusal().or(error.clone()).map(|error| view! { <p class="muted">{error}</p> })}
            </td>
            <td>{task}</td>
            <td>{attempts}</td>
            <td class="muted">{next_attempt_at.map(local_time)}</td>
            <td class="action">
                <Button text=t!("webhooks-replay") submission=replaying on_click=replay />
            </td>
        </tr>
    }
    .into_any()
}
