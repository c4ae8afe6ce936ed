//! The `belfry` binary: its command line, its settings and its routes.

mod api;
mod bodies;
mod broker;
mod commands;
mod connections;
mod event_stream;
mod health;
mod oidc;
mod pages;
mod proxy;
mod request_id;
mod secret_key;
mod settings;
mod sole_server;
mod unread_events;
mod upload;

use axum::Router;
pub use commands::CommandLine;
use engine::Engine;
use tower_http::catch_panic::CatchPanicLayer;

/// Serve it with `ConnectInfo<SocketAddr>`.
pub fn router(engine: Engine) -> Router {
    let routes = Router::new().merge(api::router(engine.clone())).merge(health::router(engine.clone()));
    routes.merge(pages::router(engine)).layer(CatchPanicLayer::new()).layer(axum::middleware::from_fn(request_id::tag))
}
