//! Runs the chaos test for many seeds. Several run at a time, because a run mostly waits.

use std::path::Path;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use clap::Args;
use trials::chaos::{self, Findings, Plan, Syncs};

use crate::{Database, name};

#[derive(Args)]
pub struct Seeds {
    /// How many seeds to run on each database
    #[arg(long, default_value_t = 20)]
    seeds: u64,
    #[arg(long, default_value_t = 1, value_name = "SEED")]
    first: u64,
    /// Eight let each fault happen once
    #[arg(long, default_value_t = 8)]
    rounds: usize,
    /// How many run at a time
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..))]
    jobs: u8,
    /// Sends no SMS, which saves up to two minutes of asking the vendor
    #[arg(long)]
    short: bool,
}

impl Seeds {
    pub fn run(self, binary: &Path, databases: &[Database]) -> Result<()> {
        let runs = (self.first..self.first + self.seeds).flat_map(|seed| databases.iter().map(move |on| (seed, *on)));
        let (runs, ended) = (Mutex::new(runs), Mutex::new(Vec::new()));
        let next = || runs.lock().expect("no holder panics").next();
        std::thread::scope(|threads| {
            for _ in 0..self.jobs {
                threads.spawn(|| {
                    while let Some((seed, database)) = next() {
                        let outcome = self.try_one(binary, seed, database);
                        ended.lock().expect("no holder panics").push(outcome);
                    }
                });
            }
        });
        let ended = ended.into_inner().expect("no holder panics");
        let passed: Vec<_> = ended.iter().flatten().filter(|(_, findings)| findings.breaches.is_empty()).collect();
        println!("{} of {} runs passed: {}", passed.len(), ended.len(), sum_up(&passed));
        ensure!(passed.len() == ended.len(), "some runs failed");
        Ok(())
    }

    /// Returns the number of injected failures and the findings, or `None` if the run did not finish.
    fn try_one(&self, binary: &Path, seed: u64, database: Database) -> Option<(usize, Findings)> {
        let on_postgres = database == Database::Postgres;
        let plan = Plan { seed, on_postgres, rounds: self.rounds, events_a_second: 30, with_sms: !self.short };
        let title = format!("seed {seed} on {}", name(database));
        let evidence = testkit::database::run(chaos::run(binary, plan));
        let evidence = evidence.inspect_err(|error| println!("{title} broke off: {error:#}")).ok()?;
        let outcome = (evidence.failure_log.faults.len(), chaos::check(&evidence));
        let Syncs { done, interrupted } = &evidence.syncs;
        let mut report = format!("{title}: {}, {} syncs done, {interrupted} not", sum_up(&[&outcome]), done.len());
        let breaches = &outcome.1.breaches;
        if !breaches.is_empty() {
            report += &format!("\n  {} breaches after {:?}", breaches.len(), evidence.failure_log.faults);
        }
        let mut shown = std::collections::HashSet::new();
        for breach in breaches.iter().filter(|breach| shown.insert(breach.rule as u8)) {
            report += &format!("\n  breach of {:?}: {}", breach.rule, breach.detail);
        }
        println!("{report}");
        Some(outcome)
    }
}

fn sum_up(outcomes: &[&(usize, Findings)]) -> String {
    let sum = |count: fn(&Findings) -> usize| outcomes.iter().map(|(_, findings)| count(findings)).sum::<usize>();
    format!(
        "{} faults, {} events acknowledged, {} deliveries, {} repeats, {} sent by a frozen node on waking",
        outcomes.iter().map(|(faults, _)| faults).sum::<usize>(),
        sum(|findings| findings.acknowledged),
        sum(|findings| findings.deliveries),
        sum(|findings| findings.repeats),
        sum(|findings| findings.sent_after_freeze),
    )
}
