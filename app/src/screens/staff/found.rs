//! The teachers that connectors found, who can be invited with their classes.

use domain::view::access::PasswordLink;
use domain::view::connector::FoundTeacher;

use super::link_to_pass_on;
use crate::prelude::*;

staff_fn! {
    #[at = "found-teachers"]
    async fn list_teachers(engine, caller, cursor: String) -> Counted<FoundTeacher> {
        counted(Query::of(&[("cursor", &cursor)]), |query| engine.found_teachers(caller, query.get("cursor").parse().ok())).await
    }
}

staff_action! {
    #[at = "invite-teacher"]
    async fn invite_teacher(engine, caller, id: i64) -> PasswordLink {
        engine.invite_teacher(caller, id).await
    }
}

pub fn found() -> AnyView {
    let (query, loads, inviting) = (Query::here(), Loads::here(), Submission::default());
    let (open, made) = (RwSignal::new(false), RwSignal::new(None));
    let invite = Callback::new(move |id: i64| {
        inviting.run(invite_teacher(id), move |link| {
            made.try_set(Some(link));
            open.try_set(true);
            loads.refresh();
        });
    });
    view! {
        <PageHeader title=t!("connections-teachers") about=t!("connections-teachers-about") back=(STAFF, t!("staff")) />
        {inviting.note()}
        {load(move || list_teachers(query.read().get("cursor").to_owned()), move |page| table(page, invite))}
        <Dialog open title=t!("staff-invite")>{made.get_untracked().map(link_to_pass_on)}</Dialog>
    }
    .into_any()
}

fn table(Counted { items, next, total }: Counted<FoundTeacher>, invite: Callback<i64>) -> AnyView {
    if items.is_empty() {
        return view! { <EmptyState icon=Icon::PEOPLE title=t!("connections-no-teachers") advice=t!("connections-no-teachers-advice") /> }.into_any();
    }
    let row = move |FoundTeacher { id, name, email, classes, staff, .. }| {
        let action = match (staff, &email) {
            (Some(staff), _) => {
                view! { <a href=format!("{STAFF}/{staff}")>{t!("connections-has-account")}</a> }.into_any()
            }
            (None, Some(_)) => {
                view! { <Button text=t!("connections-invite") on_click=move || invite.run(id) /> }.into_any()
            }
            (None, None) => t!("connections-no-email").into_any(),
        };
        view! { <tr><td>{name}<span class="beneath">{email}</span></td><td class="prose">{listed(classes)}</td><td>{action}</td></tr> }
    };
    let columns = labels!["roster-field-name", "connections-classes", "console-status"];
    view! {
        <Table label=t!("connections-teachers") columns>{items.into_iter().map(row).collect_view()}</Table>
        <Pager next total in_order=true />
    }
    .into_any()
}
