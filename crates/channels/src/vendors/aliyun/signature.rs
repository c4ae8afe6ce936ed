//! ACS3-HMAC-SHA256, for a POST to `/` with an empty body.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::signing::{hmac_sha256, sha256_hex};

/// Form encoding differs on the space, `*` and `~`, and would give another signature.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) fn canonical_query(query: &BTreeMap<&str, &str>) -> String {
    let pair = |(name, value): (_, &&str)| format!("{name}={}", utf8_percent_encode(value, ESCAPED));
    query.iter().map(pair).collect::<Vec<_>>().join("&")
}

/// Header names must be in lower case.
pub(super) fn authorization(key_id: &str, secret: &str, query: &str, headers: &BTreeMap<&str, &str>) -> String {
    let lines: String = headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
    let names = Vec::from_iter(headers.keys().copied()).join(";");
    let request = sha256_hex(format!("POST\n/\n{query}\n{lines}\n{names}\n{}", sha256_hex("")));
    let signature = hex::encode(hmac_sha256(secret, &format!("ACS3-HMAC-SHA256\n{request}")));
    format!("ACS3-HMAC-SHA256 Credential={key_id},SignedHeaders={names},Signature={signature}")
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[test]
    fn signatures_match_the_vendors_library() {
        for vector in crate::signing::vectors("aliyun_acs3") {
            let text = |name| vector["input"][name].as_str().unwrap();
            let map = |name| BTreeMap::deserialize(&vector["input"][name]).unwrap();
            let query = canonical_query(&map("query"));
            assert_eq!(query, vector["expected"]["canonical_query"]);
            assert_eq!(
                authorization(text("access_key_id"), text("access_key_secret"), &query, &map("headers")),
                vector["expected"]["authorization"]
            );
        }
    }
}
