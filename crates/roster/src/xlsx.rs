//! XLSX. Sheets are streamed, but the shared strings and styles are loaded into memory.

use std::io::{Read, Seek};

use calamine::Reader;

use crate::cells::{Cells, Format, set_cell};
use crate::table::{Row, Take};
use crate::workbook::visible_sheets;
use crate::{Result, unreadable};

pub struct Xlsx<R> {
    file: calamine::Xlsx<R>,
    pub sheets: Vec<String>,
}

impl<R: Read + Seek> Xlsx<R> {
    pub fn open(file: R) -> Result<Self> {
        let file = calamine::Xlsx::new(file).map_err(unreadable)?;
        Ok(Self { sheets: visible_sheets(file.sheets_metadata()), file })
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
        let mut row = Row::default();
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
            let (index, column) = cell.get_position();
            let number = index.saturating_add(1);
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
