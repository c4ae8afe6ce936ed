//! Turns the values of a claim into roles.

use std::str::FromStr;

use domain::{Code, Object};
use engine::ProviderRole;
use serde_json::Value;

/// In a grant's value, it stands for any organisation's key.
const ANY: &str = "{organisation}";

/// A user whose claim contains this value gets this role.
#[derive(Clone)]
pub struct Grant(String, ProviderRole);

impl FromStr for Grant {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (value, given) = text.rsplit_once('=')?;
            let (key, role) =
                given.trim().split_once('/').map_or((None, given.trim()), |(key, role)| (Some(key), role));
            let is_sound = key.is_none_or(|key| key.parse::<Code>().is_ok() && !value.contains(ANY));
            is_sound.then_some(Self(
                value.trim().into(),
                ProviderRole { organisation: key.map(str::to_owned), role: role.parse().ok()? },
            ))
        };
        read().ok_or(
            "it must be VALUE=ROLE or VALUE=ORGANISATION/ROLE, where ROLE is admin, operator, approver, support, office or teacher",
        )
    }
}

impl Grant {
    /// Email addresses are compared case-insensitively.
    fn role_for(&self, value: &str) -> Option<ProviderRole> {
        let Self(wanted, given) = self;
        let Some((before, after)) = wanted.split_once(ANY) else {
            return (wanted == value || (wanted.contains('@') && wanted.eq_ignore_ascii_case(value)))
                .then(|| given.clone());
        };
        let key = value.strip_prefix(before)?.strip_suffix(after)?;
        Some(ProviderRole { organisation: Some(key.to_owned()), role: given.role })
    }
}

/// Returns a claim's values. The claim is a list, a string, or an object whose keys are the values (as in Zitadel).
/// `name` is first looked up as a whole, because it may be a URL, and then as a dotted path.
pub fn values_of(name: &str, claims: &Object) -> Option<Vec<String>> {
    let nested = || name.split_once('.').and_then(|(first, rest)| values_of(rest, claims.get(first)?.as_object()?));
    match claims.get(name) {
        Some(Value::Array(values)) => Some(values.iter().filter_map(Value::as_str).map(str::to_owned).collect()),
        Some(Value::String(value)) => Some(vec![value.clone()]),
        Some(Value::Object(values)) => Some(values.keys().cloned().collect()),
        _ => nested(),
    }
}

pub fn granted(grants: &[Grant], values: &[String]) -> Vec<ProviderRole> {
    grants.iter().flat_map(|grant| values.iter().filter_map(|value| grant.role_for(value))).collect()
}

#[cfg(test)]
mod tests {
    use domain::Role;

    use super::*;

    #[test]
    fn only_the_values_that_are_granted_give_roles() {
        let claims =
            serde_json::json!({"groups": ["it", "admin"], "realm": {"roles": ["desk"]}, "https://a.example/r": "desk"});
        let grants = ["it=operator", " it = approver", "desk=support"].map(|grant| grant.parse().unwrap());
        let roles = |claim| values_of(claim, claims.as_object().unwrap()).map(|values| granted(&grants, &values));
        let roles = |claim| roles(claim).map(|all| Vec::from_iter(all.into_iter().map(|one| one.role)));
        assert_eq!(roles("groups"), Some(vec![Role::Operator, Role::Approver]));
        assert_eq!(roles("realm.roles"), Some(vec![Role::Support]));
        assert_eq!(roles("https://a.example/r"), Some(vec![Role::Support]));
        assert_eq!(roles("realm.groups"), None);
        assert!("it=root".parse::<Grant>().is_err());
    }

    #[test]
    fn a_grant_names_its_organisation_or_takes_it_from_the_value() {
        let grants =
            ["it=admin", "head=north/admin", "school:{organisation}:teachers=teacher"].map(|one| one.parse().unwrap());
        let values = ["it", "head", "school:south:teachers", "school:teachers"].map(str::to_owned);
        let role = |key: Option<&str>, role| ProviderRole { organisation: key.map(str::to_owned), role };
        let expected = [role(None, Role::Admin), role(Some("north"), Role::Admin), role(Some("south"), Role::Teacher)];
        assert_eq!(granted(&grants, &values), expected);
        assert!(["x=/admin", "x-{organisation}=north/admin"].iter().all(|one| one.parse::<Grant>().is_err()));
    }
}
