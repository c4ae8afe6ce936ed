use serde_json::Value;

use crate::scenario::Scenario;
use crate::{Code, Cursor, Parse, Time};

/// A scenario from a response can be sent back as it is: `code`, `author`, `updated_at` and `inherited` are ignored.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScenarioRequest {
    /// The revision that this change is based on, or 0 if the scenario must be new. If it is not the current revision,
    /// the response is 409. If omitted, any existing scenario is replaced.
    pub revision: Option<u32>,
    #[serde(flatten)]
    pub scenario: Scenario,
}

impl Parse for ScenarioRequest {
    fn parse(value: Value, at: &mut Cursor) -> Self {
        let Some(mut fields) = at.fields(value) else { return Self::default() };
        for answered_only in ["code", "author", "updated_at", "inherited"] {
            fields.optional::<Value>(answered_only);
        }
        Self { revision: fields.optional("revision"), scenario: fields.the_rest() }
    }
}

answer! {
    pub struct ScenarioRevision {
        pub code: Code,
        /// Increases with each change. The highest revision is the current one.
        pub revision: u32,
        /// A staff member's mail address, or the name of an API key.
        pub author: String,
        pub updated_at: Time,
        /// It is `default`'s. Saving it gives this organisation its own.
        pub inherited: bool,
        #[serde(flatten)]
        pub scenario: Scenario,
    }
}
