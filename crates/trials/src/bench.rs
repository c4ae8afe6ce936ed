//! Each run of a workload has an empty database and a new process. A workload that loses anything fails.

mod baseline;
mod connectors;
mod console;
mod emergency;
mod flood;
mod floor;
mod growth;
mod history;
mod inbox;
mod load;
mod organisations;
mod overload;
mod reach;
mod reminders;
mod report;
mod roster;
mod site;
mod soak;
mod table;
mod upgrade;
mod workers;
mod workload;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use report::Figure;
use site::Site;
use workload::Workload;

use crate::{Database, name};

/// The number of learners in the large workloads.
const LEARNERS: usize = 100_000;
/// Only a sample of inboxes is checked, to save time. A prime, so that the sample has both locales.
const ONE_INBOX_IN: usize = 199;

#[derive(Args)]
pub struct Bench {
    /// [default: all but the soak and the overload]
    workloads: Vec<Workload>,
    /// How often to run each workload. Those that take many minutes run once
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// How many tasks a full history holds
    #[arg(long, default_value_t = 5_000_000, value_parser = clap::value_parser!(u32).range(1_000..))]
    tasks: u32,
    /// How long the soak and the overload last
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(2..))]
    minutes: u16,
    /// Leaves out the Node baseline, and the comparison with it
    #[arg(long)]
    alone: bool,
}

impl Bench {
    pub async fn run(self, binary: &Path, databases: &[Database]) -> Result<()> {
        ensure_a_disk(&std::env::temp_dir())?;
        let mut workloads = self.workloads.clone();
        if workloads.is_empty() {
            workloads.extend(
                Workload::value_variants()
                    .iter()
                    .filter(|workload| !matches!(workload, Workload::Soak | Workload::Overload)),
            );
        }
        report::print_heading();
        for workload in workloads {
            let databases = Vec::from_iter(databases.iter().copied().filter(|database| workload.runs_on(*database)));
            let (mut of_baseline, mut of_each) = (Vec::new(), Vec::from_iter(databases.iter().map(|_| Vec::new())));
            // The machine's speed drifts, so each run is compared with a run of the baseline just before it.
            for _ in 0..if workload.is_long() { 1 } else { self.runs } {
                if let Some(row) = workload.row().filter(|_| !self.alone) {
                    of_baseline.push(baseline::measure(row).await.context("the baseline failed")?);
                }
                for (&database, runs) in databases.iter().zip(&mut of_each) {
                    let run = self.measure(workload, binary, database).await;
                    let mut run = run.with_context(|| format!("{} failed on {}", name(workload), name(database)))?;
                    if let Some(row) = workload.row() {
                        if let Some(baseline) = of_baseline.last() {
                            let ratio = Figure::new("times the baseline", run[0].value / baseline[0].value);
                            run.insert(1, ratio.aiming(row.margin(database)));
                        }
                        run.push(floor::measure(row, database).await?);
                    }
                    runs.push(run);
                }
            }
            if !of_baseline.is_empty() {
                report::print(&format!("{} on the baseline", name(workload)), &of_baseline);
            }
            for (database, runs) in databases.into_iter().zip(of_each) {
                report::print(&format!("{} on {}", name(workload), name(database)), &runs);
            }
        }
        Ok(())
    }

    async fn measure(&self, workload: Workload, binary: &Path, database: Database) -> Result<Vec<Figure>> {
        let mut site = Site::start(binary, database).await?;
        let figures = workload.run(&mut site, self).await;
        let node = &mut site.node;
        let mut figures = figures.with_context(|| format!("its log says:\n{}", node.log().unwrap_or_default()))?;
        figures.extend(Figure::peak_memory("peak memory", node).map(|memory| memory.aiming(workload.memory())));
        node.stop().await?;
        Ok(figures)
    }
}

async fn repeat(times: u8, measure: impl AsyncFn() -> Result<Vec<Figure>>) -> Result<Vec<Vec<Figure>>> {
    let mut runs = Vec::new();
    for _ in 0..times {
        runs.push(measure().await?);
    }
    Ok(runs)
}

/// Commits to a RAM disk cost almost nothing, which would make every result look too good.
fn ensure_a_disk(folder: &Path) -> Result<()> {
    let kind = Command::new("stat").args(["--file-system", "--format=%T"]).arg(folder).output();
    let in_memory = kind.is_ok_and(|kind| matches!(kind.stdout.trim_ascii(), b"tmpfs" | b"ramfs"));
    ensure!(!in_memory, "{} is held in memory. Set TMPDIR to a folder on a disk, such as /var/tmp", folder.display());
    Ok(())
}
