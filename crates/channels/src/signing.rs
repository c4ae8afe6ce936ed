//! The primitives that vendors build their signatures from.

use ring::{digest, hmac};
use subtle::ConstantTimeEq;

pub(crate) fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes.as_ref()))
}

pub(crate) fn hmac_sha256(key: impl AsRef<[u8]>, message: &str) -> hmac::Tag {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_ref()), message.as_bytes())
}

/// Compares in constant time.
pub(crate) fn same(given: &str, expected: &str) -> bool {
    given.as_bytes().ct_eq(expected.as_bytes()).into()
}

/// Signatures computed by vendors' own libraries.
#[cfg(test)]
pub(crate) fn vectors(kind: &str) -> Vec<serde_json::Value> {
    let all = include_str!("../tests/signature-vectors.json");
    let all: serde_json::Value = serde_json::from_str(all).unwrap();
    all[kind].as_array().filter(|vectors| !vectors.is_empty()).unwrap().clone()
}
