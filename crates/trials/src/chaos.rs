//! Real processes under mixed traffic and one fault after another. Afterwards, what was acknowledged, what the
//! vendors received and what the history says must agree.
//!
//! The seed fixes the traffic and the faults. It cannot fix where in a transaction a fault lands.

mod checker;
mod cluster;
mod evidence;
mod faults;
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
use tokio::sync::oneshot;
pub use traffic::Post;
use vendors::Vendors;

/// More than a chunk of a broadcast, so that a fault can fall between two.
const LEARNERS: usize = 600;
const LEASE: Period = Period::seconds(3);
/// Shorter than the lease, so that only a frozen node has a send outlive its lease.
const VENDOR_TIMEOUT: Period = Period::seconds(2);

#[derive(Clone, Copy)]
pub struct Plan {
    pub seed: u64,
    /// With three nodes. SQLite has one.
    pub on_postgres: bool,
    /// Each has a fault of a node or of the database, and every other one a vendor's as well.
    pub rounds: usize,
    pub events_a_second: u32,
    /// An SMS in doubt is asked after for two minutes, which a short run cannot wait for.
    pub with_sms: bool,
}

/// Needs a runtime with worker threads, since faults block the one that it is called on.
pub async fn run(binary: &Path, plan: Plan) -> Result<Evidence> {
    let mut random = StdRng::seed_from_u64(plan.seed);
    let (mut cluster, vendors) = (Cluster::start(binary, plan.on_postgres).await?, Vendors::start().await);
    vendors.introduce_to(&cluster.front.node(0)).await?;

    let (stop, stopped) = oneshot::channel();
    let traffic = tokio::spawn(traffic::run(cluster.front.clone(), plan, StdRng::from_rng(&mut random), stopped));
    let endured = faults::inflict(&mut cluster, &vendors, plan, &mut random).await?;
    drop(stop);
    let posts = traffic.await?;

    let evidence = evidence::gather(&cluster.front.node(0), &vendors, posts, endured).await?;
    cluster.stop().await?;
    Ok(evidence)
}

fn now() -> Time {
    jiff::Timestamp::now().into()
}

async fn pause(millis: u64) {
    tokio::time::sleep(Duration::from_millis(millis)).await;
}
