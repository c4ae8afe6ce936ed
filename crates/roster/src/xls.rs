//! XLS, from Excel 97 to 2003. The whole file is loaded into memory.
//!
//! calamine returns values without their formats, and allocates each sheet up to its farthest cell. So the
//! [MS-XLS] records are scanned first, to find the formats and to check the size.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek};
use std::panic::AssertUnwindSafe;

use calamine::Reader;
use domain::{Phrase, Problem, ProblemCode};

use crate::cells::{Cells, Format, set_cell};
use crate::table::{Row, Take};
use crate::workbook::visible_sheets;
use crate::{Result, refusal, unreadable};

/// The total for all sheets, including empty cells between filled cells. Each cell takes 32 bytes.
const MOST_CELLS: usize = 4_000_000;

const FORMULA: u16 = 0x0006;
const FILE_PASS: u16 = 0x002f;
const BOUND_SHEET: u16 = 0x0085;
const MUL_RK: u16 = 0x00bd;
const XF: u16 = 0x00e0;
const LABEL_SST: u16 = 0x00fd;
const NUMBER: u16 = 0x0203;
const LABEL: u16 = 0x0204;
const BOOL_ERR: u16 = 0x0205;
const ROW: u16 = 0x0208;
const RK: u16 = 0x027e;
const FORMAT: u16 = 0x041e;
/// A flag of `ROW`.
const ZERO_HEIGHT: u16 = 0x20;

/// A sheet index, a row and a column.
type Place = (usize, u32, u32);

/// The format of each style, and the style of each number that has a format.
type Formats = (Vec<Format>, HashMap<Place, usize>);

pub struct Xls<R> {
    file: calamine::Xls<R>,
    pub sheets: Vec<String>,
    formats: Formats,
    hidden_rows: HashSet<(usize, u32)>,
}

impl<R: Read + Seek> Xls<R> {
    pub fn open(mut file: R) -> Result<Self> {
        let (formats, hidden_rows) = scan(&records(&mut file)?)?;
        file.rewind().map_err(unreadable)?;
        // calamine reads every record here, and panics at some that are too short.
        let file = std::panic::catch_unwind(AssertUnwindSafe(|| calamine::Xls::new(file)));
        let file = file.map_err(|_| unreadable("invalid record"))?.map_err(unreadable)?;
        Ok(Self { sheets: visible_sheets(file.sheets_metadata()), file, formats, hidden_rows })
    }

    pub fn rows(&mut self, sheet: usize, reading: Cells, take: Take<'_>) -> Result<()> {
        let name = &self.sheets[sheet];
        let place = self.file.sheets_metadata().iter().position(|each| each.name == *name).unwrap_or_default();
        let range = self.file.worksheet_range(name).map_err(unreadable)?;
        let (top, left) = range.start().unwrap_or_default();
        for (cells, index) in range.rows().zip(top..) {
            if reading != Cells::Values && self.hidden_rows.contains(&(place, index)) {
                continue;
            }
            let mut row = Row::numbered(index + 1);
            for (value, column) in cells.iter().zip(left..) {
                let format = self.formats.1.get(&(place, index, column)).map(|style| &self.formats.0[*style]);
                set_cell(&mut row, column as usize, value, format.unwrap_or(&Format::default()), reading);
            }
            if take(row).is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn has_password() -> Problem {
    refusal("", Phrase::new("roster-password"))
}

fn records(file: impl Read + Seek) -> Result<Vec<u8>> {
    let (mut container, mut bytes) = (cfb::CompoundFile::open(file).map_err(unreadable)?, Vec::new());
    // A password-protected XLSX file uses the same container format as XLS.
    if container.is_stream("EncryptedPackage") {
        return Err(has_password());
    }
    container.open_stream("Workbook").and_then(|mut stream| stream.read_to_end(&mut bytes)).map_err(unreadable)?;
    Ok(bytes)
}

/// Also returns the hidden rows.
fn scan(records: &[u8]) -> Result<(Formats, HashSet<(usize, u32)>)> {
    let word = |bytes: &[u8], at: usize| bytes.get(at..at + 2).map_or(0, |two| u16::from_le_bytes([two[0], two[1]]));
    let (mut formats, mut styles, mut sheet_at) = (HashMap::new(), Vec::new(), HashMap::new());
    let (mut styled, mut sizes) = (HashMap::new(), HashMap::<usize, (usize, usize)>::new());
    let (mut offset, mut sheet, mut hidden_rows) = (0, 0, HashSet::new());
    while let Some(body) = records.get(offset + 4..offset + 4 + usize::from(word(records, offset + 2))) {
        sheet = sheet_at.get(&offset).copied().unwrap_or(sheet);
        match word(records, offset) {
            FILE_PASS => return Err(has_password()),
            BOUND_SHEET => {
                let start = usize::from(word(body, 0)) | usize::from(word(body, 2)) << 16;
                sheet_at.insert(start, sheet_at.len());
            }
            FORMAT => {
                // The format string uses one or two bytes per character.
                let (bytes, width) = (body.get(5..).unwrap_or_default(), 1 + usize::from(body.get(4) == Some(&1)));
                let units =
                    bytes.chunks_exact(width).map(|unit| unit.iter().rfold(0, |high, low| high << 8 | u16::from(*low)));
                formats.insert(word(body, 0), Format(String::from_utf16_lossy(&Vec::from_iter(units)).into()));
            }
            ROW if word(body, 12) & ZERO_HEIGHT != 0 => _ = hidden_rows.insert((sheet, word(body, 0).into())),
            XF => styles.push(
                formats.get(&word(body, 2)).cloned().or(Format::built_in(word(body, 2).into())).unwrap_or_default(),
            ),
            kind @ (NUMBER | RK | MUL_RK | FORMULA | LABEL | LABEL_SST | BOOL_ERR) => {
                let (row, first) = (usize::from(word(body, 0)), usize::from(word(body, 2)));
                let cells = if kind == MUL_RK { body.len().saturating_sub(6) / 6 } else { 1 };
                let (rows, columns) = sizes.entry(sheet).or_default();
                (*rows, *columns) = ((row + 1).max(*rows), (first + cells).max(*columns));
                for cell in 0..cells {
                    let style = usize::from(word(body, 4 + 6 * cell));
                    if ![LABEL, LABEL_SST].contains(&kind)
                        && styles.get(style).is_some_and(|format| format.0 != "General")
                    {
                        styled.insert((sheet, row as u32, (first + cell) as u32), style);
                    }
                }
            }
            _ => {}
        }
        offset += 4 + body.len();
    }
    if sizes.values().map(|(rows, columns)| rows * columns).sum::<usize>() > MOST_CELLS {
        return Err(Problem::new(
            ProblemCode::TooLarge,
            Phrase::new("roster-too-many-xls-cells").count("max", MOST_CELLS),
        ));
    }
    Ok(((styles, styled), hidden_rows))
}
