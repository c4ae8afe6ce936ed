//! The list of running nodes. It is used only for display and for one alert, and no work depends on it.

use std::time::Duration;

use domain::view::node::{Node, NodeRole};
use domain::{Period, Permission, Time};
use store::nodes::NodeRow;
use tokio_util::sync::CancellationToken;

use crate::{Caller, Engine, Result, machine_time};

const REPORT_EVERY: Duration = Duration::from_secs(5);
const SILENT_AFTER: Period = Period::seconds(20);
/// Long enough for a worker to restart.
const ALERT_WITHOUT_A_SENDER: Period = Period::seconds(30);
/// Shutdown does not wait long for an unreachable database.
const LEAVING_WITHIN: Duration = Duration::from_secs(2);

impl Engine {
    /// Keeps this node on the list, and its clock synchronised with the database's, until `stop` is cancelled.
    #[crate::boxed]
    pub async fn report_presence(&self, name: &str, role: NodeRole, stop: CancellationToken) {
        let (name, version, now) = (name.to_owned(), env!("CARGO_PKG_VERSION").to_owned(), self.now());
        let mut node = NodeRow { name, role, version, started_at: now, seen_at: now, clock_ahead_ms: 0 };
        let mut sender_seen_at = now;
        // Errors are ignored: they have been logged, and the next round tries again.
        while stop.run_until_cancelled(self.report(&mut node)).await.is_some() {
            if !role.sends() {
                stop.run_until_cancelled(self.look_for_a_sender(&mut sender_seen_at)).await;
            }
            stop.run_until_cancelled(tokio::time::sleep(REPORT_EVERY)).await;
        }
        let leaving = async { transact!(self, |tx| Ok(store::nodes::remove(tx, &node.name).await?)) };
        tokio::time::timeout(LEAVING_WITHIN, leaving).await.ok();
    }

    async fn report(&self, node: &mut NodeRow) -> Result<()> {
        self.clock.follow_database(&self.store).await?;
        node.seen_at = self.now();
        let ahead_ms = machine_time().millis() - node.seen_at.millis();
        if ahead_ms.abs_diff(std::mem::replace(&mut node.clock_ahead_ms, ahead_ms)) > 1_000 {
            tracing::warn!(ahead_ms, "this machine's clock has moved against the database's, which is the one in use");
        }
        transact!(self, |tx| Ok(store::nodes::save(tx, node).await?))?;
        self.clean_log().await
    }

    async fn look_for_a_sender(&self, seen_at: &mut Time) -> Result<()> {
        let nodes = store::nodes::all(&mut self.store.reader()).await?;
        *seen_at = nodes.iter().filter(|node| node.role.sends()).map(|node| node.seen_at).fold(*seen_at, Time::max);
        if self.now() - *seen_at > ALERT_WITHOUT_A_SENDER {
            self.alert_that_no_node_sends().await?;
        }
        Ok(())
    }

    #[crate::boxed]
    pub async fn nodes(&self, caller: &Caller) -> Result<Vec<Node>> {
        // Nodes belong to the install, so other organisations' own staff do not see them.
        self.require(
            caller,
            if self.organisation_id().is_default() { Permission::ReadHistory } else { Permission::ManageInstall },
        )?;
        let (rows, now) = (store::nodes::all(&mut self.store.reader()).await?, self.now());
        let node = |NodeRow { name, role, version, started_at, seen_at, clock_ahead_ms }| {
            let silent = now - seen_at > SILENT_AFTER;
            Node { name, role, version, started_at, seen_at, silent, clock_ahead_ms }
        };
        Ok(rows.into_iter().map(node).collect())
    }
}
