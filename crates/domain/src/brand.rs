request! {
    /// How the school appears in mail and in the inbox.
    pub struct Brand {
        pub name: String,
        /// An `http` or `https` address that mail clients can load.
        pub logo_url: Option<String> = default,
        /// The accent, as `#rrggbb`.
        pub colour: Option<String> = default,
        /// Plain text under every mail, by locale.
        pub footer: std::collections::BTreeMap<crate::Locale, String> = default,
    }
}
