//! Reads a roster from a CSV file or an XLSX workbook, a row at a time.
//!
//! Opening one reads it through, so a file that breaks off or is in another encoding is refused before any row is used.

mod entry;
mod header;
mod table;
mod text;
mod workbook;

use std::io::{Read, Seek};
use std::ops::ControlFlow;

use domain::request::Loose;
use domain::view::roster::RosterOutline;
use domain::wire::recipient::RecipientEntry;
use domain::wire::roster::{RosterField, RosterOptions};
use domain::{Phrase, Problem};
use header::Header;
pub use table::Row;
use table::Table;

type Result<T> = std::result::Result<T, Problem>;

pub struct Roster<R> {
    table: Table<R>,
    layout: usize,
    header: Header,
    outline: RosterOutline,
    doubt: Option<Problem>,
}

impl<R: Read + Seek> Roster<R> {
    pub fn open(file: R, options: &RosterOptions) -> Result<Self> {
        let mut table = Table::open(file, options.encoding.as_deref())?;
        let sheets = table.sheets();
        let mut found: Vec<(usize, Header)> = table
            .layouts(options.sheet.as_deref())?
            .map(|layout| (layout, Header::find(&mut table, layout, options.header_row)))
            .collect();
        found.sort_by_key(|(_, header)| std::cmp::Reverse(header.likeness()));
        let with_ids = found.iter().filter(|(_, header)| header.names_ids());
        let rivals: Vec<&str> = with_ids.filter_map(|(layout, _)| Some(sheets.get(*layout)?.as_str())).collect();
        let several = (rivals.len() > 1)
            .then(|| refusal("/sheet", Phrase::new("roster-several-sheets").with("sheets", rivals.join(", "))));
        let (layout, header) = found.into_iter().next().ok_or_else(empty)?;

        let mut rows = 0;
        table.rows(layout, &mut |row| {
            rows += u32::from(header.is_above(&row));
            ControlFlow::Continue(())
        })?;
        if header.width == 0 && options.header_row.is_none() {
            return Err(empty());
        }
        let (columns, unclear) = match &options.columns {
            Some(chosen) => header.chosen(chosen)?,
            None => header.recognised(),
        };
        let no_ids = (!columns.contains(&Some(RosterField::Id))).then(|| Phrase::new("roster-no-ids"));
        let doubt = several.or(unclear.or(no_ids).map(|detail| refusal("/columns", detail)));
        let (sheet, header_row, headers) = (sheets.get(layout).cloned(), header.row, header.names());
        let outline = RosterOutline { sheets, sheet, header_row, headers, columns, rows };
        Ok(Self { table, layout, header, outline, doubt })
    }

    pub fn outline(&self) -> &RosterOutline {
        &self.outline
    }

    /// What somebody must choose before it is imported, since a guess could be wrong.
    pub fn doubt(&self) -> Option<&Problem> {
        self.doubt.as_ref()
    }

    /// A fault's pointer names its field, or is empty if it is the whole row's.
    pub fn entries(&mut self, mut take: impl FnMut(Row, Loose<RecipientEntry>) -> ControlFlow<()>) -> Result<()> {
        let Self { table, layout, header, outline, .. } = self;
        // In a text file a separator that lacks its quotes moves every later cell.
        let width = (outline.sheet.is_none() && header.row > 0).then_some(header.cells.len());
        table.rows(*layout, &mut |row| {
            if !header.is_above(&row) {
                return ControlFlow::Continue(());
            }
            let entry = entry::read(&row, &outline.columns, width);
            take(row, entry)
        })
    }
}

/// `option` points at what could mend it.
fn refusal(option: &str, detail: Phrase) -> Problem {
    Problem { detail: detail.clone(), ..Problem::invalid_at(option, detail) }
}

fn empty() -> Problem {
    refusal("", Phrase::new("roster-empty"))
}

fn unreadable(cause: impl ToString) -> Problem {
    refusal("", Phrase::new("roster-unreadable").with("cause", cause))
}
