//! Belfry's HTTP API, and the server loop that it shares with the pages.

mod document;
pub mod health;
mod http;
mod routes;

use axum::Router;
use engine::Engine;
pub use http::{bodies, connections, tls, unread_events, upload};
pub use routes::connectors::to_the_end;
pub use routes::files::download;
pub use routes::history::{csv, recipient_data};
pub use routes::organisations::{organisation_data, usage_csv};

/// The API with `pages` beside it. Serve it with [`connections::serve`].
pub fn router(engine: Engine, pages: Router) -> Router {
    let routes = routes::router(engine.clone()).merge(health::router(engine)).merge(pages);
    routes.layer(axum::middleware::from_fn(http::every_request::handle))
}
pub use routes::families::answers_csv;
