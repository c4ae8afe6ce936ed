//! A recipient's addresses besides the three fields: further ones, devices, and ids at work chats.

use domain::wire::address::Address;
use domain::{Channel, Permission, PlatformId};
use serde_json::{Value, json};

use crate::prelude::*;

staff_fn! {
    #[at = "remove-address"]
    async fn remove_address(engine, caller, id: PlatformId, address: String) -> () {
        engine.remove_address(caller, &id, &address).await
    }
}

staff_action! {
    #[at = "add-address"]
    async fn add_address(engine, caller, id: PlatformId, address: Value) -> () {
        engine.add_address(caller, &id, domain::Loose::parse(address)).await.map(drop)
    }
}

pub fn card(id: &PlatformId, mut addresses: Vec<Address>) -> AnyView {
    addresses.retain(|address| address.added_at.is_some());
    let none = addresses.is_empty().then(|| view! { <p class="muted">{t!("addresses-none")}</p> });
    let rows = addresses.into_iter().map(|address| row(id.clone(), address)).collect_view();
    let aside = may(Permission::WriteRecipients).then(|| add_button(id.clone())).into_any();
    view! { <Card title=t!("addresses") aside>{none} <ul class="people">{rows}</ul></Card> }.into_any()
}

fn row(recipient: PlatformId, Address { id, channel, value, label, .. }: Address) -> AnyView {
    let (loads, name) = (Loads::here(), label.unwrap_or(value));
    let remove = may(Permission::WriteRecipients).then(|| {
        let question = t!("address-remove-question", address = name);
        Confirm { button: t!("address-remove"), question, consequence: t!("address-remove-consequence") }
            .then(move || remove_address(recipient.clone(), id.clone()), move || loads.refresh())
    });
    view! { <li><div>{name}<p class="muted">{word(channel)}</p></div>{remove}</li> }.into_any()
}

/// Only its owner can add a device or a WeChat.
fn add_button(id: PlatformId) -> Option<AnyView> {
    let mut channels = organisation().channels;
    channels.retain(|channel| !matches!(channel, Channel::InApp | Channel::Push | Channel::Wechat));
    let (open, id, loads, channels) =
        (RwSignal::new(false), StoredValue::new(id), Loads::here(), StoredValue::new(channels));
    let form = move || {
        let submission = Submission::default();
        let submit = move |fields: Fields| {
            let address = json!({"channel": fields.text("channel"), "value": fields.text("value")});
            submission.run(add_address(id.get_value(), address), move |()| loads.refresh());
        };
        view! {
            <Form submission on_submit=submit>
                <Select name="channel" label=t!("console-channel") choices=choices(&channels.get_value()) />
                <TextField name="value" label=t!("address-value") hint=t!("address-value-hint") required=true />
                <SubmitButton text=t!("address-add") />
            </Form>
        }
    };
    (!channels.read_value().is_empty()).then(|| {
        view! {
            <Button text=t!("address-add") on_click=move || open.set(true) />
            <Dialog open title=t!("address-add")>{form()}</Dialog>
        }
        .into_any()
    })
}
