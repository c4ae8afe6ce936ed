//! The command line.

mod backup;
mod copy;
mod demo;
mod doctor;
mod key;
mod organisation;
mod progress;
mod recipients;
mod restore;
mod rotate_key;
mod serve;
mod staff;
mod transfer;

use std::io::{IsTerminal, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};
use domain::{Language, Problem};
use tracing_subscriber::EnvFilter;

use crate::settings::{LogFormat, Settings};

const GETTING_STARTED: &str =
    "To begin, run `belfry serve` and open the link that it prints. `belfry serve --demo` shows a sample school.";

/// A self-hosted notification centre for learning platforms
#[derive(Parser)]
#[command(name = "belfry", version, after_help = GETTING_STARTED)]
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
    /// Creates API keys
    #[command(subcommand)]
    Key(key::Key),
    /// Creates, lists, suspends, exports and deletes organisations
    #[command(subcommand)]
    Organisation(organisation::Organisation),
    /// Imports learners
    #[command(subcommand)]
    Recipients(recipients::Recipients),
    /// Creates and invites staff, and resets their passwords and second factors
    #[command(subcommand)]
    Staff(staff::Staff),
    /// Writes the live templates and the scenarios as files, for Git
    Export(transfer::Export),
    /// Reads exported files. Templates become drafts, which need approval as usual
    Import(transfer::Import),
    /// Checks the database, key, clock, providers and public URL, and says how to fix any problem
    Doctor(doctor::Doctor),
    /// Copies a SQLite database to one file. The server may be running
    Backup(backup::Backup),
    /// Restores a backup, and pauses every channel but the inbox
    Restore(restore::Restore),
    /// Moves the install from SQLite to PostgreSQL. Stop the server first
    Copy(copy::Copy),
    /// Changes the secret key, and encrypts everything again. If it is interrupted, run it again
    RotateKey(rotate_key::RotateKey),
    /// Prints the completions for a shell
    Completions {
        /// The shell to print completions for
        shell: clap_complete::Shell,
    },
}

impl CommandLine {
    pub async fn run(self) -> anyhow::Result<()> {
        // Errors are always logged, even if the filter lists only modules or misspells a module's name.
        let filter = EnvFilter::new(format!("error,{}", self.settings.log));
        // Logs go to standard error, because standard output is for a command's results.
        let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
        // On a full disk, the logger would write its own error to that same disk, and panic.
        let log = log.log_internal_errors(false);
        match self.settings.log_format {
            LogFormat::Text => log.with_ansi(std::io::stderr().is_terminal()).init(),
            LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
        }
        let done = match self.command {
            Command::Serve(serve) => serve.run(&self.settings).await,
            Command::Key(key) => key.run(&self.settings).await,
            Command::Organisation(organisation) => organisation.run(&self.settings).await,
            Command::Recipients(recipients) => recipients.run(&self.settings).await,
            Command::Staff(staff) => staff.run(&self.settings).await,
            Command::Export(export) => export.run(&self.settings).await,
            Command::Import(import) => import.run(&self.settings).await,
            Command::Doctor(doctor) => doctor.run(&self.settings).await,
            Command::Backup(backup) => backup.run(&self.settings),
            Command::Restore(restore) => restore.run(&self.settings).await,
            Command::Copy(copy) => copy.run(&self.settings).await,
            Command::RotateKey(rotation) => rotation.run(&self.settings).await,
            Command::Completions { shell } => print_completions(shell),
        };
        done.map_err(|error| error.downcast_ref().map(in_words).unwrap_or(error))
    }
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // Written to a buffer first, because `clap_complete` panics if a write fails, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "belfry", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

fn in_words(problem: &Problem) -> anyhow::Error {
    let details = i18n::explain(Language::English, problem);
    let faults =
        details.errors.iter().map(|fault| format!("{} {}", fault.pointer.trim_start_matches('/'), fault.detail));
    anyhow::Error::msg(faults.reduce(|all, fault| format!("{all}; {fault}")).unwrap_or(details.detail))
}

/// A parser that accepts the values of a domain enum, and lists them in the help.
fn one_of<T>(words: &'static [T]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Into<&'static str> + std::str::FromStr<Err: std::error::Error + Send + Sync> + Send + Sync,
{
    PossibleValuesParser::new(words.iter().map(|word| (*word).into())).try_map(|word| word.parse::<T>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn everything_under(command: &clap::Command) -> Vec<&clap::Command> {
        [command].into_iter().chain(command.get_subcommands().flat_map(everything_under)).collect()
    }

    #[test]
    fn every_command_and_setting_has_help_and_is_in_the_manual() {
        let (line, manual) = (CommandLine::command(), include_str!("../../docs/settings.md"));
        line.clone().debug_assert();
        for command in everything_under(&line) {
            assert!(command.get_about().is_some(), "{command}");
            for argument in command.get_arguments() {
                assert!(argument.get_help().is_some(), "{command} {}", argument.get_id());
                let variable = argument.get_env().map(|variable| format!("`{}`", variable.display()));
                assert!(variable.iter().all(|variable| manual.contains(variable)), "{variable:?}");
            }
        }
        line.get_subcommands().for_each(|command| assert!(manual.contains(&format!("`belfry {command}")), "{command}"));
    }
}
