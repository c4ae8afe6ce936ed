//! The nodes and their database. On PostgreSQL each node has a link and a clock of its own.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use testkit::link::Link;
use testkit::postgres::Postgres;

use super::LEASE;
use crate::{Api, Install, Node};

/// Those that take requests come first.
const ROLES: [&str; 3] = ["all", "web", "worker"];
const FRONT_SEATS: usize = 2;

pub struct Cluster {
    pub seats: Vec<Seat>,
    pub front: Front,
    pub postgres: Option<Postgres>,
    install: Install,
    key: String,
}

/// A place for a node, which outlives its process.
pub struct Seat {
    pub node: Node,
    pub link: Option<Link>,
    variables: Vec<(&'static str, String)>,
}

/// The nodes that take requests, as a load balancer would know them.
#[derive(Clone)]
pub struct Front(Arc<Mutex<Vec<Api>>>);

impl Front {
    /// Any number names one.
    pub fn node(&self, number: usize) -> Api {
        let nodes = self.0.lock().expect("no holder panics");
        nodes[number % nodes.len()].clone()
    }
}

impl Cluster {
    /// The nodes start together, on an empty database.
    pub async fn start(binary: &Path, on_postgres: bool) -> Result<Self> {
        let postgres = on_postgres.then(|| Postgres::start(true));
        let url = futures::future::OptionFuture::from(postgres.as_ref().map(Postgres::create_database)).await;
        let install = Install::new(binary, url.as_deref())?;
        let install = install.with("BELFRY_LEASE", &LEASE.to_string()).with("BELFRY_SELF_APPROVAL", "true");
        let seat = async |(index, role): (usize, &str)| {
            let link = postgres.as_ref().map(|postgres| Link::to(postgres.port()));
            let variables = match link.as_ref().zip(url.as_deref()) {
                Some((link, url)) => own_link_and_clock(url, link, &clock_file(&install, index))?,
                None => Vec::new(),
            };
            anyhow::Ok(Seat { node: install.serve_under(&["--role", role], &variables).await?, link, variables })
        };
        let roles = ROLES.into_iter().take(if on_postgres { ROLES.len() } else { 1 });
        let seats = futures::future::try_join_all(roles.enumerate().map(seat)).await?;
        let key = install.create_key("admin")?;
        let front =
            Front(Arc::new(Mutex::new(seats.iter().take(FRONT_SEATS).map(|seat| seat.node.api(&key)).collect())));
        Ok(Self { seats, front, postgres, install, key })
    }

    /// Starts a new process in a seat whose node has ended.
    pub async fn replace(&mut self, index: usize) -> Result<()> {
        let seat = &mut self.seats[index];
        seat.node = self.install.serve_under(&["--role", ROLES[index]], &seat.variables).await?;
        let api = self.api(index);
        if let Some(known) = self.front.0.lock().expect("no holder panics").get_mut(index) {
            *known = api;
        }
        Ok(())
    }

    pub fn api(&self, index: usize) -> Api {
        self.seats[index].node.api(&self.key)
    }

    /// The seats whose nodes work the queue.
    pub fn senders(&self) -> Vec<usize> {
        (0..self.seats.len()).filter(|index| ROLES[*index] != "web").collect()
    }

    /// It holds for the seat's later nodes too.
    pub fn set_clock_ahead(&self, index: usize, seconds: i64) -> Result<()> {
        write_clock(&clock_file(&self.install, index), seconds)
    }

    /// Fails if a node has died by itself, has panicked, or does not stop cleanly.
    pub async fn stop(&mut self) -> Result<()> {
        for Seat { node, .. } in &mut self.seats {
            node.stop().await?;
            let log = node.log()?;
            anyhow::ensure!(!log.contains("panicked"), "a node panicked:\n{log}");
        }
        Ok(())
    }
}

fn clock_file(install: &Install, index: usize) -> PathBuf {
    install.folder().join(format!("clock-{index}"))
}

/// Whole or not at all, since the node reads it at any moment.
fn write_clock(file: &Path, seconds_ahead: i64) -> Result<()> {
    let draft = file.with_extension("draft");
    std::fs::write(&draft, format!("{seconds_ahead:+}\n"))?;
    Ok(std::fs::rename(draft, file)?)
}

fn own_link_and_clock(url: &str, link: &Link, clock_file: &Path) -> Result<Vec<(&'static str, String)>> {
    let mut url = reqwest::Url::parse(url)?;
    url.set_port(Some(link.port())).ok().context("the URL has no host")?;
    write_clock(clock_file, 0)?;
    let folders = std::fs::read_dir("/usr/lib")?.flatten().map(|entry| entry.path());
    let mut libraries = folders.chain(["/usr/lib".into()]).map(|folder| folder.join("faketime/libfaketimeMT.so.1"));
    let library = libraries.find(|file| file.exists()).context("libfaketime is needed: `make test` installs it")?;
    Ok(vec![
        ("BELFRY_DATABASE_URL", url.into()),
        ("LD_PRELOAD", library.display().to_string()),
        ("FAKETIME_TIMESTAMP_FILE", clock_file.display().to_string()),
        ("FAKETIME_CACHE_DURATION", "1".into()),
        // Setting a real clock does not move the steady one either.
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
    ])
}
