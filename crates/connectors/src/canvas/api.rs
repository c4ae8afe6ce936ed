//! Requests to Canvas's REST API, and its pages.

use std::time::Duration;

use domain::Phrase;
use reqwest::header::{ACCEPT, WWW_AUTHENTICATE};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::model::SourceId;
use crate::web::{Answer, Web};
use crate::{Failure, Result, Source};

const PAGE_SIZE: usize = 100;
const MOST_PAGES: usize = 2_000;
/// A token's quota starts at 700, and a request takes 50 of it while it runs.
const LOW_QUOTA: f64 = 100.;

/// Ids are asked for as strings, because they may have 64 bits.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub SourceId);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            number => number.to_string(),
        };
        // Ids go into paths. One from another shard has a tilde.
        let is_plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'~');
        is_plain.then(|| Self(text.into())).ok_or_else(|| serde::de::Error::custom("not an id"))
    }
}

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

pub struct Api<'a> {
    pub source: &'a Source,
    web: Web<'a>,
}

impl<'a> Api<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        Ok(Self { source, web: source.web(&source.url()?)? })
    }

    fn url(&self, path: &str) -> String {
        format!("{}/api/v1{path}", self.source.site().trim_end_matches("/api/v1"))
    }

    /// `permission` is its name in Canvas's table of permissions.
    pub async fn get<T: DeserializeOwned>(&self, path: &str, permission: &str) -> Result<T> {
        self.fetch(&self.url(path), permission).await?.json()
    }

    /// `path` must have a query.
    pub async fn all<T: DeserializeOwned>(&self, path: &str, permission: &str) -> Result<Vec<T>> {
        let (mut url, mut items) = (format!("{}&per_page={PAGE_SIZE}", self.url(path)), Vec::new());
        for number in 0..MOST_PAGES {
            let answer = self.fetch(&url, permission).await?;
            let (page, next): (Vec<T>, _) = (answer.json()?, next_page(&answer));
            // A list that exactly fills its pages may end in an empty one. Any other empty page is a fault.
            if page.is_empty() {
                let may_end = next.is_none() && items.len() == number * PAGE_SIZE;
                if !may_end || (number > 0 && !self.fetch(&url, permission).await?.json::<Vec<Value>>()?.is_empty()) {
                    return Err(Failure::empty());
                }
            }
            items.extend(page);
            let Some(next) = next else { return Ok(items) };
            url = next;
        }
        Err(Phrase::new("sync-too-many-calls").count("max", MOST_PAGES).into())
    }

    async fn fetch(&self, url: &str, permission: &str) -> Result<Answer> {
        let request = |client: &reqwest::Client| {
            client.get(url).bearer_auth(self.source.token()).header(ACCEPT, "application/json+canvas-string-ids")
        };
        let answer = self.web.send(request).await?;
        if answer
            .header("x-rate-limit-remaining")
            .and_then(|left| left.parse::<f64>().ok())
            .is_some_and(|left| left < LOW_QUOTA)
        {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        match answer.status.as_u16() {
            401 if answer.headers.contains_key(WWW_AUTHENTICATE) => Err(Phrase::new("sync-token-refused").into()),
            status @ (401 | 403) => {
                Err(Failure::of_part(Phrase::new("sync-canvas-permission").with("permission", permission), status))
            }
            _ => answer.success(),
        }
    }
}

fn next_page(answer: &Answer) -> Option<String> {
    let mut links = answer.header("link")?.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, about)| about.contains("rel=\"next\"")).map(|(url, _)| url.to_owned())
}
