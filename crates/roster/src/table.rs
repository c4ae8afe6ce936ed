//! Reads a CSV file or a workbook as numbered rows of text.

use std::io::{Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};

use domain::text::is_invisible;
use domain::{Phrase, Problem, limits};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::cells::Cells;
use crate::workbook::Workbook;
use crate::{Result, refusal, text, unreadable};

const SEPARATORS: &[u8] = b",;\t";
/// Some school systems export a web page, and name it `.xls`.
const MARKUP: [&str; 5] = ["<html", "<!doctype", "<table", "<meta", "<?xml"];
/// Later columns are not read.
pub const COLUMNS: usize = 256;
/// Longer than any field's limit, so truncating a cell to this length hides no error.
const CELL_BYTES: usize = 2048;

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The row number that a spreadsheet shows, from 1.
    pub number: u32,
    pub cells: Vec<String>,
    /// The columns that a workbook holds as dates.
    pub(crate) dates: Vec<usize>,
}

impl Row {
    pub(crate) fn numbered(number: u32) -> Self {
        Self { number, ..Self::default() }
    }

    pub(crate) fn set(&mut self, column: usize, text: &str) {
        if column < COLUMNS {
            self.cells.resize(self.cells.len().max(column + 1), String::new());
            let text = text[..text.floor_char_boundary(CELL_BYTES)]
                .trim_matches(|c: char| c.is_whitespace() || is_invisible(c));
            self.cells[column] = text.replace('\u{a0}', " ");
        }
    }

    pub(crate) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Returns the cells up to the last non-empty cell.
    pub(crate) fn filled(&self) -> &[String] {
        &self.cells[..self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)]
    }
}

pub type Take<'a> = &'a mut dyn FnMut(Row) -> ControlFlow<()>;

pub enum Table<R> {
    Text(R, &'static Encoding),
    Workbook(Box<Workbook<R>>),
}

impl<R: Read + Seek> Table<R> {
    /// `cells` is how [`Self::rows_as`] will read it.
    pub fn open(mut file: R, encoding: Option<&str>, cells: Cells) -> Result<Self> {
        let unknown = || refusal("/encoding", Phrase::new("roster-unknown-encoding"));
        let encoding = encoding.map_or(Some(UTF_8), |label| Encoding::for_label_no_replacement(label.as_bytes()));
        let encoding = encoding.ok_or_else(unknown)?;
        if file.seek(SeekFrom::End(0)).map_err(unreadable)? > limits::IMPORT_BYTES {
            return Err(Problem::import_too_large());
        }
        let mut signature = Vec::new();
        file.rewind().and_then(|()| file.by_ref().take(16).read_to_end(&mut signature)).map_err(unreadable)?;
        let (marked, mark_bytes) = Encoding::for_bom(&signature).unzip();
        let start = signature[mark_bytes.unwrap_or_default()..].trim_ascii_start().to_ascii_lowercase();
        if signature.starts_with(b"PK\x03\x04") {
            Ok(Self::Workbook(Box::new(Workbook::open_zipped(file, cells)?)))
        } else if signature.starts_with(b"\xd0\xcf\x11\xe0") {
            Ok(Self::Workbook(Box::new(Workbook::open_xls(file)?)))
        } else if MARKUP.iter().any(|tag| start.starts_with(tag.as_bytes())) {
            Err(refusal("", Phrase::new("roster-markup")))
        } else if marked.is_none() && ![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) && text::is_utf8(&mut file)? {
            Err(refusal("/encoding", Phrase::new("roster-is-utf8").with("encoding", encoding.name())))
        } else {
            Ok(Self::Text(file, encoding))
        }
    }

    pub fn sheets(&self) -> Vec<String> {
        match self {
            Self::Text(..) => Vec::new(),
            Self::Workbook(workbook) => workbook.sheets().to_vec(),
        }
    }

    /// Returns the indexes of the ways to read the file: one per CSV separator, or one per sheet.
    pub fn layouts(&self, sheet: Option<&str>) -> Result<Range<usize>> {
        let Self::Workbook(workbook) = self else { return Ok(0..SEPARATORS.len()) };
        let Some(wanted) = sheet else { return Ok(0..workbook.sheets().len()) };
        let missing = || refusal("/sheet", Phrase::new("roster-no-sheet").with("sheets", workbook.sheets().join(", ")));
        workbook.sheets().iter().position(|name| name == wanted).map(|found| found..found + 1).ok_or_else(missing)
    }

    /// Passes each non-empty row to `take`, from the top.
    pub fn rows(&mut self, layout: usize, take: Take<'_>) -> Result<()> {
        self.rows_as(layout, Cells::Values, take)
    }

    pub fn rows_as(&mut self, layout: usize, cells: Cells, take: Take<'_>) -> Result<()> {
        let unless_empty = &mut |row: Row| if row.filled().is_empty() { ControlFlow::Continue(()) } else { take(row) };
        match self {
            Self::Text(file, encoding) => {
                file.rewind().map_err(unreadable)?;
                text::rows(file, encoding, SEPARATORS[layout], unless_empty)
            }
            Self::Workbook(workbook) => workbook.rows(layout, cells, unless_empty),
        }
    }
}
