//! `export` and `import`: a folder with a file for each template and scenario.

mod file;

use super::organisation::Within;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use clap::Args;
use domain::template::VersionStatus;
use domain::wire::error::FaultDetails;
use domain::{Code, Language, Loose, Parse, Problem};
use engine::transfer::{self, ScenarioOutcome, TemplateOutcome};

use crate::settings::{Settings, in_english};

const TEMPLATES: &str = "templates";
const SCENARIOS: &str = "scenarios";
/// A snapshot of the exported scenarios. An import uses it to detect later changes made in Belfry.
const EXPORTED: &str = ".exported.json";

#[derive(Args)]
pub struct Export {
    /// The folder to write templates/CODE.json and scenarios/CODE.json to. Its other files are not changed
    folder: PathBuf,
    #[command(flatten)]
    within: Within,
}

#[derive(Args)]
pub struct Import {
    /// The folder that contains templates/CODE.json and scenarios/CODE.json
    folder: PathBuf,
    /// Checks the files and says what would happen, but changes nothing
    #[arg(long)]
    dry_run: bool,
    /// Overwrites scenarios that were changed in Belfry after the export
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    within: Within,
}

impl Export {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        settings.existing_database()?;
        let engine = self.within.open(settings).await?;
        let export = engine.export(&engine.command_line()).await?;
        engine.close().await;
        for (code, live) in &export.templates {
            match live {
                Some(source) => self.write(TEMPLATES, code, &file::of_template(source))?,
                None => eprintln!("The template {code} is skipped: it has no approved version."),
            }
        }
        for (code, scenario) in &export.scenarios {
            self.write(SCENARIOS, code, &file::of_scenario(scenario))?;
        }
        let (path, text) =
            (self.folder.join(SCENARIOS).join(EXPORTED), serde_json::to_string(&export.scenarios)? + "\n");
        fs::create_dir_all(self.folder.join(SCENARIOS))
            .and_then(|()| fs::write(&path, text))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn write(&self, kind: &str, code: &Code, text: &str) -> anyhow::Result<()> {
        let path = path_of(&self.folder, kind, code);
        let written = fs::create_dir_all(self.folder.join(kind)).and_then(|()| fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        println!("{}", path.display());
        Ok(())
    }
}

impl Import {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let import = self.read()?;
        let engine = self.within.open(settings).await?;
        let imported = engine.import(&engine.command_line(), import, self.dry_run).await;
        engine.close().await;
        let imported = imported.map_err(|problem| self.explain(problem))?;
        for (code, outcome) in imported.templates {
            println!("template {code}: {}", of_template(outcome));
        }
        for (code, outcome) in imported.scenarios {
            println!("scenario {code}: {}", of_scenario(outcome));
        }
        if self.dry_run {
            println!("This was a dry run: nothing was changed.");
        }
        Ok(())
    }

    fn read(&self) -> anyhow::Result<transfer::Import> {
        let (folder, mut unreadable) = (self.folder.display(), Vec::new());
        ensure!(self.folder.is_dir(), "{folder} is not a folder");
        let templates = self.read_all(TEMPLATES, &mut unreadable)?;
        let scenarios = self.read_all(SCENARIOS, &mut unreadable)?;
        if !unreadable.is_empty() {
            return Err(refusal(&unreadable));
        }
        let found = !templates.is_empty() || !scenarios.is_empty();
        ensure!(found, "{folder} contains no {TEMPLATES}/CODE.json and no {SCENARIOS}/CODE.json");
        let path = self.folder.join(SCENARIOS).join(EXPORTED);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        let exported = if path.exists() {
            read().with_context(|| format!("cannot read {}", path.display()))?
        } else {
            BTreeMap::new()
        };
        Ok(transfer::Import { templates, scenarios, exported, force: self.force })
    }

    fn read_all<T: Parse>(&self, kind: &str, unreadable: &mut Vec<String>) -> anyhow::Result<BTreeMap<Code, Loose<T>>> {
        let (folder, mut files) = (self.folder.join(kind), BTreeMap::new());
        for name in visible_names(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let path = folder.join(&name);
            let Some(code) = name.strip_suffix(".json") else {
                eprintln!("{} is skipped: its name does not end in .json.", path.display());
                continue;
            };
            let code =
                in_english(code.parse::<Code>()).map_err(|fault| anyhow!("the file's name is a code, so {fault}"));
            match code.and_then(|code| Ok((code, file::read(&path)?))) {
                Ok((code, json)) => drop(files.insert(code, Loose::parse(json))),
                Err(cause) => unreadable.push(format!("{}: {cause}", path.display())),
            }
        }
        Ok(files)
    }

    fn explain(&self, problem: Problem) -> anyhow::Error {
        let in_file = |fault: &FaultDetails| {
            let mut steps = fault.pointer.splitn(4, '/').skip(1);
            let path = path_of(&self.folder, steps.next()?, steps.next()?);
            let place = steps.next().map_or("the whole file".to_owned(), |pointer| format!("/{pointer}"));
            Some(format!("{}: {place}: {}", path.display(), fault.detail))
        };
        let lines: Vec<String> = i18n::explain(Language::English, &problem).errors.iter().filter_map(in_file).collect();
        if lines.is_empty() { problem.into() } else { refusal(&lines) }
    }
}

fn path_of(folder: &Path, kind: &str, code: &str) -> PathBuf {
    folder.join(kind).join(format!("{code}.json"))
}

/// Returns the sorted names, without hidden files. Returns an empty list if the folder does not exist.
fn visible_names(folder: &Path) -> std::io::Result<Vec<String>> {
    let mut names = Vec::new();
    if folder.try_exists()? {
        for entry in fs::read_dir(folder)? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
    }
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    Ok(names)
}

fn refusal(faults: &[String]) -> anyhow::Error {
    anyhow!("nothing was imported\n{}", faults.join("\n"))
}

fn of_template(outcome: TemplateOutcome) -> String {
    match outcome {
        TemplateOutcome::Drafted(version) => format!("version {version} is a new draft"),
        TemplateOutcome::Same(_, VersionStatus::Live) => "unchanged".to_owned(),
        TemplateOutcome::Same(version, VersionStatus::Rejected) => {
            format!("unchanged: the same content was rejected as version {version}")
        }
        TemplateOutcome::Same(version, _) => format!("unchanged: the same content is in review as version {version}"),
    }
}

fn of_scenario(outcome: ScenarioOutcome) -> String {
    match outcome {
        ScenarioOutcome::Saved(revision) => format!("revision {revision} is now active"),
        ScenarioOutcome::Same => "unchanged".to_owned(),
        ScenarioOutcome::ChangedSince => {
            "kept: it was changed in Belfry after the export. --force overwrites it".to_owned()
        }
        ScenarioOutcome::WaitsFor(template) => {
            format!("skipped: import again once the template {template} is approved and enabled")
        }
    }
}
