//! The tool's side of LTI 1.3: dynamic registration, and the checks of a launch.

use domain::wire::connector::ConnectorKind;
use domain::{Object, Period, Phrase, Time};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::canvas::{Api, Id};
use crate::model::SourceId;
use crate::web::unexpected;
use crate::{Failure, Result, Source};

const CLAIM: &str = "https://purl.imsglobal.org/spec/lti/claim/";
const CONFIGURATION: &str = "https://purl.imsglobal.org/spec/lti-tool-configuration";
const LAUNCH: &str = "LtiResourceLinkRequest";
/// How far the platform's clock may be from ours.
const SKEW: Period = Period::minutes(1);

/// A platform that may launch the inbox.
#[derive(Clone, Serialize, Deserialize)]
pub struct Registration {
    issuer: String,
    client_id: String,
    /// Canvas may not name one. Its users are then still found only through the connector's own account.
    deployment_id: Option<String>,
    authorization_endpoint: String,
    jwks_uri: String,
}

/// Belfry's name and addresses, as the platform is told them.
pub struct Tool {
    pub name: String,
    pub login: String,
    pub launch: String,
    pub keys: String,
}

fn web_address(text: &str) -> Result<Url> {
    channels::web_address(text).ok_or_else(unexpected)
}

fn refused(check: &str) -> Failure {
    Phrase::new("lti-launch-refused").with("check", check).into()
}

impl Source {
    async fn get<T: DeserializeOwned>(&self, url: &str, bearer: Option<&str>) -> Result<T> {
        let url = web_address(url)?;
        let request = |client: &reqwest::Client| {
            bearer.into_iter().fold(client.get(url.clone()), |get, token| get.bearer_auth(token))
        };
        self.web(&url)?.send(request).await?.success()?.json()
    }

    /// The arguments are those with which the platform opened the registration's page.
    pub async fn register(&self, openid_configuration: &str, token: Option<&str>, tool: &Tool) -> Result<Registration> {
        #[derive(Deserialize)]
        struct Platform {
            issuer: String,
            authorization_endpoint: String,
            registration_endpoint: String,
            jwks_uri: String,
        }
        // Another Moodle's user ids would open the inboxes of this one's learners.
        let (is_moodle, own) = (self.kind == ConnectorKind::Moodle, self.url()?);
        let other_site = || Failure::from(Phrase::new("lti-other-site").with("site", self.site()));
        if is_moodle && web_address(openid_configuration)?.origin() != own.origin() {
            return Err(other_site());
        }
        let Platform { issuer, authorization_endpoint, registration_endpoint, jwks_uri } =
            self.get(openid_configuration, token).await?;
        if is_moodle && web_address(&issuer)?.as_str().trim_end_matches('/') != own.as_str().trim_end_matches('/') {
            return Err(other_site());
        }
        web_address(&authorization_endpoint)?;
        let placements =
            json!([{"type": LAUNCH, "label": tool.name, "placements": ["course_navigation", "user_navigation"]}]);
        let body = json!({
            "application_type": "web", "grant_types": ["implicit", "client_credentials"], "response_types": ["id_token"],
            "initiate_login_uri": tool.login, "redirect_uris": [tool.launch], "client_name": tool.name, "jwks_uri": tool.keys,
            "token_endpoint_auth_method": "private_key_jwt", "scope": "",
            CONFIGURATION: {
                "domain": web_address(&tool.launch)?.authority(), "target_link_uri": tool.launch, "claims": ["iss", "sub"],
                "messages": if is_moodle { json!([]) } else { placements },
            },
        });
        let url = web_address(&registration_endpoint)?;
        let request = |client: &reqwest::Client| {
            token.into_iter().fold(client.post(url.clone()).json(&body), |post, token| post.bearer_auth(token))
        };
        let answer: Value = self.web(&url)?.send(request).await?.success()?.json()?;
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let (client_id, deployment_id) =
            (text(&answer["client_id"]).ok_or_else(unexpected)?, text(&answer[CONFIGURATION]["deployment_id"]));
        Ok(Registration {
            issuer,
            client_id,
            deployment_id: deployment_id.filter(|_| is_moodle),
            authorization_endpoint,
            jwks_uri,
        })
    }

    /// Checks a launch's `id_token`, and returns its user's id in the source. Custom parameters prove nothing.
    pub async fn launched_by(
        &self,
        platform: &Registration,
        id_token: &str,
        nonce: &str,
        now: Time,
    ) -> Result<SourceId> {
        #[derive(Deserialize)]
        struct Keys {
            keys: Vec<Value>,
        }
        #[derive(Deserialize)]
        struct User {
            id: Id,
        }
        let kid =
            jsonwebtoken::decode_header(id_token).ok().and_then(|header| header.kid).ok_or_else(|| refused("kid"))?;
        let Keys { keys } = self.get(&platform.jwks_uri, None).await?;
        let key =
            keys.into_iter().find(|key| key["kid"] == *kid).and_then(|key| serde_json::from_value::<Jwk>(key).ok());
        let key = key.and_then(|key| DecodingKey::from_jwk(&key).ok()).ok_or_else(|| refused("kid"))?;
        // The library would check the times against the machine's clock, and not the database's.
        let mut validation = Validation::new(Algorithm::RS256);
        (validation.validate_exp, validation.validate_aud) = (false, false);
        let claims = Value::Object(
            jsonwebtoken::decode::<Object>(id_token, &key, &validation).map_err(|_| refused("signature"))?.claims,
        );
        let (own, client) = (|name: &str| &claims[format!("{CLAIM}{name}")], json!(platform.client_id));
        let time = |name: &str| claims[name].as_f64().map(|seconds| Time::from_millis((seconds * 1e3) as i64));
        let audiences = claims["aud"].as_array().map_or(std::slice::from_ref(&claims["aud"]), Vec::as_slice);
        let subject = claims["sub"]
            .as_str()
            .filter(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'));
        let checks = [
            ("iss", claims["iss"] == *platform.issuer),
            (
                "aud",
                audiences.contains(&client)
                    && (claims["azp"] == client || (claims["azp"].is_null() && audiences.len() == 1)),
            ),
            ("exp", time("exp").is_some_and(|at| at > now - SKEW)),
            ("iat", time("iat").is_some_and(|at| at < now + SKEW)),
            ("nbf", time("nbf").is_none_or(|at| at < now + SKEW)),
            ("nonce", claims["nonce"] == nonce),
            (
                "deployment_id",
                own("deployment_id")
                    .as_str()
                    .is_some_and(|id| platform.deployment_id.as_deref().is_none_or(|known| known == id)),
            ),
            ("version", own("version") == "1.3.0"),
            ("message_type", own("message_type") == LAUNCH),
        ];
        if let Some((check, _)) = checks.into_iter().find(|(_, holds)| !holds) {
            return Err(refused(check));
        }
        let subject = subject.ok_or_else(|| refused("sub"))?;
        Ok(match self.kind {
            ConnectorKind::Canvas => {
                Api::new(self)?.get::<User>(&format!("/users/lti_1_3_id:{subject}"), "Users - view list").await?.id.0
            }
            _ => subject.into(),
        })
    }
}

impl Registration {
    /// Where a login sends the browser. `login` holds the parameters that the platform sent.
    pub fn authorization_url(&self, login: &[(String, String)], launch: &str, state: &str, nonce: &str) -> Result<Url> {
        let given = |name: &str| login.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str());
        if given("iss") != Some(&self.issuer) || given("client_id").is_some_and(|id| id != self.client_id) {
            return Err(refused("iss"));
        }
        let mut url = web_address(&self.authorization_endpoint)?;
        url.query_pairs_mut()
            .extend_pairs([
                ("scope", "openid"),
                ("response_type", "id_token"),
                ("response_mode", "form_post"),
                ("prompt", "none"),
            ])
            .extend_pairs([
                ("client_id", &*self.client_id),
                ("redirect_uri", launch),
                ("state", state),
                ("nonce", nonce),
            ])
            .extend_pairs(["login_hint", "lti_message_hint"].into_iter().filter_map(|name| Some((name, given(name)?))));
        Ok(url)
    }
}
