use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::Args;
use domain::Secret;
use engine::maintenance::{CarriedOver, Condition};
use engine::{Engine, Location};

use super::backup::folder_of;
use super::progress;
use crate::settings::{self, Settings};
use crate::sole_server;

const UNDONE: &str = "Opt-outs, erasures and revocations made after the backup are undone. Make them again.";

#[derive(Args)]
pub struct Restore {
    /// A file from `belfry backup`. On PostgreSQL, omit it and run this command after pg_restore
    file: Option<PathBuf>,
    /// Continues even if a database exists, and moves that database into a folder next to it
    #[arg(long, requires = "file")]
    replace: bool,
    /// The database that was in use until now. Opt-outs, erasures and revocations are carried over from it
    /// [default: the one that --replace moves aside]
    #[arg(long, value_name = "URL")]
    newer: Option<Secret>,
}

impl Restore {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        settings.refuse_root()?;
        let newer = self.newer.as_ref().map(settings::location);
        let newer = newer.map(|newer| newer.context("--newer must start with postgres:// or sqlite:")).transpose()?;
        match (settings.database()?, &self.file) {
            (Location::Sqlite(database), Some(file)) => self.put_in_place(file, &database, newer, settings).await?,
            (Location::Sqlite(_), None) => bail!("name the backup to restore"),
            (Location::Postgres(_), Some(_)) => {
                bail!("on PostgreSQL, restore with pg_restore, and then run `belfry restore` without a file")
            }
            (database @ Location::Postgres(_), None) => {
                ensure!(!examine(&database).await?.is_empty, "the database is empty: run pg_restore first");
                let (engine, _claim) = sole_server::open_alone(settings).await?;
                self.finish(engine, newer).await?;
            }
        }
        println!("Every channel but the inbox is paused, because messages queued in the backup may have been sent.");
        println!(
            "Start the server, cancel what must not be resent, and resume each channel under Sending in the console."
        );
        Ok(())
    }

    /// Replaces the existing database only after the backup and its secret key have been verified.
    async fn put_in_place(
        &self,
        file: &Path,
        database: &Path,
        newer: Option<Location>,
        settings: &Settings,
    ) -> anyhow::Result<()> {
        let _claim = sole_server::claim_for_a_command(&Location::Sqlite(database.to_owned()))?;
        ensure!(
            self.replace || !database.exists(),
            "{} already exists. Give --replace to move it aside, or choose another --data-dir",
            database.display()
        );
        std::fs::File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        let temp_folder = tempfile::TempDir::with_prefix_in("restoring-", folder_of(database))?;
        let draft = temp_folder.path().join("belfry.db");
        let copied = engine::maintenance::copy_file(file, &draft, &mut progress::of("Restoring"));
        copied.with_context(|| format!("cannot restore {}", file.display()))?;
        let condition = examine(&Location::Sqlite(draft.clone())).await?;
        ensure!(!condition.is_empty, "{} is not a backup of Belfry", file.display());
        let newer = newer.or_else(|| database.exists().then(|| Location::Sqlite(database.to_owned())));
        self.finish(settings.open_instead(Location::Sqlite(draft.clone())).await?, newer).await?;
        move_aside(database)?;
        std::fs::rename(&draft, database)?;
        println!("The backup is restored to {}.", database.display());
        Ok(())
    }

    async fn finish(&self, engine: Engine, newer: Option<Location>) -> anyhow::Result<()> {
        let caller = engine.command_line();
        let carried = match &newer {
            Some(newer) => Some(engine.carry_over(&caller, newer, self.newer.is_some()).await),
            None => None,
        };
        engine.hold_after_restore(&caller).await?;
        engine.close().await;
        match carried {
            Some(Ok(carried)) => report(&carried),
            Some(Err(error)) if self.newer.is_some() => bail!("nothing can be carried over from --newer: {error}"),
            Some(Err(error)) => {
                println!("Nothing can be carried over from the database that was here: {error}.\n{UNDONE}")
            }
            None => println!("{UNDONE}\nIf the newer database can still be read, run this again with --newer URL."),
        }
        Ok(())
    }
}

fn report(CarriedOver { erasures, choices, suppressions, revoked_keys, was_older, unread }: &CarriedOver) {
    println!(
        "Carried over from the newer database: erasures {erasures}, recipients' choices {choices}, \
         suppressions {suppressions}, revoked API keys {revoked_keys}."
    );
    if *was_older {
        println!(
            "It was older than the backup, so only its opt-outs, erasures, suppressions and revoked keys were taken."
        );
    }
    for part in unread {
        println!("Not all of its {part} could be read. Make those changes again.");
    }
}

/// Converts the error to text. Its message already includes the cause, which would otherwise be printed twice.
async fn examine(database: &Location) -> anyhow::Result<Condition> {
    engine::maintenance::examine(database).await.map_err(anyhow::Error::msg)
}

/// Also moves the write-ahead log, which SQLite would otherwise apply to the restored file.
fn move_aside(database: &Path) -> anyhow::Result<()> {
    let name = database.file_name().unwrap_or_default().display();
    let names = ["-wal", "-shm", ""].map(|ending| format!("{name}{ending}"));
    let present = Vec::from_iter(names.iter().filter(|name| database.with_file_name(name).exists()));
    if !present.is_empty() {
        let prefix = format!("replaced-{}-", jiff::Timestamp::now().strftime("%F"));
        let aside = tempfile::TempDir::with_prefix_in(prefix, folder_of(database))?.keep();
        present.iter().try_for_each(|name| std::fs::rename(database.with_file_name(name), aside.join(name)))?;
        println!("The previous database is now in {}.", aside.display());
    }
    Ok(())
}
