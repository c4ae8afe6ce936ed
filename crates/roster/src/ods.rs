//! Streams ODS files, as LibreOffice saves them. calamine would load the whole file and drop leading zeros.

use std::io::{BufReader, Read, Seek};

use calamine::Data;
use domain::text::is_digits;
use quick_xml::XmlVersion;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::cells::{Cells, Format, set_cell};
use crate::table::{COLUMNS, Row, Take};
use crate::workbook::SHEETS;
use crate::{Result, unreadable};

pub const CONTENT: &str = "content.xml";
/// The maximum number of rows in a sheet.
const ROWS: u32 = 1 << 20;

pub struct Ods<R> {
    archive: ZipArchive<R>,
    pub sheets: Vec<String>,
}

impl<R: Read + Seek> Ods<R> {
    pub fn open(file: R) -> Result<Self> {
        let mut ods = Self { archive: ZipArchive::new(file).map_err(unreadable)?, sheets: Vec::new() };
        let (mut style, mut hidden_styles, mut sheets) = (String::new(), Vec::new(), Vec::new());
        ods.read(|event| {
            let Event::Start(tag) = event else { return true };
            match tag.name().0 {
                "style:style" => style = attribute(tag, "style:name"),
                "style:table-properties" if attribute(tag, "table:display") == "false" => {
                    hidden_styles.push(style.clone());
                }
                "table:table" if !hidden_styles.contains(&attribute(tag, "table:style-name")) => {
                    sheets.push(attribute(tag, "table:name"));
                }
                _ => {}
            }
            sheets.len() < SHEETS
        })?;
        Ok(Self { sheets, ..ods })
    }

    pub fn rows(&mut self, sheet: usize, cells: Cells, take: Take<'_>) -> Result<()> {
        let (name, mut reader) = (self.sheets[sheet].clone(), None::<SheetReader>);
        self.read(|event| match (event, &mut reader) {
            (Event::Start(tag), None) if tag.name().0 == "table:table" && attribute(tag, "table:name") == name => {
                reader = Some(SheetReader { cells, ..SheetReader::default() });
                true
            }
            (_, Some(reader)) => reader.read(event, take),
            (_, None) => true,
        })
    }

    /// Passes each XML event to `go_on`, until it returns false.
    fn read(&mut self, mut go_on: impl FnMut(&Event<'_>) -> bool) -> Result<()> {
        let content = BufReader::new(self.archive.by_name(CONTENT).map_err(unreadable)?);
        let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
        xml.config_mut().expand_empty_elements = true;
        while let event = xml.read_event_into(&mut buffer).map_err(unreadable)?
            && event != Event::Eof
            && go_on(&event)
        {
            buffer.clear();
        }
        Ok(())
    }
}

#[derive(Default)]
struct SheetReader {
    cells: Cells,
    row: Row,
    row_repeats: u32,
    is_row_hidden: bool,
    rows_above: u32,
    column: usize,
    cell: Cell,
    in_paragraph: bool,
    in_comment: bool,
}

#[derive(Default)]
struct Cell {
    repeats: usize,
    number: Option<f64>,
    is_date: bool,
    /// A date or a time of day, in the order of ISO 8601.
    iso: String,
    shown: String,
}

impl SheetReader {
    /// Returns whether to continue.
    fn read(&mut self, event: &Event<'_>, take: Take<'_>) -> bool {
        match event {
            Event::End(tag) if tag.name().0 == "office:annotation" => self.in_comment = false,
            _ if self.in_comment => {}
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => return self.end(tag.name().0, take),
            Event::Text(text) if self.in_paragraph => self.cell.shown.push_str(&text.xml10_content()),
            Event::GeneralRef(entity) if self.in_paragraph => {
                self.cell.shown.extend(entity.resolve_char_ref().ok().flatten());
                self.cell.shown.extend(resolve_predefined_entity(&entity.xml10_content()));
            }
            _ => {}
        }
        true
    }

    fn start(&mut self, tag: &BytesStart<'_>) {
        match tag.name().0 {
            "table:table-row" => {
                (self.row, self.column) = (Row::default(), 0);
                self.is_row_hidden = self.cells != Cells::Values
                    && ["collapse", "filter"].contains(&&*attribute(tag, "table:visibility"));
                self.row_repeats = attribute(tag, "table:number-rows-repeated").parse().unwrap_or(1);
            }
            "table:table-cell" | "table:covered-table-cell" => {
                self.cell = Cell {
                    repeats: attribute(tag, "table:number-columns-repeated").parse().unwrap_or(1),
                    number: attribute(tag, "office:value").parse().ok(),
                    is_date: attribute(tag, "office:value-type") == "date",
                    iso: attribute(tag, "office:date-value")
                        + attribute(tag, "office:time-value")
                            .replace("PT", "")
                            .replace(['H', 'M'], ":")
                            .trim_end_matches('S'),
                    shown: String::new(),
                };
            }
            "office:annotation" => self.in_comment = true,
            "text:p" => self.in_paragraph = true,
            "text:s" | "text:tab" | "text:line-break" => self.cell.shown.push(' '),
            _ => {}
        }
    }

    fn end(&mut self, name: &str, take: Take<'_>) -> bool {
        match name {
            "text:p" => {
                self.in_paragraph = false;
                self.cell.shown.push('\n');
            }
            "table:table-cell" | "table:covered-table-cell" => self.end_cell(),
            "table:table-row" => {
                let first = self.rows_above + 1;
                self.rows_above = self.rows_above.saturating_add(self.row_repeats).min(ROWS);
                let mut taken = (first..=self.rows_above).map(|number| take(Row { number, ..self.row.clone() }));
                return self.row.cells.is_empty() || self.is_row_hidden || taken.all(|flow| flow.is_continue());
            }
            "table:table" => return false,
            _ => {}
        }
        true
    }

    fn end_cell(&mut self) {
        let Cell { repeats, number, is_date, iso, shown } = std::mem::take(&mut self.cell);
        let digits = if is_digits(shown.trim()) { shown.trim().len() } else { 0 };
        let format = Format("0".repeat(digits).into());
        let value = match number {
            _ if self.cells == Cells::WithIsoTimes && !iso.is_empty() => Data::String(iso),
            _ if self.cells != Cells::Values && !shown.is_empty() => Data::String(shown),
            Some(number) => Data::Float(number),
            None if shown.is_empty() => Data::Empty,
            None if is_date => Data::DateTimeIso(shown),
            None => Data::String(shown),
        };
        let first = self.column;
        self.column = first.saturating_add(repeats).min(COLUMNS);
        (first..self.column).for_each(|column| set_cell(&mut self.row, column, &value, &format, self.cells));
    }
}

/// Returns an empty string if the attribute is absent.
pub fn attribute(tag: &BytesStart<'_>, name: &str) -> String {
    let value =
        || Some(tag.try_get_attribute(name).ok()??.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned());
    value().unwrap_or_default()
}
