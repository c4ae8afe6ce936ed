//! How many entries a list has on all its pages.

use domain::wire::Page;
use serde::{Deserialize, Serialize};

/// A long log is counted only this far, so that its first page stays quick.
#[cfg(feature = "ssr")]
pub const MOST_COUNTED: u32 = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Total {
    Exactly(u64),
    Above(u64),
}

impl From<u64> for Total {
    fn from(count: u64) -> Self {
        Self::Exactly(count)
    }
}

/// One page, and the list's total.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counted<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
    pub total: Total,
}

impl<T> Counted<T> {
    pub fn new(Page { items, next }: Page<T>, total: impl Into<Total>) -> Self {
        Self { items, next, total: total.into() }
    }
}

/// Fetches the page that `query` names. If there are others, it fetches them too, to count them.
#[cfg(feature = "ssr")]
pub async fn counted<T, F: Future<Output = Result<Page<T>, domain::Problem>>>(
    query: crate::paths::Query,
    fetch: impl Fn(crate::paths::Query) -> F,
) -> Result<Counted<T>, domain::Problem> {
    let page = fetch(query.clone()).await?;
    let (mut count, mut cursor) = match query.get("cursor") {
        "" => (page.items.len() as u64, page.next.clone()),
        _ => (0, Some(String::new())),
    };
    while let Some(after) = cursor.take_if(|_| count < MOST_COUNTED.into()) {
        let Page { items, next } = fetch(query.clone().with("cursor", &after)).await?;
        (count, cursor) = (count + items.len() as u64, next);
    }
    Ok(Counted::new(page, if cursor.is_some() { Total::Above(count) } else { count.into() }))
}
