use super::organisation::Within;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Subcommand;
use domain::wire::roster::Imported;
use domain::{Loose, Problem};
use serde_json::json;

use crate::settings::Settings;

#[derive(Subcommand)]
pub enum Recipients {
    /// Adds or updates learners from a CSV file or workbook. Fails if any row is skipped, but imports the other rows
    Import {
        /// The CSV file or workbook
        file: PathBuf,
        /// The key of a group to add all the learners to
        #[arg(long, value_name = "KEY")]
        group: Option<String>,
        /// The encoding of a CSV file, such as gb18030 or utf-16 [default: utf-8]
        #[arg(long)]
        encoding: Option<String>,
        /// The region of phone numbers without a country code, such as CN [default: the organisation's region]
        #[arg(long)]
        region: Option<String>,
        /// The sheet to read. Required if several sheets contain a roster
        #[arg(long, value_name = "NAME")]
        sheet: Option<String>,
        /// The number of the header row, starting at 1, or 0 if there is no header [default: detected]
        #[arg(long, value_name = "ROW")]
        header_row: Option<u32>,
        /// The field of each column, or empty to skip the column, as in ,id,name,,phone [default: from the header]
        #[arg(long, value_name = "FIELDS")]
        columns: Option<String>,
        /// Removes from each group that the import fills the members whom the file does not put in it
        #[arg(long)]
        replace_members: bool,
        /// Says what the import would do, and stores nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        within: Within,
    },
}

impl Recipients {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let Self::Import {
            file,
            group,
            encoding,
            region,
            sheet,
            header_row,
            columns,
            replace_members,
            dry_run,
            within,
        } = self;
        let options = json!({"group": group, "encoding": encoding, "region": region, "sheet": sheet,
                             "header_row": header_row, "columns": columns, "replace_members": replace_members, "dry_run": dry_run});
        let file = File::open(&file).with_context(|| format!("cannot read {}", file.display()))?;
        let engine = within.open(settings).await?;
        let (caller, mut shown) = (engine.command_line(), super::progress::of("Importing"));
        let roster = engine.open_roster(&caller, Loose::parse(options), async { Ok(file) }).await.map_err(dedupe)?;
        let progress = move |done: u32, rows: u32| shown(done.into(), rows.into());
        let Imported { imported, created, changed, replaced, failed, errors, warnings, .. } =
            engine.import_roster(&caller, roster, progress).await.map_err(dedupe)?;
        engine.close().await;
        for error in &errors {
            eprintln!("row {}: {}", error.row, error.detail);
        }
        warnings.iter().for_each(|warning| eprintln!("{warning}"));
        println!("Rows imported: {imported}. New recipients: {created}.");
        if changed > 0 {
            println!("Changed recipients: {changed}. With a stored name or address replaced: {replaced}.");
        }
        if dry_run {
            println!("This was a dry run: nothing was changed.");
        }
        ensure!(failed == 0, "rows skipped: {failed}");
        Ok(())
    }
}

/// Removes field errors that only repeat the problem's message, so that it is printed without a field name.
fn dedupe(mut problem: Problem) -> Problem {
    problem.faults.retain(|fault| fault.detail != problem.detail);
    problem
}
