use domain::Permission;
use domain::view::access::{Assignment, PasswordLink, StaffMember};

use super::{AssignmentFields, link_to_pass_on};
use crate::prelude::*;
use crate::shared::descriptions::{role_names, time_or_never};
use crate::visit::Visit;

staff_fn! {
    #[at = "staff"]
    async fn list_staff(engine, caller) -> Vec<StaffMember> {
        engine.staff(caller).await
    }
}

staff_action! {
    #[at = "invite-staff"]
    async fn invite_staff(engine, caller, email: String, assignment: Assignment) -> PasswordLink {
        engine.invite_staff(caller, &email, &assignment).await
    }
}

pub fn list() -> AnyView {
    let open = RwSignal::new(false);
    let invite = may(Permission::ManageAccess)
        .then(|| view! { <Button text=t!("staff-invite") look=Look::Primary on_click=move || open.set(true) /> });
    view! {
        <PageHeader title=t!("staff") about=t!("staff-about")>
            {invite}
        </PageHeader>
        {load(list_staff, table)}
        <Dialog open title=t!("staff-invite")>
            {invitation()}
        </Dialog>
    }
    .into_any()
}

fn table(staff: Vec<StaffMember>) -> AnyView {
    if staff.is_empty() {
        return view! { <EmptyState icon=Icon::PEOPLE title=t!("staff-none") advice=t!("staff-none-advice") /> }
            .into_any();
    }
    let columns = labels!["console-email", "staff-roles", "console-status", "staff-signed-in"];
    let row = |member: StaffMember| {
        let you = Visit::current().is_of(member.id).then(|| view! { <span class="beside">{t!("staff-you")}</span> });
        let whole_install = (member.whole_install && !organisation().is_alone).then(|| t!("staff-whole-install"));
        let extent = whole_install.unwrap_or_else(|| listed(member.groups.iter().map(ToString::to_string)));
        view! {
            <tr>
                <td>
                    <a class="row-link" href=format!("{STAFF}/{}", member.id)>
                        {member.email}
                    </a>
                    {you}
                </td>
                <td>{role_names(&member.roles)}<span class="beneath">{extent}</span></td>
                <td>{status_badge(member.status)}</td>
                <td class="muted">{time_or_never(member.signed_in_at)}</td>
            </tr>
        }
    };
    view! {
        <Table label=t!("staff") columns>
            {staff.into_iter().map(row).collect_view()}
        </Table>
    }
    .into_any()
}

fn invitation() -> AnyView {
    let (submission, loads, made) = (Submission::default(), Loads::here(), RwSignal::new(None));
    let assignment = AssignmentFields::new(Assignment::default());
    let submit = move |fields: Fields| {
        submission.run(invite_staff(fields.text("email"), assignment.read(&fields)), move |link| {
            made.try_set(Some(link));
            loads.refresh();
        });
    };
    let form = move || {
        view! {
            <Form submission on_submit=submit>
                <TextField name="email" label=t!("console-email") kind="email" required=true />
                {assignment.view()}
                <SubmitButton text=t!("staff-make-invitation") />
            </Form>
        }
        .into_any()
    };
    (move || made.get().map_or_else(form, link_to_pass_on)).into_any()
}
