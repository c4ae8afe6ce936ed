use crate::brand::Brand;
use crate::{Locale, Period};

request! {
    /// What is chosen at set-up, and may be changed later.
    pub struct Choices {
        pub locale: Locale,
        pub time_zone: String,
        /// Such as `CN`, or empty for none.
        pub phone_region: String,
        pub self_approval: bool,
        /// Empty for any language.
        pub languages: Vec<Locale> = default,
        /// `None` for as long as the install's.
        pub retention: Option<Period> = default,
        pub requires_second_factor: bool = default,
    }
}

string_enum! {
    /// One of the [`Choices`].
    pub enum Setting { Locale, TimeZone, PhoneRegion, SelfApproval, Languages, Retention, RequiresSecondFactor }
}

impl Setting {
    /// The environment variable that overrides this setting.
    pub fn variable(self) -> String {
        format!("BELFRY_{}", self.as_str().to_ascii_uppercase())
    }
}

string_enum! {
    /// In the order in which a new administrator does them.
    pub enum FirstStep { Provider, Roster, Sent, Alerts, Key, Event }
}

answer! {
    pub struct FirstSteps {
        pub done: Vec<FirstStep>,
        /// A command that posts an event which sends mail to the viewer.
        pub curl: String,
    }

    pub struct SettingsPage {
        pub in_force: Choices,
        /// The settings fixed when this node started. They cannot be changed in the console.
        pub fixed: Vec<Setting>,
        pub time_zones: Vec<String>,
    }

    pub struct EmbeddingPage {
        pub public_url: String,
        /// The sites whose pages may call the inbox's routes.
        pub origins: Vec<String>,
        /// When the secret that signs JWTs was made, if there is one.
        pub secret_since: Option<crate::Time>,
        /// When the previous secret stops working.
        pub previous_until: Option<crate::Time>,
    }

    pub struct BrandPage {
        pub brand: Brand,
        /// It is the default organisation's, until one is saved here.
        pub inherited: bool,
        /// Belfry's public address, set only if other machines cannot reach it and so cannot load an uploaded logo.
        pub local_address: Option<String>,
    }
}
