//! How Belfry logs in to a mail server: with a password, or with an OAuth token (XOAUTH2).

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::{Phrase, Secret, Time};

use super::settings::Settings;
use crate::google::ServiceAccount;
use crate::http::Api;
use crate::reply::Redactor;
use crate::setting::{Checks, like};
use crate::token::{Refused, Token, TokenCache, request_oauth_token};
use crate::{Context, Reply, web_address};

pub(super) struct Login {
    username: String,
    proof: Proof,
    tokens: TokenCache,
}

enum Proof {
    Password(Secret),
    Microsoft { api: Box<Api>, path: String, client_id: String, secret: Secret },
    Google(Box<ServiceAccount>),
}

/// What one connection logs in with.
pub(super) struct Credential<'a> {
    pub username: &'a str,
    pub secret: String,
    pub is_token: bool,
}

impl Login {
    /// `None` if the settings have no login, or a faulty one.
    pub fn of(settings: &Settings, context: Context<'_>, checks: &mut Checks) -> Option<Self> {
        let Settings { username, password, microsoft, google_key, .. } = settings;
        let proof = match (microsoft, google_key, password) {
            (Some(_), Some(_), _) => return checks.take("google_key", Err(Phrase::new("fault-one-oauth"))),
            (Some(app), ..) => {
                checks.id("microsoft/tenant_id", &app.tenant_id);
                checks.id("microsoft/client_id", &app.client_id);
                checks.filled("microsoft/client_secret", app.client_secret.expose());
                let usual = "https://login.microsoftonline.com";
                let base = web_address(app.base_url.as_deref().unwrap_or(usual)).ok_or_else(|| like(usual));
                Proof::Microsoft {
                    api: Api::of(checks.take("microsoft/base_url", base)?, context, [app.client_secret.expose()])
                        .into(),
                    path: format!("/{}/oauth2/v2.0/token", app.tenant_id),
                    client_id: app.client_id.clone(),
                    secret: app.client_secret.clone(),
                }
            }
            (_, Some(key), _) => Proof::Google(checks.take("google_key", ServiceAccount::read(key, context))?.into()),
            (.., Some(password)) => Proof::Password(password.clone()),
            _ => return username.as_ref().and_then(|_| checks.take("password", Err(Phrase::new("fault-required")))),
        };
        let username = checks.take("username", username.clone().ok_or(Phrase::new("fault-required")))?;
        Some(Self { username, proof, tokens: TokenCache::default() })
    }

    pub fn with_password(username: String, password: Secret) -> Self {
        Self { username, proof: Proof::Password(password), tokens: TokenCache::default() }
    }

    /// Calls `connect`, and once more with a new token if the server rejects the first.
    pub async fn open<'a, T, F>(&'a self, now: Time, connect: impl Fn(Credential<'a>) -> F) -> Result<T, Reply>
    where
        F: Future<Output = Result<T, Refused>>,
    {
        let with = |secret, is_token| connect(Credential { username: &self.username, secret, is_token });
        match &self.proof {
            Proof::Password(password) => with(password.expose().to_owned(), false)
                .await
                .map_err(|(Refused::Token(reply) | Refused::Other(reply))| reply),
            _ => self.tokens.call(now, || self.fetch_token(now), |token| with(token, true)).await,
        }
    }

    async fn fetch_token(&self, now: Time) -> Result<Token, Reply> {
        match &self.proof {
            Proof::Microsoft { api, path, client_id, secret } => {
                let form = [
                    ("grant_type", "client_credentials"),
                    ("client_id", client_id),
                    ("client_secret", secret.expose()),
                    ("scope", "https://outlook.office365.com/.default"),
                ];
                request_oauth_token(api, path, &form, now).await
            }
            Proof::Google(account) => account.token("https://mail.google.com/", Some(&self.username), now).await,
            Proof::Password(_) => unreachable!("a password needs no token"),
        }
    }
}

impl Credential<'_> {
    /// The client's message in the mechanism XOAUTH2 or PLAIN, before base64.
    pub fn message(&self) -> String {
        let Self { username, secret, is_token } = self;
        if *is_token {
            format!("user={username}\x01auth=Bearer {secret}\x01\x01")
        } else {
            format!("\0{username}\0{secret}")
        }
    }

    /// Hides the secret in each form in which a server may quote it.
    pub fn redactor(&self) -> Redactor {
        Redactor::new([
            BASE64_STANDARD.encode(self.message()),
            BASE64_STANDARD.encode(&self.secret),
            self.secret.clone(),
        ])
    }
}
