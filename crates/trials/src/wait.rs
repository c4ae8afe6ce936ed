use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Far longer than anything takes, even in a debug build on a crowded machine.
const PATIENCE: Duration = Duration::from_secs(600);
const SHORTEST_PAUSE: Duration = Duration::from_millis(5);
/// Pauses grow with the wait, so that looking costs little and the end is seen at most a hundredth late.
const LOOKS_IN_A_WAIT: u32 = 100;

/// Looks until there is something to see. Fails, naming what never came, where it would otherwise hang.
pub async fn until<T>(awaited: &str, mut look: impl AsyncFnMut() -> Result<Option<T>>) -> Result<T> {
    let began = Instant::now();
    loop {
        if let Some(seen) = look().await? {
            return Ok(seen);
        }
        ensure!(began.elapsed() < PATIENCE, "waited {PATIENCE:?} for {awaited}");
        tokio::time::sleep(SHORTEST_PAUSE.max(began.elapsed() / LOOKS_IN_A_WAIT)).await;
    }
}
