//! What each kind of provider must be told.

use serde_json::Value;

use crate::request::{Faults, Loose, Parse};
use crate::{Channel, Object, Secret};

words! {
    pub enum ProviderKind { Smtp, Capture }
}

words! {
    pub enum SmtpTls { Starttls, Implicit, None }
}

request! {
    pub struct SmtpSettings {
        pub host: String,
        pub port: u16,
        pub tls: SmtpTls,
        /// An address, with or without a name: `Academy <no-reply@example.com>`.
        pub from: String,
        pub username: Option<String> = default,
        pub password: Option<Secret> = default,
        pub reply_to: Option<String> = default,
        /// PEM, for a server whose certificate comes from the school's own authority.
        pub ca_certificate: Option<String> = default,
        pub dkim: Option<DkimSettings> = default,
    }

    /// The public key is published at `{selector}._domainkey.{domain}`.
    pub struct DkimSettings {
        pub domain: String,
        pub selector: String,
        /// RSA, as PKCS#1 or PKCS#8 PEM.
        pub private_key: Secret,
    }

    /// A sandbox: it sends nothing, and the console shows the message.
    pub struct CaptureSettings {
        pub channel: Channel,
    }
}

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "there is one for each provider")]
pub enum ProviderSettings {
    Smtp(SmtpSettings),
    Capture(CaptureSettings),
}

impl ProviderSettings {
    /// Faults are reported under `/settings`.
    pub fn parse(kind: ProviderKind, settings: Object, faults: &mut Faults) -> Self {
        fn read<T: Parse>(settings: Object, faults: &mut Faults) -> T {
            let loose = Loose::parse(Value::Object(settings));
            faults.add_all("/settings", loose.faults);
            loose.value
        }
        match kind {
            ProviderKind::Smtp => Self::Smtp(read(settings, faults)),
            ProviderKind::Capture => Self::Capture(read(settings, faults)),
        }
    }

    pub fn channel(&self) -> Channel {
        match self {
            Self::Smtp(_) => Channel::Email,
            Self::Capture(capture) => capture.channel,
        }
    }
}

impl ProviderKind {
    /// Pointers into the settings at what is write-only.
    pub fn secrets(self) -> &'static [&'static str] {
        match self {
            Self::Smtp => &["/password", "/dkim/private_key"],
            Self::Capture => &[],
        }
    }

    /// The setting that says where the secrets are sent. They are never kept across a change of it.
    pub fn destination(self) -> &'static str {
        match self {
            Self::Smtp => "host",
            Self::Capture => "channel",
        }
    }
}
