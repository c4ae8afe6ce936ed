//! The accounts that send on a channel.

mod field;
mod form;
mod kinds;
mod list;

use domain::wire::provider::Rate;
pub use form::{existing, new};
pub use list::list;

pub const PATH: &str = "/console/providers";
const NEW: &str = "/console/providers/new";

pub fn rate_in_words(rate: Rate) -> String {
    t!("providers-rate-of", per = rate.per, #limit = rate.limit)
}
