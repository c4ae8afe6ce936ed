//! What a workload runs on: a new process and an empty database.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use reqwest::header::{COOKIE, ORIGIN, SET_COOKIE};
use reqwest::{Method, Response};
use serde_json::{Value, json};
use testkit::postgres::Postgres;
use trials::{Api, Install, Node};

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
        let install = install.with("MALLOC_ARENA_MAX", "4");
        let node = install.serve().await?;
        Ok(Self { node, install, postgres_url, _cluster: cluster, binary: binary.to_owned(), database })
    }

    pub async fn start_another(&self) -> Result<Self> {
        Self::start(&self.binary, self.database).await
    }

    /// Signs in a new staff member of this role.
    pub async fn as_staff(&self, role: &str) -> Result<Staff> {
        let (email, password) = (format!("{role}@example.com"), "a staff password");
        self.install.run(&["staff", "create", &email, "--role", role], password)?;
        let staff = Staff { api: self.node.api(""), cookie: String::new() };
        let signed_in = staff.send("sign-in", json!({"email": email, "password": password})).await?;
        let cookie = signed_in.headers().get(SET_COOKIE).context("signing in gives a session")?.to_str()?;
        Ok(Staff { cookie: cookie.split(';').next().unwrap_or_default().to_owned(), ..staff })
    }

    pub fn as_admin(&self) -> Result<Api> {
        Ok(self.node.api(&self.install.create_key("admin")?))
    }
}

/// Calls the console's server functions.
pub struct Staff {
    api: Api,
    cookie: String,
}

impl Staff {
    pub async fn call(&self, function: &str, arguments: Value) -> Result<Value> {
        Ok(self.send(function, arguments).await?.json().await?)
    }

    async fn send(&self, function: &str, arguments: Value) -> Result<Response> {
        let request = self.api.page(Method::POST, &format!("/console/api/{function}")).header(ORIGIN, &self.api.origin);
        Ok(request.header(COOKIE, &self.cookie).json(&arguments).send().await?.error_for_status()?)
    }
}
