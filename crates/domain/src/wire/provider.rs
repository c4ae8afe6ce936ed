use crate::id::Code;
use crate::provider::ProviderKind;
use crate::{Channel, Object, Period, Time};

request! {
    pub struct ProviderRequest {
        pub kind: ProviderKind,
        /// Lower is tried first. 1 unless given.
        pub order: Option<u16> = default,
        /// For each step of a send. 30 seconds unless given.
        pub timeout: Option<Period> = default,
        /// Sends in flight at once, on each node. 8 unless given.
        pub concurrency: Option<u16> = default,
        /// By `kind`. A secret that is left out is kept, unless the host changes; `null` clears it.
        #[cfg_attr(feature = "openapi", schema(value_type = Object))]
        pub settings: Object,
    }
}

answer! {
    pub struct Provider {
        pub name: Code,
        pub kind: ProviderKind,
        pub channel: Channel,
        /// It sends nothing.
        pub sandbox: bool,
        pub order: u16,
        pub timeout: Period,
        pub concurrency: u16,
        /// Without the secrets.
        #[cfg_attr(feature = "openapi", schema(value_type = Object))]
        pub settings: Object,
        /// The secrets that are stored, such as `password`.
        pub secrets: Vec<String>,
        pub updated_at: Time,
    }
}
