//! Saves a small database from this version, which every later version must be able to open.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use testkit::postgres::Postgres;
use trials::{Install, school};

use crate::{Database, name};

const LEARNERS: usize = 6;

#[derive(Args)]
pub struct Fixture {
    /// Such as server/tests/fixtures/0.1.0
    folder: PathBuf,
}

impl Fixture {
    pub async fn run(self, binary: &Path, databases: &[Database]) -> Result<()> {
        for &database in databases {
            let (data, about) =
                (self.folder.join(name(database)), self.folder.join(name(database)).with_extension("json"));
            ensure!(!about.exists(), "{} is there already, and a released fixture never changes", about.display());
            std::fs::create_dir_all(&self.folder)?;
            let (cluster, url) = Postgres::if_wanted(database == Database::Postgres, false).await;
            let install = school::settled(Install::new(binary, url.as_deref())?);
            let api_key = school::fill(&install, LEARNERS).await?;
            school::north::fill(&install, &api_key).await?;
            match cluster.as_ref().zip(url) {
                Some((_, url)) => testkit::postgres::dump(&url, &data.with_extension("sql")),
                None => drop(install.run(&["backup", &data.with_extension("db").to_string_lossy()], "")?),
            }
            let secret_key = std::fs::read_to_string(install.folder().join("secret.key"))?;
            let kept = json!({"secret_key": secret_key.trim(), "api_key": api_key, "readings": school::read(&install, &api_key).await?,
                              "north": school::north::read(&install, &api_key).await?});
            std::fs::write(about, format!("{kept}\n"))?;
        }
        Ok(())
    }
}
