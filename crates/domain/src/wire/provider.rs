use crate::{Channel, Code, Object, Period, Time};

request! {
    pub struct ProviderRequest {
        #[cfg_attr(feature = "openapi", schema(example = "smtp"))]
        pub kind: String,
        /// Fills in the omitted fields that are the same for every account of a mail service, such as `microsoft365`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub preset: Option<String> = default,
        /// Providers with a lower `order` are tried first. Defaults to 1.
        pub order: Option<u16> = default,
        /// The share of messages among providers with the same `order`. Defaults to 1.
        pub weight: Option<u16> = default,
        /// For a channel that sends to phone numbers: the countries, such as `CN`, that this provider sends to. Empty means all.
        pub regions: Vec<String> = default,
        pub rate: Option<Rate> = default,
        /// Messages per day, in its organisation's time zone. `bulk` traffic cannot use the last fifth.
        pub daily_quota: Option<u32> = default,
        /// The timeout for each step of a send. Defaults to 30 seconds.
        pub timeout: Option<Period> = default,
        /// The most concurrent sends on each node. Defaults to 8.
        pub concurrency: Option<u16> = default,
        /// Lends it to every organisation that has no provider of its own on the channel. Only for `default`.
        pub shared: bool = default,
        /// The fields depend on `kind`. An omitted secret is kept, unless the host changes; `null` clears it.
        #[cfg_attr(feature = "openapi", schema(value_type = Object))]
        pub settings: Object,
    }

    /// At most `limit` messages in any period of length `per`, across all nodes.
    #[derive(Copy)]
    pub struct Rate {
        pub limit: u32,
        pub per: Period,
    }
}

answer! {
    pub struct Provider {
        pub name: Code,
        pub kind: String,
        pub channel: Channel,
        /// A sandbox provider sends nothing.
        pub sandbox: bool,
        pub order: u16,
        pub weight: u16,
        pub regions: Vec<String>,
        pub rate: Option<Rate>,
        pub daily_quota: Option<u32>,
        pub timeout: Period,
        pub concurrency: u16,
        pub shared: bool,
        /// It is lent by `default`, so it cannot be changed here, and its settings and limits are not shown.
        pub inherited: bool,
        /// Without the secrets.
        #[cfg_attr(feature = "openapi", schema(value_type = Object))]
        pub settings: Object,
        /// The names of the stored secrets, such as `password`.
        pub secrets: Vec<String>,
        /// The URL to which the vendor should send receipts and events, if it sends any.
        pub callback_url: Option<String>,
        pub updated_at: Time,
    }

    pub struct ConnectionTest {
        pub works: bool,
        /// Why the test failed, translated according to `Accept-Language`.
        pub error: Option<String>,
    }
}
