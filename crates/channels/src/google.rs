//! Access tokens for a Google service account, which FCM and Gmail both take.

use domain::{Phrase, Secret, Time};
use ring::signature::RsaKeyPair;
use serde::Deserialize;
use serde_json::json;

use crate::http::Api;
use crate::token::{Token, request_oauth_token};
use crate::{Context, Reply, jwt, web_address};

pub(crate) struct ServiceAccount {
    file: KeyFile,
    key: RsaKeyPair,
    api: Api,
}

#[derive(Deserialize)]
struct KeyFile {
    project_id: String,
    private_key_id: Option<String>,
    private_key: Secret,
    client_email: String,
    token_uri: String,
}

impl ServiceAccount {
    /// `key_file` is the JSON that Google's console gives.
    pub fn read(key_file: &Secret, context: Context<'_>) -> Result<Self, Phrase> {
        let read = || {
            let file: KeyFile = serde_json::from_str(key_file.expose().trim_start_matches('\u{feff}')).ok()?;
            let api = Api::of(web_address(&file.token_uri)?, context, [""; 0]);
            Some(Self { key: jwt::rsa_key(file.private_key.expose())?, file, api })
        };
        read().ok_or_else(|| Phrase::new("fault-google-key"))
    }

    pub fn project(&self) -> &str {
        &self.file.project_id
    }

    /// With `user`, the token acts as that person.
    pub async fn token(&self, scope: &str, user: Option<&str>, now: Time) -> Result<Token, Reply> {
        let (file, issued) = (&self.file, now.timestamp().as_second());
        let mut claims = json!({"iss": file.client_email, "aud": file.token_uri, "scope": scope, "iat": issued, "exp": issued + 3_600});
        if let Some(user) = user {
            claims["sub"] = user.into();
        }
        let assertion = jwt::rs256(&self.key, file.private_key_id.as_deref(), &claims);
        let form = [("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &assertion)];
        request_oauth_token(&self.api, "", &form, now).await
    }
}
