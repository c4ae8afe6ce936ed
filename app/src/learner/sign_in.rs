use domain::brand::Brand;
use domain::{Language, Problem};
use leptos::prelude::*;

use super::frame::{Document, school};
use crate::paths::Query;
use crate::words::say;

pub struct SignInPage {
    pub brand: Brand,
    pub language: Language,
    /// The page's own address, to which its forms post.
    pub path: String,
    /// What was typed. With a `challenge`, the page asks for the code.
    pub form: Query,
    pub problem: Option<Problem>,
}

pub fn sign_in(assets: &str, SignInPage { brand, language, path, form, problem }: SignInPage) -> String {
    Document { assets, language, brand: Some(&brand), script: None }.write(|| {
        let fault = problem.as_ref().and_then(|problem| problem.faults.first());
        let error = problem.as_ref().map(|problem| match fault {
            Some(fault) if fault.pointer == "/address" => t!("learner-address-fault", fault = say(&fault.detail)),
            Some(fault) => say(&fault.detail),
            None => say(&problem.detail),
        });
        let asks_for_code =
            !form.get("challenge").is_empty() && fault.is_none_or(|fault| fault.pointer != "/challenge");
        let fields = if asks_for_code { code_fields(&form, path.clone()) } else { address_fields(&form) };
        let body = view! {
            {school(&brand, ().into_any())}
            <main>
                <div class="heading"><h1>{t!("learner-sign-in")}</h1></div>
                {error.map(|text| view! { <p class="news bad" role="alert">{text}</p> })}
                <form class="card sign-in" method="post" action=path>{fields}</form>
            </main>
        };
        (format!("{} · {}", t!("learner-sign-in"), brand.name), body.into_any())
    })
}

fn address_fields(form: &Query) -> AnyView {
    view! {
        <label for="address">{t!("learner-address")}</label>
        <input id="address" name="address" value=form.get("address").to_owned() autocomplete="username" autocapitalize="none"
            spellcheck="false" inputmode="email" required autofocus />
        <p class="hint">{t!("learner-address-hint")}</p>
        <button class="primary">{t!("learner-send-code")}</button>
    }
    .into_any()
}

fn code_fields(form: &Query, start_again: String) -> AnyView {
    view! {
        <input type="hidden" name="challenge" value=form.get("challenge").to_owned() />
        <label for="code">{t!("learner-code")}</label>
        <input id="code" name="code" autocomplete="one-time-code" inputmode="numeric" required autofocus />
        <p class="hint">{t!("learner-code-hint")}</p>
        <label class="line">
            <span>{t!("learner-remember")}<small>{t!("learner-remember-hint")}</small></span>
            <input type="checkbox" name="remember" checked=!form.get("remember").is_empty() />
        </label>
        <button class="primary">{t!("learner-sign-in")}</button>
        <a href=start_again>{t!("learner-new-code")}</a>
    }
    .into_any()
}
