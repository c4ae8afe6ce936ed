//! Clears away what has lapsed by itself.

use crate::{Engine, Result};

const SESSIONS_AT_ONCE: u32 = 1_000;

impl Engine {
    /// Answers whether more is left.
    pub(super) async fn sweep(&self) -> Result<bool> {
        let now = self.now();
        transact!(self, |tx| {
            store::access::staff::forget_old_tries(tx, now).await?;
            Ok(store::access::sessions::end_expired(tx, now, SESSIONS_AT_ONCE).await? == u64::from(SESSIONS_AT_ONCE))
        })
    }
}
