//! Builds a `WHERE` clause from the filters that were given.

use super::{Statement, ToValue, Value, sql};

#[derive(Default)]
pub(crate) struct Conditions {
    clauses: Vec<String>,
    values: Vec<Value>,
}

impl Conditions {
    /// Returns the value's placeholder.
    pub fn bind(&mut self, value: impl ToValue) -> String {
        self.values.push(value.value());
        format!("${}", self.values.len())
    }

    pub fn add(&mut self, clause: impl Into<String>) {
        self.clauses.push(clause.into());
    }

    /// Adds the clause if there is a value for its `?`.
    pub fn given(&mut self, clause: &str, value: &Option<impl ToValue>) {
        if let Some(value) = value {
            let placeholder = self.bind(value);
            self.add(clause.replace('?', &placeholder));
        }
    }

    /// The values are bound, because each new text of a statement would be prepared and kept.
    pub fn among<T: ToValue>(&mut self, column: &str, values: &[T]) {
        let placeholders = Vec::from_iter(values.iter().map(|value| self.bind(value)).chain(["NULL".to_owned()]));
        self.add(format!("{column} IN ({})", placeholders.join(", ")));
    }

    /// Removes the clauses added so far and joins them with `AND`. `None` if there are none.
    pub fn take(&mut self) -> Option<String> {
        let clauses = std::mem::take(&mut self.clauses);
        (!clauses.is_empty()).then(|| clauses.join(" AND "))
    }

    /// `text` must contain every clause returned by `take`.
    pub fn into_statement(self, text: String) -> Statement {
        sql(text, self.values)
    }

    pub fn between(mut self, before: &str, after: &str) -> Statement {
        let clauses = self.take().unwrap_or_else(|| "TRUE".to_owned());
        self.into_statement(format!("{before} WHERE {clauses} {after}"))
    }
}

/// Avoids `LIKE`, which would treat `%` and `_` in the text as wildcards.
pub(crate) fn contains(db: &crate::Reader, whole: &str, part: &str) -> String {
    format!("{}({whole}, {part}) > 0", if db.is_postgres() { "strpos" } else { "instr" })
}

/// The recursive table `owners (org)`: each organisation with a row that meets `condition`, and then NULL. It takes one
/// index lookup for each, however many rows they have.
pub(crate) fn owners(table: &str, condition: &str) -> String {
    let first = |after: &str| format!("(SELECT min(org_id) FROM {table} WHERE {condition} AND org_id > {after})");
    format!(
        "owners (org) AS (SELECT {} UNION ALL SELECT {} FROM owners WHERE org IS NOT NULL)",
        first("0"),
        first("org")
    )
}
