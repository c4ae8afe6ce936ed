//! Cookie sessions. The engine stores each session with its owner, so that sessions can be revoked.

use app::api::SESSION_OWNER;
use domain::{Period, Problem};
use engine::{Engine, SessionOwner};
use tower_sessions::cookie::Cookie;
use tower_sessions::cookie::SameSite;
use tower_sessions::cookie::time::Duration;
use tower_sessions::cookie::time::OffsetDateTime;
use tower_sessions::session::{Id, Record};
use tower_sessions::session_store::{Error, Result};
use tower_sessions::{Expiry, SessionManagerLayer, SessionStore};

/// A session expires `lifetime` after it began, unless its owner
/// asked to be remembered.
pub fn layer(
    engine: &Engine,
    cookie: &'static str,
    path: &'static str,
    lifetime: Period,
) -> SessionManagerLayer<Store> {
    let max_age = Duration::milliseconds(lifetime.millis());
    let (name, path) = credential(engine, cookie, path);
    SessionManagerLayer::new(Store { engine: engine.clone(), lifetime })
        .with_name(name)
        .with_path(path)
        .with_secure(is_secure(engine))
        // With `Strict`, the browser would omit the cookie when the user follows a link from a mail or another site.
        .with_same_site(SameSite::Lax)
        .with_expiry(Expiry::OnInactivity(max_age))
}

fn is_secure(engine: &Engine) -> bool {
    engine.public_url().scheme() == "https"
}

/// The name and the path of a cookie that proves something. Over HTTPS its prefix stops any other host of the domain
/// from setting it, and a browser takes that prefix only with the path `/`.
pub fn credential(engine: &Engine, name: &str, path: &'static str) -> (String, &'static str) {
    if is_secure(engine) { (format!("__Host-{name}"), "/") } else { (name.to_owned(), path) }
}

/// A cookie besides the session's, which is sent only to pages under `path`.
pub fn cookie<'a>(
    engine: &Engine,
    path: &'a str,
    name_and_value: (&'a str, &'a str),
    lifetime: Duration,
) -> Cookie<'a> {
    let cookie = Cookie::build(name_and_value).path(path).http_only(true).same_site(SameSite::Lax);
    cookie.secure(is_secure(engine)).max_age(lifetime).build()
}

#[derive(Clone)]
pub struct Store {
    engine: Engine,
    lifetime: Period,
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}

fn backend(problem: Problem) -> Error {
    Error::Backend(problem.to_string())
}

#[async_trait::async_trait]
impl SessionStore for Store {
    /// There is no check for collisions, because an id is 128 random bits.
    async fn create(&self, record: &mut Record) -> Result<()> {
        self.save(record).await
    }

    async fn save(&self, record: &Record) -> Result<()> {
        let owner = record.data.get(SESSION_OWNER).cloned().unwrap_or_default();
        let owner: SessionOwner = serde_json::from_value(owner).map_err(|error| Error::Encode(error.to_string()))?;
        let expires_at = self.engine.now() + owner.remembered_for().unwrap_or(self.lifetime);
        self.engine.save_session(&record.id.to_string(), &owner, expires_at).await.map_err(backend)
    }

    async fn load(&self, id: &Id) -> Result<Option<Record>> {
        let found = self.engine.load_session(&id.to_string()).await.map_err(backend)?;
        Ok(found.map(|(owner, expires_at)| Record {
            id: *id,
            data: [(SESSION_OWNER.to_owned(), serde_json::json!(owner))].into(),
            expiry_date: OffsetDateTime::now_utc() + (expires_at - self.engine.now()).duration(),
        }))
    }

    async fn delete(&self, id: &Id) -> Result<()> {
        self.engine.end_session(&id.to_string()).await.map_err(backend)
    }
}
