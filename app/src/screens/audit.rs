//! Who changed or revealed what, and when.

use domain::view::logs::AuditEntry;
use domain::{AuditAction, DeliveryId};

use crate::prelude::*;

staff_fn! {
    #[at = "audit"]
    async fn list_audit(engine, caller, query: Query) -> Counted<AuditEntry> {
        counted(query, |query| engine.audit_log(caller, domain::Loose::from_query(query.0))).await
    }
}

pub fn screen() -> AnyView {
    let query = Query::here();
    let common = vec![
        Filter::choice("action", t!("audit-what"), choices(AuditAction::ALL)),
        Filter::text("subject", t!("audit-subject")),
        Filter::time("from", t!("audit-from")),
        Filter::time("to", t!("audit-to")),
    ];
    view! {
        <PageHeader title=t!("audit") about=t!("audit-about") />
        <Filtered common more=vec![Filter::text("actor", t!("audit-who"))]>
            {load(move || list_audit(query.get()), table)}
        </Filtered>
    }
    .into_any()
}

fn table(Counted { items, next, total }: Counted<AuditEntry>) -> AnyView {
    if items.is_empty() {
        return view! { <EmptyState icon=Icon::EYE title=t!("audit-none") advice=t!("console-no-match-advice") /> }
            .into_any();
    }
    let columns = labels!["audit-when", "audit-who", "audit-what", "audit-subject"];
    view! {
        <Table label=t!("audit") columns>
            {items.into_iter().map(row).collect_view()}
        </Table>
        <Pager next total />
    }
    .into_any()
}

fn row(AuditEntry { at, actor, actor_name, action, subject_name: subject, .. }: AuditEntry) -> AnyView {
    let subject = match subject.parse::<DeliveryId>() {
        Ok(delivery) => view! { <a href=format!("{}/{}", TASKS, delivery.task)>{subject}</a> }.into_any(),
        Err(_) => subject.into_any(),
    };
    view! {
        <tr>
            <td class="muted">{local_time(at)}</td>
            <td>
                <a href=Query::of(&[("actor", &actor)]).at(AUDIT)>{actor_name}</a>
            </td>
            <td>{word(action)}</td>
            <td class="prose">
                <code>{subject}</code>
            </td>
        </tr>
    }
    .into_any()
}
