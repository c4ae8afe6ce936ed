//! Belfry's own words, in English and Chinese: a Fluent catalogue per area under `locales/`.
//!
//! Write a key out in full inside `Phrase::new` or `t!`, where the test of the catalogues finds it.
//! The words of an enum go through [`Label`].

mod label;

use std::borrow::Cow;
use std::collections::HashMap;

use domain::phrase::Argument;
use domain::wire::error::{FaultDetails, ProblemDetails};
use domain::{Language, Phrase, Problem};
use fluent_templates::fluent_bundle::FluentValue;
use fluent_templates::{LanguageIdentifier, Loader, langid};
pub use label::{Label, every_label};

fluent_templates::static_loader! {
    static CATALOGUES = {
        locales: "./locales",
        fallback_language: "en",
        customise: |bundle| bundle.set_use_isolating(false),
    };
}

/// Words a phrase. One that no catalogue has, as after a downgrade, is shown as its code.
pub fn say(language: Language, phrase: &Phrase) -> String {
    let tag: LanguageIdentifier = match language {
        Language::English => langid!("en"),
        Language::Chinese => langid!("zh-CN"),
    };
    let value = |argument: &Argument| match argument {
        Argument::Count(count) => FluentValue::from(*count),
        Argument::Text(text) => FluentValue::from(text.clone()),
        Argument::Phrase(inner) => FluentValue::from(say(language, inner)),
    };
    let args: HashMap<Cow<'static, str>, FluentValue<'_>> =
        phrase.args.iter().map(|(name, argument)| (name.clone(), value(argument))).collect();
    CATALOGUES.try_lookup_with_args(&tag, &phrase.code, &args).unwrap_or_else(|| phrase.code.to_string())
}

pub fn explain(language: Language, problem: &Problem) -> ProblemDetails {
    let faults = problem.faults.iter();
    ProblemDetails {
        title: say(language, &problem.code.label()),
        status: problem.code.http_status(),
        code: problem.code,
        detail: say(language, &problem.detail),
        errors: faults
            .map(|fault| FaultDetails { pointer: fault.pointer.clone(), detail: say(language, &fault.detail) })
            .collect(),
    }
}
