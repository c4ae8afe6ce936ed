//! Stores the events that deadlines make.

use domain::wire::event::{EventRequest, Occasion};
use domain::{Object, Time};
use store::deadlines::{DeadlineRow, DeadlineRowId, Tidings};
use store::expansions::{Crowd, ExpansionRow};
use store::{Json, Transaction};

use crate::events::PinnedEvent;
use crate::tasks::{Audience, Target};
use crate::vault::Purpose;
use crate::wake::Lanes;
use crate::{Engine, Result};

pub(super) enum Whom {
    /// They get their tasks at once.
    Known(Vec<Target>),
    /// The expander finds those of them whom it concerns.
    Crowd(Crowd, DeadlineRowId, Tidings),
}

impl Engine {
    /// The request of an event that tells of the time `at`.
    pub(super) fn own_request(&self, deadline: &DeadlineRow, occasion: String, at: Time) -> Result<EventRequest> {
        let mut variables: Object = self.vault.unseal(Purpose::Variables, &deadline.sealed_variables)?;
        variables.insert("at".to_owned(), at.to_string().into());
        Ok(EventRequest {
            scenario: deadline.scenario.clone(),
            biz_type: Some(deadline.biz_type.clone()),
            biz_id: Some(deadline.biz_id.clone()),
            occasion: Some(Occasion(occasion)),
            variables,
            channels: deadline.channels.clone().map(|Json(channels)| channels),
            expires_at: Some(at),
            ..EventRequest::default()
        })
    }

    pub(super) async fn add_own_events(
        &self,
        tx: &mut Transaction,
        mut events: Vec<(PinnedEvent, Whom)>,
        now: Time,
    ) -> Result<Lanes> {
        if events.is_empty() {
            return Ok(Lanes::default());
        }
        let ids = store::events::draw_ids(tx, events.len()).await?;
        for ((event, whom), id) in events.iter_mut().zip(ids) {
            event.row.id = id;
            if event.is_notice() {
                // Each change is news, even one back to a time that was told before.
                event.row.occasion = format!("{}-{id}", event.row.occasion);
            }
            if let Whom::Known(targets) = whom {
                event.row.reached = targets.len() as u32;
            }
        }
        store::events::add(tx, &events.iter().map(|(event, _)| &event.row).collect::<Vec<_>>()).await?;

        let mut audiences = Vec::new();
        for (event, whom) in &events {
            match whom {
                Whom::Known(targets) => {
                    audiences.push(Audience { event, first_number: 1, targets: targets.clone(), alone: false })
                }
                Whom::Crowd(crowd, deadline, tidings) => {
                    let expansion = ExpansionRow {
                        event: event.row.id,
                        crowd: Json(crowd.clone()),
                        passed_over: Json::default(),
                        deadline: Some(Json((*deadline, *tidings))),
                        last_recipient: Default::default(),
                    };
                    store::expansions::add(tx, &expansion, event.scenario.priority.rank(), now).await?;
                }
            }
        }
        let (tallies, lanes) = self.fan_out(tx, &audiences, now).await?;
        for (audience, tally) in audiences.iter().zip(tallies) {
            if tally.duplicates > 0 {
                store::events::count(tx, audience.event.row.id, 0, tally.duplicates).await?;
            }
        }
        Ok(lanes)
    }
}
