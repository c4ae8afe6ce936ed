//! Converts a row to a recipient. A spreadsheet's change to a cell is undone if that is safe, or else is an error.

use crate::family::{Family, GuardianCells, Owner, classes_in};
use domain::text::{clean, full_name};
use domain::view::roster::RosterOutline;
use domain::wire::recipient::{RecipientChange, RecipientEntry};
use domain::wire::roster::RosterField;
use domain::{Loose, Patch, Phrase};
use std::collections::BTreeMap;

use crate::header::Header;
use crate::id::{is_in_words, is_placeholder, is_scientific, read_id, unquoted, whole_number};
use crate::survey::Survey;
use crate::table::Row;

const ERROR_VALUES: &[&str] = &["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"];
/// Moodle's value for "the server's zone".
const NO_ZONE: &str = "99";

pub struct EntryReader<'a> {
    header: &'a Header,
    columns: &'a [Option<RosterField>],
    /// In a CSV file, an unquoted separator shifts all later cells, so a row with extra cells is an error.
    most_cells: Option<usize>,
    ids_are_codes: bool,
    ids_are_numbers: bool,
    /// Canvas writes names as `Stone, Amy`.
    family_name_is_first: bool,
    id_is_also_email: bool,
    guardians: Vec<Option<(Owner, usize)>>,
}

impl<'a> EntryReader<'a> {
    pub fn new(header: &'a Header, outline: &'a RosterOutline, survey: &Survey) -> Self {
        let column_of = |field| outline.columns.iter().position(|chosen| *chosen == Some(field));
        Self {
            header,
            columns: &outline.columns,
            guardians: header.guardians(&outline.columns),
            most_cells: (outline.sheet.is_none() && header.row > 0).then_some(header.cells.len()),
            ids_are_codes: survey.ids_are_codes(),
            ids_are_numbers: survey.nearly_all_ids_are_numbers(),
            family_name_is_first: column_of(RosterField::Name)
                .and_then(|column| header.cells.get(column))
                .is_some_and(|name| name == "Student"),
            id_is_also_email: column_of(RosterField::Email).is_none()
                && column_of(RosterField::Id).is_some_and(|column| header.means(column, RosterField::Email)),
        }
    }

    /// An empty cell leaves the stored value unchanged.
    pub fn read(&self, row: &Row) -> (Loose<RecipientEntry>, Family) {
        let mut entry = Loose::<RecipientEntry>::default();
        if self.header.marks_as_deleted(row) {
            entry.faults.add("", Phrase::new("roster-marked-deleted"));
            return (entry, Family::default());
        }
        if self.most_cells.is_some_and(|most| row.filled().len() > most) {
            entry.faults.add("", Phrase::new("roster-too-many-cells"));
        }
        let (mut own, mut guardians) = (Cells::default(), BTreeMap::<_, Cells>::new());
        for (column, field) in self.columns.iter().enumerate() {
            let (Some(named), text) = (*field, unquoted(row.cell(column))) else { continue };
            let (field, cells) = match (named.of_guardian(), self.guardians[column]) {
                (None, _) => (named, &mut own),
                (Some(field), Some(whose)) => (field.unwrap_or(named), guardians.entry(whose).or_default()),
                (Some(_), None) => continue,
            };
            let read = match text {
                _ if field != RosterField::Id && is_blank(field, text) => Ok(()),
                _ if row.dates.contains(&column) => Err(Phrase::new("roster-date")),
                _ if ERROR_VALUES.contains(&text) => Err(Phrase::new("roster-error-value").with("value", text)),
                _ if is_garbled(text) => Err(Phrase::new("roster-garbled").with("value", text)),
                _ if field == RosterField::Name
                    && self.family_name_is_first
                    && let Some((family, given)) = text.split_once(", ") =>
                {
                    cells.read(field, &full_name(given, family))
                }
                _ => cells.read(field, text),
            };
            if let Err(fault) = read {
                entry.faults.add(format!("/{named}"), fault);
            }
        }
        let classes = classes_in(&own.classes, &own.grade);
        let guardian = |((owner, _), mut cells): ((Owner, _), Cells)| {
            let relation = cells.relation.take().or(owner.relation.map(str::to_owned));
            Some(GuardianCells { change: cells.into_entry().change, relation })
                .filter(|one| one.change != RecipientChange::default())
        };
        let family = Family { classes, guardians: guardians.into_iter().filter_map(guardian).collect() };
        entry.value = own.into_entry();
        if self.id_is_also_email && !entry.value.id.is_empty() {
            entry.value.change.email = Patch::Set(entry.value.id.to_string());
        }
        if entry.faults.is_empty() && self.is_a_remark(&entry.value, &family) {
            entry.faults.add("/id", Phrase::new("roster-not-an-id").with("value", &entry.value.id));
        }
        (entry, family)
    }

    /// Detects a heading, a footer or a placeholder such as `Pending`: its id looks different from the other ids.
    fn is_a_remark(&self, RecipientEntry { id, change }: &RecipientEntry, family: &Family) -> bool {
        let has_an_address = [&change.email, &change.phone, &change.wechat_openid].iter().any(|one| !one.is_keep());
        let stands_alone = *change == RecipientChange::default()
            && *family == Family::default()
            && self.columns.iter().flatten().count() > 1;
        let has_digits = id.contains(|c: char| c.is_ascii_digit());
        let is_prose = !has_digits || id.contains([' ', '年']);
        let is_no_number = is_prose || id.contains(['/', '(']) || &**id == "0";
        (self.ids_are_numbers && is_no_number)
            || (is_in_words(id) && !has_an_address && (stands_alone || (self.ids_are_codes && is_prose)))
    }
}

/// Detects text that another program decoded with the wrong encoding.
fn is_garbled(text: &str) -> bool {
    text.contains('\u{fffd}') || text.contains("锟斤拷") || (text.len() > 1 && text.bytes().all(|byte| byte == b'?'))
}

fn is_blank(field: RosterField, text: &str) -> bool {
    // Null and None are also people's names.
    let may_be_a_name =
        matches!(field, RosterField::GivenName | RosterField::FamilyName) && matches!(text, "Null" | "None");
    text.is_empty() || (is_placeholder(text) && !may_be_a_name) || (field == RosterField::TimeZone && text == NO_ZONE)
}

#[derive(Default)]
struct Cells {
    entry: RecipientEntry,
    given_name: String,
    family_name: String,
    classes: Vec<String>,
    grade: String,
    relation: Option<String>,
}

impl Cells {
    fn read(&mut self, field: RosterField, text: &str) -> Result<(), Phrase> {
        let change = &mut self.entry.change;
        match field {
            RosterField::Id => self.entry.id = read_id(text)?,
            RosterField::Name => change.name = Patch::Set(one_line(text)),
            RosterField::GivenName => self.given_name = one_line(text),
            RosterField::FamilyName => self.family_name = one_line(text),
            RosterField::Email => change.email = Patch::Set(text.to_owned()),
            RosterField::Phone => change.phone = Patch::Set(phone(text)?),
            RosterField::WechatOpenid => change.wechat_openid = Patch::Set(text.to_owned()),
            RosterField::Locale => change.locale = Patch::Set(language_tag(text).parse()?),
            RosterField::TimeZone if text == "北京时间" => {
                change.time_zone = Patch::Set("Asia/Shanghai".to_owned())
            }
            RosterField::TimeZone => change.time_zone = Patch::Set(text.to_owned()),
            RosterField::Class => self.classes.push(text.to_owned()),
            RosterField::Grade => self.grade = one_line(text),
            // A guardian's other columns are read as that guardian's own fields.
            _ => self.relation = Some(one_line(text)),
        }
        Ok(())
    }

    fn into_entry(mut self) -> RecipientEntry {
        let joined = full_name(&self.given_name, &self.family_name);
        if self.entry.change.name.is_keep() && !joined.is_empty() {
            self.entry.change.name = Patch::Set(joined);
        }
        self.entry
    }
}

fn one_line(text: &str) -> String {
    let lines = text.split(['\n', '\r', '\t', '\u{b}', '\u{2028}']).map(str::trim);
    Vec::from_iter(lines.filter(|line| !line.is_empty())).join(" ")
}

fn phone(cell: &str) -> Result<String, Phrase> {
    let text = clean(cell);
    if is_scientific(&text) {
        return Err(Phrase::new("roster-scientific").with("value", text));
    }
    Ok(whole_number(&text).unwrap_or(&text).to_owned())
}

fn language_tag(text: &str) -> &str {
    match text.to_lowercase().as_str() {
        "chinese" | "中文" | "简体中文" | "汉语" => "zh-CN",
        "繁體中文" | "繁体中文" => "zh-TW",
        "english" | "英文" | "英语" => "en",
        // Moodle's language packs for workplaces.
        _ => text.trim_end_matches("_wp"),
    }
}
