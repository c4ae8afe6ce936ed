use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;

use crate::{Channel, Code, Locale, Patch, Period, Phrase, Time};

/// The HTTP or RabbitMQ header that names an organisation by its key.
pub const HEADER: &str = "belfry-organisation";

request! {
    /// An omitted field keeps its value. A new organisation takes the default organisation's.
    pub struct OrganisationRequest {
        /// Required for a new organisation.
        pub name: Option<String> = default,
        /// For recipients who have none.
        pub locale: Option<Locale> = default,
        /// For recipients who have none, and for the organisation's days and months.
        pub time_zone: Option<String> = default,
        /// For phone numbers without a country code, such as `CN`. `null` removes it.
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
        pub phone_region: Patch<String> = default,
        /// The languages in which it writes. Empty means any.
        pub languages: Option<Vec<Locale>> = default,
        /// How long its history is kept, at least `7d`. `null` means as long as the install's.
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<Period>))]
        pub retention: Patch<Period> = default,
        /// The most messages that it may send in a day through lent providers, by channel.
        pub daily_quotas: Option<BTreeMap<Channel, u32>> = default,
        /// While it is suspended, nothing is accepted for it, and its waiting messages are held.
        pub suspended: Option<bool> = default,
    }

    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct OrganisationFilter {
        /// A part of a key or of a name.
        pub search: Option<String> = default,
        pub limit: Option<u32> = default,
        pub cursor: Option<String> = default,
    }

    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct UsageFilter {
        /// A time, or the first day. Defaults to the start of this month.
        pub from: Option<Boundary> = default,
        /// A time that is not included, or the last day. Defaults to the end of this month.
        pub to: Option<Boundary> = default,
    }
}

/// A time, or a date in the organisation's time zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Boundary {
    Time(Time),
    Day(Date),
}
as_string!(Boundary, "2027-01-01");

impl Default for Boundary {
    fn default() -> Self {
        Self::Time(Time::default())
    }
}

impl FromStr for Boundary {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        let day = Date::strptime("%F", text).ok().filter(|day| (1970..9000).contains(&day.year()));
        day.map_or_else(|| text.parse().map(Self::Time), |day| Ok(Self::Day(day)))
    }
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => time.fmt(f),
            Self::Day(day) => day.fmt(f),
        }
    }
}

answer! {
    pub struct Organisation {
        pub key: Code,
        pub name: String,
        pub locale: Locale,
        pub time_zone: String,
        pub phone_region: Option<String>,
        pub languages: Vec<Locale>,
        pub retention: Period,
        pub daily_quotas: BTreeMap<Channel, u32>,
        pub suspended: bool,
        pub created_at: Time,
    }

    /// The messages that providers accepted for one organisation.
    pub struct Usage {
        /// The period that was counted. It begins and ends on a quarter hour.
        pub from: Time,
        pub to: Time,
        pub channels: BTreeMap<Channel, ChannelUsage>,
    }

    #[derive(Default)]
    pub struct ChannelUsage {
        /// A daily summary is one message.
        pub sent: u64,
        /// For SMS: how many parts those messages had.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub parts: Option<u64>,
        /// How many of `sent` went through a lent provider.
        pub lent: u64,
        /// For SMS: how many parts those had.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub lent_parts: Option<u64>,
        /// How many of `sent` went only to a sandbox, and so reached nobody.
        pub sandbox: u64,
    }
}
