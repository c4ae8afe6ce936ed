//! What happens to a delivery after it is made.

mod inbox_writer;
mod settle;

use domain::id::DeliveryId;
use domain::provider::Outcome;
use domain::{Phrase, Time};
pub(crate) use inbox_writer::InboxWriter;
use render::RenderError;
pub(crate) use settle::{Changes, Next};
use store::deliveries::AttemptRow;

use crate::vault::{Purpose, Vault};

/// The attempt that says why a delivery's words could not be made.
pub(crate) fn render_failure(
    vault: &Vault,
    delivery: DeliveryId,
    number: u32,
    error: RenderError,
    now: Time,
) -> AttemptRow {
    tracing::warn!(%delivery, field = error.pointer, "a template could not be rendered");
    let error = Phrase::new("attempt-render-failed").with("field", error.pointer).nest("cause", error.detail);
    AttemptRow {
        delivery,
        number,
        at: now,
        provider: None,
        sandbox: false,
        outcome: Outcome::TemplateMisconfigured,
        provider_message_id: None,
        sealed_error: Some(vault.seal(Purpose::AttemptError, &error)),
        duration_ms: 0,
    }
}
