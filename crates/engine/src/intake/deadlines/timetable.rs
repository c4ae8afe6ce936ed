//! Imports deadlines from a spreadsheet. A row's name and groups identify it, so a second import moves what changed.

use std::collections::{BTreeMap, BTreeSet};

use domain::template::VariableType;
use domain::text::search_key;
use domain::time::TimeOrDate;
use domain::view::upcoming::{Timetable, TimetableEntry};
use domain::wire::deadline::DeadlineRequest;
use domain::{Faults, Permission, Phrase, PlatformId, Problem, limits};

use super::typed_times::read_time;
use crate::intake::announcements::letter::{cell, in_row};
use crate::{Caller, Engine, Purpose, Result};

const BIZ_TYPE: &str = "timetable";

impl Engine {
    /// Stores every row or none, and only if `is_confirmed`.
    #[crate::boxed]
    pub async fn import_timetable(
        &self,
        caller: &Caller,
        timetable: &Timetable,
        is_confirmed: bool,
    ) -> Result<Vec<TimetableEntry>> {
        let (actor, catalogue) = (self.require(caller, Permission::EditDeadlines)?, self.catalogue());
        let declared =
            catalogue.template_of(&timetable.scenario).into_iter().flat_map(|template| &template.source().variables);
        let variable = declared
            .filter(|one| one.r#type == VariableType::Text)
            .map(|one| one.name.clone())
            .next()
            .unwrap_or_default();
        if timetable.sheet.rows.len() > limits::ITEMS {
            return Err(Problem::invalid_at("/sheet", Phrase::new("sheet-too-large").count("rows", limits::ITEMS)));
        }
        let (biz_type, mut faults) = (BIZ_TYPE.parse().expect("it is a valid id"), Faults::default());
        let (mut first_rows, mut entries, mut rows) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (index, (number, cells)) in timetable.sheet.rows.iter().enumerate() {
            let read = async {
                let name = Some(cell(cells, timetable.name)).filter(|name| !name.is_empty());
                let name = name.ok_or_else(|| {
                    Phrase::new("sheet-empty-cell").with("column", cell(&timetable.sheet.columns, timetable.name))
                })?;
                let time = timetable.time.map_or("", |column| cell(cells, column));
                let at = read_time(cell(cells, timetable.date), time, &catalogue.settings.zone)?;
                let groups = self.groups_in(caller, cell(cells, timetable.groups)).await?;
                let identity = format!("{} {:?}", search_key(name), groups.keys());
                let biz_id: PlatformId = hex::encode(&self.vault.hash(Purpose::MessageId, &identity)[..8]).parse()?;
                if let Some(first) = first_rows.insert(biz_id.clone(), *number) {
                    return Err(Phrase::new("timetable-repeated").with("first", first));
                }
                let request = DeadlineRequest {
                    scenario: timetable.scenario.clone(),
                    at: TimeOrDate::Time(at),
                    remind_before: timetable.remind_before.clone(),
                    groups: groups.keys().cloned().collect(),
                    variables: [(variable.clone(), name.into())].into_iter().collect(),
                    deliver_to: timetable.deliver_to,
                    calendar: true,
                    ..DeadlineRequest::default()
                };
                let row =
                    self.check_deadline(actor, (&biz_type, &biz_id), request.into()).await.map_err(first_fault)?;
                let earlier = store::deadlines::find(&mut self.store.reader(), (&biz_type, &biz_id))
                    .await
                    .map_err(|error| first_fault(error.into()))?;
                let earlier = earlier.filter(|row| !row.cancelled).map(|row| row.at);
                Ok((TimetableEntry { name: name.to_owned(), at, groups: groups.into_values().collect(), earlier }, row))
            };
            let read = faults.check(format!("/sheet/{index}"), read.await.map_err(|fault| in_row(*number, fault)));
            read.into_iter().for_each(|(entry, row)| {
                entries.push(entry);
                rows.push(row);
            });
        }
        faults.into_result()?;
        rows.retain(|_| is_confirmed);
        rows.sort_by(|one, other| one.biz_id.cmp(&other.biz_id));
        let stored = transact!(self, |tx| {
            let mut stored = Vec::new();
            for row in &rows {
                self.audit_staff(tx, actor, row.business_object()).await?;
                stored.push(self.store_deadline(tx, row, true).await?.0);
            }
            Ok(stored)
        })?;
        self.wake.expanders();
        for row in &stored {
            self.sweep_after(row).await?;
        }
        Ok(entries)
    }

    /// Each group's key and name. A name may itself contain a separator, so the whole cell is tried first.
    async fn groups_in(
        &self,
        caller: &Caller,
        cell: &str,
    ) -> std::result::Result<BTreeMap<PlatformId, String>, Phrase> {
        let called = async |typed: &str| {
            let missing = || Phrase::new("timetable-no-group").with("name", typed);
            let mut found =
                self.groups_called(caller, &typed.trim().parse().map_err(|_| missing())?).await.map_err(first_fault)?;
            let group = found.pop().filter(|_| found.is_empty()).ok_or_else(missing)?;
            Ok::<_, Phrase>((group.key.clone(), group.name.unwrap_or_else(|| group.key.to_string())))
        };
        if let Ok(whole) = called(cell).await {
            return Ok([whole].into());
        }
        let mut groups = BTreeMap::new();
        for name in BTreeSet::from_iter(cell.split([',', ';', '，', '；', '、', '\n']).map(str::trim)) {
            groups.extend([called(name).await?]);
        }
        Ok(groups)
    }
}

fn first_fault(problem: Problem) -> Phrase {
    match problem.faults.into_iter().next() {
        Some(fault) => Phrase::new("kit-fault")
            .with("field", fault.pointer.rsplit('/').next().unwrap_or_default())
            .nest("fault", fault.detail),
        None => problem.detail,
    }
}
