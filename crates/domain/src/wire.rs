//! The types of `/api/v1`, one file per resource. After a release, fields may be added but never changed.

pub mod address;
pub mod alert;
pub mod connector;
pub mod deadline;
pub mod error;
pub mod event;
pub mod file;
pub mod group;
pub mod guardian;
pub mod history;
pub mod inbox;
pub mod organisation;
pub mod preferences;
pub mod provider;
pub mod question;
pub mod recipient;
pub mod roster;
pub mod scenario;
pub mod sending;
pub mod suppression;
pub mod template;
pub mod webhook;

use serde::{Deserialize, Serialize};

use crate::{Phrase, limits};

/// One page of a list, newest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass this as `cursor` to get the next page.
    pub next: Option<String>,
}

impl<T> Page<T> {
    /// Fetch `size + 1` items: the extra item shows that there is a next page.
    pub fn cut(mut items: Vec<T>, size: u32, cursor_after: impl Fn(&T) -> String) -> Self {
        let more = items.len() > size as usize;
        items.truncate(size as usize);
        Self { next: items.last().filter(|_| more).map(cursor_after), items }
    }
}

pub const DEFAULT_PAGE_SIZE: u32 = 50;

pub fn page_size(limit: Option<u32>) -> Result<u32, Phrase> {
    match limit.unwrap_or(DEFAULT_PAGE_SIZE) {
        size if (1..=limits::ITEMS).contains(&(size as usize)) => Ok(size),
        _ => Err(Phrase::new("fault-between").count("min", 1).count("max", limits::ITEMS)),
    }
}

/// What a `PUT` stored, and whether it is new.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stored<T> {
    pub value: T,
    pub created: bool,
}
