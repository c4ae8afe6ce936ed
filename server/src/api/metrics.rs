use axum::Router;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use engine::Engine;

use super::extract::Call;
use super::{Answer, guard};

pub fn router(engine: Engine) -> Router {
    let guard = axum::middleware::from_fn_with_state(engine.clone(), guard::authenticate);
    Router::new().route("/metrics", get(metrics)).route_layer(guard).with_state(engine)
}

async fn metrics(Call(engine, caller): Call) -> Answer<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], engine.metrics(&caller).await?))
}
