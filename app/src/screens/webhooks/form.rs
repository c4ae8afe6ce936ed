use domain::wire::webhook::{Webhook, WebhookRequest, WebhookTopic};
use domain::{Code, Secret};

use crate::prelude::*;

staff_action! {
    #[at = "add-webhook"]
    async fn add_webhook(engine, caller, name: String, request: WebhookRequest) -> Webhook {
        engine.add_webhook(caller, &name, request.into()).await
    }

    #[at = "save-webhook"]
    async fn save_webhook(engine, caller, name: Code, request: WebhookRequest, seen: Option<Webhook>) -> Webhook {
        // The counts are left out of the conflict check, because they change without a save.
        let settings = |webhook: Webhook| Webhook { queued: 0, dead: 0, ..webhook };
        let (stored, mut saved) = (|| async { engine.webhook(caller, &name).await.map(settings) }, None);
        let save = async { engine.save_webhook(caller, &name, request.into()).await.map(|stored| saved = Some(stored.value)) };
        let now = engine.save_unless_changed(caller, seen.map(settings), stored, save).await?;
        Ok(saved.unwrap_or(now))
    }
}

/// A form for a dialog. It closes the dialog after saving, unless there is a new secret to show.
pub fn form(stored: Option<Webhook>, open: RwSignal<bool>) -> AnyView {
    let (submission, loads, toasts, made) = (Submission::default(), Loads::here(), Toasts::here(), RwSignal::new(None));
    let saved = move |webhook: Webhook| {
        match webhook.secret {
            Some(secret) => _ = made.try_set(Some(secret)),
            None => _ = open.try_set(false),
        }
        toasts.show(t!("webhooks-saved"));
        loads.refresh();
    };
    let seen = stored.clone();
    let submit = Callback::new(move |(fields,): (Fields,)| {
        let request =
            WebhookRequest { url: fields.text("url"), topics: Some(fields.ticked("topics")), ..Default::default() };
        let (enabled, renew_secret) = (Some(fields.checked("enabled")), fields.checked("renew_secret"));
        match seen.clone() {
            Some(seen) => submission.run(
                save_webhook(seen.name.clone(), WebhookRequest { enabled, renew_secret, ..request }, Some(seen)),
                saved,
            ),
            None => submission.run(add_webhook(fields.text("name"), request), saved),
        }
    });
    let form = move || {
        let stored = stored.clone();
        view! {
            <Form submission on_submit=submit>
                {fields(stored)}
                <SubmitButton text=t!("webhooks-save") />
            </Form>
        }
        .into_any()
    };
    (move || made.get().map_or_else(&form, shown)).into_any()
}

fn fields(stored: Option<Webhook>) -> AnyView {
    let about = WebhookTopic::ALL.iter().map(|topic| match topic {
        WebhookTopic::Sent => t!("webhooks-topic-sent"),
        WebhookTopic::Delivered => t!("webhooks-topic-delivered"),
        WebhookTopic::Failed => t!("webhooks-topic-failed"),
        WebhookTopic::Dead => t!("webhooks-topic-dead"),
        WebhookTopic::Read => t!("webhooks-topic-read"),
        WebhookTopic::Answered => t!("webhooks-topic-answered"),
        WebhookTopic::Unsubscribed => t!("webhooks-topic-unsubscribed"),
    });
    let choices = choices(WebhookTopic::ALL).into_iter().zip(about).collect();
    let ticked =
        stored.as_ref().map_or(WebhookTopic::ALL, |webhook| &webhook.topics).iter().map(ToString::to_string).collect();
    let name = stored
        .is_none()
        .then(|| view! { <TextField name="name" label=t!("providers-name") hint=t!("webhooks-name-hint") /> });
    let switches = stored.as_ref().map(|&Webhook { enabled, .. }| {
        view! {
            <Checkbox name="enabled" label=t!("webhooks-enabled") hint=t!("webhooks-enabled-hint") checked=enabled />
            <Checkbox name="renew_secret" label=t!("webhooks-renew") hint=t!("webhooks-renew-hint") />
        }
    });
    let value = stored.map(|webhook| webhook.url).unwrap_or_default();
    view! {
        {name}
        <TextField name="url" label=t!("webhooks-url") hint=t!("webhooks-url-hint") value />
        <Checkboxes name="topics" label=t!("webhooks-topics") choices ticked />
        {switches}
    }
    .into_any()
}

fn shown(secret: Secret) -> AnyView {
    view! {
        <ShownOnce label=t!("webhooks-secret") text=secret.expose().to_owned()>
            <p>{t!("webhooks-secret-about")}</p>
        </ShownOnce>
    }
    .into_any()
}
