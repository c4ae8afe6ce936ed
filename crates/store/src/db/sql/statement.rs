//! A statement's text and parameters, and how a batch of rows is passed to each database.
//!
//! The text is built only from this crate's own literals. Data goes in parameters.

use domain::OrganisationId;
use std::borrow::Cow;

use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::{Arguments, AssertSqlSafe, Postgres};

use super::{Value, helpers};

/// SQLite takes rows as `VALUES`, padded to a power of two so that few statements need preparing. Prepared
/// statements stay in memory, and use up to half a megabyte each.
const SQLITE_ROWS_AT_ONCE: usize = 64;

pub(crate) struct Statement {
    text: Cow<'static, str>,
    values: Vec<Value>,
    batch: Option<Batch>,
    /// For a batch that uses `$org`.
    organisation: Option<OrganisationId>,
    pub(super) is_key_lookup: bool,
    pub(super) is_in_index_order: bool,
    pub(super) is_independent: bool,
}

struct Batch {
    columns: &'static str,
    width: usize,
}

/// A statement with the parameters `$1`, `$2` and so on, and `$org` for the handle's organisation.
pub(crate) fn sql(text: impl Into<Cow<'static, str>>, values: impl Into<Vec<Value>>) -> Statement {
    Statement {
        text: helpers::expand(text.into()),
        values: values.into(),
        batch: None,
        organisation: None,
        is_key_lookup: false,
        is_in_index_order: false,
        is_independent: false,
    }
}

/// A statement that reads `rows` as the table `batch`, and has no parameter but `$org`. It may be run in
/// several parts, and is not run at all without rows. The first column must never be NULL.
pub(crate) fn batch<const N: usize>(
    columns: &'static str,
    rows: impl IntoIterator<Item = [Value; N]>,
    text: impl Into<Cow<'static, str>>,
) -> Statement {
    let values: Vec<Value> = rows.into_iter().flatten().collect();
    Statement { batch: Some(Batch { columns, width: N }), ..sql(text, values) }
}

/// Inserts `rows` in their order. `then` may be an `ON CONFLICT` or a `RETURNING` clause.
pub(crate) fn insert<const N: usize>(
    table: &'static str,
    columns: &'static str,
    rows: impl IntoIterator<Item = [Value; N]>,
    then: &'static str,
) -> Statement {
    insert_flat(table, columns, N, rows.into_iter().flatten().collect(), then)
}

/// Like [`insert`], for rows of the handle's organisation.
pub(crate) fn insert_own<const N: usize>(
    table: &'static str,
    columns: &'static str,
    rows: impl IntoIterator<Item = [Value; N]>,
    then: &'static str,
) -> Statement {
    batch(columns, rows, format!("INSERT INTO {table} (org_id, {columns}) SELECT $org, * FROM batch WHERE TRUE {then}"))
}

/// Like [`insert`], but `values` is a flat list with `width` values per row.
pub(crate) fn insert_flat(
    table: &str,
    columns: &'static str,
    width: usize,
    values: Vec<Value>,
    then: &str,
) -> Statement {
    // Without a WHERE, SQLite would read an ON as the start of a join's condition.
    let text = format!("INSERT INTO {table} ({columns}) SELECT * FROM batch WHERE TRUE {then}");
    Statement { batch: Some(Batch { columns, width }), ..sql(text, values) }
}

impl Statement {
    /// Gives `$org` its value.
    pub(super) fn of(mut self, organisation: OrganisationId) -> Self {
        if self.text.contains("$org") {
            if self.batch.is_some() {
                self.organisation = Some(organisation);
            } else {
                self.values.push(Value::Integer(Some(organisation.0)));
                self.text = self.text.replace("$org", &format!("${}", self.values.len())).into();
            }
        }
        self
    }

    /// Marks a read by primary key. SQLite reads one row on the calling thread, which is faster than waking another.
    pub(crate) fn by_key(self) -> Self {
        Self { is_key_lookup: self.batch.as_ref().is_none_or(|batch| batch.width == self.values.len()), ..self }
    }

    /// Forces PostgreSQL to read in index order. When it expects few matches, it would otherwise read all and sort.
    pub(crate) fn in_index_order(self) -> Self {
        Self { is_in_index_order: true, ..self }
    }

    /// Marks a read that takes no lock, and reads no table whose writes are deferred. It may go before those writes.
    pub(crate) fn independent(self) -> Self {
        Self { is_independent: true, ..self }
    }

    pub(super) fn is_an_empty_batch(&self) -> bool {
        self.batch.is_some() && self.values.is_empty()
    }

    /// Prepares and binds each part of the statement, and passes it to `run`.
    pub(super) fn on_sqlite(
        &self,
        connection: &rusqlite::Connection,
        run: &mut dyn FnMut(&mut rusqlite::Statement<'_>) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        let mut run_with = |text: &str, values: &[Value]| {
            let mut prepared = connection.prepare_cached(text)?;
            for (number, value) in (1..=prepared.parameter_count()).zip(values) {
                match value {
                    Value::Integer(value) => prepared.raw_bind_parameter(number, value),
                    Value::Boolean(value) => prepared.raw_bind_parameter(number, value),
                    Value::Text(value) => prepared.raw_bind_parameter(number, value),
                    Value::Bytes(value) => prepared.raw_bind_parameter(number, value),
                }?;
            }
            if let Some(organisation) = self.organisation {
                prepared.raw_bind_parameter("$org", organisation.0)?;
            }
            run(&mut prepared)?;
            #[cfg(test)]
            crate::effort::count(&prepared);
            Ok(())
        };
        let Some(Batch { columns, width }) = self.batch else {
            // SQLite would treat `$2` as a name, and number it by its first position in the text.
            return run_with(&self.text.replace('$', "?"), &self.values);
        };
        // An error ends the whole transaction, so `OR FAIL` lets SQLite skip the statement journal.
        let text = match self.text.split_once(' ') {
            Some((verb @ ("INSERT" | "UPDATE"), rest)) => format!("{verb} OR FAIL {rest}"),
            _ => self.text.to_string(),
        };
        let row = format!("(?{})", ",?".repeat(width - 1));
        self.values.chunks(SQLITE_ROWS_AT_ONCE * width).try_for_each(|values| {
            // The padding is left unbound, which SQLite reads as NULL.
            let rows = vec![row.as_str(); (values.len() / width).next_power_of_two()].join(",");
            let table = format!("SELECT * FROM (VALUES {rows}) WHERE column1 IS NOT NULL");
            run_with(&format!("WITH batch ({columns}) AS ({table}) {text}"), values)
        })
    }

    pub(super) fn for_postgres(self) -> Query<'static, Postgres, PgArguments> {
        let mut arguments = PgArguments::default();
        sqlx::query_with(AssertSqlSafe(self.bind(&mut arguments)), arguments)
    }

    /// Adds its values, and returns its text. PostgreSQL takes rows as one array per column. Only a batch may follow others.
    pub(super) fn bind(self, arguments: &mut PgArguments) -> String {
        let before = arguments.len();
        let Some(Batch { columns, width }) = self.batch else {
            for value in self.values {
                match value {
                    Value::Integer(value) => arguments.add(value),
                    Value::Boolean(value) => arguments.add(value),
                    Value::Text(value) => arguments.add(value),
                    Value::Bytes(value) => arguments.add(value),
                }
                .expect("plain values always encode");
            }
            return self.text.into_owned();
        };
        for column in 0..width {
            let cells = self.values.iter().skip(column).step_by(width);
            macro_rules! array {
                ($variant:path) => {{
                    let cells = cells.map(|cell| if let $variant(cell) = cell { cell.as_ref() } else { None });
                    arguments.add(cells.collect::<Vec<_>>()).expect("plain values always encode")
                }};
            }
            match self.values[column] {
                Value::Integer(_) => array!(Value::Integer),
                Value::Boolean(_) => array!(Value::Boolean),
                Value::Text(_) => array!(Value::Text),
                Value::Bytes(_) => array!(Value::Bytes),
            }
        }
        let arrays: Vec<String> = (1..=width).map(|number| format!("${}", before + number)).collect();
        // PostgreSQL would expect ten rows from `unnest`, and so plan a lookup of one row again on every call.
        let table = match self.is_key_lookup {
            true => format!("SELECT ({})[1]", arrays.join(")[1], (")),
            false => format!("SELECT * FROM unnest({})", arrays.join(", ")),
        };
        let mut text = format!("WITH batch ({columns}) AS ({table}) {}", self.text);
        if let Some(organisation) = self.organisation {
            arguments.add(organisation.0).expect("plain values always encode");
            text = text.replace("$org", &format!("${}", arguments.len()));
        }
        text
    }
}
