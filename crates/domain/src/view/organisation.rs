use crate::category::Categories;
use crate::wire::organisation::Usage;
use crate::{Channel, Code, Locale};
use std::collections::BTreeMap;

answer! {
    /// What the console needs to know of the organisation that it shows.
    pub struct Place {
        pub key: Code,
        pub name: String,
        pub is_default: bool,
        /// The install has no other organisation, so the console does not mention any.
        pub is_alone: bool,
        pub suspended: bool,
        /// The inbox, and the channels that have a provider.
        pub channels: Vec<Channel>,
        /// Empty if it has not chosen.
        pub languages: Vec<Locale>,
        pub categories: Categories,
 pub scenario_names: BTreeMap<Code, String>,
 pub template_names: BTreeMap<Code, String>,
    }

    /// One line of the list of organisations.
    pub struct OrganisationSummary {
        pub key: Code,
        pub name: String,
        pub suspended: bool,
        /// Only for the install's administrators.
        pub figures: Option<Figures>,
    }

    pub struct Figures {
        pub usage: Usage,
        /// Deliveries that are due.
        pub backlog: u64,
        pub open_alerts: u64,
    }
}

impl Place {
    pub fn writes_in(&self, locale: &Locale) -> bool {
        self.languages.is_empty() || self.languages.iter().any(|own| own.primary() == locale.primary())
    }
}
