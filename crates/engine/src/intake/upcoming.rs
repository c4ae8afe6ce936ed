//! Lists scheduled events.

use std::collections::HashMap;

use domain::view::upcoming::ScheduledEvent;
use domain::wire::{Page, page_size};
use domain::{EventId, Permission, Problem};

use crate::delivery::load_readable_events;
use crate::{Caller, Engine, Result, cursor, isolate};

impl Engine {
    /// Soonest first.
    #[crate::boxed]
    pub async fn scheduled_events(&self, caller: &Caller, cursor: Option<&str>) -> Result<Page<ScheduledEvent>> {
        self.require(caller, Permission::ReadHistory)?;
        let after =
            cursor.map(cursor::read_timed).transpose().map_err(|fault| Problem::invalid_at("/cursor", fault))?;
        let ((at, id), size) = (after.unwrap_or((self.now(), i64::MAX)), page_size(None).unwrap_or_default());
        let db = &mut self.store.snapshot().await?;
        let ids = store::events::scheduled(db, (at, EventId(id)), size + 1).await?;
        let events = load_readable_events(&self.vault, &self.catalogue(), db, ids.iter().copied().collect()).await?;
        let (rows, _) = isolate!(ids, |ids| store::events::find(db, ids).await.map_err(Problem::from))?;
        let rows: HashMap<_, _> = rows.into_iter().flatten().map(|row| (row.id, row)).collect();
        let announcements: HashMap<_, _> = store::announcements::of_events(db, &ids).await?.into_iter().collect();
        let (expansions, _) = isolate!(ids, |ids| store::expansions::of_events(db, ids).await.map_err(Problem::from))?;
        let mut audiences: HashMap<_, _> =
            expansions.into_iter().flatten().map(|one| (one.event, one.audience_spec.0)).collect();
        let mut scheduled = Vec::new();
        for row in ids.iter().filter_map(|id| rows.get(id)) {
            let audience_spec = audiences.remove(&row.id).unwrap_or_default();
            let groups = store::groups::by_row_ids(db, &Vec::from_iter(audience_spec.groups)).await?;
            // An event whose variables cannot be read is still listed, so that it can be cancelled.
            let title = events
                .get(&row.id)
                .map(|event| event.template.first_text(&event.given).unwrap_or(&event.template.source().name));
            scheduled.push(ScheduledEvent {
                id: row.id,
                scenario: row.scenario.clone(),
                title: title.unwrap_or(&row.scenario).to_owned(),
                send_at: row.send_at,
                business_object: row.biz_type.clone().zip(row.biz_id.clone()),
                named: row.reached - row.duplicates,
                groups: groups.into_iter().map(|group| group.key).collect(),
                everyone: audience_spec.everyone,
                announcement: announcements.get(&row.id).copied(),
            });
        }
        Ok(Page::cut(scheduled, size, |last| cursor::write(last.send_at.millis(), last.id.0)))
    }
}
