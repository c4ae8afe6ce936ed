//! The settings of a mail provider, and those that are known for the common services.

use domain::provider::kind::{Input, Kind, Preset, Setting};
use domain::{Channel, Phrase, Secret};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::setting::base_url;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    pub host: String,
    pub port: u16,
    pub tls: Tls,
    pub from: String,
    pub username: Option<String>,
    pub password: Option<Secret>,
    pub reply_to: Option<String>,
    pub attachment_megabytes: Option<u16>,
    pub ca_certificate: Option<String>,
    pub microsoft: Option<Microsoft>,
    pub google_key: Option<Secret>,
    pub dkim: Option<Dkim>,
    pub imap: Option<Imap>,
    pub sns: Option<Sns>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Tls {
    #[default]
    Starttls,
    Implicit,
    None,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Microsoft {
    pub tenant_id: String,
    pub client_id: String,
    pub client_secret: Secret,
    pub base_url: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Dkim {
    pub domain: String,
    pub selector: String,
    pub private_key: Secret,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Imap {
    pub host: String,
    pub port: Option<u16>,
    pub tls: Option<Tls>,
    pub folder: Option<String>,
    pub username: Option<String>,
    pub password: Option<Secret>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Sns {
    pub topic_arn: String,
    pub base_url: Option<String>,
}

pub(super) fn describe() -> Kind {
    let (label, about) = (Phrase::new("provider-kind-smtp"), Phrase::new("providers-about-smtp"));
    let kind = Kind::new("smtp", label, about, Some(Channel::Email), account())
        .section(Phrase::new("mail-oauth"), Phrase::new("mail-oauth-about"), oauth())
        .section(Phrase::new("mail-bounces"), Phrase::new("mail-bounces-about"), bounces())
        .section(Phrase::new("providers-dkim"), Phrase::new("providers-dkim-about"), dkim());
    Kind { presets: presets(), ..kind.called_back(Phrase::new("mail-callback")) }
}

fn text(path: &str, label: Phrase) -> Setting {
    Setting::new(path, label, Input::Text)
}

fn password(path: &str, username: &str) -> Setting {
    Setting::new(path, Phrase::new("console-password"), Input::Secret).optional().goes_with(username)
}

fn tls(path: &str, labels: [Phrase; 3]) -> Setting {
    let choices = ["starttls", "implicit", "none"].map(str::to_owned).into_iter().zip(labels);
    Setting::new(path, Phrase::new("providers-tls"), Input::Choice(choices.collect()))
}

fn account() -> Vec<Setting> {
    let size = Setting::new("attachment_megabytes", Phrase::new("mail-attachments"), Input::Number);
    let authority = Setting::new("ca_certificate", Phrase::new("providers-authority"), Input::Lines);
    vec![
        text("host", Phrase::new("providers-host")).destination(),
        Setting::new("port", Phrase::new("providers-port"), Input::Number),
        tls("tls", [Phrase::new("smtp-tls-starttls"), Phrase::new("smtp-tls-implicit"), Phrase::new("smtp-tls-none")]),
        text("from", Phrase::new("providers-from")).hint(Phrase::new("providers-from-hint")),
        text("username", Phrase::new("providers-username")).optional(),
        password("password", "username").hint(Phrase::new("providers-password-hint")),
        text("reply_to", Phrase::new("providers-reply-to")).optional(),
        size.optional().hint(Phrase::new("mail-attachments-hint")),
        authority.optional().hint(Phrase::new("providers-authority-hint")),
    ]
}

fn oauth() -> Vec<Setting> {
    let google = Setting::new("google_key", Phrase::new("google-key"), Input::SecretLines);
    vec![
        text("microsoft/tenant_id", Phrase::new("microsoft-tenant")),
        text("microsoft/client_id", Phrase::new("microsoft-client")),
        Setting::new("microsoft/client_secret", Phrase::new("microsoft-secret"), Input::Secret),
        Setting { label: Phrase::new("microsoft-url"), ..base_url("microsoft/base_url") },
        google.optional().goes_with("username").hint(Phrase::new("mail-google-key-hint")),
    ]
}

fn bounces() -> Vec<Setting> {
    let unless_given = |value| Phrase::new("providers-unless-given").with("value", value);
    let labels = [Phrase::new("imap-tls-starttls"), Phrase::new("imap-tls-implicit"), Phrase::new("smtp-tls-none")];
    vec![
        text("imap/host", Phrase::new("imap-host")).destination().hint(Phrase::new("imap-host-hint")),
        Setting::new("imap/port", Phrase::new("imap-port"), Input::Number).optional().hint(unless_given("993")),
        Setting { label: Phrase::new("imap-tls"), ..tls("imap/tls", labels) }
            .optional()
            .hint(Phrase::new("imap-tls-hint")),
        text("imap/folder", Phrase::new("imap-folder")).optional().hint(unless_given("INBOX")),
        text("imap/username", Phrase::new("imap-username")).optional().hint(Phrase::new("imap-username-hint")),
        Setting { label: Phrase::new("imap-password"), ..password("imap/password", "imap/username") },
        text("sns/topic_arn", Phrase::new("sns-topic")).hint(Phrase::new("sns-topic-hint")),
        Setting { label: Phrase::new("sns-url"), ..base_url("sns/base_url") },
    ]
}

fn dkim() -> Vec<Setting> {
    let key = Setting::new("dkim/private_key", Phrase::new("providers-dkim-key"), Input::SecretLines);
    vec![
        text("dkim/domain", Phrase::new("providers-dkim-domain")),
        text("dkim/selector", Phrase::new("providers-dkim-selector")),
        key.hint(Phrase::new("providers-dkim-key-hint")),
    ]
}

/// Base64 adds 37% to a file, so Google's limit of 25 MB holds 18. The Chinese services set each account's daily limit
/// themselves and change it, so they get only a slow pace.
fn presets() -> Vec<Preset> {
    let preset = |name: &str, (label, about), (host, port, megabytes): (&str, u16, u16), mut request: Value| {
        let tls = if port == 465 { "implicit" } else { "starttls" };
        request["settings"] = json!({"host": host, "port": port, "tls": tls, "attachment_megabytes": megabytes});
        Preset { name: name.to_owned(), label, about, request }
    };
    let slow = || json!({"concurrency": 2, "rate": {"limit": 20, "per": "1m"}});
    vec![
        preset(
            "microsoft365",
            (Phrase::new("preset-microsoft"), Phrase::new("preset-microsoft-about")),
            ("smtp.office365.com", 587, 20),
            json!({"concurrency": 3, "rate": {"limit": 30, "per": "1m"}, "daily_quota": 10_000}),
        ),
        preset(
            "google_workspace",
            (Phrase::new("preset-google"), Phrase::new("preset-google-about")),
            ("smtp.gmail.com", 587, 18),
            json!({"daily_quota": 2_000}),
        ),
        preset(
            "amazon_ses",
            (Phrase::new("preset-ses"), Phrase::new("preset-ses-about")),
            ("email-smtp.us-east-1.amazonaws.com", 587, 20),
            json!({"rate": {"limit": 14, "per": "1s"}, "daily_quota": 50_000}),
        ),
        preset(
            "qq",
            (Phrase::new("preset-qq"), Phrase::new("preset-qq-about")),
            ("smtp.exmail.qq.com", 465, 20),
            slow(),
        ),
        preset(
            "netease",
            (Phrase::new("preset-netease"), Phrase::new("preset-netease-about")),
            ("smtp.qiye.163.com", 465, 20),
            slow(),
        ),
        preset(
            "aliyun",
            (Phrase::new("preset-aliyun"), Phrase::new("preset-aliyun-about")),
            ("smtp.qiye.aliyun.com", 465, 10),
            slow(),
        ),
    ]
}
