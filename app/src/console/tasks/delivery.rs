use domain::message::Message;
use domain::wire::history::{Attempt, Delivery};
use domain::{Channel, Time};
use leptos::prelude::*;

use crate::kit::{Badge, Card, Copyable, Icon, Moment, Note, Timeline, Tone, Toned, message_view, status_badge};
use crate::words::word;

pub fn delivery_card(delivery: Delivery, message: Option<Message>) -> AnyView {
    let Delivery { channel, status, attempts, .. } = delivery;
    let address = delivery.address.map(|address| view! { <code class="muted">{address}</code> });
    let aside = view! { <div class="row">{address}{status_badge(status)}</div> }.into_any();
    let reason = delivery.reason.map(|reason| view! { <p>{word(reason)}</p> });
    let digest = delivery.digest.map(|carrier| {
        if carrier == delivery.id {
            return view! { <p>{t!("console-carries-digest")}</p> }.into_any();
        }
        let href = format!("{}/{}", super::PATH, carrier.task);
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
            {reason}
            {digest}
            {timeline}
            {shortened}
            {message.map(message_view)}
        </Card>
    }
    .into_any()
}

fn attempt(attempt: Attempt, channel: Channel) -> AnyView {
    let Attempt { at, provider, sandbox, outcome, provider_message_id, error, duration_ms } = attempt;
    let provider = provider.filter(|_| channel.is_outside());
    let through = provider.map(|provider| t!("console-through", provider = provider, #ms = duration_ms));
    view! {
        <Moment at title=word(outcome) tone=outcome.tone()>
            <p class="row muted">
                {through.map(|through| view! { <span>{through}</span> })}
                {sandbox.then(|| view! { <Badge tone=Tone::Warning text=t!("console-sandbox") /> })}
                {provider_message_id.map(|text| view! { <Copyable text /> })}
            </p>
            {error.map(|error| view! { <p>{error}</p> })}
        </Moment>
    }
    .into_any()
}
