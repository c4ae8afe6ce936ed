use domain::StaffId;
use domain::view::access::{Assignment, PasswordLink, StaffMember, StaffStatus};

use super::{AssignmentFields, link_to_pass_on};
use crate::prelude::*;
use crate::shared::descriptions::time_or_never;
use crate::visit::Visit;

staff_fn! {
    #[at = "staff-member"]
    async fn find_member(engine, caller, id: StaffId) -> StaffMember {
        engine.staff_member(caller, id).await
    }

    #[at = "reset-second-factor"]
    async fn reset_second_factor(engine, caller, id: StaffId) -> () {
        engine.reset_second_factor(caller, id).await
    }

    #[at = "end-sessions-of"]
    async fn end_sessions_of(engine, caller, id: StaffId) -> () {
        engine.end_sessions_of(caller, id).await
    }

    #[at = "set-staff-active"]
    async fn set_staff_active(engine, caller, id: StaffId, active: bool) -> () {
        engine.set_staff_active(caller, id, active).await
    }
}

staff_action! {
    #[at = "set-staff-roles"]
    async fn set_staff_roles(engine, caller, id: StaffId, assignment: Assignment, seen: Option<Assignment>) -> Assignment {
        let stored = || async { Ok(assignment_of(&engine.staff_member(caller, id).await?)) };
        engine.save_unless_changed(caller, seen, stored, engine.set_staff_roles(caller, id, &assignment)).await
    }

    #[at = "issue-password-link"]
    async fn issue_password_link(engine, caller, id: StaffId) -> PasswordLink {
        engine.issue_password_link(caller, id).await
    }
}

pub fn member(id: StaffId) -> AnyView {
    let (loads, toasts, link) = (Loads::here(), Toasts::here(), RwSignal::new(None));
    // The viewer's roles are read at page load, so a change to their own account needs a full reload.
    let changed = Callback::new(move |news: String| {
        if Visit::current().is_of(id) {
            browser::open(HOME);
        } else {
            toasts.show(news);
            loads.refresh();
        }
    });
    let show = move |member: StaffMember| {
        let in_service = member.status != StaffStatus::Deactivated;
        view! {
            <PageHeader title=member.email.clone() back=(STAFF, t!("staff")) badge=status_badge(member.status) />
            <div class="stack narrow">
                {roles(&member, changed)}
                {in_service.then(|| password(&member, link))}
                {member.has_second_factor.then(|| second_factor(&member, changed))}
                {service(&member, changed, link)}
            </div>
        }
        .into_any()
    };
    load(move || find_member(id), show)
}

fn assignment_of(member: &StaffMember) -> Assignment {
    Assignment { roles: member.roles.clone(), groups: member.groups.clone(), whole_install: Some(member.whole_install) }
}

fn roles(member: &StaffMember, changed: Callback<String>) -> AnyView {
    let (id, held, submission) = (member.id, assignment_of(member), Submission::default());
    let (seen, assignment) = (Seen::new(held.clone()), AssignmentFields::new(held));
    let submit = move |fields: Fields| {
        let call = set_staff_roles(id, assignment.read(&fields), seen.get());
        submission.save(seen, call, move |()| _ = changed.try_run(t!("staff-roles-saved")));
    };
    view! {
        <Card title=t!("staff-may-do")>
            <Form submission on_submit=submit>
                {assignment.view()}
                <SubmitButton text=t!("staff-save-roles") />
            </Form>
        </Card>
    }
    .into_any()
}

fn password(member: &StaffMember, link: RwSignal<Option<PasswordLink>>) -> AnyView {
    let (id, submission, loads) = (member.id, Submission::default(), Loads::here());
    if member.status == StaffStatus::Active && !member.can_be_reset {
        return view! { <Card title=t!("console-password")><p class="muted">{t!("problem-reset-elsewhere")}</p></Card> }.into_any();
    }
    let (title, about, text) = match member.status {
        StaffStatus::Active => (t!("console-password"), t!("staff-reset-about"), t!("staff-reset")),
        _ => (t!("staff-invitation"), t!("staff-invite-again-about"), t!("staff-invite-again")),
    };
    let expired = member.status == StaffStatus::InvitationExpired;
    let issue = move || {
        submission.run(issue_password_link(id), move |made| {
            link.try_set(Some(made));
            if expired {
                loads.refresh();
            }
        });
    };
    view! {
        <Card title>
            <div class="offer">
                <p class="muted">{about}</p>
                <Button text submission on_click=issue />
            </div>
            {submission.note()}
            {move || link.get().map(link_to_pass_on)}
        </Card>
    }
    .into_any()
}

fn second_factor(member: &StaffMember, changed: Callback<String>) -> AnyView {
    let (id, question) = (member.id, t!("staff-second-factor-question", email = member.email));
    let confirm = Confirm {
        button: t!("staff-second-factor-reset"),
        question,
        consequence: t!("staff-second-factor-consequence"),
    };
    let reset = (member.can_be_reset && !Visit::current().is_of(id)).then(|| {
        confirm.then(move || reset_second_factor(id), move || _ = changed.try_run(t!("staff-second-factor-removed")))
    });
    view! {
        <Card title=t!("account-second-factor")>
            <div class="offer"><p class="muted">{t!("staff-second-factor-about")}</p>{reset}</div>
        </Card>
    }
    .into_any()
}

fn service(member: &StaffMember, changed: Callback<String>, link: RwSignal<Option<PasswordLink>>) -> AnyView {
    let (id, signed_in_at, submission) = (member.id, member.signed_in_at, Submission::default());
    let (about, action) = if member.status == StaffStatus::Deactivated {
        let reactivate =
            move || submission.run(set_staff_active(id, true), move |()| _ = changed.try_run(t!("staff-reactivated")));
        let button = view! { <Button text=t!("staff-reactivate") submission on_click=reactivate /> };
        (t!("staff-reactivate-about"), button.into_any())
    } else {
        let confirm = Confirm {
            button: t!("staff-deactivate"),
            question: t!("staff-deactivate-question", email = member.email),
            consequence: t!("staff-deactivate-consequence"),
        };
        let done = move || {
            link.try_set(None);
            changed.try_run(t!("staff-deactivated"));
        };
        (t!("staff-deactivate-about"), confirm.then(move || set_staff_active(id, false), done))
    };
    let may_sign_out = member.status == StaffStatus::Active && member.can_be_reset && !Visit::current().is_of(id);
    let sign_out = may_sign_out.then(|| {
        let end = move || submission.run(end_sessions_of(id), move |()| _ = changed.try_run(t!("staff-signed-out")));
        view! {
            <div class="offer">
                <p class="muted">{t!("staff-sign-out-about")}</p>
                <Button text=t!("staff-sign-out") submission on_click=end />
            </div>
        }
    });
    view! {
        <Card title=t!("staff-access")>
            <Facts>
                <Fact label=t!("staff-signed-in")>{time_or_never(signed_in_at)}</Fact>
            </Facts>
            {sign_out}
            <div class="offer">
                <p class="muted">{about}</p>
                {action}
            </div>
            {submission.note()}
        </Card>
    }
    .into_any()
}
