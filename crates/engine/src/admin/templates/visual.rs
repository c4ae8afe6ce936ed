//! Converts between a mail's source and the visual editor's document.

use domain::{Permission, Phrase, Problem};
use render::document::{self, Node};
use serde_json::{Value, json};
use store::off_thread;

use crate::{Caller, Engine, Result};

impl Engine {
    /// `None` if the source is too intricate for the visual editor.
    #[crate::boxed]
    pub async fn source_as_document(&self, caller: &Caller, source: String) -> Result<Option<Value>> {
        self.require(caller, Permission::EditContent)?;
        Ok(off_thread(move || document::from_source(&source)).await.map(|document| json!(document)))
    }

    #[crate::boxed]
    pub async fn document_as_source(&self, caller: &Caller, document: Value) -> Result<String> {
        self.require(caller, Permission::EditContent)?;
        let source = off_thread(move || Node::read(&document).as_ref().map(document::to_source)).await;
        source.ok_or_else(|| Problem::invalid_at("/document", Phrase::new("fault-not-a-document")))
    }
}
