//! XLSX. A sheet is streamed, but the workbook's shared texts and styles are held whole.

use std::borrow::Cow;
use std::io::{BufReader, Read, Seek};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use domain::{Phrase, Problem, ProblemCode, limits};
use zip::ZipArchive;

use crate::table::{Row, Take};
use crate::{Result, unreadable};

/// A style takes up to a hundred times its bytes once it is read.
const STYLES_BYTES: u64 = 4 * 1024 * 1024;
/// Later sheets are not read.
const SHEETS: usize = 100;
/// A spreadsheet keeps 15 digits of a number, and turns the rest into zeros.
const FIRST_INEXACT: f64 = 1e15;

pub struct Workbook<R> {
    xlsx: Xlsx<BufReader<R>>,
    /// Without the hidden ones.
    pub sheets: Vec<String>,
}

impl<R: Read + Seek> Workbook<R> {
    pub fn open(file: R) -> Result<Self> {
        let mut file = BufReader::new(file);
        check_unpacked_size(&mut file)?;
        file.rewind().map_err(unreadable)?;
        let xlsx = Xlsx::new(file).map_err(unreadable)?;
        let all = xlsx.sheets_metadata().iter();
        let shown = all.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
        Ok(Self { sheets: shown.take(SHEETS).map(|sheet| sheet.name.clone()).collect(), xlsx })
    }

    pub fn rows(&mut self, sheet: usize, take: Take<'_>) -> Result<()> {
        let mut cells = self.xlsx.worksheet_cells_reader(&self.sheets[sheet]).map_err(unreadable)?;
        // A format such as 000000 shows an id's leading zeros, which the number itself has lost.
        let formats = cells.styles().iter().map(|style| style.number_format.as_ref().map(|format| &format.format_code));
        let digits: Vec<usize> = formats
            .map(|code| code.filter(|code| code.len() <= limits::NAME_CHARS && code.bytes().all(|byte| byte == b'0')))
            .map(|code| code.map_or(0, String::len))
            .collect();
        let mut row = Row::default();
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
            let (index, column) = cell.get_position();
            let number = index.saturating_add(1);
            if number != row.number && take(std::mem::replace(&mut row, Row::numbered(number))).is_break() {
                return Ok(());
            }
            let text = shown(cell.get_value(), digits.get(style).copied().unwrap_or_default());
            if !text.is_empty() {
                row.set(column as usize, &text);
            }
            if matches!(cell.get_value(), DataRef::DateTime(_) | DataRef::DateTimeIso(_)) {
                row.dates.push(column as usize);
            }
        }
        _ = take(row);
        Ok(())
    }
}

fn shown<'a>(value: &'a DataRef<'_>, digits: usize) -> Cow<'a, str> {
    match value {
        DataRef::Empty => "".into(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.into(),
        DataRef::Int(number) => format!("{number:0digits$}").into(),
        DataRef::Float(number) if number.abs() >= FIRST_INEXACT => format!("{number:.2E}").replace('E', "E+").into(),
        DataRef::Float(number) => format!("{number:0digits$}").into(),
        DataRef::Bool(truth) => truth.to_string().into(),
        DataRef::DateTime(time) => {
            let (year, month, day, ..) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}").into()
        }
        DataRef::Error(error) => error.to_string().into(),
    }
}

/// First by the sizes that the parts declare, which costs nothing, and then that they declare the truth.
fn check_unpacked_size(file: impl Read + Seek) -> Result<()> {
    let mut archive = ZipArchive::new(file).map_err(unreadable)?;
    let refuse = |detail| Err(Problem::new(ProblemCode::TooLarge, detail));
    let mut total: u64 = 0;
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(unreadable)?;
        total = total.saturating_add(part.size());
        if total > limits::IMPORT_BYTES {
            return refuse(Phrase::new("roster-unpacks-too-large").count("megabytes", limits::IMPORT_BYTES >> 20));
        }
        if part.size() > STYLES_BYTES && part.name_raw().to_ascii_lowercase().ends_with(b"styles.xml") {
            return refuse(Phrase::new("roster-too-many-styles").count("megabytes", STYLES_BYTES >> 20));
        }
    }
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        let declared = part.size();
        if std::io::copy(&mut part.take(declared + 1), &mut std::io::sink()).map_err(unreadable)? > declared {
            return Err(unreadable("a part is larger than it declares"));
        }
    }
    Ok(())
}
