//! Wakes this node's loops when work is committed. This only reduces latency: each loop also polls.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use domain::Channel;
use tokio::sync::Notify;

#[derive(Default)]
pub(crate) struct Wakers {
    pub expander: Notify,
    pub urgent_expander: Notify,
    pub receipts: Notify,
    /// Starts the lanes of organisations that have their own providers.
    pub own_lanes: Notify,
    lanes: [Notify; Channel::ALL.len()],
    urgent_chunks: AtomicU32,
}

/// The lanes that a transaction queued work for. They are woken after the commit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lanes([bool; Channel::ALL.len()]);

impl Lanes {
    pub fn add(&mut self, channel: Channel) {
        self.0[channel as usize] = true;
    }
}

impl std::ops::BitOrAssign for Lanes {
    fn bitor_assign(&mut self, more: Self) {
        self.0.iter_mut().zip(more.0).for_each(|(wanted, too)| *wanted |= too);
    }
}

impl Wakers {
    pub fn expanders(&self) {
        self.urgent_expander.notify_one();

        self.expander.notify_one();
    }

    /// While `chunk` runs, the lanes take fewer turns, so that an emergency reaches every inbox first.
    pub async fn ahead_of_lanes<T>(&self, chunk: impl Future<Output = T>) -> T {
        self.urgent_chunks.fetch_add(1, Ordering::Relaxed);
        let result = chunk.await;
        self.urgent_chunks.fetch_sub(1, Ordering::Relaxed);
        result
    }

    pub fn must_lanes_yield(&self) -> bool {
        self.urgent_chunks.load(Ordering::Relaxed) > 0
    }

    pub fn lane(&self, channel: Channel) -> &Notify {
        &self.lanes[channel as usize]
    }

    pub fn wake_lanes(&self, lanes: Lanes) {
        self.lanes.iter().zip(lanes.0).filter(|(_, wanted)| *wanted).for_each(|(waker, _)| waker.notify_one());
        if lanes.0.contains(&true) {
            self.own_lanes.notify_one();
        }
    }
}

/// How often loops check for work that another node committed or that has become due.
pub(crate) const POLL: Duration = Duration::from_millis(250);

/// How long a loop waits after a database error.
pub(crate) const BACKOFF_AFTER_FAILURE: Duration = Duration::from_secs(1);
