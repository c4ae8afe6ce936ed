//! Records a failure to render as an attempt.

use domain::alert::Cause;
use domain::provider::Outcome;
use domain::{DeliveryId, Phrase, Time};
use render::RenderError;
use store::deliveries::AttemptRow;
use store::events::EventRow;

use crate::{Incident, Purpose, Vault};

/// Returns the failed attempt and the incident for a delivery that could not be rendered.
pub(crate) fn render_failure(
    vault: &Vault,
    event: &EventRow,
    delivery: DeliveryId,
    number: u32,
    error: RenderError,
    now: Time,
) -> (AttemptRow, Incident) {
    tracing::warn!(%delivery, field = error.pointer, "a template could not be rendered");
    let detail = Phrase::new("attempt-render-failed").with("field", error.pointer).nest("cause", error.detail);
    let attempt = AttemptRow {
        delivery,
        number,
        at: now,
        provider: None,
        sandbox: false,
        outcome: Outcome::TemplateMisconfigured,
        provider_message_id: None,
        sealed_error: Some(vault.seal(Purpose::AttemptError, &detail)),
        duration_ms: 0,
        sealed_address: None,
    };
    (
        attempt,
        Incident {
            organisation: event.organisation,
            cause: Cause::RenderFailed { channel: delivery.channel, template: event.template.clone() },
            detail,
        },
    )
}
