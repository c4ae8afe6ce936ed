//! Opening a spreadsheet takes a core, and an XLS file is loaded whole. So only a few are opened at once.

use tokio::sync::Semaphore;

static AT_ONCE: Semaphore = Semaphore::const_new(2);

pub(crate) async fn open_in_turn<T: Send + 'static>(open: impl FnOnce() -> T + Send + 'static) -> T {
    // The thread keeps the permit, because it goes on if the request is dropped.
    let permit = AT_ONCE.acquire().await;
    store::off_thread(move || (open(), drop(permit)).0).await
}
