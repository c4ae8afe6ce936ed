//! Reads a roster from a CSV file or a workbook, a row at a time.
//!
//! Opening reads the whole file once, so a truncated or wrongly encoded file is rejected before any row is used.

mod cells;
mod entry;
mod family;
mod header;
mod header_names;
mod id;
mod ods;
mod sheets;
mod survey;
mod table;
mod text;
mod workbook;
mod xls;
mod xlsx;

use std::io::{Read, Seek};
use std::ops::ControlFlow;

pub use cells::Cells;
use domain::view::roster::RosterOutline;
use domain::wire::recipient::RecipientEntry;
use domain::wire::roster::{RosterField, RosterOptions};
use domain::{Loose, Phrase, PlatformId, Problem};
use entry::EntryReader;
pub use family::{Family, GuardianCells, is_only_a_relation};
use header::Header;
pub use id::read_id;
pub use sheets::read_sheets;
use survey::Survey;
pub use table::Row;
use table::Table;

type Result<T> = std::result::Result<T, Problem>;

pub struct Roster<R> {
    table: Table<R>,
    layout: usize,
    header: Header,
    outline: RosterOutline,
    survey: Survey,
    question: Option<Problem>,
}

impl<R: Read + Seek> Roster<R> {
    pub fn open(file: R, options: &RosterOptions) -> Result<Self> {
        let mut table = Table::open(file, options.encoding.as_deref(), Cells::Values)?;
        let sheets = table.sheets();
        let mut found: Vec<(usize, Header)> = table
            .layouts(options.sheet.as_deref())?
            .map(|layout| (layout, Header::find(&mut table, layout, options.header_row)))
            .collect();
        found.sort_by_key(|(_, header)| std::cmp::Reverse(header.score()));
        let with_ids = found.iter().filter(|(_, header)| header.names_ids());
        let rosters: Vec<&str> = with_ids.filter_map(|(layout, _)| Some(sheets.get(*layout)?.as_str())).collect();
        let several = (rosters.len() > 1)
            .then(|| refusal("/sheet", Phrase::new("roster-several-sheets").with("sheets", rosters.join(", "))));
        let (layout, header) = found.into_iter().next().ok_or_else(empty)?;
        let (columns, unclear) = match &options.columns {
            Some(chosen) => header.chosen(chosen)?,
            None => header.recognised(),
        };
        let survey = Survey::of(&mut table, layout, &header, &columns)?;
        if header.width == 0 && options.header_row.is_none() {
            return Err(empty());
        }

        let (sheet, header_row, headers) = (sheets.get(layout).cloned(), header.row, header.names());
        let no_ids = match columns.iter().position(|field| *field == Some(RosterField::Id)) {
            None => Some(Phrase::new("roster-no-ids")),
            Some(column) if survey.rows > 0 && survey.is_empty(column) => {
                Some(Phrase::new("roster-empty-ids").nest("column", header.label(column)))
            }
            Some(_) => None,
        };
        let question = several.or(unclear.or(no_ids).map(|detail| refusal("/columns", detail)));
        let outline = RosterOutline { sheets, sheet, header_row, headers, columns, rows: survey.rows };
        Ok(Self { table, layout, header, outline, survey, question })
    }

    pub fn outline(&self) -> &RosterOutline {
        &self.outline
    }

    /// Returns a choice that the user must make before the import, because a guess could be wrong.
    pub fn question(&self) -> Option<&Problem> {
        self.question.as_ref()
    }

    /// Returns a warning for each column that seems to hold addresses but is not imported.
    pub fn warnings(&self) -> Vec<Phrase> {
        let left_out = (0..self.header.width).filter(|column| self.outline.columns[*column].is_none());
        let addresses = left_out.filter(|column| self.survey.holds_addresses(*column));
        addresses
            .map(|column| Phrase::new("roster-addresses-left-out").nest("column", self.header.label(column)))
            .collect()
    }

    pub fn repeats_ids(&self) -> bool {
        self.survey.repeats_ids()
    }

    /// Returns a test for whether an id is in several rows. It compares hashes, so it has rare false positives.
    pub fn repeated_ids(&self) -> impl Fn(&PlatformId) -> bool + use<R> {
        self.survey.repeated_ids()
    }

    /// An error's pointer names its field, or is empty for an error in the whole row.
    pub fn entries(
        &mut self,
        mut take: impl FnMut(Row, Loose<RecipientEntry>, Family) -> ControlFlow<()>,
    ) -> Result<()> {
        let Self { table, layout, header, outline, survey, .. } = self;
        let reader = EntryReader::new(header, outline, survey);
        table.rows(*layout, &mut |row| {
            if !header.is_data_row(&row) {
                return ControlFlow::Continue(());
            }
            let (entry, family) = reader.read(&row);
            take(row, entry, family)
        })
    }
}

/// `option` is a pointer to the import option that could fix the error.
fn refusal(option: &str, detail: Phrase) -> Problem {
    Problem { detail: detail.clone(), ..Problem::invalid_at(option, detail) }
}

fn empty() -> Problem {
    refusal("", Phrase::new("roster-empty"))
}

fn unreadable(cause: impl ToString) -> Problem {
    refusal("", Phrase::new("roster-unreadable").with("cause", cause))
}
