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

use std::collections::HashMap;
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
        let mut to_beat = HashMap::new();
        for row in workloads.iter().filter_map(|workload| workload.row()).filter(|_| !self.alone) {
            if to_beat.is_empty() {
                report::print_heading("the baseline");
            }
            let runs = repeat(self.runs, async || baseline::measure(row).await).await.context("the baseline failed")?;
            report::print(row.name(), &runs);
            to_beat.insert(row, report::median(&runs, 0));
        }
        for &database in databases {
            report::print_heading(&name(database));
            for &workload in workloads.iter().filter(|workload| workload.runs_on(database)) {
                let times = if workload.is_long() { 1 } else { self.runs };
                let runs = repeat(times, async || self.measure(workload, binary, database).await).await;
                let mut runs = runs.with_context(|| format!("{} failed on {}", name(workload), name(database)))?;
                if let Some((row, baseline)) = workload.row().and_then(|row| to_beat.get_key_value(&row)) {
                    for run in &mut runs {
                        run.insert(
                            1,
                            Figure::new("times the baseline", run[0].value / baseline).aiming(row.margin(database)),
                        );
                    }
                }
                if let Some(row) = workload.row() {
                    for run in &mut runs {
                        run.push(floor::measure(row, database).await?);
                    }
                }
                report::print(&name(workload), &runs);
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
