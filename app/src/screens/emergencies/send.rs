//! One press chooses the kind, and the next one sends.

use domain::view::family::{Emergency, EmergencyKind, EmergencyRequest};
use domain::{EventId, Permission};

use super::{badge, find_emergencies};
use crate::prelude::*;
use crate::shared::group_choices::{Ticked, group_choices};

staff_action! {
    #[at = "send-emergency"]
    async fn send_emergency(engine, caller, request: EmergencyRequest) -> EventId {
        engine.send_emergency(caller, &request).await
    }
}

pub fn send() -> AnyView {
    let (open, kind) = (RwSignal::new(false), StoredValue::new(EmergencyKind::Other));
    let button = move |&chosen: &EmergencyKind| {
        let on_click = move || {
            kind.set_value(chosen);
            open.set(true);
        };
        view! { <Button text=word(chosen) look=Look::Danger on_click /> }
    };
    let buttons = may(Permission::SendEmergencies).then(|| EmergencyKind::ALL.iter().map(button).collect_view());
    view! {
        <PageHeader title=t!("emergency") about=t!("emergency-about") />
        <div class="emergency-kinds">{buttons}</div>
        <Dialog open title=t!("emergency-sure")>{form(kind.get_value())}</Dialog>
        {load(find_emergencies, earlier)}
    }
    .into_any()
}

fn form(kind: EmergencyKind) -> AnyView {
    let (submission, navigate, groups) = (Submission::default(), use_navigate(), Ticked::default());
    let submit = move |fields: Fields| {
        let (request, navigate) =
            (EmergencyRequest { kind, details: fields.text("details"), groups: groups.keys() }, navigate.clone());
        submission.run(send_emergency(request), move |id| navigate(&format!("{EMERGENCY}/{id}"), Default::default()));
    };
    let consequence = move || match groups.0.read().len() {
        0 => t!("emergency-to-everyone", kind = word(kind)),
        count => t!("emergency-to-groups", kind = word(kind), #count = count),
    };
    let choice = move || group_choices(groups, t!("announcement-find-groups"), || t!("announcement-no-groups"));
    let is_needed = kind == EmergencyKind::Other;
    view! {
        <Form submission on_submit=submit may_be_left=true>
            // It takes the focus, or a phone's keyboard would cover the button.
            <p tabindex="-1" autofocus><strong>{consequence}</strong></p>
            <TextArea name="details" label=if is_needed { t!("emergency-what") } else { t!("emergency-details") } rows=2 required=is_needed />
            <details><summary>{t!("emergency-only-groups")}</summary><div class="stack">{choice()}</div></details>
            <SubmitButton text=t!("emergency-send") look=Look::Alarm />
        </Form>
    }
    .into_any()
}

fn earlier(all: Vec<Emergency>) -> AnyView {
    let row = |one: &Emergency| {
        view! {
            <tr>
                <td><a class="row-link" href=format!("{EMERGENCY}/{}", one.id)>{word(one.kind)}</a></td>
                <td>{badge(one)}</td>
                <td class="muted">{local_time(one.sent_at)}</td>
                <td>{one.author.clone()}</td>
            </tr>
        }
    };
    let (columns, rows) = (
        labels!["emergency", "console-status", "announcement-when", "announcement-author"],
        all.iter().map(row).collect_view(),
    );
    (!all.is_empty()).then(|| view! { <Table label=t!("emergency-earlier") columns>{rows}</Table> }).into_any()
}
