//! Checks `X-Twilio-Signature`: an HMAC over the URL, then the form's fields in order of name.

use base64::prelude::{BASE64_STANDARD, Engine};

use ring::hmac::{self, HMAC_SHA1_FOR_LEGACY_USE_ONLY, HMAC_SHA256, Key};
use url::{Position, Url, form_urlencoded};

use crate::CallbackRequest;

pub(super) fn is_valid(request: &CallbackRequest<'_>, settings: &super::Settings) -> bool {
    let given = request.header("X-Twilio-Signature").and_then(|text| BASE64_STANDARD.decode(text).ok());
    let secret = match request.header("X-Twilio-Webhooks-Signature-Settings") {
        Some(_) => settings.callback_key.as_ref(),
        None => Some(&settings.auth_token),
    };
    let (Some(given), Some(secret), Ok(url)) = (given, secret, Url::parse(request.url)) else {
        return false;
    };
    let algorithm = if given.len() == 32 { HMAC_SHA256 } else { HMAC_SHA1_FOR_LEGACY_USE_ONLY };
    let key = Key::new(algorithm, secret.expose().as_bytes());

    let mut fields: Vec<_> = form_urlencoded::parse(request.body).collect();
    fields.sort();
    let fields: String = fields.into_iter().flat_map(<[_; 2]>::from).collect();
    let mark = if request.query.is_empty() { "" } else { "?" };
    // Twilio signs some URLs with their port and some without.
    let port = url.port_or_known_default().map(|port| format!(":{port}"));
    [String::new(), port.unwrap_or_default()].iter().any(|port| {
        let (origin, path, query) = (&url[..Position::AfterHost], url.path(), request.query);
        let signed = format!("{origin}{port}{path}{mark}{query}{fields}");
        hmac::verify(&key, signed.as_bytes(), &given).is_ok()
    })
}
