//! The `WHERE` of a search, made of the filters that were given.

use super::{ToValue, Value};

#[derive(Default)]
pub(crate) struct Conditions {
    pub sql: Vec<String>,
    pub values: Vec<Value>,
}

impl Conditions {
    /// Adds the condition if there is a value for its `?`.
    pub fn given(&mut self, condition: &str, value: &Option<impl ToValue>) {
        if let Some(value) = value {
            let parameter = self.parameter(value);
            self.sql.push(condition.replace('?', &parameter));
        }
    }

    /// Answers what stands for the value in the text.
    pub fn parameter(&mut self, value: impl ToValue) -> String {
        self.values.push(value.value());
        format!("${}", self.values.len())
    }

    /// Each condition follows an `AND`.
    pub fn clause(&self) -> String {
        self.sql.iter().flat_map(|condition| [" AND ", condition]).collect()
    }
}

/// That one of the columns holds `?`, in either case. `LIKE` would take some of the text for wildcards.
pub(crate) fn containing(columns: [&str; 2]) -> String {
    let each = columns.map(|column| format!("replace(lower({column}), lower(?), '') <> lower({column})"));
    format!("({})", each.join(" OR "))
}
