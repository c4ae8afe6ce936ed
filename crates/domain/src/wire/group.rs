use serde::{Deserialize, Serialize};

use crate::id::PlatformId;
use crate::limits;
use crate::request::{Cursor, Parse};

request! {
    pub struct Members {
        /// Up to 200,000. An unknown id is created, unless it is being removed.
        pub recipients: MemberIds,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MemberIds(pub Vec<PlatformId>);

impl Parse for MemberIds {
    fn parse(value: serde_json::Value, at: &mut Cursor) -> Self {
        Self(at.list(value, limits::MEMBERS))
    }
}

words! {
    pub enum MembersChange { Add, Remove, Replace }
}

answer! {
    pub struct MemberCounts {
        pub key: PlatformId,
        /// After the change.
        pub members: u64,
        pub added: u64,
        pub removed: u64,
    }
}
