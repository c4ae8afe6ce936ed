//! The settings that every command shares, and opening the engine with them.

use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::{Args, ValueEnum};
use domain::{Language, Locale, Period, Phrase, Secret};
use engine::{Config, Engine, Location, Overrides, StartError};
use jiff::tz::TimeZone;
use url::Url;

use crate::secret_key;

const SHORTEST_LEASE: Period = Period::from_millis(300);
/// As long as an idempotency key is promised to hold.
const SHORTEST_RETENTION: Period = Period::days(7);

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// Holds the SQLite file and the generated secret key
    #[arg(long, global = true, env = "BELFRY_DATA_DIR", default_value = "./belfry-data", value_name = "FOLDER")]
    data_dir: PathBuf,

    /// postgres://USER:PASSWORD@HOST/DATABASE, or sqlite:FILE [default: SQLite in the data folder]
    #[arg(long, global = true, env = "BELFRY_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<Secret>,

    /// 32 bytes in base64, the same on every node [default: generated into the data folder]
    #[arg(long, global = true, env = "BELFRY_SECRET_KEY", hide_env_values = true, value_name = "KEY")]
    secret_key: Option<Secret>,

    /// Where browsers reach Belfry [default: from the listen address]
    #[arg(long, global = true, env = "BELFRY_PUBLIC_URL", value_parser = public_url, value_name = "URL")]
    pub public_url: Option<Url>,

    /// For recipients who have none, such as Asia/Shanghai [default: as chosen at set-up, or UTC]
    #[arg(long, global = true, env = "BELFRY_TIME_ZONE", value_parser = |text: &str| worded(engine::time_zone(text)))]
    time_zone: Option<TimeZone>,

    /// For recipients who have none, such as zh-CN [default: as chosen at set-up, or en]
    #[arg(long, global = true, env = "BELFRY_LOCALE", value_parser = |text: &str| worded(text.parse::<Locale>()))]
    locale: Option<Locale>,

    /// For phones without a country code, such as CN [default: as chosen at set-up, or none]
    #[arg(long, global = true, env = "BELFRY_PHONE_REGION", value_name = "REGION")]
    #[arg(value_parser = |text: &str| worded(engine::phone_region(text)))]
    phone_region: Option<engine::PhoneRegion>,

    /// How long a claimed delivery stays with a node that has gone silent
    #[arg(long, global = true, env = "BELFRY_LEASE", default_value = "30s", value_parser = lease, value_name = "DURATION")]
    lease: Period,

    /// Lets a team of one approve its own versions [default: as chosen at set-up, or false]
    #[arg(long, global = true, env = "BELFRY_SELF_APPROVAL", value_name = "BOOL")]
    #[arg(num_args = 0..=1, default_missing_value = "true")]
    self_approval: Option<bool>,

    /// How long the history is kept, in days, such as 90d [default: 400d]
    #[arg(long, global = true, env = "BELFRY_RETENTION", value_parser = retention, value_name = "DURATION")]
    retention: Option<Period>,

    /// How log lines are written
    #[arg(long, global = true, env = "BELFRY_LOG_FORMAT", value_enum, default_value = "text", value_name = "FORMAT")]
    pub log_format: LogFormat,

    /// Which log lines to write, such as warn or info,engine=debug
    #[arg(long, global = true, env = "BELFRY_LOG", default_value = "info,sqlx=warn", value_name = "FILTER")]
    pub log: String,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    /// One object a line
    Json,
}

pub fn worded<T>(checked: Result<T, Phrase>) -> Result<T, String> {
    checked.map_err(|fault| format!("it {}", i18n::say(Language::English, &fault)))
}

fn lease(text: &str) -> Result<Period, String> {
    let lease = worded(text.parse())?;
    if lease >= SHORTEST_LEASE { Ok(lease) } else { Err(format!("it must be at least {SHORTEST_LEASE}")) }
}

/// `13m` is minutes, and whoever meant months must not lose their history by it.
fn retention(text: &str) -> Result<Period, String> {
    let kept_for = worded(text.parse())?;
    if kept_for >= SHORTEST_RETENTION { Ok(kept_for) } else { Err(format!("it must be at least {SHORTEST_RETENTION}")) }
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.filter(|url| url.path() == "/" && url.query().is_none() && url.fragment().is_none());
    url.ok_or("it must be an http or https address without a path, such as https://notify.example.com")
}

impl Settings {
    /// For the commands that make no links and serve nobody.
    pub async fn open(&self) -> anyhow::Result<Engine> {
        Ok(self.open_at(Url::parse("http://localhost")?, 0).await?.0)
    }

    /// Also answers the configuration that it was opened with.
    pub async fn open_at(&self, public_url: Url, most_streams: usize) -> anyhow::Result<(Engine, Config)> {
        let database = self.database()?;
        let (secret_key, source) = secret_key::find(self.secret_key.as_ref(), || self.data_folder())?;
        let overrides = Overrides {
            locale: self.locale.clone(),
            time_zone: self.time_zone.clone(),
            phone_region: self.phone_region,
            self_approval: self.self_approval,
            retention: self.retention,
        };
        let config =
            Config { database, secret_key, public_url, lease: self.lease, overrides, most_streams, clock: None };
        match Engine::open(config.clone()).await {
            Ok(engine) => Ok((engine, config)),
            Err(StartError::WrongKey) => Err(source.was_wrong()),
            Err(error) => bail!("{error}"),
        }
    }

    pub fn database(&self) -> anyhow::Result<Location> {
        let Some(url) = &self.database_url else {
            return Ok(Location::Sqlite(self.data_folder()?.join("belfry.db")));
        };
        match url.expose().split_once(':') {
            Some(("postgres" | "postgresql", _)) => Ok(Location::Postgres(url.clone())),
            Some(("sqlite", file)) => Ok(Location::Sqlite(file.strip_prefix("//").unwrap_or(file).into())),
            _ => bail!("the database URL must start with postgres:// or sqlite:"),
        }
    }

    /// Made only when it is needed: a node with PostgreSQL and a given key writes no file.
    fn data_folder(&self) -> anyhow::Result<PathBuf> {
        let mut folder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        let made = folder.recursive(true).create(&self.data_dir);
        made.with_context(|| format!("cannot make the data folder {}", self.data_dir.display()))?;
        Ok(self.data_dir.clone())
    }
}
