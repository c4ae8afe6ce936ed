//! Sends a test message from a version to the user, through a real provider.

use domain::provider::Outcome;
use domain::wire::template::{TestResult, Version};
use domain::{Channel, Code, Permission};
use serde_json::{Value, json};

use super::draft::Draft;
use super::languages;
use super::saver::Saver;
use crate::prelude::*;
use crate::visit::Visit;

staff_action! {
    #[at = "test-send"]
    async fn send_test(engine, caller, code: Code, number: u32, request: Value) -> TestResult {
        engine.test_send(caller, &code, number, domain::Loose::parse(request)).await
    }
}

/// The content to test, and the locale and channel that are preselected.
#[derive(Clone)]
struct TestInput {
    code: Code,
    number: u32,
    content: Value,
    locale: String,
    channel: Channel,
    /// Set for a draft, which is saved first so that the test uses the text on the screen.
    saver: Option<Saver>,
}

pub fn test_send_button(Version { summary, source, .. }: &Version) -> AnyView {
    let input = TestInput {
        code: summary.template.clone(),
        number: summary.version,
        content: json!(source.content),
        locale: source.default_locale.to_string(),
        channel: Channel::Email,
        saver: None,
    };
    button(Callback::new(move |()| input.clone()))
}

pub fn of_draft(draft: Draft) -> AnyView {
    button(Callback::new(move |()| {
        let (saver, content) = (draft.saver(), draft.get("/content"));
        let (code, number) = (saver.code.clone(), saver.number);
        TestInput { code, number, content, locale: draft.locale(), channel: draft.channel(), saver: Some(saver) }
    }))
}

fn button(input: Callback<(), TestInput>) -> AnyView {
    if !may(Permission::SendTests) {
        return ().into_any();
    }
    let open = RwSignal::new(false);
    view! {
        <Button text=t!("editor-test") on_click=move || open.set(true) />
        <Dialog open title=t!("editor-test")>
            {untrack(|| form(input.run(())))}
        </Dialog>
    }
    .into_any()
}

fn form(TestInput { code, number, content, locale, channel, saver }: TestInput) -> AnyView {
    let content = content.as_object().cloned().unwrap_or_default();
    let has = |part: Channel| content.values().any(|wording| !wording[part.as_str()].is_null());
    let written = |channel: &Channel| {
        has(channel.traits().wording) || (channel.traits().wording == Channel::Push && has(Channel::InApp))
    };
    let channels: Vec<Channel> =
        Channel::EXTERNAL.iter().copied().filter(written).filter(|each| is_in_use(*each)).collect();
    let Some(&first) = channels.iter().find(|each| **each == channel).or(channels.first()) else {
        return view! { <p>{t!("editor-test-only-inbox")}</p> }.into_any();
    };
    let (submission, channel, result) = (Submission::default(), RwSignal::new(first), RwSignal::new(None));
    let send = move |fields: Fields| {
        let (code, saver) = (code.clone(), saver.clone());
        let request =
            json!({"channel": fields.text("channel"), "locale": fields.text("locale"), "to": fields.text("to")});
        let call = async move {
            if let Some(saver) = saver {
                saver.save().await?;
            }
            send_test(code, number, request).await
        };
        result.set(None);
        submission.run(call, move |answer| _ = result.try_set(Some(answer)));
    };
    let choose = move |word: String| {
        channel.set(word.parse().unwrap_or(first));
        result.set(None);
    };
    let locales = languages::choices(&content.keys().cloned().collect::<Vec<_>>());
    view! {
        <p class="muted">{t!("editor-test-about")}</p>
        <Form submission on_submit=send>
            <Radios
                name="channel"
                label=t!("editor-channel")
                choices=choices(&channels)
                value=first.as_str()
                on_change=choose
            />
            <Select name="locale" label=t!("editor-language") choices=locales value=locale />
            {rebuild_on(move || channel.get(), address)}
            <SubmitButton text=t!("editor-test-send") />
        </Form>
        <div class="stack unless-empty" aria-live="polite">
            {move || result.get().map(outcome)}
        </div>
    }
    .into_any()
}

fn address(channel: Channel) -> AnyView {
    match channel {
        Channel::Push => view! { <TextField name="to" label=t!("console-recipient-id") hint=t!("editor-test-device-hint") required=true /> }.into_any(),
Channel::Wecom | Channel::Dingtalk | Channel::Feishu => view! { <TextField name="to" label=t!("editor-test-chat-id") required=true /> }.into_any(),
Channel::Sms | Channel::Whatsapp | Channel::Voice => view! { <TextField name="to" label=t!("editor-test-phone") kind="tel" required=true /> }.into_any(),
        Channel::Wechat => {
            view! { <TextField name="to" label=t!("editor-test-openid") hint=t!("editor-test-openid-hint") required=true /> }
                .into_any()
        }
        Channel::Email | Channel::InApp => {
            let email = Visit::current().viewer.as_ref().map(|viewer| viewer.email.clone()).unwrap_or_default();
            view! { <p>{t!("editor-test-email", address = email)}</p> }.into_any()
        }
    }
}

fn outcome(TestResult { provider, sandbox, address, outcome, error, message }: TestResult) -> AnyView {
    let (tone, text) = match outcome {
        Outcome::Sent if sandbox => (Tone::Info, t!("editor-test-sandbox", provider = provider)),
        Outcome::Sent => (Tone::Good, t!("editor-test-sent", provider = provider, address = address)),
        _ => (Tone::Bad, t!("editor-test-failed", provider = provider, outcome = word(outcome))),
    };
    view! {
        <Note tone>
            <div>
                <p>{text}</p>
                {error.map(|error| view! { <p>{error}</p> })}
            </div>
        </Note>
        {sandbox.then(|| message_view(message))}
    }
    .into_any()
}
