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
pub struct Loads {
    again: Trigger,
    /// Each fetch holds a clone until it ends or is dropped.
    under_way: StoredValue<Arc<()>>,
}

impl Loads {
    pub fn here() -> Self {
        expect_context()
    }

    /// Fetches again, as after a change. What is shown stays until the answers come.
    pub fn refresh(self) {
        self.again.notify();
    }

    pub fn refresh_every(self, period: Duration) {
        self.poll(period, move || self.refresh());
    }

    /// Skips its turn while an answer is awaited. Leptos shows no answer that a newer fetch is queued behind, so a
    /// screen that asked faster than the server answers would never change.
    pub fn poll(self, period: Duration, fetch_again: impl Fn() + Copy + 'static) {
        super::browser::every(period, move || {
            if self.under_way.with_value(Arc::strong_count) == 1 {
                fetch_again();
            }
        });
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
            loads.again.track();
            // Subscribes to what it reads. A future that is never polled sends nothing.
            drop(fetch());
            count.fetch_add(1, Ordering::Relaxed)
        }
    };
    let answer = Resource::new(changes, move |_| {
        let (fetching, under_way) = (untrack(|| fetch()), loads.under_way.try_get_value());
        async move {
            let _under_way = under_way;
            fetching.await
        }
    });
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
