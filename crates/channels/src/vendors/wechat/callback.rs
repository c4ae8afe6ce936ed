//! Authenticates WeChat's requests.
//!
//! In plain mode the signature does not cover the body, so the only protection against reuse is that each signature
//! is accepted once. For that reason, an account with an AES key never accepts plain mode.

use aes::Aes256;
use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use cbc::cipher::block_padding::NoPadding;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit};

use domain::{Period, Phrase, Secret, Time};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde::Deserialize;

use super::event::{read_forwarded_wechat_event, read_xml};
use crate::setting::Checks;
use crate::signing::same;
use crate::{Callback, CallbackRequest, Nonce, Refusal};

/// WeChat stops retrying within 15 seconds. The rest allows for clock skew.
const FRESH_FOR: Period = Period::minutes(5);

/// The unused bits in the last character of an AES key are random.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

pub(super) struct CallbackVerifier {
    app_id: String,
    token: Secret,
    key: Option<[u8; 32]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Sealed {
    encrypt: String,
}

impl CallbackVerifier {
    pub fn new(settings: &super::Settings, checks: &mut Checks) -> Option<Self> {
        let key = settings.aes_key.as_ref().and_then(|text| {
            let bytes = BASE64.decode(format!("{}=", text.expose())).unwrap_or_default();
            checks.take("aes_key", bytes.try_into().map_err(|_| Phrase::new("fault-aes-key")))
        });
        if settings.aes_key.is_some() && settings.callback_token.is_none() {
            checks.refuse("callback_token", Phrase::new("fault-required"));
        }
        let token = settings.callback_token.clone()?;
        checks.filled("callback_token", token.expose());
        Some(Self { app_id: settings.app_id.clone(), token, key })
    }

    pub fn verify_and_parse(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        let answer = |nonce, answer, event| Callback {
            events: Vec::from_iter(event),
            nonce: Some(nonce),
            answer,
            content_type: "text/plain; charset=utf-8",
        };
        if request.method == "GET" {
            let nonce = self.verify(request, "signature", "")?;
            return Ok(answer(nonce, request.parameter("echostr").ok_or(Refusal::Malformed)?, None));
        }
        let (nonce, xml) = match &self.key {
            None => (self.verify(request, "signature", "")?, request.body.to_vec()),
            Some(key) => {
                // Verify the URL's signature first, so that unauthenticated XML is never parsed.
                self.verify(request, "signature", "")?;
                let Sealed { encrypt } = read_xml(request.body).map_err(|_| Refusal::Forged)?;
                let nonce = self.verify(request, "msg_signature", &encrypt)?;
                (nonce, self.open(key, &encrypt).ok_or(Refusal::Malformed)?)
            }
        };
        Ok(answer(nonce, "success".to_owned(), read_forwarded_wechat_event(&xml)?))
    }

    fn verify(&self, request: &CallbackRequest<'_>, name: &str, sealed: &str) -> Result<Nonce, Refusal> {
        let parameter = |name| request.parameter(name).ok_or(Refusal::Forged);
        let (timestamp, nonce) = (parameter("timestamp")?, parameter("nonce")?);
        let mut parts = [self.token.expose(), &timestamp, &nonce, sealed];
        parts.sort_unstable();
        let signature = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, parts.concat().as_bytes()));
        if !same(&parameter(name)?, &signature) {
            return Err(Refusal::Forged);
        }
        let seconds: u32 = timestamp.parse().map_err(|_| Refusal::Malformed)?;
        let signed_at = Time::from_millis(i64::from(seconds) * 1_000);
        if !(signed_at - FRESH_FOR..signed_at + FRESH_FOR).contains(&request.now) {
            return Err(Refusal::Stale);
        }
        // The key is the signature: the parts are joined without a separator, so different nonces can share one.
        Ok(Nonce { key: signature, expires_at: signed_at + FRESH_FOR })
    }

    /// The plaintext is 16 random bytes, a length, the message, the app id, and padding to a multiple of 32 bytes.
    fn open(&self, key: &[u8; 32], sealed: &str) -> Option<Vec<u8>> {
        let mut bytes = BASE64.decode(sealed).ok()?;
        let cipher = cbc::Decryptor::<Aes256>::new_from_slices(key, &key[..16]).ok()?;
        let padded = cipher.decrypt_padded::<NoPadding>(&mut bytes).ok()?;
        let end = padded.len().checked_sub(usize::from(*padded.last()?))?;
        let (length, rest) = padded.get(16..end)?.split_first_chunk()?;
        let (message, app_id) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        (app_id == self.app_id.as_bytes()).then(|| message.to_vec())
    }
}
