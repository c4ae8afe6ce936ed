//! The settings that several adapters have, and checks that report all errors at once.

use domain::provider::kind::{Input, Setting};
use domain::{Channel, Fault, Phrase, Secret};
use url::Url;

const SHORTEST_TOKEN: usize = 16;

#[derive(Default)]
pub(crate) struct Checks(Vec<Fault>);

impl Checks {
    pub fn refuse(&mut self, setting: &str, detail: Phrase) {
        self.0.push(Fault { pointer: format!("/settings/{setting}"), detail });
    }

    pub fn take<T>(&mut self, setting: &str, read: Result<T, Phrase>) -> Option<T> {
        read.map_err(|detail| self.refuse(setting, detail)).ok()
    }

    pub fn filled(&mut self, setting: &str, text: &str) {
        if text.trim().is_empty() {
            self.refuse(setting, Phrase::new("fault-empty"));
        }
    }

    /// Checks an id that is put into a header or a path without escaping.
    pub fn id(&mut self, setting: &str, text: &str) {
        self.filled(setting, text);
        if !is_plain(text) {
            self.refuse(setting, Phrase::new("fault-code"));
        }
    }

    /// Only this token authenticates receipts, so it must be long.
    pub fn callback_token(&mut self, token: Option<&Secret>) {
        let weak = |token: &str| token.len() < SHORTEST_TOKEN || !is_plain(token);
        if token.map(Secret::expose).is_some_and(weak) {
            let detail = Phrase::new("fault-callback-token").count("min", SHORTEST_TOKEN);
            self.refuse("callback_token", detail);
        }
    }

    pub fn base_url(&mut self, given: Option<&str>, usual: &str) -> Option<Url> {
        let url = web_address(given.unwrap_or(usual)).filter(|url| url.query().is_none());
        self.take("base_url", url.ok_or_else(|| like(usual)))
    }

    /// The schemes of an app's own links, such as `academy`.
    pub fn link_schemes(&mut self, schemes: &[String]) {
        if !schemes.iter().all(|scheme| domain::text::is_app_scheme(scheme)) {
            self.refuse("link_schemes", like("academy"));
        }
    }

    /// `built` must be `Some` if no error was recorded.
    pub fn finish<T>(self, built: Option<T>) -> Result<T, Vec<Fault>> {
        built.filter(|_| self.0.is_empty()).ok_or(self.0)
    }
}

pub(crate) fn like(example: &str) -> Phrase {
    Phrase::new("fault-text-like").with("example", example)
}

/// Rejects a password in the URL, because the URL is displayed and not stored as a secret.
pub fn web_address(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let bare = url.username().is_empty() && url.password().is_none() && url.fragment().is_none();
    (bare && matches!(url.scheme(), "http" | "https")).then_some(url)
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

pub(crate) fn base_url(path: &str) -> Setting {
    let setting = Setting::new(path, Phrase::new("providers-base-url"), Input::Text);
    setting.optional().destination().hint(Phrase::new("providers-base-url-hint"))
}

pub(crate) fn callback_token(hint: Phrase) -> Setting {
    Setting::new("callback_token", Phrase::new("providers-token"), Input::Secret).optional().hint(hint)
}

pub(crate) fn sign_name() -> Setting {
    Setting::new("sign_name", Phrase::new("providers-sign"), Input::Text).hint(Phrase::new("providers-sign-hint"))
}

pub(crate) fn link_schemes() -> Setting {
    let setting = Setting::new("link_schemes", Phrase::new("providers-link-schemes"), Input::List);
    setting.optional().hint(Phrase::new("providers-link-schemes-hint"))
}

/// For a kind that works on any external channel.
pub(crate) fn channel() -> Setting {
    let choice = |channel: &Channel| (channel.to_string(), Phrase::new(format!("channel-{channel}")));
    Setting::new(
        "channel",
        Phrase::new("console-channel"),
        Input::Choice(Channel::EXTERNAL.iter().map(choice).collect()),
    )
}
