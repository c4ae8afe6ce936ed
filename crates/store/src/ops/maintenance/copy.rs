//! Copies every row from SQLite to PostgreSQL.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Row};
use tokio::sync::mpsc;

use super::Progress;
use super::schema::{TABLES, Table};
use crate::sqlite::{off_thread, open_snapshot};
use crate::{Result, Transaction, Value, insert_flat, sql};

const ROWS_AT_ONCE: usize = 2_000;
/// The parts of files are large, so fewer of them go at once.
const BYTES_AT_ONCE: usize = 4 * 1024 * 1024;

enum Part {
    Total(u64),
    Rows(&'static Table, Vec<Value>),
    /// The end of a table, with the highest id that it ever assigned. That row may have been deleted.
    End(&'static Table, i64),
}

/// Both databases must be fully migrated. Returns the number of rows, or `None` if the target already has an install.
#[crate::boxed]
pub async fn to_postgres<'a>(from: &'a Path, tx: &'a mut Transaction, progress: Progress<'a>) -> Result<Option<u64>> {
    tx.run(sql("LOCK TABLE data_keys", [])).await?;
    if !crate::settings::data_keys(tx).await?.is_empty() {
        return Ok(None);
    }
    tx.run(sql("SET LOCAL idle_in_transaction_session_timeout = 0", [])).await?;
    tx.run(sql("TRUNCATE counters, organisations", [])).await?;
    let (from, (sender, parts)) = (from.to_owned(), mpsc::channel(2));
    let reading = off_thread(move || read(&open_snapshot(&from)?, &sender));
    let (read, written) = tokio::join!(reading, write(tx, parts, progress));
    read?;
    let rows = written?;
    let to_sequences = "
        WITH moved AS (DELETE FROM counters WHERE name IN ('event_ids', 'inbox_arrivals') RETURNING *)
        SELECT setval(name, value + 1, FALSE) FROM moved";
    tx.run(sql(to_sequences, [])).await?;
    Ok(Some(rows))
}

/// Stops when the receiver is dropped.
fn read(source: &Connection, parts: &mpsc::Sender<Part>) -> rusqlite::Result<()> {
    let count = |table: &Table| {
        source.query_one(&format!("SELECT count(*) FROM {}", table.name), [], |row| row.get::<_, i64>(0))
    };
    _ = parts.blocking_send(Part::Total(TABLES.iter().map(count).sum::<rusqlite::Result<i64>>()? as u64));
    for table in TABLES.iter() {
        let mut select = source.prepare(&format!("SELECT {} FROM {}", table.column_list, table.name))?;
        let (mut rows, mut values, mut bytes) = (select.raw_query(), Vec::new(), 0);
        while let Some(row) = rows.next()? {
            for (index, (_, null)) in table.columns.iter().enumerate() {
                let value = cell(row, index, null)?;
                bytes += if let Value::Bytes(Some(blob)) = &value { blob.len() } else { 0 };
                values.push(value);
            }
            let is_full = values.len() == ROWS_AT_ONCE * table.columns.len() || bytes >= BYTES_AT_ONCE;
            bytes = if is_full { 0 } else { bytes };
            if is_full && parts.blocking_send(Part::Rows(table, std::mem::take(&mut values))).is_err() {
                return Ok(());
            }
        }
        let given_out =
            source.query_one("SELECT seq FROM sqlite_sequence WHERE name = ?", [&table.name], |row| row.get(0));
        _ = parts.blocking_send(Part::Rows(table, values));
        _ = parts.blocking_send(Part::End(table, given_out.optional()?.unwrap_or_default()));
    }
    Ok(())
}

fn cell(row: &Row<'_>, index: usize, null: &Value) -> rusqlite::Result<Value> {
    match null {
        Value::Integer(_) => row.get(index).map(Value::Integer),
        Value::Boolean(_) => row.get(index).map(Value::Boolean),
        Value::Text(_) => row.get(index).map(Value::Text),
        Value::Bytes(_) => row.get(index).map(Value::Bytes),
    }
}

async fn write(tx: &mut Transaction, mut parts: mpsc::Receiver<Part>, progress: Progress<'_>) -> Result<u64> {
    let (mut done, mut total) = (0, 0);
    while let Some(part) = parts.recv().await {
        match part {
            Part::Total(rows) => total = rows,
            Part::Rows(Table { name, columns, column_list }, values) => {
                done += tx.run(insert_flat(name, column_list, columns.len(), values, "")).await?;
                progress(done, total);
            }
            Part::End(Table { name, columns, .. }, given_out) => {
                if matches!(&columns[0], (key, Value::Integer(_)) if key == "id") {
                    // It does nothing for a table that has no sequence.
                    let sequence = format!("pg_get_serial_sequence('{name}', 'id')");
                    let go_on = format!("SELECT setval({sequence}, greatest(max(id), $1) + 1, FALSE) FROM {name}");
                    tx.run(sql(go_on, values![given_out])).await?;
                }
                tx.run(sql(format!("ANALYZE {name}"), [])).await?;
            }
        }
    }
    Ok(done)
}
