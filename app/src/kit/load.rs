//! Fetches a screen's data: on the server for the first page, and in the browser after that.

use std::any::Any;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use leptos::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::problem::problem_note;
use crate::api::Refusal;

/// Every [`load`] on the page.
#[derive(Clone, Copy, Default)]
pub struct Loads(Trigger);

impl Loads {
    pub fn here() -> Self {
        expect_context()
    }

    /// Fetches again, as after a change. What is shown stays until the answers come.
    pub fn refresh(self) {
        self.0.notify();
    }

    pub fn refresh_every(self, period: Duration) {
        super::browser::every(period, move || self.refresh());
    }
}

/// Shows what `fetch` gives, or its problem. It fetches again when a signal changes that `fetch`
/// read before returning its future.
pub fn load<T, F>(
    fetch: impl Fn() -> F + Send + Sync + 'static,
    show: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView
where
    T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    F: Future<Output = Result<T, Refusal>> + Send + 'static,
{
    load_any(
        Arc::new(move || {
            let answer = fetch();
            Box::pin(async move { answer.await.map(Answer::pack) })
        }),
        Arc::new(move |answer| show(answer.unpack())),
    )
}

/// An answer without its type, so that the bundle holds one `Resource` and not one per screen.
#[derive(Clone, Serialize, Deserialize)]
enum Answer {
    /// Travels inside the server's HTML.
    Json(String),
    #[serde(skip)]
    Fetched(Arc<dyn Any + Send + Sync>),
}

impl Answer {
    fn pack<T: Serialize + Send + Sync + 'static>(value: T) -> Self {
        if cfg!(feature = "ssr") {
            Self::Json(serde_json::to_string(&value).expect("a server function answers in JSON"))
        } else {
            Self::Fetched(Arc::new(value))
        }
    }

    fn unpack<T: Clone + DeserializeOwned + 'static>(self) -> T {
        let value = match self {
            Self::Json(json) => serde_json::from_slice(json.as_bytes()).ok(),
            Self::Fetched(value) => value.downcast_ref().cloned(),
        };
        value.expect("an answer is unpacked as the type that was packed")
    }
}

type Fetching = Pin<Box<dyn Future<Output = Result<Answer, Refusal>> + Send>>;

fn load_any(
    fetch: Arc<dyn Fn() -> Fetching + Send + Sync>,
    show: Arc<dyn Fn(Answer) -> AnyView + Send + Sync>,
) -> AnyView {
    let loads = Loads::here();
    let changes = {
        let (fetch, count) = (fetch.clone(), AtomicU32::new(0));
        move || {
            loads.0.track();
            // Subscribes to what it reads. A future that is never polled sends nothing.
            drop(fetch());
            count.fetch_add(1, Ordering::Relaxed)
        }
    };
    let answer = Resource::new(changes, move |_| untrack(|| fetch()));
    let content = move || {
        let show = show.clone();
        Suspend::new(async move {
            match answer.await {
                Ok(answer) => untrack(|| show(answer)),
                Err(Refusal(problem)) => problem_note(&problem, Some(loads)),
            }
        })
    };
    let waiting = || {
        view! {
            <p class="loading" role="status">
                {t!("kit-loading")}
            </p>
        }
    };
    view! { <Transition fallback=waiting>{content}</Transition> }.into_any()
}
