//! Canvas's and OneRoster's lists, in pages. An answer that is text, such as a calendar, needs no token.

use axum::http::{HeaderMap, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Answers, Call, TOKEN};

/// Real servers also give fewer than were asked for.
const PAGE_SIZE: usize = 3;

pub fn answer(
    answers: &Answers,
    Call { origin, path, parameters, authorization }: &Call,
) -> (StatusCode, HeaderMap, Value) {
    let reply = |status, header: Option<(&str, String)>, answer| {
        (
            status,
            header.into_iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect(),
            answer,
        )
    };
    let offset: usize = parameters.get("offset").map_or(0, |offset| offset.parse().unwrap());
    match answers.get(path) {
        Some(text @ Value::String(_)) => reply(StatusCode::OK, None, text.clone()),
        _ if path == "/token"
            && *authorization == format!("Basic {}", BASE64_STANDARD.encode(format!("belfry:{TOKEN}"))) =>
        {
            reply(StatusCode::OK, None, json!({"access_token": TOKEN}))
        }
        _ if *authorization != format!("Bearer {TOKEN}") => {
            reply(StatusCode::UNAUTHORIZED, Some(("www-authenticate", "Bearer".into())), json!({}))
        }
        None => reply(StatusCode::NOT_FOUND, None, json!({})),
        Some(Value::Array(all)) => {
            let page = Value::from_iter(all.iter().skip(offset).take(PAGE_SIZE).cloned());
            if path.starts_with("/ims/") {
                return reply(
                    StatusCode::OK,
                    Some(("x-total-count", all.len().to_string())),
                    json!({path.rsplit('/').next().unwrap(): page}),
                );
            }
            let next = (offset + PAGE_SIZE < all.len())
                .then(|| ("link", format!("<{origin}{path}?offset={}>; rel=\"next\"", offset + PAGE_SIZE)));
            reply(StatusCode::OK, next, page)
        }
        Some(whole) => reply(StatusCode::OK, None, whole.clone()),
    }
}
