//! Code shared by XLSX, XLS and ODS.

use std::io::{BufReader, Read, Seek};

use calamine::{Sheet, SheetType, SheetVisible};
use domain::{Phrase, Problem, ProblemCode, limits};
use zip::ZipArchive;

use crate::cells::Cells;
use crate::ods::Ods;
use crate::table::Take;
use crate::xls::Xls;
use crate::xlsx::Xlsx;
use crate::{Result, unreadable};

/// Parsed styles use up to a hundred times their file size in memory.
const STYLES_BYTES: u64 = 4 * 1024 * 1024;
/// A workbook has a few for each sheet and picture.
const MOST_PARTS: usize = 10_000;
/// Later sheets are not read.
pub const SHEETS: usize = 100;

pub enum Workbook<R> {
    Xlsx(Box<Xlsx<BufReader<R>>>),
    Xls(Box<Xls<BufReader<R>>>),
    Ods(Ods<BufReader<R>>),
}

impl<R: Read + Seek> Workbook<R> {
    pub fn open_zipped(file: R, cells: Cells) -> Result<Self> {
        let mut file = BufReader::new(file);
        check_unpacked_size(&mut file)?;
        let is_ods = ZipArchive::new(&mut file).map_err(unreadable)?.index_for_name(crate::ods::CONTENT).is_some();
        file.rewind().map_err(unreadable)?;
        Ok(if is_ods { Self::Ods(Ods::open(file)?) } else { Self::Xlsx(Box::new(Xlsx::open(file, cells)?)) })
    }

    pub fn open_xls(file: R) -> Result<Self> {
        Ok(Self::Xls(Box::new(Xls::open(BufReader::new(file))?)))
    }

    /// Excludes hidden sheets.
    pub fn sheets(&self) -> &[String] {
        match self {
            Self::Xlsx(workbook) => &workbook.sheets,
            Self::Xls(workbook) => &workbook.sheets,
            Self::Ods(workbook) => &workbook.sheets,
        }
    }

    pub fn rows(&mut self, sheet: usize, cells: Cells, take: Take<'_>) -> Result<()> {
        match self {
            Self::Xlsx(workbook) => workbook.rows(sheet, cells, take),
            Self::Xls(workbook) => workbook.rows(sheet, cells, take),
            Self::Ods(workbook) => workbook.rows(sheet, cells, take),
        }
    }
}

pub fn visible_sheets(all: &[Sheet]) -> Vec<String> {
    let shown = all.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    shown.take(SHEETS).map(|sheet| sheet.name.clone()).collect()
}

/// Checks the declared sizes first, which is cheap. Then unpacks each part to verify its declared size.
fn check_unpacked_size(file: impl Read + Seek) -> Result<()> {
    let mut archive = ZipArchive::new(file).map_err(unreadable)?;
    let refuse = |detail| Err(Problem::new(ProblemCode::TooLarge, detail));
    if archive.len() > MOST_PARTS {
        return refuse(Phrase::new("roster-too-many-parts").count("max", MOST_PARTS));
    }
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
