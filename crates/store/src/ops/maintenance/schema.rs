//! Every table and column, read from the migrations themselves so that none can be forgotten.

use std::sync::LazyLock;

use crate::Value;
use crate::open::SQLITE_MIGRATIONS;

pub(super) struct Table {
    pub name: String,
    /// Each column's name, and a NULL of its type. The first column is the start of the table's key.
    pub columns: Vec<(String, Value)>,
    /// The column names, separated by commas.
    pub column_list: String,
}

impl Table {
    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|(name, _)| name == column)
    }
}

/// Each table comes after the tables that it references. Both databases have the same tables.
pub(super) static TABLES: LazyLock<Vec<Table>> =
    LazyLock::new(|| read().expect("the migrations run on a new database"));

fn read() -> rusqlite::Result<Vec<Table>> {
    let scratch = rusqlite::Connection::open_in_memory()?;
    SQLITE_MIGRATIONS.iter().try_for_each(|step| scratch.execute_batch(step.sql.as_str()))?;
    let mut names =
        scratch.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")?;
    let mut columns = scratch.prepare("SELECT name, type FROM pragma_table_info(?)")?;
    let table = |name: rusqlite::Result<String>| {
        let name = name?;
        let columns = columns.query_map([&name], |row| Ok((row.get(0)?, null_of(&row.get::<_, String>(1)?))))?;
        let columns: Vec<(String, Value)> = columns.collect::<rusqlite::Result<_>>()?;
        let column_list = Vec::from_iter(columns.iter().map(|(name, _)| name.as_str())).join(", ");
        Ok(Table { name, columns, column_list })
    };
    names.query_map([], |row| row.get(0))?.map(table).collect()
}

fn null_of(declared: &str) -> Value {
    match declared {
        "INTEGER" => Value::Integer(None),
        "BOOLEAN" => Value::Boolean(None),
        "TEXT" => Value::Text(None),
        "BLOB" => Value::Bytes(None),
        other => unreachable!("no column is of the type {other}"),
    }
}
