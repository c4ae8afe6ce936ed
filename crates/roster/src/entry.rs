//! A row as a recipient. What a spreadsheet did to a cell is undone where that is certain, and is a fault otherwise.

use domain::Phrase;
use domain::request::{Loose, Patch};
use domain::wire::recipient::RecipientEntry;
use domain::wire::roster::RosterField;

use crate::table::Row;

const ERROR_VALUES: &[&str] = &["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"];
/// What offices write for an address that somebody does not have.
const NOTHING: &[&str] = &["无", "暂无", "没有", "無", "-", "--", "—", "/", "N/A", "n/a"];
const TOTALS: &[&str] = &["total", "totals", "subtotal", "合计", "总计", "小计"];

/// An empty cell keeps what is stored. A cell past `width` is a fault.
pub fn read(row: &Row, columns: &[Option<RosterField>], width: Option<usize>) -> Loose<RecipientEntry> {
    let mut entry = Loose::<RecipientEntry>::default();
    if width.is_some_and(|width| row.filled().len() > width) {
        entry.faults.add("", Phrase::new("roster-too-many-cells"));
    }
    for (column, field) in columns.iter().enumerate() {
        let (Some(field), text) = (*field, row.cells.get(column).map_or("", |cell| unguarded(cell))) else { continue };
        let stored = match text {
            _ if field != RosterField::Id && (text.is_empty() || NOTHING.contains(&text)) => Ok(()),
            _ if row.dates.contains(&column) => Err(Phrase::new("roster-date")),
            _ if ERROR_VALUES.contains(&text) => Err(Phrase::new("roster-error-value").with("value", text)),
            _ if matches!(field, RosterField::Id | RosterField::Phone) => store(&mut entry.value, field, &narrow(text)),
            _ => store(&mut entry.value, field, text),
        };
        if let Err(fault) = stored {
            entry.faults.add(format!("/{field}"), fault);
        }
    }
    if entry.faults.is_empty() && is_a_remark(&entry.value, columns) {
        entry.faults.add("/id", Phrase::new("roster-not-an-id").with("value", &entry.value.id));
    }
    entry
}

/// A heading or a footer has words where the id belongs, and none of a learner's other fields.
fn is_a_remark(entry: &RecipientEntry, columns: &[Option<RosterField>]) -> bool {
    let in_words = !entry.id.is_ascii() || entry.id.contains(' ');
    in_words && entry.change == Default::default() && columns.iter().flatten().count() > 1
}

fn store(entry: &mut RecipientEntry, field: RosterField, text: &str) -> Result<(), Phrase> {
    let change = &mut entry.change;
    match field {
        RosterField::Id | RosterField::Phone if is_scientific(text) => {
            return Err(Phrase::new("roster-scientific").with("value", text));
        }
        RosterField::Id => entry.id = checked_id(text)?.parse()?,
        RosterField::Name => change.name = Patch::Set(text.to_owned()),
        RosterField::Email => change.email = Patch::Set(text.to_owned()),
        RosterField::Phone => change.phone = Patch::Set(whole_number(text).unwrap_or(text).to_owned()),
        RosterField::WechatOpenid => change.wechat_openid = Patch::Set(text.to_owned()),
        RosterField::Locale => change.locale = Patch::Set(language_tag(text).parse()?),
        RosterField::TimeZone => change.time_zone = Patch::Set(text.to_owned()),
    }
    Ok(())
}

/// Exports write `="00123"` or `'00123` to stop a spreadsheet from making a number of it.
fn unguarded(text: &str) -> &str {
    let in_formula = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    let after_mark =
        || text.strip_prefix('\'').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit() || c == '+'));
    in_formula.or_else(after_mark).unwrap_or(text)
}

/// A Chinese input method may type digits and letters at full width.
fn narrow(text: &str) -> String {
    let narrow = |c: char| match c {
        '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        _ => c,
    };
    text.chars().map(narrow).collect()
}

fn checked_id(text: &str) -> Result<&str, Phrase> {
    let first_word = text.split([' ', ':', '：']).next().unwrap_or_default();
    let no_letters = !text.is_empty() && !text.contains(char::is_alphanumeric);
    if no_letters || TOTALS.iter().any(|total| total.eq_ignore_ascii_case(first_word)) {
        Err(Phrase::new("roster-not-an-id").with("value", text))
    } else if whole_number(text).is_some() {
        Err(Phrase::new("roster-decimal").with("value", text))
    } else {
        Ok(text)
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `1.23E+17`, `1,23E+17` or `1E+17`, but not `12E5`, which may well be an id.
fn is_scientific(text: &str) -> bool {
    let Some((mantissa, exponent)) = text.split_once(['E', 'e']) else { return false };
    match mantissa.split_once(['.', ',']) {
        Some((whole, part)) => is_digits(whole) && is_digits(part) && is_digits(exponent.trim_start_matches('+')),
        None => is_digits(mantissa) && exponent.strip_prefix('+').is_some_and(is_digits),
    }
}

/// `123` from `123.0` or `123.00`. A longer part may be a group of a phone's digits.
fn whole_number(text: &str) -> Option<&str> {
    text.split_once(['.', ','])
        .filter(|(whole, part)| is_digits(whole) && ["0", "00"].contains(part))
        .map(|(whole, _)| whole)
}

fn language_tag(text: &str) -> &str {
    match text.to_lowercase().as_str() {
        "chinese" | "中文" | "简体中文" | "汉语" => "zh-CN",
        "english" | "英文" | "英语" => "en",
        _ => text,
    }
}
