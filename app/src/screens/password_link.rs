//! The page that an invitation link or a password reset link opens.

use crate::visit::Visit;
use domain::Problem;
use domain::Secret;
use domain::view::access::{LinkHolder, SignIn};
use leptos::server_fn::codec::Json;

use crate::api::Refusal;
use crate::prelude::*;
use crate::shared::passwords::{code_when_asked, current_password, new_password, read_sign_in, username};
use crate::shared::signed_out_layout::SignedOutLayout;

#[server(prefix = "/console/api", endpoint = "link-holder", input = Json)]
async fn holder_of_link(token: Secret) -> Result<LinkHolder, Refusal> {
    crate::api::reply(|visitor| async move { visitor.engine.link_holder(&token).await }).await
}

#[server(prefix = "/console/api", endpoint = "use-password-link", input = Json)]
async fn use_password_link(token: Secret, password: Secret, code: Option<Secret>) -> Result<(), Refusal> {
    crate::api::reply(|visitor| async move {
        let form = SignIn { password, code: code.unwrap_or_default() };
        visitor.start_session(visitor.engine.use_password_link(&token, &form, visitor.address).await?).await
    })
    .await
}

staff_fn! {
    #[at = "accept-invitation"]
    async fn accept_invitation(engine, caller, token: Secret) -> () {
        engine.accept_invitation(caller, &token).await
    }
}

pub fn screen() -> AnyView {
    let token = StoredValue::new(Secret::from(Query::here().get_untracked().get("token")));
    let show = move |found: Result<LinkHolder, Problem>| {
        let signs_in = found.as_ref().is_ok_and(|holder| holder.signs_in);
        let title = if signs_in { t!("account-link-join") } else { t!("account-link") };
        view! {
            <SignedOutLayout title about=t!("account-link-about")>
                {found.map_or_else(|problem| problem_note(&problem, None), |holder| form(token, holder))}
                <a href=SIGN_IN rel="external" hidden=signs_in>{t!("account-link-sign-in")}</a>
            </SignedOutLayout>
        }
        .into_any()
    };
    load(move || async move { Ok(holder_of_link(token.get_value()).await.map_err(|Refusal(problem)| problem)) }, show)
}

fn form(token: StoredValue<Secret>, holder: LinkHolder) -> AnyView {
    let LinkHolder { email, invited, signs_in, has_second_factor, organisation, organisation_key } = holder;
    let (submission, visit) = (Submission::default(), Visit::current());
    let is_signed_in = signs_in && visit.viewer.as_ref().is_some_and(|viewer| viewer.email == email);
    let submit = move |fields: Fields| {
        let (SignIn { password, code }, home) = (read_sign_in(&fields), in_organisation(&organisation_key, HOME));
        let call = async move {
            let token = token.get_value();
            if is_signed_in {
                accept_invitation(token).await
            } else {
                use_password_link(token, password, Some(code)).await
            }
        };
        submission.run(call, move |()| browser::open(&home));
    };
    let greeting = match (signs_in, invited) {
        (true, _) => t!("account-link-invited-again", organisation = organisation, email = email),
        (false, true) => t!("account-link-invited", organisation = organisation, email = email),
        (false, false) => t!("account-link-reset", email = email),
    };
    let back = Query::of(&[("token", token.read_value().expose())]).at(PASSWORD_LINK);
    let through_the_provider = (signs_in && !is_signed_in && visit.has_oidc)
        .then(|| view! { <a class="button" rel="external" href=Query::of(&[("back", &back)]).at(OIDC)>{t!("console-sign-in-oidc")}</a> });
    let forgot = (signs_in && !is_signed_in && visit.can_mail)
        .then(|| view! { <a href=FORGOT_PASSWORD target="_blank">{t!("account-forgot")}</a> });
    let password = move || {
        let password = if signs_in { current_password() } else { new_password(t!("account-new-password")) };
        (username(email), password, code_when_asked(submission, has_second_factor))
    };
    view! {
        <Form submission on_submit=submit may_be_left=true>
            <p class="wrapped">{greeting}</p>
            {(!is_signed_in).then(password)}
            <SubmitButton text=if signs_in { t!("account-link-accept") } else { t!("account-link-finish") } />
        </Form>
        {through_the_provider}
        {forgot}
    }
    .into_any()
}
