//! Lets a platform open the inbox by LTI.

use domain::Code;
use domain::wire::connector::{Connector, ConnectorKind, LtiInvitation};

use super::find_connector;
use crate::prelude::*;

staff_fn! {
    #[at = "remove-lti"]
    async fn remove_lti(engine, caller, name: Code) -> () {
        engine.remove_lti_platform(caller, &name).await
    }
}

staff_action! {
    #[at = "invite-lti"]
    async fn invite_lti(engine, caller, name: Code) -> LtiInvitation {
        engine.invite_lti_platform(caller, &name).await
    }
}

pub fn card(name: StoredValue<Code>) -> AnyView {
    let (loads, inviting, open, made) =
        (Loads::here(), Submission::default(), RwSignal::new(false), RwSignal::new(None));
    // The platform may have registered while the address was shown.
    Effect::watch(move || open.get(), move |open, _, _| (!open).then(|| loads.refresh()), false);
    let show = move |Connector { kind, lti, .. }: Connector| {
        let invite = move || {
            inviting.run(invite_lti(name.get_value()), move |invitation| {
                made.try_set(Some((kind, invitation.url)));
                open.try_set(true);
            });
        };
        let confirm = Confirm {
            button: t!("connections-lti-remove"),
            question: t!("connections-lti-remove-question"),
            consequence: t!("connections-lti-remove-consequence"),
        };
        let action = match lti {
            true => confirm.then(move || remove_lti(name.get_value()), move || loads.refresh()),
            false => {
                view! { <Button text=t!("connections-lti-invite") submission=inviting on_click=invite /> }.into_any()
            }
        };
        let aside = lti.then(|| view! { <Badge tone=Tone::Good text=t!("connections-lti-registered") /> }).into_any();
        let card = || {
            view! {
                <Card title=t!("connections-lti", kind = word(kind)) aside>
                    <p class="muted">{t!("connections-lti-about")}</p>
                    {inviting.note()}
                    <div class="row">{action}</div>
                </Card>
            }
        };
        kind.is_platform().then(card).into_any()
    };
    view! {
        {load(move || find_connector(name.get_value()), show)}
        <Dialog open title=t!("connections-lti-address")>{made.get_untracked().map(address)}</Dialog>
    }
    .into_any()
}

fn address((kind, text): (ConnectorKind, String)) -> AnyView {
    view! {
        <ShownOnce label=t!("connections-lti-address") text>
            <p>{if kind == ConnectorKind::Moodle { t!("connections-lti-moodle") } else { t!("connections-lti-canvas") }}</p>
            <p>{t!("connections-lti-secret")}</p>
        </ShownOnce>
    }
    .into_any()
}
