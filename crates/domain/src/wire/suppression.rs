use crate::{SuppressionId, Time};

string_enum! {
    pub enum BounceKind {
        /// The address does not exist.
        Hard,
        /// This mail did not arrive, but later mail may.
        Soft,
        /// The reader marked the mail as spam.
        Complaint,
    }
}

string_enum! {
    pub enum SuppressionCause {
        /// A mail server permanently rejected the address while Belfry was sending.
        Refused,
        Bounced,
        Complained,
        /// The phone's owner texted STOP.
        Stopped,
    }
}

request! {
    /// A report from a mail service about a mail that it had accepted.
    pub struct Bounce {
        pub email: String,
        /// Defaults to `hard`.
        pub kind: BounceKind = default,
        /// The mail's Message-ID. With it, a delivery that bounced becomes `failed`.
        pub provider_message_id: Option<String> = default,
        /// The receiving server's error message.
        pub detail: Option<String> = default,
    }

    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct SuppressionFilter {
        /// A full address.
        pub email: Option<String> = default,
        pub limit: Option<u32> = default,
        pub cursor: Option<SuppressionId> = default,
    }
}

answer! {
    /// An address that gets no mail until the suppression is removed.
    pub struct Suppression {
        pub id: SuppressionId,
        /// Masked. For the cause `stopped` it is a phone number.
        pub email: String,
        pub cause: SuppressionCause,
        pub detail: Option<String>,
        pub created_at: Time,
    }
}
