//! The log of API calls from services.

use domain::view::logs::{Call, CallResult};

use crate::prelude::*;

staff_fn! {
    #[at = "calls"]
    async fn list_calls(engine, caller, query: Query) -> Counted<Call> {
        counted(query, |query| engine.calls(caller, domain::Loose::from_query(query.0))).await
    }
}

pub fn screen() -> AnyView {
    let (query, loads) = (Query::here(), Loads::here());
    let common = vec![
        Filter::choice("result", t!("console-result"), choices(CallResult::ALL)),
        Filter::text("route", t!("calls-route")),
        Filter::text("request", t!("calls-request")),
    ];
    let more = vec![Filter::text("key", t!("calls-key-number")), Filter::time("to", t!("audit-to"))];
    view! {
        <PageHeader title=t!("calls") about=t!("calls-about")>
            <Button text=t!("console-refresh") on_click=move || loads.refresh() />
        </PageHeader>
        <Filtered common more>
            {load(move || list_calls(query.get()), table)}
        </Filtered>
    }
    .into_any()
}

fn table(Counted { items, next, total }: Counted<Call>) -> AnyView {
    if items.is_empty() {
        return view! { <EmptyState icon=Icon::EXCHANGE title=t!("calls-none") advice=t!("calls-none-advice") /> }
            .into_any();
    }
    let columns = labels!["audit-when", "keys-key", "console-result", "calls-call", "calls-duration"];
    view! {
        <Table label=t!("calls") columns>
            {items.into_iter().map(row).collect_view()}
        </Table>
        <Pager next total />
    }
    .into_any()
}

fn row(call: Call) -> AnyView {
    let tone = match call.status {
        400.. => Tone::Bad,
        _ if call.faults.is_empty() => Tone::Good,
        _ => Tone::Warning,
    };
    let key = match call.key {
        Some((id, name)) => view! { <a href=Query::of(&[("key", &id.to_string())]).at(CALLS)>{name}</a> }.into_any(),
        None => view! { <span class="muted">{t!("support-none")}</span> }.into_any(),
    };
    let more = (call.more > 0).then(|| view! { <span class="beside">{t!("calls-more", #count = call.more)}</span> });
    view! {
        <tr class="topped">
            <td class="muted">{local_time(call.at)}</td>
            <td>{key}</td>
            <td>
                <Badge tone text=call.status.to_string() />
            </td>
            <td class="prose call">
                <details>
                    <summary>
                        <code>{format!("{} {}", call.method, call.route)}</code>
                        {more}
                    </summary>
                    <pre>{call.arguments}</pre>
                    <p class="muted">{t!("calls-request")} " " <code>{call.request}</code></p>
                </details>
                {call.faults.into_iter().map(|fault| view! { <p class="muted">{fault}</p> }).collect_view()}
            </td>
            <td class="muted">{t!("calls-milliseconds", #ms = call.duration_ms)}</td>
        </tr>
    }
    .into_any()
}
