//! The command line.

mod demo;
mod key;
mod recipients;
mod serve;
mod staff;
mod transfer;

use std::io::IsTerminal;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use domain::{Language, Problem};
use tracing_subscriber::EnvFilter;

use crate::settings::{LogFormat, Settings};

/// A self-hosted notification centre for learning platforms
#[derive(Parser)]
#[command(name = "belfry", version)]
pub struct CommandLine {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Serves the API, the console and the inbox, and sends what is due
    Serve(serve::Serve),
    /// API keys
    #[command(subcommand)]
    Key(key::Key),
    /// Learners
    #[command(subcommand)]
    Recipients(recipients::Recipients),
    /// Staff accounts
    #[command(subcommand)]
    Staff(staff::Staff),
    /// Writes the live templates and the scenarios as files, for Git
    Export(transfer::Export),
    /// Reads such files. Templates become drafts, to be approved as usual
    Import(transfer::Import),
}

impl CommandLine {
    pub async fn run(self) -> anyhow::Result<()> {
        let filter = EnvFilter::try_new(&self.settings.log).context("BELFRY_LOG is not a log filter")?;
        // Standard output is kept for what a command answers.
        let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
        // Its complaint about a full disk would go to that same disk, and panic.
        let log = log.log_internal_errors(false);
        match self.settings.log_format {
            LogFormat::Text => log.with_ansi(std::io::stderr().is_terminal()).init(),
            LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
        }
        let done = match self.command {
            Command::Serve(serve) => serve.run(&self.settings).await,
            Command::Key(key) => key.run(&self.settings).await,
            Command::Recipients(recipients) => recipients.run(&self.settings).await,
            Command::Staff(staff) => staff.run(&self.settings).await,
            Command::Export(export) => export.run(&self.settings).await,
            Command::Import(import) => import.run(&self.settings).await,
        };
        done.map_err(|error| error.downcast_ref().map(in_words).unwrap_or(error))
    }
}

fn in_words(problem: &Problem) -> anyhow::Error {
    let details = i18n::explain(Language::English, problem);
    let faults =
        details.errors.iter().map(|fault| format!("{} {}", fault.pointer.trim_start_matches('/'), fault.detail));
    anyhow::Error::msg(faults.reduce(|all, fault| format!("{all}; {fault}")).unwrap_or(details.detail))
}

/// Takes one of a domain enum's words, and lists them in the help.
fn one_of<T>(words: &'static [T]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Into<&'static str> + std::str::FromStr<Err: std::error::Error + Send + Sync> + Send + Sync,
{
    PossibleValuesParser::new(words.iter().map(|word| (*word).into())).try_map(|word| word.parse::<T>())
}
