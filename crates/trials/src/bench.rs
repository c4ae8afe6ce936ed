//! Each run of a workload has an empty database and a new process. A workload that loses anything fails.

mod broadcast;
mod console;
mod events;
mod history;
mod inbox;
mod load;
mod mail;
mod reminders;
mod report;
mod roster;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use report::{Figure, Target};
use testkit::postgres::Postgres;
use trials::{Install, Node};

/// How many learners an install holds, in the workloads that are about size.
const LEARNERS: usize = 100_000;
/// Reading every inbox would take longer than the workload. A prime, so that both locales are read.
const ONE_INBOX_IN: usize = 199;

#[derive(Args)]
pub struct Bench {
    /// [default: all of them]
    workloads: Vec<Workload>,
    /// May repeat
    #[arg(long = "database", value_name = "DATABASE", default_value = "sqlite")]
    databases: Vec<Database>,
    /// How often to run each workload
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// How many tasks the history holds, in that workload
    #[arg(long, default_value_t = 5_000_000, value_parser = clap::value_parser!(u32).range(1_000..))]
    tasks: u32,
    /// The belfry to measure [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// Single in-app events from 64 connections, for each learner in turn
    Events,
    /// The same, for learners all over the roll
    ScatteredEvents,
    /// One in-app announcement to 100,000 learners
    Broadcast,
    /// An exam's reminders to 100,000 learners, due at one instant
    Reminders,
    /// 10,000 mails to a local sink
    Mail,
    /// A CSV roster of 100,000 rows
    Roster,
    /// The same as a workbook
    RosterXlsx,
    /// A CSV roster of a million rows
    RosterMillion,
    /// A file past the limit, and a workbook that unpacks past it
    RosterRefusals,
    /// Searches, filters, the overview, an export and a prune, on a full history
    History,
    /// 10,000 open streams, all told of one broadcast
    Streams,
    /// The count and the first page of an inbox of 10,000 items
    Inbox,
    /// A template's preview, on all its channels
    Preview,
    /// The size of the console's WebAssembly, as a browser fetches it
    Bundle,
}

/// What a workload runs on.
struct Site<'a> {
    install: Install,
    node: Node,
    postgres_url: Option<&'a str>,
}

impl Workload {
    async fn run(self, site: &mut Site<'_>, tasks: usize) -> Result<Vec<Figure>> {
        let api = &site.node.api(&site.install.create_key("admin")?);
        match self {
            Self::Events => events::in_turn(api).await,
            Self::ScatteredEvents => events::scattered(api).await,
            Self::Broadcast => broadcast::alike(api).await,
            Self::Reminders => reminders::of_one_exam(api).await,
            Self::Mail => mail::to_a_sink(api).await,
            Self::Roster => roster::csv(api, LEARNERS).await,
            Self::RosterXlsx => roster::xlsx(api, LEARNERS).await,
            Self::RosterMillion => roster::csv(api, 10 * LEARNERS).await,
            Self::RosterRefusals => roster::refusals(api).await,
            Self::History => history::at_size(site, api, tasks).await,
            Self::Streams => inbox::streams(api).await,
            Self::Inbox => inbox::large(api).await,
            Self::Preview => console::preview(api).await,
            Self::Bundle => console::bundle(api).await,
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Database {
    Sqlite,
    /// A throwaway cluster, with fsync on
    Postgres,
}

impl Bench {
    pub async fn run(self) -> Result<()> {
        ensure_a_disk(&std::env::temp_dir())?;
        let binary = self.binary.unwrap_or(std::env::current_exe()?.with_file_name("belfry"));
        let workloads = if self.workloads.is_empty() { Workload::value_variants() } else { &self.workloads };
        for database in self.databases {
            report::print_heading(&name(database));
            for &workload in workloads {
                let mut runs = Vec::new();
                for _ in 0..self.runs {
                    let figures = measure(workload, &binary, database, self.tasks as usize).await;
                    runs.push(figures.with_context(|| format!("{} failed on {}", name(workload), name(database)))?);
                }
                report::print(&name(workload), &runs);
            }
        }
        Ok(())
    }
}

async fn measure(workload: Workload, binary: &Path, database: Database, tasks: usize) -> Result<Vec<Figure>> {
    // A cluster for each run, so that none pays for cleaning up after the one before.
    let cluster = (database == Database::Postgres).then(|| Postgres::start(true));
    let url = match &cluster {
        Some(cluster) => Some(cluster.create_database().await),
        None => None,
    };
    let install = Install::new(binary, url.as_deref())?;
    let mut site = Site { node: install.serve().await?, install, postgres_url: url.as_deref() };
    let figures = workload.run(&mut site, tasks).await;
    let node = &mut site.node;
    let mut figures = figures.with_context(|| format!("its log says:\n{}", node.log().unwrap_or_default()))?;
    let most_memory = if matches!(workload, Workload::Streams) { 200 } else { 100 };
    let memory = node.peak_memory().map(|bytes| Figure::new("peak memory, MB", bytes as f64 / 1e6));
    figures.extend(memory.map(|memory| memory.aiming(Target::Under(most_memory))));
    node.stop().await?;
    Ok(figures)
}

/// A commit to memory costs nothing, and would flatter every figure.
fn ensure_a_disk(folder: &Path) -> Result<()> {
    let kind = Command::new("stat").args(["--file-system", "--format=%T"]).arg(folder).output();
    let in_memory = kind.is_ok_and(|kind| matches!(kind.stdout.trim_ascii(), b"tmpfs" | b"ramfs"));
    ensure!(!in_memory, "{} is held in memory. Set TMPDIR to a folder on a disk, such as /var/tmp", folder.display());
    Ok(())
}

fn name(choice: impl ValueEnum) -> String {
    choice.to_possible_value().expect("none is hidden").get_name().to_owned()
}
