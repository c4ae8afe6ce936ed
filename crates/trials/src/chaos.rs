//! Runs real processes under mixed traffic, and injects one failure after another. Afterwards, the acknowledged
//! events, the messages that the vendors received and the history must agree.
//!
//! The seed determines the traffic and the failures, but not where in a transaction a failure happens.

mod checker;
mod cluster;
mod evidence;
mod families;
mod faults;
mod syncs;
mod traffic;
mod vendors;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
pub use checker::{Breach, Findings, Rule, check};
use cluster::Cluster;
use domain::{Period, Time};
pub use evidence::{Arrival, Evidence};
use rand::SeedableRng;
use rand::rngs::StdRng;
pub use syncs::Syncs;
use tokio::sync::watch;
pub use traffic::Post;
use vendors::Vendors;

/// More than one chunk of a broadcast, so that a failure can happen between two chunks.
const LEARNERS: usize = 600;
const LEASE: Period = Period::seconds(3);
/// Shorter than the lease, so that a send outlasts its lease only on a frozen node.
const VENDOR_TIMEOUT: Period = Period::seconds(2);

/// The organisations. Both have learners with the same ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum School {
    #[default]
    Default,
    /// Its events go to guardians, with a file and a question.
    North,
}

impl School {
    const ALL: [Self; 2] = [Self::Default, Self::North];

    fn key(self) -> &'static str {
        ["default", "north"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub seed: u64,
    /// PostgreSQL runs use three nodes. SQLite runs use one.
    pub on_postgres: bool,
    /// Each round injects a node or database failure. Every second round also injects a vendor failure.
    pub rounds: usize,
    pub events_a_second: u32,
    /// An SMS with an unknown outcome causes two minutes of status queries, which is too long for a short run.
    pub with_sms: bool,
}

/// Needs a runtime with worker threads, because injecting a failure blocks the calling thread.
pub async fn run(binary: &Path, plan: Plan) -> Result<Evidence> {
    let mut random = StdRng::seed_from_u64(plan.seed);
    let (mut cluster, vendors) = (Cluster::start(binary, plan.on_postgres).await?, Vendors::start().await);
    vendors.configure(&cluster.front.node(0)).await?;
    let file = families::set_up(&cluster.front.node(0), &vendors).await?;

    let (stop, stopped) = watch::channel(());
    let traffic = traffic::run(cluster.front.clone(), plan, file, StdRng::from_rng(&mut random), stopped.clone());
    let (traffic, syncs) = (tokio::spawn(traffic), tokio::spawn(syncs::run(cluster.front.clone(), stopped)));
    let failure_log = faults::inject(&mut cluster, &vendors, plan, &mut random).await?;
    drop(stop);
    let (posts, syncs) = (traffic.await?, syncs.await??);

    let evidence = evidence::gather(&cluster.front.node(0), &vendors, posts, syncs, failure_log).await?;
    cluster.stop().await?;
    Ok(evidence)
}

fn now() -> Time {
    jiff::Timestamp::now().into()
}

async fn pause(millis: u64) {
    tokio::time::sleep(Duration::from_millis(millis)).await;
}
