//! Reads small spreadsheets whole, for a letter's fields or for a timetable.

use std::io::{Read, Seek};
use std::ops::ControlFlow;

use domain::view::letter::Sheet;
use domain::wire::roster::RosterField;
use domain::{Phrase, Problem, ProblemCode, limits};

use crate::cells::Cells;
use crate::header::Header;
use crate::table::{Row, Table};
use crate::{Result, empty, refusal};

/// A title may stand above the headings.
const ROWS_ABOVE: usize = 10;

/// Returns each visible sheet that has rows below its headings. Rows that a filter hides are left out.
pub fn read_sheets(file: impl Read + Seek, encoding: Option<&str>, cells: Cells) -> Result<Vec<Sheet>> {
    let mut table = Table::open(file, encoding, cells)?;
    let (names, mut layouts, mut bytes) = (table.sheets(), Vec::from_iter(table.layouts(None)?), 0);
    if names.is_empty() {
        layouts.sort_by_cached_key(|layout| std::cmp::Reverse(width(&mut table, *layout)));
        layouts.truncate(1);
    }
    let mut sheets = Vec::new();
    for layout in layouts {
        let mut rows = Vec::new();
        let is_over = |rows: &[Row], bytes| rows.len() > limits::SHEET_ROWS + ROWS_ABOVE || bytes > limits::SHEET_BYTES;
        table.rows_as(layout, cells, &mut |row| {
            bytes += row.cells.iter().map(|cell| cell.len() + 3).sum::<usize>();
            rows.push(row);
            if is_over(&rows, bytes) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if is_over(&rows, bytes) {
            let detail = Phrase::new("sheet-too-large").count("rows", limits::SHEET_ROWS);
            return Err(Problem::new(ProblemCode::TooLarge, detail));
        }
        let id_column = Header::find(&mut table, layout, None)
            .recognised()
            .0
            .iter()
            .position(|field| *field == Some(RosterField::Id));
        sheets.extend(sheet(names.get(layout).cloned().unwrap_or_default(), &rows, id_column)?);
    }
    if sheets.is_empty() { Err(empty()) } else { Ok(sheets) }
}

fn filled(row: &Row) -> usize {
    row.cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The median width of a text file's first rows, which is greatest with the right separator.
fn width(table: &mut Table<impl Read + Seek>, layout: usize) -> usize {
    let mut widths = Vec::new();
    _ = table.rows(layout, &mut |row| {
        widths.push(row.cells.len());
        if widths.len() < 2 * ROWS_ABOVE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    widths.sort_unstable();
    widths.get(widths.len().saturating_sub(1) / 2).copied().unwrap_or_default()
}

fn sheet(name: String, rows: &[Row], id_column: Option<usize>) -> Result<Option<Sheet>> {
    let widest = rows.iter().take(ROWS_ABOVE).map(filled).max().unwrap_or_default();
    let Some(top) = rows.iter().position(|row| 2 * filled(row) > widest) else { return Ok(None) };
    let mut columns: Vec<(usize, String)> = Vec::new();
    for column in (0..rows[top..].iter().map(|row| row.cells.len()).max().unwrap_or_default())
        .filter(|column| rows[top..].iter().any(|row| !row.cell(*column).is_empty()))
    {
        let heading = Vec::from_iter(rows[top].cell(column).split_whitespace()).join(" ");
        let heading = if heading.is_empty() { format!("#{}", column + 1) } else { heading };
        if columns.iter().any(|(_, other)| *other == heading) {
            return Err(refusal("", Phrase::new("sheet-repeated-heading").with("name", heading)));
        }
        columns.push((column, heading));
    }
    let cells = |row: &Row| {
        (row.number, columns.iter().map(|(column, _)| crate::id::unquoted(row.cell(*column)).to_owned()).collect())
    };
    Ok(Some(Sheet {
        name,
        rows: rows[top + 1..].iter().map(cells).collect(),
        id_column: columns.iter().position(|(column, _)| Some(*column) == id_column).unwrap_or_default(),
        columns: columns.into_iter().map(|(_, heading)| heading).collect(),
    })
    .filter(|sheet| !sheet.rows.is_empty()))
}
