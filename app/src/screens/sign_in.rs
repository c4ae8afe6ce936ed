use domain::Secret;
use domain::view::access::{SignIn, SignInRefusal};
use leptos::server_fn::codec::Json;

use crate::api::Refusal;
use crate::prelude::*;
use crate::shared::passwords::{code_when_asked, current_password, read_sign_in};
use crate::shared::signed_out_layout::SignedOutLayout;
use crate::visit::Visit;

#[server(prefix = "/console/api", endpoint = "sign-in", input = Json)]
async fn start_session(email: String, password: Secret, code: Option<Secret>) -> Result<(), Refusal> {
    crate::api::reply(|visitor| async move {
        let form = SignIn { password, code: code.unwrap_or_default() };
        visitor.start_session(visitor.engine.sign_in(&email, &form, visitor.address).await?).await
    })
    .await
}

#[server(prefix = "/console/api", endpoint = "forgot-password", input = Json)]
async fn ask_for_link(email: String) -> Result<(), Refusal> {
    crate::api::reply(|visitor| async move {
        visitor.engine.forgot_password(&email, visitor.address, visitor.language).await
    })
    .await
}

pub fn screen() -> AnyView {
    let (query, submission) = (Query::here(), Submission::default());
    Effect::new(move || {
        if !query.read().get("signed_out").is_empty() {
            browser::announce_sign_out();
        }
    });
    let submit = move |fields: Fields| {
        let SignIn { password, code } = read_sign_in(&fields);
        let call = start_session(fields.text("email"), password, Some(code));
        submission.run(call, move |()| browser::open(return_path(query.get_untracked().get("back"))));
    };
    view! {
        <SignedOutLayout title=t!("console-sign-in") about=t!("console-sign-in-about")>
            {Visit::current().has_oidc.then(|| through_the_provider(&query.get_untracked()))}
            <Form submission on_submit=submit may_be_left=true>
                <TextField
                    name="email"
                    label=t!("console-email")
                    kind="email"
                    autocomplete="username"
                    required=true
                    autofocus=true
                />
                {current_password()}
                {code_when_asked(submission, false)}
                <SubmitButton text=t!("console-sign-in") />
            </Form>
            {Visit::current().can_mail.then(|| view! { <a href=FORGOT_PASSWORD rel="external">{t!("account-forgot")}</a> })}
        </SignedOutLayout>
    }
    .into_any()
}

fn through_the_provider(query: &Query) -> AnyView {
    let refusal = query.get("refused").parse::<SignInRefusal>().ok();
    view! {
        {refusal.map(|refusal| view! { <Note tone=Tone::Bad>{word(refusal)}</Note> })}
        <a class="button" rel="external" href=Query::of(&[("back", query.get("back"))]).at(OIDC)>
            {t!("console-sign-in-oidc")}
        </a>
    }
    .into_any()
}

pub fn forgot_password() -> AnyView {
    let (submission, asked) = (Submission::default(), RwSignal::new(false));
    let submit = move |fields: Fields| {
        asked.set(false);
        submission.run(ask_for_link(fields.text("email")), move |()| _ = asked.try_set(true));
    };
    view! {
        <SignedOutLayout title=t!("account-forgot") about=t!("account-forgot-about")>
            <Form submission on_submit=submit may_be_left=true>
                <TextField name="email" label=t!("console-email") kind="email" autocomplete="username" required=true autofocus=true />
                <SubmitButton text=t!("account-forgot-send") />
            </Form>
            <div class="unless-empty" role="status">
                {move || asked.get().then(|| view! { <Note tone=Tone::Info><p>{t!("account-forgot-asked")}</p></Note> })}
            </div>
            <a href=SIGN_IN rel="external">{t!("account-link-sign-in")}</a>
        </SignedOutLayout>
    }
    .into_any()
}
