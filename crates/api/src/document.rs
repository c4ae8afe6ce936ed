//! The OpenAPI document, made from the handlers, and the page that shows it.

mod examples;
mod schemas;

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::routing::get;
use domain::wire::error::ProblemDetails;
use tower_http::set_header::SetResponseHeaderLayer;
use utoipa::OpenApi as _;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{ContentBuilder, OpenApi, Ref, RefOr, ResponseBuilder};
use utoipa_swagger_ui::{Config, SwaggerUi};

const DOCUMENT: &str = "/api/openapi.json";
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'";

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Belfry",
        description = "Post events, and read their results. Send an API key as a bearer token; the inbox's routes take a recipient token instead. A key for all organisations names one in the header `Belfry-Organisation`."
    ),
    security(("bearer" = [])),
    // The schemas of query parameters are not collected from the handlers.
    components(schemas(ProblemDetails, domain::history::TaskStatus, domain::history::Reach, domain::wire::organisation::Boundary, domain::history::DeliveryResult,
        domain::wire::webhook::WebhookMessageStatus))
)]
struct BaseDocument;

pub fn router(paths: fn() -> OpenApi) -> Router {
    // Made when it is first asked for, since that takes megabytes and most nodes never need it.
    let document = Arc::new(LazyLock::new(move || complete(paths()).to_string()));
    let serve = async move || ([(CONTENT_TYPE, "application/json")], (**document).clone());
    // By default, Swagger UI sends the document to a validator on the internet.
    let page = SwaggerUi::new("/api/docs").config(Config::from(DOCUMENT).validator_url("none"));
    let policy = SetResponseHeaderLayer::overriding(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    Router::from(page).layer(policy).route(DOCUMENT, get(serve))
}

fn complete(paths: OpenApi) -> serde_json::Value {
    let mut document = BaseDocument::openapi().merge_from(paths);
    examples::add_to(&mut document);
    let bearer = SecurityScheme::Http(HttpBuilder::new().scheme(HttpAuthScheme::Bearer).build());
    document.components.get_or_insert_default().add_security_scheme("bearer", bearer);

    let problem = ContentBuilder::new().schema(Some(Ref::from_schema_name("ProblemDetails"))).build();
    let refusal = ResponseBuilder::new()
        .description("An error, with a stable `code`")
        .content("application/problem+json", problem)
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.put, &mut path.post, &mut path.delete].into_iter().flatten() {
            // OpenAPI 3.1 requires a description.
            for (status, response) in &mut operation.responses.responses {
                if let RefOr::T(response) = response
                    && response.description.is_empty()
                {
                    let reason = status.parse::<StatusCode>().ok().and_then(|status| status.canonical_reason());
                    response.description = reason.unwrap_or_default().to_owned();
                }
            }
            operation.responses.responses.insert("default".to_owned(), refusal.clone().into());
        }
    }
    let mut document = serde_json::json!(document);
    schemas::simplify(&mut document);
    document
}
