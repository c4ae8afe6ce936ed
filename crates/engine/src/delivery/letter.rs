//! A letter's event carries its own template among its variables. So it is encrypted, pruned and erased with them.

use std::sync::Arc;

use domain::template::TemplateSource;
use domain::{Object, Problem};
use render::Template;
use serde::{Deserialize, Serialize};

use super::PinnedEvent;
use crate::Result;

const LETTER: &str = "letter";
const AUTHOR: &str = "author";

/// Mail bears this name, and replies go to this address.
#[derive(Serialize, Deserialize)]
pub(crate) struct Author {
    pub name: String,
    pub email: String,
}

pub(crate) fn variables(title: String, source: &TemplateSource, author: &Author) -> Object {
    let values = [("title", title.into()), (LETTER, serde_json::json!(source)), (AUTHOR, serde_json::json!(author))];
    values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// `None` once it has been erased.
pub(crate) fn template(given: &Object) -> Result<Option<Arc<Template>>> {
    let source = given.get(LETTER).map(TemplateSource::deserialize).transpose().map_err(|_| Problem::internal())?;
    Ok(source.map(|source| Arc::new(Template::compile_letter(source))))
}

impl PinnedEvent {
    /// The name and the address.
    pub fn author(&self) -> Option<(&str, &str)> {
        let author = self.given.get(AUTHOR).filter(|_| self.row.is_letter)?;
        author["name"].as_str().zip(author["email"].as_str())
    }
}
