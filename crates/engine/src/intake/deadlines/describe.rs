//! Reads deadlines with their planned reminders.

use domain::deadline::Reminder;
use domain::wire::deadline::{Deadline, DeadlineFilter, PlannedReminder};
use domain::wire::{Page, page_size};
use domain::{Loose, Permission, mask};
use store::Reader;
use store::deadlines::{DeadlineRow, DeadlineRowId};
use store::history::objects::Object;

use super::in_force;
use crate::catalogue::Catalogue;
use crate::delivery::calendar::deadline_name;
use crate::{Caller, Clock, Engine, Purpose, Result, Vault, cursor, paging, unless_unreadable};

impl Engine {
    #[crate::boxed]
    pub async fn deadline<'a>(&'a self, caller: &Caller, object: Object<'a>) -> Result<Deadline> {
        self.require(caller, Permission::ReadEvents)?;
        let db = &mut self.store.snapshot().await?;
        let row = in_force(store::deadlines::find(db, object).await?, object)?;
        describe_deadline(&self.vault, &self.catalogue(), &self.clock, db, row).await
    }

    /// Returns the deadlines that have not passed, soonest first. One that cannot be read is left out, and has an alert.
    #[crate::boxed]
    pub async fn deadlines(&self, caller: &Caller, filter: Loose<DeadlineFilter>) -> Result<Page<Deadline>> {
        self.require(caller, Permission::ReadEvents)?;
        let Loose { value: filter, mut faults } = filter;
        let size = faults.check("/limit", page_size(filter.limit)).unwrap_or_default();
        faults.check("/cursor", filter.cursor.as_deref().map(cursor::read_timed).transpose());
        faults.into_result()?;
        paging::in_steps(filter.cursor, size, |from, size| self.page_of_deadlines(from, size)).await
    }

    pub(crate) async fn page_of_deadlines(&self, from: Option<String>, size: u32) -> Result<Page<Deadline>> {
        let (at, id) = from.and_then(|from| cursor::read_timed(&from).ok()).unwrap_or((self.now(), i64::MAX));
        let db = &mut self.store.snapshot().await?;
        let rows = store::deadlines::upcoming(db, (at, DeadlineRowId(id)), size + 1).await?;
        let Page { items: rows, next } = Page::cut(rows, size, |last| cursor::write(last.0.millis(), last.1.0));
        let mut items = Vec::new();
        for (_, id) in rows {
            let describe = async {
                let row = store::deadlines::by_row_id(db, id).await?;
                describe_deadline(&self.vault, &self.catalogue(), &self.clock, db, row).await.map(Some)
            };
            items.extend(unless_unreadable(describe.await)?);
        }
        Ok(Page { items, next })
    }
}

pub(crate) async fn describe_deadline(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    db: &mut Reader,
    row: DeadlineRow,
) -> Result<Deadline> {
    let (catalogue, audience_spec, now) = (catalogue, &row.audience_spec.0, clock.now());
    let recipients = store::recipients::by_row_ids(db, &Vec::from_iter(audience_spec.listed.iter().copied())).await?;
    let groups = store::groups::by_row_ids(db, &Vec::from_iter(audience_spec.groups.iter().copied())).await?;
    let (extensions, done) = store::deadlines::exceptions::count(db, row.id, row.at).await?;

    // Shows only variables that the live template declares, since any other variable might be secret.
    let given: domain::Object = vault.unseal(Purpose::Variables, &row.sealed_variables)?;
    let declared = catalogue.template_of(&row.scenario).into_iter().flat_map(|template| &template.source().variables);
    let shown = declared.filter_map(|variable| {
        let value = given.get(&variable.name)?;
        Some((variable.name.clone(), if variable.secret { mask::HIDDEN.into() } else { value.clone() }))
    });
    let to_come = row.schedule().reminders(row.at).filter(|one| !one.is_overdue && one.due_at() > now);
    let planned =
        |one: Reminder| PlannedReminder { before: one.offset, due_at: one.due_at(), expires_at: one.expires_at };
    Ok(Deadline {
        name: deadline_name(catalogue, &row.scenario, &row.biz_id, &given),
        recipients: recipients.into_iter().filter(|one| !one.deleted).map(|one| one.platform_id).collect(),
        groups: groups.into_iter().map(|group| group.key).collect(),
        everyone: audience_spec.everyone,
        variables: shown.collect(),
        reminders: to_come.map(planned).collect(),
        extensions,
        done,
        biz_type: row.biz_type,
        biz_id: row.biz_id,
        scenario: row.scenario,
        at: row.at,
        remind_before: row.remind_before.0,
        remind_after: row.remind_after.0,
        remind_after_to: row.remind_after_to,
        only_some: row.only_some,
        calendar: row.calendar,
        channels: row.channels.map(|channels| channels.0),
        deliver_to: row.deliver_to,
        updated_at: row.updated_at,
    })
}
