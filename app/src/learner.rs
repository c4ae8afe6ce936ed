//! The learner's pages: plain HTML for phones. Their one small script is optional, and they load no wasm bundle.

mod course;
mod devices;
mod frame;
mod inbox;
mod item;
mod linked_item;
mod lti;
mod preferences;
mod question;
mod reach;
mod sign_in;
mod unsubscribe;

pub use course::sample_course;
use domain::Language;
use frame::Document;
pub use inbox::inbox;
pub use item::item;
use leptos::prelude::*;
pub use linked_item::linked_item;
pub use lti::lti;
pub use preferences::{preferences, read_preferences_form};
pub use question::read_answer;
pub use reach::reach;
pub use sign_in::{SignInPage, sign_in};
pub use unsubscribe::unsubscribe;

use crate::kit::Icon;

pub const INBOX: &str = "/inbox";
pub const READ_ALL: &str = "/inbox/read-all";
pub const PREFERENCES: &str = "/inbox/preferences";
pub const REACH: &str = "/inbox/reach";
pub const CALENDAR: &str = "/inbox/calendar";
pub const CALENDAR_REVOKE: &str = "/inbox/calendar/revoke";
pub const DEVICES: &str = "/inbox/devices";
pub const MANIFEST: &str = "/inbox/manifest.webmanifest";
pub const SIGN_IN: &str = "/inbox/sign-in";
pub const SIGN_OUT: &str = "/inbox/sign-out";
pub const SWITCH: &str = "/inbox/switch";
pub const WECHAT_CODE: &str = "/inbox/wechat/code";
pub const WECHAT_AUTHORIZE: &str = "/inbox/wechat/authorize";
pub const WECHAT_UNBIND: &str = "/inbox/wechat/unbind";
/// Followed by a colour's six hex digits.
pub const THEMES: &str = "/themes/";
pub const WORKER: &str = "/inbox-worker.js";
pub const WIDGET: &str = "/widget.js";

/// The page for a learner without a valid session. `sign_in` is the address of the sign-in page, if that is on.
pub fn locked_out(assets: &str, language: Language, sign_in: Option<String>) -> String {
    match sign_in {
        Some(_) => notice(assets, language, || (t!("learner-signed-out"), t!("learner-signed-out-advice")), sign_in),
        None => notice(assets, language, || (t!("learner-locked-out"), t!("learner-locked-out-advice")), None),
    }
}

pub fn not_found(assets: &str, language: Language) -> String {
    notice(assets, language, || (t!("kit-not-found"), t!("kit-not-found-advice")), None)
}

pub fn error_page(assets: &str, language: Language) -> String {
    notice(assets, language, || (t!("learner-trouble"), t!("learner-trouble-advice")), None)
}

fn notice(assets: &str, language: Language, words: fn() -> (String, String), sign_in: Option<String>) -> String {
    Document { assets, language, brand: None, script: None }.write(|| {
        let (title, advice) = words();
        let heading = title.clone();
        let sign_in = sign_in.map(|href| view! { <a class="primary" href=href>{t!("learner-sign-in-with-code")}</a> });
        let body = view! { <main class="notice">{Icon::BELL.view()}<h1>{heading}</h1><p>{advice}</p>{sign_in}</main> };
        (title, body.into_any())
    })
}
