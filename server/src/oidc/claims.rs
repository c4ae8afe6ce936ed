//! Reads a user's claims, and handles the differences between providers.

use anyhow::bail;
use domain::Object;
use serde_json::Value;

use super::roles;

/// These claims all describe the email address, so they must come from the same response.
const EMAIL_CLAIMS: [&str; 3] = ["email", "email_verified", "xms_edov"];

pub struct Claims(Object);

impl Claims {
    pub fn of(verified: &impl serde::Serialize) -> serde_json::Result<Self> {
        serde_json::from_value(serde_json::to_value(verified)?).map(Self)
    }

    /// Adds the UserInfo claims that the ID token lacks.
    pub fn add(&mut self, Self(more): Self) {
        let has_email = self.email().is_some();
        for (name, value) in more {
            if !EMAIL_CLAIMS.contains(&name.as_str()) {
                self.0.entry(name).or_insert(value);
            } else if !has_email {
                self.0.insert(name, value);
            }
        }
    }

    /// Other audiences must be trusted, unless `azp` is our client. Zitadel lists its project and its other clients.
    pub fn check_audiences(&self, client_id: &str, trusted: &[String]) -> anyhow::Result<()> {
        let is_for_us = self.0.get("azp").is_some_and(|party| party == client_id);
        let audiences = roles::values_of("aud", &self.0).unwrap_or_default();
        match audiences.iter().find(|audience| *audience != client_id && !trusted.contains(audience)) {
            Some(other) if !is_for_us => {
                bail!("the ID token is also for {other:.60?}, which BELFRY_OIDC_AUDIENCES does not list")
            }
            _ => Ok(()),
        }
    }

    /// The library checks `exp`, but not this. The provider's clock may be a minute ahead.
    pub fn check_not_before(&self, now: jiff::Timestamp) -> anyhow::Result<()> {
        let is_early = self.0.get("nbf").and_then(Value::as_i64).is_some_and(|from| from > now.as_second() + 60);
        if is_early { bail!("the ID token is not valid yet") } else { Ok(()) }
    }

    pub fn email(&self) -> Option<&str> {
        self.0.get("email")?.as_str()
    }

    /// Entra ID has no `email_verified`. Its `xms_edov` claim means that the domain's owner is verified.
    pub fn is_email_verified(&self) -> bool {
        let said = self.0.get("email_verified").or(self.0.get("xms_edov"));
        said.is_some_and(|said| *said == Value::Bool(true) || matches!(said.as_str(), Some("true" | "True" | "1")))
    }

    /// Whether the provider omitted the claim because it is too long. Entra ID does this above 200 groups.
    pub fn has_too_many(&self, claim: &str) -> bool {
        let is_elsewhere = self.0.get("_claim_names").is_some_and(|names| names.get(claim).is_some());
        self.values_of(claim).is_none() && (is_elsewhere || (claim == "groups" && self.0.contains_key("hasgroups")))
    }

    /// Google has no groups, so roles may be granted by email. The address must be verified, or anyone could claim it.
    pub fn values_of(&self, claim: &str) -> Option<Vec<String>> {
        match claim {
            "email" => self.email().filter(|_| self.is_email_verified()).map(|email| vec![email.to_owned()]),
            _ => roles::values_of(claim, &self.0),
        }
    }
}
