/// The path under which Belfry serves uploaded logos.
pub const LOGOS: &str = "/logos/";
/// The default accent colour.
pub const ACCENT: [u8; 3] = [0x3b, 0x4f, 0xd8];

request! {
    /// How the school appears in mail and in the inbox.
    pub struct Brand {
        pub name: String,
        /// An `http` or `https` address that mail clients can load, or a path under [`LOGOS`].
        pub logo_url: Option<String> = default,
        /// The accent colour, as `#rrggbb`.
        pub colour: Option<String> = default,
        /// Plain text under every mail, by locale.
        pub footer: std::collections::BTreeMap<crate::Locale, String> = default,
        /// The name in each mail's `From`. Defaults to the provider's, or to `name` if the provider is lent.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub sender_name: Option<String> = default,
        /// The address to which replies go. Defaults to the provider's.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reply_to: Option<String> = default,
    }
}
