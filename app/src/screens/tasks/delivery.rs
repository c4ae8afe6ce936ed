use domain::message::Message;
use domain::view::support::Account;
use domain::wire::history::{Attempt, Delivery};
use domain::{Channel, DeliveryId, Permission, Time};

use crate::prelude::*;
use crate::shared::resending::resend_buttons;

staff_fn! {
    #[at = "reveal-address"]
    async fn reveal_address(engine, caller, id: DeliveryId) -> String {
        engine.reveal_address(caller, id).await
    }
}

pub fn delivery_card(delivery: Delivery, account: Option<Account>, message: Option<Message>) -> AnyView {
    let Delivery { id, channel, status, attempts, .. } = delivery;
    let address = delivery.address.map(|masked| address(id, masked));
    let aside = view! { <div class="row">{address}{status_badge(status)}</div> }.into_any();
    let account = account.map(|account| {
        let step = account.next_step.clone().map(|step| view! { <p class="muted">{step}</p> });
        view! {
            <div>
                <p>{account.sentence.clone()}</p>
                {step}
            </div>
            {resend_buttons(&account)}
        }
    });
    let digest = delivery.digest.map(|carrier| {
        if carrier == delivery.id {
            return view! { <p>{t!("console-carries-digest")}</p> }.into_any();
        }
        let href = format!("{}/{}", TASKS, carrier.task);
        view! { <p><a href=href>{t!("console-in-digest", task = carrier.task)}</a></p> }.into_any()
    });
    let shortened = delivery.shortened.then(|| view! { <Note tone=Tone::Warning>{t!("console-shortened")}</Note> });

    let moment = |at: Time, title: String, tone: Tone| view! { <Moment at title tone /> }.into_any();
    let next = delivery.next_attempt_at.filter(|at| *at < Time::NEVER);
    let moments: Vec<AnyView> = attempts
        .into_iter()
        .map(|each| attempt(each, channel))
        .chain(delivery.read_at.map(|at| moment(at, t!("console-read"), Tone::Good)))
        .chain(next.map(|at| moment(at, t!("console-next-attempt"), Tone::Info)))
        .collect();
    let timeline = (!moments.is_empty()).then(|| view! { <Timeline>{moments}</Timeline> });
    view! {
        <Card title=word(channel) icon=Icon::of(channel) aside>
            {account}
            {digest}
            {timeline}
            {shortened}
            {message.map(message_view)}
        </Card>
    }
    .into_any()
}

fn address(id: DeliveryId, masked: String) -> AnyView {
    let (submission, shown) = (Submission::default(), RwSignal::new(masked));
    let reveal = move || submission.run(reveal_address(id), move |whole| _ = shown.try_set(whole));
    let button = may(Permission::RevealAddresses)
        .then(|| view! { <Button text=t!("support-reveal") look=Look::Quiet submission on_click=reveal /> });
    view! {
        <code class="muted" aria-live="polite">
            {move || shown.get()}
        </code>
        {button}
        {submission.note()}
    }
    .into_any()
}

fn attempt(attempt: Attempt, channel: Channel) -> AnyView {
    let Attempt { at, provider, sandbox, address, outcome, provider_message_id, error, duration_ms } = attempt;
    let provider = provider.filter(|_| channel.is_external());
    let through = provider.map(|provider| t!("console-through", provider = provider, #ms = duration_ms));
    view! {
        <Moment at title=word(outcome) tone=outcome.tone()>
            <p class="row muted">
                {through.map(|through| view! { <span>{through}</span> })}
                {address.map(|address| view! { <code>{address}</code> })} {sandbox.then(|| view! { <Badge tone=Tone::Warning text=t!("console-sandbox") /> })}
                {provider_message_id.map(|text| view! { <Copyable text /> })}
            </p>
            {error.map(|error| view! { <p>{error}</p> })}
        </Moment>
    }
    .into_any()
}
