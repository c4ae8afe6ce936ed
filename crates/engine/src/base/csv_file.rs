//! Writes CSV that a spreadsheet shows as it is.

use std::borrow::Cow;

use domain::text::is_digits;

/// A file starts with this, because Excel misreads Chinese without it.
pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";
/// Spreadsheets show longer numbers in scientific notation.
const DIGITS_SHOWN: usize = 11;
const DIGITS_IN_A_YEAR: usize = 4;

pub(crate) fn rows<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    for cells in rows {
        writer.write_record(cells.iter().map(|cell| as_text(cell).into_owned())).expect("memory takes any row");
    }
    writer.into_inner().expect("memory takes any row")
}

/// Adds an apostrophe, which forces text, if a spreadsheet would read the cell as a formula, or would change an id
/// that looks like a number or a date.
fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || cell.starts_with(['\t', '\r']);
    let would_lose_digits = cell.len() > DIGITS_SHOWN || (cell.len() > 1 && cell.starts_with('0'));
    let is_like_a_date = cell.contains(['-', '/'])
        && cell.split(['-', '/']).all(|part| part.len() <= DIGITS_IN_A_YEAR && is_digits(part));
    if is_formula || is_like_a_date || (would_lose_digits && is_digits(cell)) {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ids_that_a_spreadsheet_would_spoil_are_marked_as_text() {
        let cells = ["0", "9527", "007", "110101199001011234", "0a", "=1+1"].map(super::as_text);
        assert_eq!(cells, ["0", "9527", "'007", "'110101199001011234", "0a", "'=1+1"]);
        let cells = ["1-2", "2027/3", "40000-1", "1-", "2027-01-10T12:00:00Z"].map(super::as_text);
        assert_eq!(cells, ["'1-2", "'2027/3", "40000-1", "1-", "2027-01-10T12:00:00Z"]);
    }
}
