//! Validates each row of a roster, and compares the rows that have the same id.

use std::collections::HashMap;
use std::fs::File;
use std::ops::ControlFlow;

use domain::text::search_key;
use domain::wire::recipient::{RecipientChange, RecipientEntry};
use domain::wire::roster::{Imported, RosterField, RowError};
use domain::{Fault, Faults, Language, Loose, Patch, Phrase, PlatformId, limits};
use i18n::Label;
use phonenumber::country::Id as PhoneRegion;
use roster::{Family, GuardianCells, Roster};

use crate::Result;
use crate::people::normalise;

/// The rows that share an id.
struct SameId {
    first_row: u32,
    /// The valid rows merged into one change, which is stored with the first of them.
    merged: Option<RecipientChange>,
    name: Option<String>,
    /// The first row that conflicts with an earlier row, and the conflicting field.
    conflict: Option<(u32, RosterField)>,
}

pub(super) struct ReadRow {
    pub id: PlatformId,
    /// `None` for a row with an error, and for one that is merged into an earlier row.
    pub change: Option<RecipientChange>,
    /// `None` for a row with an error.
    pub family: Option<Family>,
}

/// Calls `take` for each row, and counts the rows.
pub(super) fn check(
    roster: &mut Roster<File>,
    region: Option<PhoneRegion>,
    language: Language,
    mut take: impl FnMut(ReadRow) -> ControlFlow<()>,
) -> Result<Imported> {
    let warnings = roster.warnings().iter().map(|warning| i18n::say(language, warning)).collect();
    let mut counts = Imported { columns: roster.outline().columns.clone(), warnings, ..Imported::default() };
    let mut repeated = repeated_ids(roster, region)?;
    roster.entries(|row, Loose { value: RecipientEntry { id, mut change }, mut faults }, mut family| {
        normalise::change(&mut change, region, "", &mut faults);
        let (mut faults, left_out) = check_family(&mut family, region, faults);
        let warn = |fault| Phrase::new("roster-guardian-cell").with("row", row.number).nest("fault", sentence(fault));
        let room = limits::FAULTS.saturating_sub(counts.warnings.len());
        counts.warnings.extend(left_out.into_iter().take(room).map(|fault| i18n::say(language, &warn(fault))));
        let same_id = repeated.get_mut(&id);
        if let Some(SameId { first_row, conflict: Some((later_row, field)), .. }) = same_id.as_deref() {
            let other = if row.number == *first_row { later_row } else { first_row };
            let detail = Phrase::new("roster-id-twice").with("id", &id).with("row", other);
            faults.add("/row", detail.nest("field", field.label()));
        }
        if faults.is_empty() {
            counts.imported += 1;
            let change = same_id.map_or(Some(change), |same_id| same_id.merged.take());
            return take(ReadRow { id, change, family: Some(family) });
        }
        counts.failed += 1;
        if counts.errors.len() < limits::FAULTS {
            counts.errors.push(RowError { row: row.number, detail: describe_faults(faults, language) });
        }
        take(ReadRow { id, change: None, family: None })
    })?;
    Ok(counts)
}

/// A guardian's bad cell is left out, so that the learner and the other addresses are still stored. Returns the row's
/// errors, and those cells' errors.
fn check_family(family: &mut Family, region: Option<PhoneRegion>, mut faults: Faults) -> (Faults, Vec<Fault>) {
    for class in &family.classes {
        faults.check("/class", class.parse::<PlatformId>());
    }
    for GuardianCells { change, relation } in &mut family.guardians {
        let mut own = Faults::default();
        normalise::change(change, region, "", &mut own);
        *relation = relation.take().filter(|text| own.check("/relation", domain::check_name(text)).is_some());
        for Fault { pointer, detail } in own {
            let cells = [("/name", &mut change.name), ("/email", &mut change.email), ("/phone", &mut change.phone)];
            cells.into_iter().filter(|(name, _)| *name == pointer).for_each(|(_, cell)| *cell = Patch::Keep);
            faults.add(pointer.replacen('/', "/guardian_", 1), detail);
        }
    }
    family.guardians.retain(|guardian| guardian.change != RecipientChange::default());
    let (mut errors, mut left_out) = (Faults::default(), Vec::new());
    for fault in faults {
        match fault.pointer.starts_with("/guardian_") && fault.detail.code != "fault-phone-region" {
            true => left_out.push(fault),
            false => errors.add(fault.pointer, fault.detail),
        }
    }
    (errors, left_out)
}

fn repeated_ids(roster: &mut Roster<File>, region: Option<PhoneRegion>) -> Result<HashMap<PlatformId, SameId>> {
    let (mut all, is_repeated) = (HashMap::new(), roster.repeated_ids());
    if !roster.repeats_ids() {
        return Ok(all);
    }
    roster.entries(|row, Loose { value: RecipientEntry { id, mut change }, faults }, mut family| {
        if is_repeated(&id) {
            let (mut faults, _) = check_family(&mut family, region, faults);
            normalise::change(&mut change, region, "", &mut faults);
            let first = || SameId { first_row: row.number, merged: None, name: None, conflict: None };
            all.entry(id).or_insert_with(first).add(row.number, change, faults.is_empty());
        }
        ControlFlow::Continue(())
    })?;
    Ok(all)
}

impl SameId {
    /// An invalid row is not merged, but its name is still compared, since it may be a different person.
    fn add(&mut self, row: u32, change: RecipientChange, is_valid: bool) {
        let name = change.name.given().map(|name| search_key(name));
        let mut conflicts = vec![(RosterField::Name, name.is_some() && self.name.is_some() && name != self.name)];
        self.name = self.name.take().or(name);
        if is_valid {
            let merged = self.merged.get_or_insert_default();
            fill(&mut merged.name, change.name);
            conflicts.extend([
                (RosterField::Email, fill(&mut merged.email, change.email)),
                (RosterField::Phone, fill(&mut merged.phone, change.phone)),
                (RosterField::WechatOpenid, fill(&mut merged.wechat_openid, change.wechat_openid)),
                (RosterField::Locale, fill(&mut merged.locale, change.locale)),
                (RosterField::TimeZone, fill(&mut merged.time_zone, change.time_zone)),
            ]);
        }
        let field = conflicts.into_iter().find_map(|(field, differs)| differs.then_some(field));
        self.conflict = self.conflict.or(field.map(|field| (row, field)));
    }
}

/// Sets `first` from `later` if it is unset. Returns true if both are set and they differ.
fn fill<T: PartialEq>(first: &mut Patch<T>, later: Patch<T>) -> bool {
    if first.is_keep() {
        *first = later;
        return false;
    }
    !later.is_keep() && *first != later
}

fn describe_faults(faults: Faults, language: Language) -> String {
    Vec::from_iter(faults.into_iter().map(|fault| i18n::say(language, &sentence(fault)))).join(" ")
}

fn sentence(Fault { pointer, detail }: Fault) -> Phrase {
    match pointer.trim_start_matches('/').parse::<RosterField>() {
        _ if detail.code == "fault-phone-region" => Phrase::new("roster-needs-region"),
        Ok(field) => Phrase::new("roster-cell").nest("field", field.label()).nest("fault", detail),
        Err(_) => detail,
    }
}
