//! OneRoster ZIPs.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each table's CSV, with a manifest that gives them all this mode.
pub fn export(mode: &str, tables: &[(&str, &str)]) -> Vec<u8> {
    let modes = String::from_iter(tables.iter().map(|(name, _)| format!("file.{name},{mode}\n")));
    let (manifest, names) =
        (format!("propertyName,value\n{modes}"), Vec::from_iter(tables.iter().map(|(name, _)| format!("{name}.csv"))));
    let files = names.iter().zip(tables).map(|(name, (_, rows))| (name.as_str(), rows.as_bytes()));
    zip(&Vec::from_iter(files.chain([("manifest.csv", manifest.as_bytes())])))
}
