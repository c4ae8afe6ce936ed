//! The OpenAPI document, made from the handlers, and the page that shows it.

mod examples;

use axum::Router;
use domain::wire::error::ProblemDetails;
use utoipa::OpenApi as _;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{ContentBuilder, OpenApi, Ref, ResponseBuilder};
use utoipa_swagger_ui::{Config, SwaggerUi};

const DOCUMENT: &str = "/api/openapi.json";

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

pub fn router(paths: OpenApi) -> Router {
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
            operation.responses.responses.insert("default".to_owned(), refusal.clone().into());
        }
    }
    // By default, Swagger UI sends the document to a validator on the internet.
    SwaggerUi::new("/api/docs").url(DOCUMENT, document).config(Config::from(DOCUMENT).validator_url("none")).into()
}
