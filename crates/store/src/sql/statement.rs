//! A statement's text and parameters, and how each database is handed many rows at once.
//!
//! The text is only ever put together from this crate's own literals. Data goes in parameters.

use std::borrow::Cow;

use sqlx::Arguments;
use sqlx::postgres::PgArguments;
use sqlx::sqlite::SqliteArguments;

use super::Value;

/// SQLite takes rows as `VALUES`, padded to a power of two so that few statements need preparing. Those stay in
/// memory, at up to a megabyte each.
const SQLITE_ROWS_AT_ONCE: usize = 128;

pub(crate) struct Statement {
    text: Cow<'static, str>,
    values: Vec<Value>,
    batch: Option<Batch>,
}

struct Batch {
    columns: &'static str,
    width: usize,
}

/// A statement with the parameters `$1`, `$2` and so on.
pub(crate) fn sql(text: impl Into<Cow<'static, str>>, values: impl Into<Vec<Value>>) -> Statement {
    Statement { text: text.into(), values: values.into(), batch: None }
}

/// A statement that reads `rows` as the table `batch`, and has no other parameters. It may be run in
/// several parts, and is not run at all without rows. The first column must never be NULL.
pub(crate) fn batch<const N: usize>(
    columns: &'static str,
    rows: impl IntoIterator<Item = [Value; N]>,
    text: impl Into<Cow<'static, str>>,
) -> Statement {
    let values = rows.into_iter().flatten().collect();
    Statement { text: text.into(), values, batch: Some(Batch { columns, width: N }) }
}

/// Inserts `rows` in their order. `then` may be an `ON CONFLICT` or a `RETURNING` clause.
pub(crate) fn insert<const N: usize>(
    table: &'static str,
    columns: &'static str,
    rows: impl IntoIterator<Item = [Value; N]>,
    then: &'static str,
) -> Statement {
    // Without a WHERE, SQLite would read an ON as the start of a join's condition.
    batch(columns, rows, format!("INSERT INTO {table} ({columns}) SELECT * FROM batch WHERE TRUE {then}"))
}

macro_rules! bind {
    ($arguments:expr, $value:expr) => {
        match $value {
            Value::Integer(value) => $arguments.add(value),
            Value::Boolean(value) => $arguments.add(value),
            Value::Text(value) => $arguments.add(value),
            Value::Bytes(value) => $arguments.add(value),
        }
        .expect("plain values always encode")
    };
}

impl Statement {
    pub(super) fn for_sqlite(self) -> Vec<(String, SqliteArguments)> {
        let mut values = self.values.into_iter();
        let arguments = |values: &mut std::vec::IntoIter<Value>, count: usize| {
            let mut arguments = SqliteArguments::default();
            arguments.reserve(count, 0);
            values.take(count).for_each(|value| bind!(arguments, value));
            arguments
        };
        let Some(Batch { columns, width }) = self.batch else {
            let count = values.len();
            return vec![(self.text.into_owned(), arguments(&mut values, count))];
        };
        // An error ends the whole transaction, so SQLite need not journal the statement to undo it alone.
        let text = match self.text.split_once(' ') {
            Some((verb @ ("INSERT" | "UPDATE"), rest)) => format!("{verb} OR FAIL {rest}"),
            _ => self.text.into_owned(),
        };
        let row = format!("(?{})", ",?".repeat(width - 1));
        let mut parts = Vec::new();
        while values.len() > 0 {
            let count = (values.len() / width).min(SQLITE_ROWS_AT_ONCE);
            // The padding is left unbound, which SQLite reads as NULL.
            let rows = vec![row.as_str(); count.next_power_of_two()].join(",");
            let table = format!("SELECT * FROM (VALUES {rows}) WHERE column1 IS NOT NULL");
            parts.push((format!("WITH batch ({columns}) AS ({table}) {text}"), arguments(&mut values, count * width)));
        }
        parts
    }

    /// PostgreSQL takes rows as one array per column.
    pub(super) fn for_postgres(self) -> Option<(String, PgArguments)> {
        let mut arguments = PgArguments::default();
        let Some(Batch { columns, width }) = self.batch else {
            self.values.into_iter().for_each(|value| bind!(arguments, value));
            return Some((self.text.into_owned(), arguments));
        };
        for column in 0..width {
            let cells = self.values.iter().skip(column).step_by(width);
            macro_rules! array {
                ($variant:path) => {{
                    let cells = cells.map(|cell| if let $variant(cell) = cell { cell.as_ref() } else { None });
                    arguments.add(cells.collect::<Vec<_>>()).expect("plain values always encode")
                }};
            }
            match self.values.get(column)? {
                Value::Integer(_) => array!(Value::Integer),
                Value::Boolean(_) => array!(Value::Boolean),
                Value::Text(_) => array!(Value::Text),
                Value::Bytes(_) => array!(Value::Bytes),
            }
        }
        let arrays: Vec<String> = (1..=width).map(|number| format!("${number}")).collect();
        let table = format!("SELECT * FROM unnest({})", arrays.join(", "));
        Some((format!("WITH batch ({columns}) AS ({table}) {}", self.text), arguments))
    }
}
