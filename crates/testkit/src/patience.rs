use std::time::Duration;

use tokio::sync::watch;

/// Far longer than anything takes, even on a crowded machine.
const PATIENCE: Duration = Duration::from_secs(120);

/// Fails the test, naming what never came, where it would otherwise hang.
pub(crate) async fn within<T>(awaited: &str, future: impl Future<Output = T>) -> T {
    let result = tokio::time::timeout(PATIENCE, future).await;
    result.unwrap_or_else(|_| panic!("waited {PATIENCE:?} for {awaited}"))
}

pub(crate) async fn until<T>(value: &watch::Sender<T>, awaited: &str, reached: impl FnMut(&T) -> bool) {
    within(awaited, value.subscribe().wait_for(reached)).await.expect("the sender is borrowed");
}
