//! Turns a workbook's value into text.

use std::borrow::Cow;

use calamine::Data;
use domain::limits;
use ssfmt::{DateSystem, FormatOptions};

use crate::table::Row;

/// A spreadsheet keeps 15 digits of a number, and turns the rest into zeros.
const FIRST_INEXACT: f64 = 1e15;
/// Excel's own limit.
const FORMAT_CHARS: usize = 255;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cells {
    /// A number keeps all its digits and its leading zeros, and nothing else of its format.
    #[default]
    Values,
    AsShown,
    /// As shown, but a date or a time is written in the order of ISO 8601.
    WithIsoTimes,
}

/// A cell's number format.
#[derive(Clone, Default)]
pub struct Format(pub Cow<'static, str>);

impl Format {
    /// A file gives only the id of a built-in format. The short dates follow the reader's own computer, so they are
    /// written in an order that nobody misreads.
    pub fn built_in(id: u32) -> Option<Self> {
        let code = match id {
            14 | 30 => "yyyy-mm-dd",
            22 => "yyyy-mm-dd hh:mm",
            27 | 36 | 50 | 52 | 57 => "yyyy\"年\"m\"月\"",
            28 | 29 | 51 | 53 | 54 | 58 => "m\"月\"d\"日\"",
            31 => "yyyy\"年\"m\"月\"d\"日\"",
            32..=35 | 55 | 56 => "h\"时\"mm\"分\"",
            _ => ssfmt::format_code_from_id(id)?,
        };
        Some(Self(code.into()))
    }

    /// The width of a format such as `000000`, or 0. It restores leading zeros that the number has lost.
    fn digits(&self) -> usize {
        if self.0.len() <= limits::NAME_CHARS && self.0.bytes().all(|byte| byte == b'0') { self.0.len() } else { 0 }
    }

    fn show(&self, value: &Data, cells: Cells) -> Option<String> {
        let code = Some(&*self.0).filter(|code| !code.is_empty() && code.len() <= FORMAT_CHARS).unwrap_or("General");
        let (number, code, date_system) = match value {
            _ if cells == Cells::Values => return None,
            // With no format, a long id would be rounded.
            Data::Float(number) if number.fract() == 0.0 && ["General", "@"].contains(&code) => return None,
            Data::Float(number) => (*number, code, DateSystem::Date1900),
            Data::Int(number) if code != "General" => (*number as f64, code, DateSystem::Date1900),
            Data::DateTime(time) => {
                let serial = time.as_f64();
                let iso = if serial < 1.0 {
                    "hh:mm"
                } else if serial.fract() == 0.0 {
                    "yyyy-mm-dd"
                } else {
                    "yyyy-mm-dd hh:mm"
                };
                let year_from_1900 = ssfmt::format_default(serial, "yyyy").ok()?;
                let is_from_1900 = serial < 1.0 || year_from_1900 == time.to_ymd_hms_milli().0.to_string();
                (
                    serial,
                    if cells == Cells::WithIsoTimes { iso } else { code },
                    if is_from_1900 { DateSystem::Date1900 } else { DateSystem::Date1904 },
                )
            }
            Data::Bool(truth) => return Some(truth.to_string().to_uppercase()),
            _ => return None,
        };
        ssfmt::format(number, code, &FormatOptions { date_system, ..FormatOptions::default() }).ok()
    }
}

pub fn set_cell(row: &mut Row, column: usize, value: &Data, format: &Format, cells: Cells) {
    let digits = format.digits();
    let text: Cow<'_, str> = match value {
        Data::Empty => return,
        _ if let Some(shown) = format.show(value, cells) => shown.into(),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => text.into(),
        Data::Int(number) => format!("{number:0digits$}").into(),
        Data::Float(number) if number.abs() >= FIRST_INEXACT => format!("{number:.2E}").replace('E', "E+").into(),
        Data::Float(number) => format!("{number:0digits$}").into(),
        Data::Bool(truth) => truth.to_string().into(),
        Data::DateTime(time) => {
            let (year, month, day, ..) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}").into()
        }
        Data::Error(error) => error.to_string().into(),
    };
    row.set(column, &text);
    if matches!(value, Data::DateTime(_) | Data::DateTimeIso(_)) {
        row.dates.push(column);
    }
}
