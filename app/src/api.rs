//! The console's server functions: JSON posts under `/console/api/`, which fail with a [`Problem`].

mod client;
pub mod repeats;
pub mod totals;
#[cfg(feature = "ssr")]
mod visitor;

pub use client::Client;
use domain::{Phrase, Problem, ProblemCode};
use leptos::server_fn::codec::JsonEncoding;
use leptos::server_fn::error::{FromServerFnError, ServerFnErrorErr};
use serde::{Deserialize, Serialize};
#[cfg(feature = "ssr")]
pub use visitor::{LANGUAGE_COOKIE, SESSION_OWNER, Visitor, cookie_of, reply, status_of};

/// Declares a server function for signed-in staff. The first two parameters name the `Engine` and the `Caller`, and the
/// browser sends the rest. The body returns a `Result<_, Problem>`, and is compiled only for the server.
macro_rules! staff_fn {
    ($(
        #[at = $endpoint:literal]
        $visibility:vis async fn $name:ident(
            $engine:ident, $caller:ident $(, $argument:ident: $type:ty)* $(,)?
        ) -> $answer:ty $body:block
    )*) => {$(
        #[leptos::server(
            prefix = "/console/api",
            endpoint = $endpoint,
            input = leptos::server_fn::codec::Json,
            client = crate::api::Client
        )]
        $visibility async fn $name($($argument: $type),*) -> Result<$answer, $crate::api::Refusal> {
            $crate::api::reply(|visitor| async move {
                let (ref $engine, ref $caller) = visitor.signed_in().await?;
                $body
            })
            .await
        }
    )*};
}

/// Like [`staff_fn`], for a function that creates or sends something. A retry returns the first call's response.
macro_rules! staff_action {
    ($(
        #[at = $endpoint:literal]
        $visibility:vis async fn $name:ident(
            $engine:ident, $caller:ident $(, $argument:ident: $type:ty)* $(,)?
        ) -> $answer:ty $body:block
    )*) => {$(
        $visibility async fn $name($($argument: $type),*) -> Result<$answer, $crate::api::Refusal> {
            staff_fn! {
                #[at = $endpoint]
                async fn action($engine, $caller, $($argument: $type,)* action_id: Option<String>) -> $answer {
                    $engine.once($caller, action_id, async { $body }).await
                }
            }
            let call = serde_json::json!([$endpoint $(, $argument)*]).to_string();
            let answer = action($($argument,)* Some($crate::api::repeats::id_of(&call))).await?;
            $crate::api::repeats::note_success(&call);
            Ok(answer)
        }
    )*};
}

/// The error of a server function: a [`Problem`], which the screen translates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal(pub Problem);

impl FromServerFnError for Refusal {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        Self(match error {
            ServerFnErrorErr::Request(_) => Problem::new(ProblemCode::Unavailable, Phrase::new("kit-unreachable")),
            _ => Problem::new(ProblemCode::MalformedRequest, Phrase::new("kit-out-of-step")),
        })
    }
}
