use serde_json::Value;

use super::recipient::{Recipient, RecipientChange};
use crate::{Channel, Cursor, Parse, PlatformId};

request! {
    pub struct GuardianList {
        /// Replaces the learner's guardians. A link that staff removed is not restored.
        pub guardians: Vec<GuardianEntry>,
    }
}

answer! {
    /// Any recipient fields given here also update the stored recipient.
    #[derive(Default)]
    pub struct GuardianEntry {
        pub id: PlatformId,
        /// Such as `mother` or `manager`.
        pub relation: Option<String>,
        #[serde(flatten)]
        pub change: RecipientChange,
    }

    /// Addresses are masked.
    pub struct Guardian {
        #[serde(flatten)]
        pub recipient: Recipient,
        pub relation: Option<String>,
        /// The channels on which the learner has the same address.
        pub shares: Vec<Channel>,
    }
}

impl Parse for GuardianEntry {
    fn parse(value: Value, at: &mut Cursor) -> Self {
        let Some(mut fields) = at.fields(value) else { return Self::default() };
        Self { id: fields.required("id"), relation: fields.optional("relation"), change: fields.the_rest() }
    }
}
