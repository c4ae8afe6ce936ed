//! Asks an OpenID Connect provider who somebody is, by the authorization code flow with PKCE.

mod http;
mod roles;

use anyhow::{Context, ensure};
use clap::Args;
use domain::Secret;
use engine::access::Vouched;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm,
    CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope,
    TokenResponse,
};
use roles::Grant;
use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Args, Clone)]
#[command(next_help_heading = "Staff sign-in by OpenID Connect")]
pub struct OidcSettings {
    /// The provider, exactly as its tokens name it, such as https://id.example.com/realms/school
    #[arg(long, env = "BELFRY_OIDC_ISSUER", value_name = "URL", requires_all = ["oidc_client_id", "oidc_roles"])]
    #[arg(value_parser = |text: &str| IssuerUrl::new(text.to_owned()))]
    oidc_issuer: Option<IssuerUrl>,
    /// Belfry's id at the provider
    #[arg(long, env = "BELFRY_OIDC_CLIENT_ID", value_name = "ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    /// Its secret, unless it is a public client
    #[arg(long, env = "BELFRY_OIDC_CLIENT_SECRET", hide_env_values = true, value_name = "SECRET")]
    oidc_client_secret: Option<Secret>,
    /// What to ask for besides openid, with commas between
    #[arg(
        long,
        env = "BELFRY_OIDC_SCOPES",
        default_value = "email,profile",
        value_delimiter = ',',
        value_name = "SCOPES"
    )]
    oidc_scopes: Vec<String>,
    /// The claim that lists somebody's groups or roles. Dots lead into objects, as in realm_access.roles
    #[arg(long, env = "BELFRY_OIDC_ROLES_CLAIM", default_value = "groups", value_name = "CLAIM")]
    oidc_roles_claim: String,
    /// Which of its values give which role, such as it-staff=admin,registry=operator,registry=support
    #[arg(long, env = "BELFRY_OIDC_ROLES", value_delimiter = ',', value_name = "VALUE=ROLE")]
    oidc_roles: Vec<Grant>,
}

pub struct Oidc {
    issuer: IssuerUrl,
    settings: OidcSettings,
    http: http::Client,
}

/// What the browser keeps while it is away at the provider.
#[derive(Serialize, Deserialize)]
pub struct Errand {
    state: CsrfToken,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    all: domain::Object,
}

impl AdditionalClaims for OtherClaims {}

type IdToken =
    openidconnect::IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;
type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

impl OidcSettings {
    pub fn provider(&self) -> Option<Oidc> {
        Some(Oidc { issuer: self.oidc_issuer.clone()?, settings: self.clone(), http: http::Client::default() })
    }
}

impl Oidc {
    /// Answers where to send the browser. The provider sends it back to `callback`.
    pub async fn begin(&self, callback: String) -> anyhow::Result<(Url, Errand)> {
        let (client, (challenge, verifier)) = (self.client(callback).await?, PkceCodeChallenge::new_random_sha256());
        let request =
            client.authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random);
        let scopes = self.settings.oidc_scopes.iter().flat_map(|scopes| scopes.split_whitespace());
        let scopes = scopes.filter(|scope| *scope != "openid").map(|scope| Scope::new(scope.to_owned()));
        let (url, state, nonce) = request.add_scopes(scopes).set_pkce_challenge(challenge).url();
        Ok((url, Errand { state, nonce, verifier }))
    }

    /// Trades the code that the browser brought back for the provider's word.
    pub async fn finish(&self, callback: String, errand: Errand, state: &str, code: String) -> anyhow::Result<Vouched> {
        ensure!(errand.state.secret() == state, "the answer is to a sign-in that this browser did not begin");
        let client = self.client(callback).await?;
        let exchange = client.exchange_code(AuthorizationCode::new(code))?.set_pkce_verifier(errand.verifier);
        let tokens = exchange.request_async(&self.http).await?;
        let id_token: IdToken = tokens.id_token().context("the provider gave no ID token")?.to_string().parse()?;
        let claims = id_token.into_claims(&client.id_token_verifier(), &errand.nonce)?;

        let mut email = claims.email().map(|email| (email.to_string(), claims.email_verified()));
        let mut values = roles::values_of(&self.settings.oidc_roles_claim, &claims.additional_claims().all);
        // A provider may keep every claim but the subject for this endpoint.
        if (email.is_none() || values.is_none())
            && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))
        {
            let more = request.request_async::<OtherClaims, _, CoreGenderClaim>(&self.http).await?;
            email = email.or(more.email().map(|email| (email.to_string(), more.email_verified())));
            values = values.or(roles::values_of(&self.settings.oidc_roles_claim, &more.additional_claims().all));
        }
        if values.is_none() {
            tracing::warn!(
                claim = self.settings.oidc_roles_claim,
                "the identity provider did not give the roles' claim"
            );
        }
        let (email, verified) = email.unzip();
        Ok(Vouched {
            issuer: self.issuer.to_string(),
            subject: claims.subject().to_string(),
            email,
            email_verified: verified == Some(Some(true)),
            roles: roles::granted(&self.settings.oidc_roles, &values.unwrap_or_default()),
        })
    }

    /// Reads the provider's description and keys anew. Sign-ins are rare, and so nothing can be stale.
    async fn client(&self, callback: String) -> anyhow::Result<Client> {
        let described = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http).await?;
        let id = ClientId::new(self.settings.oidc_client_id.clone().unwrap_or_default());
        let secret =
            self.settings.oidc_client_secret.as_ref().map(|secret| ClientSecret::new(secret.expose().to_owned()));
        Ok(CoreClient::from_provider_metadata(described, id, secret).set_redirect_uri(RedirectUrl::new(callback)?))
    }
}
