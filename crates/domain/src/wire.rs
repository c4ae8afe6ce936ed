//! The shapes of `/api/v1`, a file per resource. Once released they may grow, and never change.

pub mod error;
pub mod event;
pub mod history;
pub mod inbox;
pub mod provider;
pub mod recipient;

use serde::{Deserialize, Serialize};

use crate::{Phrase, Problem, limits};

/// A part of a list, newest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `cursor` that gives the next page.
    pub next: Option<String>,
}

const DEFAULT_PAGE_SIZE: u32 = 50;

pub fn page_size(limit: Option<u32>) -> Result<u32, Problem> {
    match limit.unwrap_or(DEFAULT_PAGE_SIZE) {
        size if (1..=limits::ITEMS).contains(&(size as usize)) => Ok(size),
        _ => Err(Problem::invalid_at(
            "/limit",
            Phrase::new("fault-between").count("min", 1).count("max", limits::ITEMS),
        )),
    }
}

/// What a `PUT` stored, and whether it is new.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stored<T> {
    pub value: T,
    pub created: bool,
}
