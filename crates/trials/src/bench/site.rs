//! What a workload runs on: a new process and an empty database.

use std::path::{Path, PathBuf};

use anyhow::Result;
use testkit::postgres::Postgres;
use trials::{Api, Install, Node, Staff};

use crate::Database;

pub struct Site {
    pub node: Node,
    pub install: Install,
    pub postgres_url: Option<String>,
    /// A separate cluster, so that one run's cleanup does not slow another run.
    _cluster: Option<Postgres>,
    pub binary: PathBuf,
    database: Database,
}

impl Site {
    pub async fn start(binary: &Path, database: Database) -> Result<Self> {
        let (cluster, postgres_url) = Postgres::if_wanted(database == Database::Postgres, true).await;
        let install = Install::new(binary, postgres_url.as_deref())?.with("BELFRY_SELF_APPROVAL", "true");
        // Requests are still counted, but the limits are out of reach.
        let install = install.with("BELFRY_KEY_RATE", "1000000").with("BELFRY_ORGANISATION_RATE", "1000000");
        // As in the service unit and the container.
        let install = install
            .with("MALLOC_ARENA_MAX", "4")
            .with("MALLOC_MMAP_THRESHOLD_", "262144")
            .with("MALLOC_TRIM_THRESHOLD_", "2097152");
        let node = install.serve().await?;
        Ok(Self { node, install, postgres_url, _cluster: cluster, binary: binary.to_owned(), database })
    }

    pub async fn start_another(&self) -> Result<Self> {
        Self::start(&self.binary, self.database).await
    }

    pub async fn as_staff(&self, role: &str) -> Result<Staff> {
        Staff::new(&self.install, &self.node, "default", role).await
    }

    pub fn as_admin(&self) -> Result<Api> {
        Ok(self.node.api(&self.install.create_key("admin")?))
    }
}
