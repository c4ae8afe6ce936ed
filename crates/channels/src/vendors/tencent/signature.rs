//! TC3-HMAC-SHA256, for a POST to `/`.

use domain::Time;

use crate::signing::{hmac_sha256, sha256_hex};

const SIGNED_HEADERS: &str = "content-type;host";

pub(super) struct Request<'a> {
    pub content_type: &'a str,
    pub host: &'a str,
    pub body: &'a str,
    pub now: Time,
}

impl Request<'_> {
    pub fn authorization(&self, secret_id: &str, secret_key: &str) -> String {
        let headers = format!("content-type:{}\nhost:{}\n", self.content_type, self.host);
        let request = format!("POST\n/\n\n{headers}\n{SIGNED_HEADERS}\n{}", sha256_hex(self.body));
        // The date is in UTC, not China time.
        let now = self.now.timestamp();
        let scope = format!("{}/sms/tc3_request", now.strftime("%Y-%m-%d"));
        let key = scope
            .split('/')
            .fold(format!("TC3{secret_key}").into_bytes(), |key, step| hmac_sha256(key, step).as_ref().to_vec());
        let signed = format!("TC3-HMAC-SHA256\n{}\n{scope}\n{}", now.as_second(), sha256_hex(request));
        format!(
            "TC3-HMAC-SHA256 Credential={secret_id}/{scope}, SignedHeaders={SIGNED_HEADERS}, Signature={}",
            hex::encode(hmac_sha256(key, &signed))
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_match_the_vendors_library() {
        for vector in crate::signing::vectors("tencent_tc3") {
            let text = |pointer| vector["input"].pointer(pointer).unwrap().as_str().unwrap();
            let request = Request {
                content_type: text("/headers/Content-Type"),
                host: text("/headers/Host"),
                body: text("/body"),
                now: Time::from_millis(vector["input"]["timestamp"].as_i64().unwrap() * 1_000),
            };
            assert_eq!(
                request.authorization(text("/secret_id"), text("/secret_key")),
                vector["expected"]["authorization"]
            );
        }
    }
}
