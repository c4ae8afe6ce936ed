use domain::Secret;
use leptos::prelude::*;
use leptos::server_fn::codec::Json;

use super::entrance::Entrance;
use super::way_back;
use crate::api::Refusal;
use crate::kit::{Fields, Form, Query, Submission, SubmitButton, TextField, browser};

#[server(prefix = "/console/api", endpoint = "sign-in", input = Json)]
async fn sign_in(email: String, password: Secret) -> Result<(), Refusal> {
    crate::api::reply(|visitor| async move {
        visitor.admit(visitor.engine.sign_in(&email, &password, visitor.address).await?).await
    })
    .await
}

pub fn screen() -> AnyView {
    let (query, submission) = (Query::here(), Submission::default());
    let submit = move |fields: Fields| {
        let call = sign_in(fields.text("email"), fields.text("password").into());
        submission.run(call, move |()| browser::open(way_back(query.get_untracked().get("back"))));
    };
    view! {
        <Entrance title=t!("console-sign-in") about=t!("console-sign-in-about")>
            <Form submission on_submit=submit>
                <TextField
                    name="email"
                    label=t!("console-email")
                    kind="email"
                    autocomplete="username"
                    required=true
                    autofocus=true
                />
                <TextField
                    name="password"
                    label=t!("console-password")
                    kind="password"
                    autocomplete="current-password"
                    required=true
                />
                <SubmitButton text=t!("console-sign-in") />
            </Form>
        </Entrance>
    }
    .into_any()
}
