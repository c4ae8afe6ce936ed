//! The email addresses to which Belfry no longer sends.

use domain::wire::suppression::Suppression;
use domain::{Permission, SuppressionId};

use crate::prelude::*;

staff_fn! {
    #[at = "suppressions"]
    async fn find_suppressions(engine, caller, query: Query) -> Counted<Suppression> {
        counted(query, |query| engine.suppressions(caller, domain::Loose::from_query(query.0))).await
    }

    #[at = "lift-suppression"]
    async fn lift_suppression(engine, caller, id: SuppressionId) -> () {
        engine.lift_suppression(caller, id).await
    }
}

pub fn screen() -> AnyView {
    let query = Query::here();
    let show = move |page: Counted<Suppression>| {
        if page.items.is_empty() { nothing(query.read().get("email").is_empty()) } else { table(page) }
    };
    view! {
        <PageHeader title=t!("suppressions") about=t!("suppressions-about") />
        <Filtered common=vec![Filter::text("email", t!("suppressions-whole-address"))]>
            {load(move || find_suppressions(query.get()), show)}
        </Filtered>
    }
    .into_any()
}

fn nothing(unfiltered: bool) -> AnyView {
    let (icon, title, advice) = match unfiltered {
        true => (Icon::BARRED, t!("suppressions-none"), t!("suppressions-none-advice")),
        false => (Icon::SEARCH, t!("suppressions-no-match"), t!("suppressions-no-match-advice")),
    };
    view! { <EmptyState icon title advice /> }.into_any()
}

fn table(Counted { items, next, total }: Counted<Suppression>) -> AnyView {
    let columns = labels!["console-email", "suppressions-cause", "console-details", "sending-since", "keys-actions"];
    view! {
        <Table label=t!("suppressions") columns>
            {items.into_iter().map(row).collect_view()}
        </Table>
        <Pager next total />
    }
    .into_any()
}

fn row(Suppression { id, email, cause, detail, created_at }: Suppression) -> AnyView {
    let (loads, toasts) = (Loads::here(), Toasts::here());
    let lifted = move || {
        toasts.show(t!("suppressions-lifted"));
        loads.refresh();
    };
    let lift = may(Permission::WriteRecipients).then(|| {
        let question = t!("suppressions-lift-question", email = email);
        Confirm { button: t!("suppressions-lift"), question, consequence: t!("suppressions-lift-consequence") }
            .then(move || lift_suppression(id), lifted)
    });
    view! {
        <tr>
            <td>
                <code>{email}</code>
            </td>
            <td>{word(cause)}</td>
            <td class="prose muted">{detail}</td>
            <td class="muted">{local_time(created_at)}</td>
            <td class="action">{lift}</td>
        </tr>
    }
    .into_any()
}
