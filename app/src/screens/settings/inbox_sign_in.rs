use crate::prelude::*;

staff_fn! {
    #[at = "inbox-sign-in"]
    async fn find_sign_in_url(engine, caller) -> Option<String> {
        caller.require(domain::Permission::ManageSettings).map(|_| engine.inbox_sign_in_url())
    }

    #[at = "set-inbox-sign-in"]
    async fn set_sign_in(engine, caller, on: bool) -> () {
        engine.set_inbox_sign_in(caller, on).await
    }
}

pub fn card() -> AnyView {
    let (submission, loads) = (Submission::default(), Loads::here());
    load(find_sign_in_url, move |url: Option<String>| {
        let is_on = url.is_some();
        let on_click = move || submission.run(set_sign_in(!is_on), move |()| loads.refresh());
        let (tone, state, text) = match is_on {
            true => (Tone::Good, t!("settings-on"), t!("settings-sign-in-turn-off")),
            false => (Tone::Neutral, t!("settings-off"), t!("settings-sign-in-turn-on")),
        };
        view! {
            <Card title=t!("settings-sign-in") aside=view! { <Badge tone text=state /> }.into_any()>
                <p class="muted">{t!("settings-sign-in-about")}</p>
                {url.map(|text| view! { <Copyable text /> })}
                {submission.note()}
                <div class="row"><Button text submission on_click /></div>
            </Card>
        }
        .into_any()
    })
}
