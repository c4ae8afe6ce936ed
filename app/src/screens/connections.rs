//! The connectors, which the console calls connections.

mod connection;
mod form;
mod list;
mod lti;
mod steps;
mod syncs;
mod upload;

pub use connection::connection;
use domain::Code;
use domain::wire::connector::{Connector, ConnectorTest};
pub use form::{new, settings};
pub use list::list;

use crate::prelude::*;

staff_fn! {
    #[at = "connector"]
    async fn find_connector(engine, caller, name: Code) -> Connector {
        engine.connector(caller, &name).await
    }

    #[at = "test-connector"]
    async fn test_connector(engine, caller, name: Code) -> ConnectorTest {
        engine.test_connector(caller, &name).await
    }
}

fn state(connector: &Connector) -> AnyView {
    let (tone, text) = match connector.enabled {
        _ if connector.host.is_none() => (Tone::Neutral, t!("connections-uploads")),
        true => (Tone::Info, t!("connections-on")),
        false => (Tone::Neutral, t!("connections-off")),
    };
    view! { <Badge tone text /> }.into_any()
}

/// A note with a list under its first sentence.
fn remarks(tone: Tone, text: String, lines: Vec<String>) -> AnyView {
    let lines = (!lines.is_empty())
        .then(|| view! { <ul>{lines.into_iter().map(|line| view! { <li>{line}</li> }).collect_view()}</ul> });
    view! { <Note tone><div class="wrapped"><p>{text}</p>{lines}</div></Note> }.into_any()
}

fn joined(items: &[impl ToString]) -> String {
    Vec::from_iter(items.iter().map(ToString::to_string)).join(", ")
}
