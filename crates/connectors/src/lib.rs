//! Each connector turns its source into one plain [`Model`]. Nothing here uses the database, or decides what changes.

mod canvas;
mod icalendar;
pub mod lti;
mod model;
mod moodle;
mod oneroster;
mod request;
mod settings;
mod text;
mod web;

use std::fs::File;
use std::sync::atomic::{AtomicU32, Ordering};

use channels::Networks;
use domain::wire::connector::{ConnectorKind, ConnectorSettings};
use domain::{Period, Phrase};
pub use model::*;
pub use request::{Request, Scope};
pub use settings::{check_settings, keep_secrets, without_secrets};
use url::Url;
use web::Web;

type Result<T> = std::result::Result<T, Failure>;

/// Why a source, or a part of it, could not be read. It holds no secret.
#[derive(Clone, Debug)]
pub struct Failure {
    pub detail: Phrase,
    /// How long the source asked to be left alone.
    pub retry_after: Option<Period>,
    /// Moodle's error code, or the HTTP status.
    code: String,
    /// The other parts would fail too, as with a dead token.
    is_general: bool,
}

impl Failure {
    fn of_part(detail: Phrase, code: impl ToString) -> Self {
        Self { code: code.to_string(), is_general: false, ..detail.into() }
    }

    /// The source says nothing where it should have said something.
    fn empty() -> Self {
        Self::of_part(Phrase::new("sync-empty-answer"), "")
    }
}

impl From<Phrase> for Failure {
    fn from(detail: Phrase) -> Self {
        Self { detail, retry_after: None, code: String::new(), is_general: true }
    }
}

/// A configured source. Its settings must have passed [`check_settings`].
pub struct Source {
    kind: ConnectorKind,
    settings: ConnectorSettings,
    networks: Networks,
    calls: AtomicU32,
}

impl Source {
    pub fn new(kind: ConnectorKind, settings: ConnectorSettings, networks: Networks) -> Self {
        Self { kind, settings, networks, calls: AtomicU32::default() }
    }

    /// The number of requests made so far.
    pub fn calls(&self) -> u32 {
        self.calls.load(Ordering::Relaxed)
    }

    /// Makes one request at a time.
    pub fn read<'a>(
        &'a self,
        request: &'a Request,
    ) -> std::pin::Pin<Box<dyn Future<Output = Result<Model>> + Send + 'a>> {
        Box::pin(async move {
            match self.kind {
                ConnectorKind::Moodle => moodle::read(self, request).await,
                ConnectorKind::Canvas => canvas::read(self, request).await,
                ConnectorKind::Oneroster => oneroster::rest::read(self, request).await,
                ConnectorKind::Icalendar => icalendar::read(self, request).await,
            }
        })
    }

    /// Reads a OneRoster ZIP.
    pub async fn read_upload(&self, file: File, request: &Request) -> Result<Model> {
        let roster = oneroster::Roster::new(&self.settings, request);
        off_thread(move || oneroster::archive::read(file, roster)).await
    }

    fn url(&self) -> Result<Url> {
        let url = self.settings.url.as_deref().and_then(|url| url.parse().ok());
        url.ok_or_else(|| Phrase::new("sync-only-uploads").into())
    }

    /// The site's address, without a final slash.
    fn site(&self) -> &str {
        self.settings.url.as_deref().unwrap_or_default().trim_end_matches('/')
    }

    fn token(&self) -> &str {
        self.settings.token.as_ref().map_or("", |token| token.expose())
    }

    fn web(&self, url: &Url) -> Result<Web<'_>> {
        Web::new(url, &self.networks, &self.calls)
    }

    fn key(&self, text: &str) -> domain::PlatformId {
        text::key(&self.settings, text)
    }

    fn reads_course(&self, id: &str) -> bool {
        self.settings.courses.is_empty() || self.settings.courses.iter().any(|chosen| **chosen == *id)
    }
}

async fn off_thread(read: impl FnOnce() -> Result<Model> + Send + 'static) -> Result<Model> {
    // The allocator cannot reuse what an idle thread of a pool has allocated, so this thread ends with its work.
    let (sender, model) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || _ = sender.send(read()));
    model.await.unwrap_or_else(|_| Err(Phrase::new("problem-internal").into()))
}
