//! Stores the events that deadlines create.

use domain::wire::event::{EventRequest, Occasion};
use domain::{Object, Time};
use store::deadlines::{DeadlineRow, DeadlineRowId, NoticeKind};
use store::expansions::AudienceSpec;
use store::{Json, Transaction};

use crate::catalogue::Catalogue;
use crate::delivery::{Audience, PinnedEvent, Target, fan_out};
use crate::{Lanes, Purpose, Result, Vault};

pub(super) enum Addressees {
    /// Guardians are already among them. Their tasks are created immediately.
    Known(Vec<Target>),
    /// The expander selects the members who should get the event.
    AudienceSpec(AudienceSpec, DeadlineRowId, NoticeKind),
}

/// Builds the request for an event about the deadline time `at`.
pub(super) fn own_request(vault: &Vault, deadline: &DeadlineRow, occasion: String, at: Time) -> Result<EventRequest> {
    let mut variables: Object = vault.unseal(Purpose::Variables, &deadline.sealed_variables)?;
    variables.insert("at".to_owned(), at.to_string().into());
    Ok(EventRequest {
        scenario: deadline.scenario.clone(),
        biz_type: Some(deadline.biz_type.clone()),
        biz_id: Some(deadline.biz_id.clone()),
        occasion: Some(Occasion(occasion)),
        variables,
        channels: deadline.channels.clone().map(|Json(channels)| channels),
        deliver_to: deadline.deliver_to,
        expires_at: Some(at),
        ..EventRequest::default()
    })
}

pub(super) async fn add_own_events(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    mut events: Vec<(PinnedEvent, Addressees)>,
    now: Time,
) -> Result<Lanes> {
    if events.is_empty() {
        return Ok(Lanes::default());
    }
    let ids = store::events::draw_ids(tx, events.len()).await?;
    for ((event, addressees), id) in events.iter_mut().zip(ids) {
        event.row.id = id;
        if event.is_notice() && *event.row.template != *render::DEADLINE_OVERDUE {
            // A unique occasion makes every change send a notice, even a change back to an earlier time.
            event.row.occasion = format!("{}-{id}", event.row.occasion);
        }
        if let Addressees::Known(targets) = addressees {
            event.row.reached = targets.len() as u32;
        }
    }
    store::events::add(tx, &events.iter().map(|(event, _)| &event.row).collect::<Vec<_>>()).await?;

    let mut audiences = Vec::new();
    for (event, addressees) in &events {
        match addressees {
            Addressees::Known(targets) => audiences.push(Audience::new(event, targets.clone())),
            Addressees::AudienceSpec(audience_spec, deadline, notice_kind) => {
                Audience::new(event, Vec::new())
                    .expand_later(tx, audience_spec, Some((*deadline, *notice_kind)), now)
                    .await?;
            }
        }
    }
    let (tallies, lanes) = fan_out(vault, catalogue, tx, &audiences, now).await?;
    for (audience, tally) in audiences.iter().zip(tallies) {
        if tally.duplicates > 0 {
            store::events::count(tx, audience.event.row.id, 0, tally.duplicates).await?;
        }
    }
    Ok(lanes)
}

/// Marks the event as one about the deadline time `at`.
pub(super) fn tie_to(event: &mut PinnedEvent, deadline: &DeadlineRow, at: Time) {
    event.row.deadline_at = Some(at);
    event.row.calendar = deadline.calendar.then_some(Json((deadline.id, deadline.sequence)));
}
