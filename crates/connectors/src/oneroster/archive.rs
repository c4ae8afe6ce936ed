//! Reads a OneRoster ZIP. Columns are found by their headers, because exports differ in order and case.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};

use csv::StringRecord;
use domain::{Phrase, limits};
use zip::ZipArchive;

use super::{Record, Roster, Table};
use crate::model::Model;
use crate::{Failure, Result};

const MOST_FILES: usize = 1_000;
const ROW_BYTES: u64 = 1024 * 1024;

type Archive = ZipArchive<BufReader<File>>;

fn unreadable<E>(_: E) -> Failure {
    Phrase::new("sync-not-a-zip").into()
}

fn too_large() -> Failure {
    Phrase::new("sync-unpacks-too-large").count("megabytes", limits::UNPACKED_BYTES >> 20).into()
}

pub fn read(file: File, mut roster: Roster) -> Result<Model> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
    let files = find_files(&mut archive)?;
    let find = |name: &str| {
        files.get(name).copied().ok_or_else(|| Failure::from(Phrase::new("sync-file-missing").with("file", name)))
    };
    let (mut modes, mut room) = (HashMap::new(), limits::UNPACKED_BYTES);
    read_rows(&mut archive, find("manifest.csv")?, &["propertyName", "value"], &mut room, &mut |_, record| {
        let [name, value] =
            ["propertyName", "value"].map(|field| record(field).unwrap_or_default().to_ascii_lowercase());
        modes.insert(name, value);
        Ok(())
    })?;
    let mut is_absent = true;
    for table in Table::ALL {
        let (name, before) = (format!("{}.csv", table.name()), roster.records);
        let is_bulk = match modes.get(&format!("file.{}", table.name())).map(String::as_str) {
            None | Some("absent") => continue,
            Some("bulk") => true,
            Some("delta") => false,
            Some(_) => return Err(Phrase::new("sync-bad-mode").with("file", name).into()),
        };
        is_absent = false;
        read_rows(&mut archive, find(&name)?, table.required(), &mut room, &mut |row, record| {
            roster.add(table, row, record)
        })?;
        if is_bulk && roster.records == before {
            roster.model.warn(Phrase::new("sync-file-empty").with("file", name));
        } else if is_bulk {
            roster.whole.push(table);
        }
    }
    if is_absent { Err(Phrase::new("sync-nothing-in-manifest").into()) } else { Ok(roster.finish()) }
}

/// The files that Belfry reads, by their names in lower case. They may be inside a folder.
fn find_files(archive: &mut Archive) -> Result<HashMap<String, usize>> {
    if archive.len() > MOST_FILES {
        return Err(too_large());
    }
    let (mut files, mut bytes) = (HashMap::new(), 0u64);
    for index in 0..archive.len() {
        let path = archive.name_for_index(index).transpose().map_err(unreadable)?.unwrap_or_default().to_lowercase();
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let stem = name.strip_suffix(".csv").unwrap_or_default();
        if stem == "manifest" || Table::ALL.iter().any(|table| table.name() == stem) {
            bytes = bytes.saturating_add(archive.by_index_raw(index).map_err(unreadable)?.size());
            if files.insert(name.to_owned(), index).is_some() {
                return Err(Phrase::new("sync-file-twice").with("file", name).into());
            }
        }
    }
    if bytes > limits::UNPACKED_BYTES { Err(too_large()) } else { Ok(files) }
}

/// `room` is the number of bytes that may still be unpacked. A ZIP may understate its sizes.
fn read_rows(
    archive: &mut Archive,
    index: usize,
    required: &[&str],
    room: &mut u64,
    take: &mut dyn FnMut(u64, Record<'_>) -> Result<()>,
) -> Result<()> {
    let name = crate::text::name(&archive.name_for_index(index).transpose().map_err(unreadable)?.unwrap_or_default());
    let file = archive.by_index(index).map_err(unreadable)?.take(ROW_BYTES);
    let mut reader = csv::ReaderBuilder::new().flexible(true).has_headers(false).from_reader(file);
    let (mut row, mut columns) = (StringRecord::new(), Vec::<String>::new());
    loop {
        let (read, number) = (reader.read_record(&mut row), reader.position().record());
        let fault = |phrase: Phrase| Failure::from(phrase.with("file", &name).with("row", number));
        let unpacked = ROW_BYTES - reader.get_ref().limit();
        *room = room.checked_sub(unpacked).filter(|_| unpacked < ROW_BYTES).ok_or_else(too_large)?;
        reader.get_mut().set_limit(ROW_BYTES);
        match read {
            Ok(true) if row.iter().all(|cell| cell.trim().is_empty()) => continue,
            Ok(true) => {}
            Ok(false) if columns.is_empty() => {
                return Err(Phrase::new("sync-column-missing").with("file", name).with("column", required[0]).into());
            }
            Ok(false) => return Ok(()),
            Err(error) if error.is_io_error() => return Err(unreadable(error)),
            Err(_) => return Err(fault(Phrase::new("sync-not-utf8"))),
        }
        if columns.is_empty() {
            columns = row.iter().map(|header| header.trim().to_owned()).collect();
            if let Some(column) = required.iter().find(|name| !columns.iter().any(|own| own.eq_ignore_ascii_case(name)))
            {
                return Err(Phrase::new("sync-column-missing").with("file", name).with("column", column).into());
            }
            continue;
        }
        // A quote that is not closed would take in the rows after it, and their people would seem to have left.
        if row.iter().any(|cell| cell.contains('\n') && cell.matches(',').count() + 1 >= columns.len()) {
            return Err(fault(Phrase::new("sync-unclosed-quote")));
        }
        let cell = |name: &str| row.get(columns.iter().position(|own| own.eq_ignore_ascii_case(name))?).map(str::trim);
        take(number, &cell)?;
    }
}
