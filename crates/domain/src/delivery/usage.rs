//! What is counted for billing.

use crate::Period;

/// Usage is summed by this period. In every time zone, a day begins on a quarter hour.
pub const STEP: Period = Period::minutes(15);

string_enum! {
    /// Whose provider accepted a message.
    pub enum Source { Own, Lent, Sandbox }
}
