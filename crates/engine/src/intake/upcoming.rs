//! What is planned: deadlines, scheduled events, and the times of repeating announcements.

use domain::view::upcoming::{Audience, Planned, PlannedThing};
use domain::{EventId, Permission, Problem, Time};
use store::Reader;
use store::deadlines::DeadlineRowId;
use store::expansions::AudienceSpec;

use super::announcements::describe::title_of;
use super::announcements::request_of;
use crate::delivery::calendar::deadline_name;
use crate::delivery::load_readable_events;
use crate::{Caller, Engine, Grant, Purpose, Result, isolate, unless_unreadable};

impl Engine {
    /// Up to `most` things after `from` and up to `to`, soonest first. A teacher sees only their own announcements.
    #[crate::boxed]
    pub async fn planned(&self, caller: &Caller, (from, to): (Time, Time), most: u32) -> Result<Vec<Planned>> {
        let (grant, most) =
            (self.require_or_teach(caller, Permission::ReadHistory)?, most.min(domain::limits::ITEMS as u32));
        let (db, mut all) = (&mut self.store.reader(), self.scheduled(&grant, from.max(self.now()), to, most).await?);
        for row in store::announcements::repeating(db).await? {
            if self.may_see(&grant, &row).await? {
                let request = request_of(&self.vault, &row)?;
                let (title, audience) =
                    (title_of(&self.catalogue(), &request), self.describe_audience(&request).await?);
                let times =
                    self.occurrences(&row, &request).into_iter().map(|(_, at)| at).filter(|at| from < *at && *at <= to);
                all.extend(times.map(|at| Planned {
                    at,
                    title: title.clone(),
                    what: PlannedThing::Announcement(row.id),
                    audience: audience.clone(),
                }));
            }
        }
        if grant.groups.is_none() {
            let deadlines = store::deadlines::upcoming(db, (from, DeadlineRowId(i64::MAX)), most).await?;
            for (_, id) in deadlines.into_iter().filter(|(at, _)| *at <= to) {
                all.extend(unless_unreadable(self.planned_deadline(id, None).await.map(Some))?);
            }
        }
        all.sort_by_key(|one| one.at);
        all.truncate(most as usize);
        Ok(all)
    }

    /// The deadlines that have passed, but of which somebody will still be reminded.
    #[crate::boxed]
    pub async fn still_reminding(&self, caller: &Caller) -> Result<Vec<Planned>> {
        self.require(caller, Permission::ReadHistory)?;
        let mut all = Vec::new();
        for (next, id) in store::deadlines::still_reminding(&mut self.store.reader(), self.now(), 200).await? {
            all.extend(unless_unreadable(self.planned_deadline(id, Some(next)).await.map(Some))?);
        }
        Ok(all)
    }

    async fn planned_deadline(&self, id: DeadlineRowId, next: Option<Time>) -> Result<Planned> {
        let db = &mut self.store.reader();
        let row = store::deadlines::by_row_id(db, id).await?;
        let given = self.vault.unseal(Purpose::Variables, &row.sealed_variables)?;
        let next = next.or(row.schedule().current_and_next(row.at, self.now()).1);
        Ok(Planned {
            at: row.at,
            title: deadline_name(&self.catalogue(), &row.scenario, &row.biz_id, &given),
            audience: describe_audience(db, &row.audience_spec.0).await?,
            what: PlannedThing::Deadline(row.biz_type, row.biz_id, next),
        })
    }

    async fn scheduled(&self, grant: &Grant<'_>, from: Time, to: Time, most: u32) -> Result<Vec<Planned>> {
        let (db, catalogue, mut all) = (&mut self.store.reader(), self.catalogue(), Vec::new());
        let most = if grant.groups.is_some() { domain::limits::ITEMS as u32 } else { most };
        let ids = store::events::scheduled(db, (from, EventId(i64::MAX)), most).await?;
        let (rows, _) = isolate!(ids, |ids| store::events::find(db, ids).await.map_err(Problem::from))?;
        for row in rows
            .into_iter()
            .flatten()
            .filter(|row| row.send_at <= to && (grant.groups.is_none() || row.caller == grant.actor))
        {
            let announcement = store::announcements::of_events(db, &[row.id]).await?.pop().map(|(_, id)| id);
            if let Some(id) = announcement.filter(|_| grant.groups.is_some())
                && self.find_announcement(grant, id).await.is_err()
            {
                continue;
            }
            // An event that cannot be read is still listed, so that it can be cancelled.
            let event = load_readable_events(&self.vault, &catalogue, db, [row.id].into()).await?.remove(&row.id);
            let title = event
                .as_ref()
                .map(|event| event.template.first_text(&event.given).unwrap_or(&event.template.source().name));
            let expansion =
                unless_unreadable(store::expansions::of_events(db, &[row.id]).await.map_err(Problem::from))?.pop();
            let mut audience =
                describe_audience(db, &expansion.map(|one| one.audience_spec.0).unwrap_or_default()).await?;
            audience.named += (row.reached - row.duplicates) as usize;
            let what = announcement.map_or(PlannedThing::Event(row.id), PlannedThing::Announcement);
            all.push(Planned { at: row.send_at, title: title.unwrap_or(&row.scenario).to_owned(), what, audience });
        }
        Ok(all)
    }
}

pub(super) async fn describe_audience(db: &mut Reader, spec: &AudienceSpec) -> Result<Audience> {
    let groups = store::groups::by_row_ids(db, &Vec::from_iter(spec.groups.iter().copied())).await?;
    let groups = groups.into_iter().map(|group| group.name.unwrap_or_else(|| group.key.to_string())).collect();
    Ok(Audience { everyone: spec.everyone, groups, named: spec.listed.len() })
}
