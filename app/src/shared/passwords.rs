use domain::limits;
use domain::view::access::SignIn;

use crate::prelude::*;

/// Tells a password manager whose password the form holds.
pub fn username(email: String) -> AnyView {
    view! { <input hidden readonly autocomplete="username" value=email /> }.into_any()
}

pub fn new_password(label: String) -> AnyView {
    view! {
        <TextField
            name="password"
            label
            hint=t!("console-password-hint", #min = *limits::PASSWORD_CHARS.start())
            kind="password"
            autocomplete="new-password"
            required=true
        />
    }
    .into_any()
}

pub fn current_password() -> AnyView {
    view! { <TextField name="password" label=t!("console-password") kind="password" autocomplete="current-password" required=true /> }.into_any()
}

pub fn code_field() -> AnyView {
    view! { <TextField name="code" label=t!("account-code") hint=t!("account-code-hint") autocomplete="one-time-code" /> }.into_any()
}

/// Hidden until the server asks for a code, because most accounts have no second factor.
pub fn code_when_asked(submission: Submission, from_the_start: bool) -> AnyView {
    let is_shown = Memo::new(move |before| submission.fault_of("code").is_some() || *before.unwrap_or(&from_the_start));
    view! { <div hidden=move || !is_shown.get()>{code_field()}</div> }.into_any()
}

pub fn read_sign_in(fields: &Fields) -> SignIn {
    SignIn { password: fields.text("password").into(), code: fields.text("code").into() }
}
