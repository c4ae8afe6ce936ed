//! Recipient tokens that the platform signs itself. HS256 is the only algorithm, whatever a token says.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use domain::id::PlatformId;
use domain::request::Loose;
use domain::{Object, Period, Phrase, Secret, Time};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha2::Sha256;

use super::tokens::LONGEST_LIFE;
use super::{unauthorized, unknown_credential};
use crate::{Engine, Result};

/// How far ahead of ours the platform's clock may run.
const SKEW: Period = Period::minutes(1);

impl Engine {
    /// Answers whom it names, and when it expires.
    pub(super) fn read_jwt(&self, token: &str) -> Result<(PlatformId, Time)> {
        let (signed, signature) = token.rsplit_once('.').ok_or_else(unknown_credential)?;
        let (header, claims) = signed.split_once('.').ok_or_else(unknown_credential)?;
        let (header, mut claims) = object(header).zip(object(claims)).ok_or_else(unknown_credential)?;
        if header.get("alg").and_then(Value::as_str) != Some("HS256") || header.contains_key("crit") {
            return Err(unauthorized(Phrase::new("problem-jwt-algorithm")));
        }
        let (catalogue, now) = (self.catalogue(), self.now());
        let signature = URL_SAFE_NO_PAD.decode(signature).unwrap_or_default();
        let signed_with = |secret: &Secret| {
            let mac = Hmac::<Sha256>::new_from_slice(secret.expose().as_bytes());
            mac.expect("HMAC takes a key of any length").chain_update(signed).verify_slice(&signature).is_ok()
        };
        if !catalogue.install.embedding.secrets(now).any(signed_with) {
            return Err(unauthorized(Phrase::new("problem-jwt-signature")));
        }

        let time =
            |name: &str| claims.get(name).map(|seconds| Some(Time::from_millis((seconds.as_f64()? * 1e3) as i64)));
        let expires_at = time("exp").flatten().filter(|at| *at <= now + LONGEST_LIFE + SKEW);
        let expires_at = expires_at.ok_or_else(|| unauthorized(Phrase::new("problem-jwt-expiry")))?;
        if expires_at <= now {
            return Err(unauthorized(Phrase::new("problem-token-expired")));
        }
        if time("nbf").is_some_and(|at| at.is_none_or(|at| at > now + SKEW)) {
            return Err(unauthorized(Phrase::new("problem-jwt-early")));
        }
        let id = Loose::<PlatformId>::parse(claims.remove("sub").unwrap_or_default()).checked();
        Ok((id.map_err(|_| unauthorized(Phrase::new("problem-jwt-subject")))?, expires_at))
    }
}

fn object(part: &str) -> Option<Object> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}
