//! "Why didn't I get it?": the search, the answer, and what mends it.

mod case;
mod learner;
mod object;
mod remedies;
mod search;

pub use learner::learner;
pub use object::object;
pub use remedies::{follow, remedies};
pub use search::search;

use crate::kit::Query;

pub const PATH: &str = "/console/support";
const LEARNER: &str = "/console/explain";
const OBJECT: &str = "/console/object";

/// A `biz_type` and a `biz_id`.
type Object<'a> = (&'a str, &'a str);

fn about((biz_type, biz_id): Object<'_>) -> Query {
    Query::of(&[("biz_type", biz_type), ("biz_id", biz_id)])
}

/// Without an object it explains their latest message.
pub fn learner_path(recipient: &str, object: Option<Object<'_>>) -> String {
    about(object.unwrap_or_default()).with("recipient", recipient).at(LEARNER)
}

pub fn object_path(object: Object<'_>) -> String {
    about(object).at(OBJECT)
}
