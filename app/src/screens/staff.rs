//! Who may use the console, and for what.

mod found;
mod list;
mod member;

use domain::Role;
use domain::view::access::{Assignment, PasswordLink};
pub use found::found;
pub use list::list;
pub use member::member;

use crate::prelude::*;
use crate::shared::group_choices::{Ticked, group_choices};
use crate::visit::may_span_organisations;

/// The fields for somebody's roles, a teacher's groups, and whether an administrator is the whole install's.
#[derive(Clone, Copy)]
struct AssignmentFields {
    held: StoredValue<Assignment>,
    groups: Ticked,
}

impl AssignmentFields {
    fn new(held: Assignment) -> Self {
        Self { groups: Ticked::of(&held.groups), held: StoredValue::new(held) }
    }

    fn view(self) -> AnyView {
        let about = Role::ALL.iter().map(|role| match role {
            Role::Teacher => t!("staff-role-teacher"),
            Role::Office => t!("staff-role-office"),
            Role::Support => t!("staff-role-support"),
            Role::Operator => t!("staff-role-operator"),
            Role::Approver => t!("staff-role-approver"),
            Role::Emergency => t!("staff-role-emergency"),
            Role::Admin => t!("staff-role-admin"),
        });
        let (choices, held) = (choices(Role::ALL).into_iter().zip(about).collect(), self.held.get_value());
        let ticked = held.roles.iter().map(Role::to_string).collect();
        let [is_teacher, is_admin] = [Role::Teacher, Role::Admin].map(|role| RwSignal::new(held.roles.contains(&role)));
        let changed = move |event| match event_target_value(&event).parse() {
            Ok(Role::Teacher) => is_teacher.set(event_target_checked(&event)),
            Ok(Role::Admin) => is_admin.set(event_target_checked(&event)),
            _ => {}
        };
        let whole_install = may_span_organisations().then(|| {
            let (label, hint, checked) =
                (t!("staff-whole-install"), t!("staff-whole-install-hint"), held.whole_install == Some(true));
            view! { <div hidden=move || !is_admin.get()><Checkbox name="whole_install" label hint checked /></div> }
        });
        view! {
            <div on:change=changed><Checkboxes name="roles" label=t!("staff-roles") choices ticked /></div>
            <div class="stack" hidden=move || !is_teacher.get()>
                {group_choices(self.groups, t!("staff-groups"), || t!("staff-no-groups"))}
            </div>
            {whole_install}
        }
        .into_any()
    }

    fn read(self, fields: &Fields) -> Assignment {
        let whole_install = may_span_organisations().then(|| fields.checked("whole_install"));
        Assignment { roles: fields.ticked("roles"), groups: self.groups.keys(), whole_install }
    }
}

fn link_to_pass_on(link: PasswordLink) -> AnyView {
    view! {
        <ShownOnce label=t!("staff-link") text=link.url.expose().to_owned()>
            <p>{if link.mailed { t!("staff-link-mailed") } else { t!("staff-link-advice") }}</p>
            <p>{t!("staff-link-expires")}" "{local_time(link.expires_at)}</p>
        </ShownOnce>
    }
    .into_any()
}
