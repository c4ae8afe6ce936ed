use leptos::prelude::*;
use leptos_router::hooks::use_location;
use serde::{Deserialize, Serialize};

/// Query string parameters, in the form that `Loose::from_query` takes. The router's map would decode values twice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Query(pub Vec<(String, String)>);

impl Query {
    /// Returns the current URL's query, and updates when the URL changes.
    pub fn here() -> Memo<Self> {
        let search = use_location().search;
        Memo::new(move |_| Self::parse(&search.read()).with(super::ORGANISATION, ""))
    }

    pub fn parse(search: &str) -> Self {
        let pairs = form_urlencoded::parse(search.trim_start_matches('?').as_bytes());
        Self(pairs.into_owned().filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn of(pairs: &[(&str, &str)]) -> Self {
        pairs.iter().fold(Self::default(), |query, (name, value)| query.with(name, value))
    }

    /// Returns an empty string if the parameter is absent.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// An empty value removes the parameter.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.0.retain(|(key, _)| key != name);
        if !value.is_empty() {
            self.0.push((name.to_owned(), value.to_owned()));
        }
        self
    }

    pub fn at(&self, path: &str) -> String {
        if self.0.is_empty() {
            return path.to_owned();
        }
        let search = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish();
        format!("{path}?{search}")
    }
}
