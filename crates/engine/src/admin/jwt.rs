//! Recipient tokens that the platform signs itself. Only HS256 is accepted, whatever the token's header says.

use super::authentication::named_or_default;
use domain::{Loose, Object, OrganisationId, Period, Phrase, PlatformId, Secret, Time};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};

use super::tokens::LONGEST_LIFE;
use crate::catalogue::Catalogue;
use crate::{Clock, Result, unauthorized};

/// How far the platform's clock may be ahead of ours.
const SKEW: Period = Period::minutes(1);

const ORGANISATION_CLAIM: &str = "belfry_organisation";

/// Returns the organisation, the recipient's id and the token's expiry time.
pub(super) fn read_jwt(
    catalogue: &Catalogue,
    clock: &Clock,
    token: &str,
    named: Option<&str>,
) -> Result<(OrganisationId, PlatformId, Time)> {
    // The claim is not verified yet. It only chooses the secret with which the token must have been signed.
    let unverified: Object = jsonwebtoken::dangerous::insecure_decode_claims(token).unwrap_or_default();
    let key = unverified.get(ORGANISATION_CLAIM).map(|key| key.as_str().unwrap_or_default()).or(named);
    let wrong_signature = || unauthorized(Phrase::new("problem-jwt-signature"));
    let organisation = catalogue.of(named_or_default(catalogue, key).map_err(|_| wrong_signature())?);

    // The library would check the times against the machine's clock, and not the database's.
    let mut validation = Validation::new(Algorithm::HS256);
    (validation.validate_exp, validation.validate_aud) = (false, false);
    validation.required_spec_claims.clear();
    let decode = |secret: &Secret| {
        jsonwebtoken::decode::<Object>(token, &DecodingKey::from_secret(secret.expose().as_bytes())?, &validation)
    };
    let now = clock.now();
    let mut tries = organisation.settings.embedding.secrets(now).map(decode);
    let mut claims =
        match tries.find(|tried| !matches!(tried, Err(error) if *error.kind() == ErrorKind::InvalidSignature)) {
            Some(Ok(token)) if token.header.crit.is_none() => token.claims,
            Some(_) => return Err(unauthorized(Phrase::new("problem-jwt-algorithm"))),
            None => return Err(wrong_signature()),
        };

    let time = |name: &str| claims.get(name).map(|seconds| Some(Time::from_millis((seconds.as_f64()? * 1e3) as i64)));
    let expires_at = time("exp").flatten().filter(|at| *at <= now + LONGEST_LIFE + SKEW);
    let expires_at = expires_at.ok_or_else(|| unauthorized(Phrase::new("problem-jwt-expiry")))?;
    if expires_at <= now {
        return Err(unauthorized(Phrase::new("problem-token-expired")));
    }
    if time("nbf").is_some_and(|at| at.is_none_or(|at| at > now + SKEW)) {
        return Err(unauthorized(Phrase::new("problem-jwt-early")));
    }
    let id = Loose::<PlatformId>::parse(claims.remove("sub").unwrap_or_default()).checked();
    Ok((organisation.id(), id.map_err(|_| unauthorized(Phrase::new("problem-jwt-subject")))?, expires_at))
}
