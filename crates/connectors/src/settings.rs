//! Validates a connector's settings, and keeps its secrets out of sight.

use channels::web_address;
use domain::wire::connector::{ConnectorKind, ConnectorSettings};
use domain::{Faults, Phrase, Secret, check_name};
use serde_json::json;

const URL_CHARS: usize = 2_000;
const PREFIX_CHARS: usize = 32;

fn origin(url: &Option<String>) -> Option<url::Origin> {
    web_address(url.as_ref()?.trim()).map(|url| url.origin())
}

/// Fills in the secrets that were left out. None is kept for another host, to which it would then be sent.
pub fn keep_secrets(kind: ConnectorKind, new: &mut ConnectorSettings, old: &ConnectorSettings) {
    if kind == ConnectorKind::Icalendar {
        new.url = new.url.take().or(old.url.clone());
    }
    if origin(&new.url) == origin(&old.url) && origin(&new.token_url) == origin(&old.token_url) {
        new.token = new.token.take().or(old.token.clone());
        new.client_secret = new.client_secret.take().or(old.client_secret.clone());
    }
}

pub fn without_secrets(kind: ConnectorKind, settings: &ConnectorSettings) -> ConnectorSettings {
    let url = settings.url.clone().filter(|_| kind != ConnectorKind::Icalendar);
    ConnectorSettings { url, token: None, client_secret: None, ..settings.clone() }
}

/// Also trims what was pasted.
pub fn check_settings(kind: ConnectorKind, settings: &mut ConnectorSettings, faults: &mut Faults) {
    let ConnectorSettings { url, token_url, client_id, id_field, prefix, token, client_secret, .. } = settings;
    for text in [url, token_url, client_id, id_field, prefix] {
        *text = text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
    }
    for secret in [token, client_secret] {
        *secret =
            secret.as_ref().map(|secret| secret.expose().trim()).filter(|text| !text.is_empty()).map(Secret::from);
    }
    if let Some(rest) = settings.url.as_ref().and_then(|url| url.strip_prefix("webcal://")) {
        settings.url = Some(format!("https://{rest}"));
    }
    let mut refuse = |name: &str, fault| faults.add(format!("/settings/{name}"), fault);
    let (given, blank) = (json!(settings), json!(ConnectorSettings::default()));
    let is_given = |name: &str| given[name] != blank[name];
    let all = ConnectorKind::ALL.iter().flat_map(|kind| kind.settings());
    for name in all.filter(|name| is_given(name) && !kind.settings().any(|own| own == *name)) {
        refuse(name, Phrase::new("fault-not-for-this-kind"));
    }
    let required: &[&str] = match kind {
        ConnectorKind::Moodle | ConnectorKind::Canvas => &["url", "token"],
        ConnectorKind::Oneroster if is_given("url") || is_given("token_url") => {
            &["url", "token_url", "client_id", "client_secret"]
        }
        ConnectorKind::Oneroster => &[],
        ConnectorKind::Icalendar => &["url", "groups"],
    };
    required.iter().filter(|name| !is_given(name)).for_each(|name| refuse(name, Phrase::new("fault-required")));
    // Only a calendar's address may hold a secret in its query.
    for (name, url, has_query) in
        [("url", &settings.url, kind == ConnectorKind::Icalendar), ("token_url", &settings.token_url, true)]
    {
        let is_valid = |text: &str| {
            text.len() <= URL_CHARS && web_address(text).is_some_and(|url| has_query || url.query().is_none())
        };
        if !url.as_deref().is_none_or(is_valid) {
            refuse(name, Phrase::new("fault-text-like").with("example", "https://learn.example.com"));
        }
    }
    if settings.token.as_ref().is_some_and(|token| !token.expose().bytes().all(|byte| byte.is_ascii_graphic())) {
        refuse("token", Phrase::new("fault-token-characters"));
    }
    if settings.id_field.as_deref().is_some_and(|field| !kind.id_fields().contains(&field)) {
        refuse("id_field", Phrase::new("fault-one-of").with("words", kind.id_fields().join(", ")));
    }
    match settings.prefix.as_deref().map(|prefix| (check_name(prefix), prefix.chars().count())) {
        Some((Err(fault), _)) => refuse("prefix", fault),
        Some((_, chars)) if chars > PREFIX_CHARS => {
            refuse("prefix", Phrase::new("fault-too-long").count("max", PREFIX_CHARS))
        }
        _ => {}
    }
}
