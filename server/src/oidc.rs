//! Identifies a user through an OpenID Connect provider, using the authorization code flow with PKCE.

mod claims;
mod http;
mod roles;

use anyhow::{Context, ensure};
use claims::Claims;
use clap::Args;
use domain::Secret;
use engine::ProviderClaims;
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
    /// The issuer URL, exactly as in the provider's tokens, such as https://id.example.com/realms/school
    #[arg(long, env = "BELFRY_OIDC_ISSUER", value_name = "URL", requires_all = ["oidc_client_id", "oidc_roles"])]
    #[arg(value_parser = |text: &str| IssuerUrl::new(text.to_owned()))]
    oidc_issuer: Option<IssuerUrl>,
    /// Belfry's client id at the provider
    #[arg(long, env = "BELFRY_OIDC_CLIENT_ID", value_name = "ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    /// The client secret. Omit it for a public client
    #[arg(long, env = "BELFRY_OIDC_CLIENT_SECRET", hide_env_values = true, value_name = "SECRET")]
    oidc_client_secret: Option<Secret>,
    /// Other audiences that an ID token may name, separated by commas, such as a Zitadel project's id
    #[arg(long, env = "BELFRY_OIDC_AUDIENCES", value_delimiter = ',', value_name = "IDS")]
    oidc_audiences: Vec<String>,
    /// The scopes to request in addition to openid, separated by commas
    #[arg(
        long,
        env = "BELFRY_OIDC_SCOPES",
        default_value = "email,profile",
        value_delimiter = ',',
        value_name = "SCOPES"
    )]
    oidc_scopes: Vec<String>,
    /// The claim that lists a user's groups or roles. Use dots for nested claims, as in realm_access.roles
    #[arg(long, env = "BELFRY_OIDC_ROLES_CLAIM", default_value = "groups", value_name = "CLAIM")]
    oidc_roles_claim: String,
    /// Maps the claim's values to roles, such as it-staff=admin,registry=operator,north-office=north/office
    #[arg(long, env = "BELFRY_OIDC_ROLES", value_delimiter = ',', value_name = "VALUE=ROLE")]
    oidc_roles: Vec<Grant>,
}

pub struct Oidc {
    issuer: IssuerUrl,
    settings: OidcSettings,
    http: http::Client,
}

/// The values that the browser keeps in a cookie while the user signs in at the provider.
#[derive(Serialize, Deserialize)]
pub struct PendingSignIn {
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
    /// Returns the provider's sign-in URL. The provider then redirects the browser to `callback`.
    pub async fn begin(&self, callback: String) -> anyhow::Result<(Url, PendingSignIn)> {
        let (client, (challenge, verifier)) = (self.client(callback).await?, PkceCodeChallenge::new_random_sha256());
        let request =
            client.authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random);
        let scopes = self.settings.oidc_scopes.iter().flat_map(|scopes| scopes.split_whitespace());
        let scopes = scopes.filter(|scope| *scope != "openid").map(|scope| Scope::new(scope.to_owned()));
        let (url, state, nonce) = request.add_scopes(scopes).set_pkce_challenge(challenge).url();
        Ok((url, PendingSignIn { state, nonce, verifier }))
    }

    /// Exchanges the authorization code for the user's verified claims.
    pub async fn finish(
        &self,
        callback: String,
        pending: PendingSignIn,
        state: &str,
        code: String,
    ) -> anyhow::Result<ProviderClaims> {
        ensure!(pending.state.secret() == state, "the response is for a sign-in that this browser did not begin");
        let client = self.client(callback).await?;
        let exchange = client.exchange_code(AuthorizationCode::new(code))?.set_pkce_verifier(pending.verifier);
        let tokens = exchange.request_async(&self.http).await?;
        let id_token: IdToken = tokens.id_token().context("the provider gave no ID token")?.to_string().parse()?;
        // The other audiences are checked below, where the token's `azp` is known.
        let verifier = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
        let token = id_token.into_claims(&verifier, &pending.nonce)?;
        let OidcSettings { oidc_client_id, oidc_audiences, oidc_roles_claim: roles_claim, oidc_roles, .. } =
            &self.settings;
        let mut claims = Claims::of(&token)?;
        claims.check_not_before(jiff::Timestamp::now())?;
        claims.check_audiences(oidc_client_id.as_deref().unwrap_or_default(), oidc_audiences)?;

        // Some providers put only the subject in the ID token, and return the other claims from the UserInfo endpoint.
        let too_many_groups = claims.has_too_many(roles_claim);
        if (claims.email().is_none() || (claims.values_of(roles_claim).is_none() && !too_many_groups))
            && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(token.subject().clone()))
        {
            let more = request.request_async::<OtherClaims, _, CoreGenderClaim>(&self.http).await?;
            claims.add(Claims::of(&more)?);
        }
        let values = claims.values_of(roles_claim);
        if values.is_none() {
            tracing::warn!(claim = roles_claim, too_many_groups, "the identity provider did not give the roles' claim");
        }
        Ok(ProviderClaims {
            issuer: self.issuer.to_string(),
            subject: token.subject().to_string(),
            email: claims.email().map(str::to_owned),
            email_verified: claims.is_email_verified(),
            roles: (!too_many_groups).then(|| roles::granted(oidc_roles, &values.unwrap_or_default())),
        })
    }

    /// Fetches the provider's metadata and keys on every call. Sign-ins are rare, and a cache could be out of date.
    async fn client(&self, callback: String) -> anyhow::Result<Client> {
        let described = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http).await?;
        let id = ClientId::new(self.settings.oidc_client_id.clone().unwrap_or_default());
        let secret =
            self.settings.oidc_client_secret.as_ref().map(|secret| ClientSecret::new(secret.expose().to_owned()));
        Ok(CoreClient::from_provider_metadata(described, id, secret).set_redirect_uri(RedirectUrl::new(callback)?))
    }
}
