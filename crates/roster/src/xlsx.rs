//! XLSX. Sheets are streamed, but the shared strings and styles are loaded into memory.

use std::collections::{HashMap, HashSet};
use std::io::{BufReader, Read, Seek};

use calamine::Reader;
use quick_xml::events::Event;
use zip::ZipArchive;

use crate::cells::{Cells, Format, set_cell};
use crate::ods::attribute;
use crate::table::{Row, Take};
use crate::workbook::{SHEETS, visible_sheets};
use crate::{Result, unreadable};

pub struct Xlsx<R> {
    file: calamine::Xlsx<R>,
    pub sheets: Vec<String>,
    hidden_rows: HashMap<String, HashSet<u32>>,
}

impl<R: Read + Seek> Xlsx<R> {
    pub fn open(mut file: R, reading: Cells) -> Result<Self> {
        let hidden_rows = if reading == Cells::Values { HashMap::new() } else { hidden_rows(&mut file) };
        file.rewind().map_err(unreadable)?;
        let file = calamine::Xlsx::new(file).map_err(unreadable)?;
        Ok(Self { sheets: visible_sheets(file.sheets_metadata()), file, hidden_rows })
    }

    pub fn rows(&mut self, sheet: usize, reading: Cells, take: Take<'_>) -> Result<()> {
        let mut cells = self.file.worksheet_cells_reader(&self.sheets[sheet]).map_err(unreadable)?;
        let format = |given: &calamine::NumberFormat| {
            given.format_id.and_then(Format::built_in).unwrap_or_else(|| Format(given.format_code.clone().into()))
        };
        let formats = Vec::from_iter(
            cells.styles().iter().map(|style| style.number_format.as_ref().map(format).unwrap_or_default()),
        );
        let general = Format::default();
        let (mut row, hidden) = (Row::default(), self.hidden_rows.get(&self.sheets[sheet]));
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
            let (index, column) = cell.get_position();
            let number = index.saturating_add(1);
            if reading != Cells::Values && hidden.is_some_and(|hidden| hidden.contains(&number)) {
                continue;
            }
            if number != row.number && take(std::mem::replace(&mut row, Row::numbered(number))).is_break() {
                return Ok(());
            }

            set_cell(
                &mut row,
                column as usize,
                &cell.get_value().clone().into(),
                formats.get(style).unwrap_or(&general),
                reading,
            );
        }
        _ = take(row);
        Ok(())
    }
}

/// Each sheet's hidden rows, which calamine does not report.
fn hidden_rows(file: impl Read + Seek) -> HashMap<String, HashSet<u32>> {
    let Ok(mut archive) = ZipArchive::new(BufReader::new(file)) else { return HashMap::new() };
    let mut attributes = |part: &str, tag: &str, names: [&str; 2]| {
        let mut found = Vec::new();
        let Ok(part) = archive.by_name(part) else { return found };
        let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(part)), Vec::new());
        while let Ok(event) = xml.read_event_into(&mut buffer)
            && event != Event::Eof
        {
            if let Event::Start(start) | Event::Empty(start) = &event
                && start.name().0.rsplit(':').next() == Some(tag)
            {
                found.extend(Some(names.map(|name| attribute(start, name))).filter(|[_, second]| !second.is_empty()));
            }
            buffer.clear();
        }
        found
    };
    let parts = attributes("xl/_rels/workbook.xml.rels", "Relationship", ["Id", "Target"]);
    let mut hidden = HashMap::new();
    for [name, id] in attributes("xl/workbook.xml", "sheet", ["name", "r:id"]).into_iter().take(SHEETS) {
        let Some([_, part]) = parts.iter().find(|[one, _]| *one == id) else { continue };
        let rows = attributes(&format!("xl/{}", part.trim_start_matches("/xl/")), "row", ["r", "hidden"]);
        let rows = rows.iter().filter(|[_, hidden]| ["1", "true"].contains(&&**hidden));
        hidden.insert(name, rows.filter_map(|[number, _]| number.parse().ok()).collect());
    }
    hidden
}
