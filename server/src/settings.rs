//! The settings that every command shares, and opening the engine with them.

use domain::limits::SHORTEST_RETENTION;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use clap::{Args, ValueEnum};
use domain::{Language, Locale, Period, Phrase, Secret};
use engine::{Config, Engine, Location, Overrides, RequestRates, SecretKey, StartError};
use ipnet::IpNet;
use jiff::tz::TimeZone;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;
use url::Url;

use crate::secret_key::Source;

const USUAL_LOG: &str = "info,sqlx=warn,lapin=off";
const SHORTEST_LEASE: Period = Period::from_millis(300);

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// The folder for the SQLite file and the generated secret key
    #[arg(long, global = true, env = "BELFRY_DATA_DIR", default_value = "./belfry-data", value_name = "FOLDER")]
    data_dir: PathBuf,

    /// postgres://USER:PASSWORD@HOST/DATABASE, or sqlite:FILE [default: SQLite in the data folder]
    #[arg(long, global = true, env = "BELFRY_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<Secret>,

    /// 32 bytes in base64, the same on every node [default: generated into the data folder]
    #[arg(long, global = true, env = "BELFRY_SECRET_KEY", hide_env_values = true, value_name = "KEY")]
    secret_key: Option<Secret>,

    /// The URL at which browsers reach Belfry [default: from the listen address]
    #[arg(long, global = true, env = "BELFRY_PUBLIC_URL", value_parser = public_url, value_name = "URL")]
    pub public_url: Option<Url>,

    /// The proxies whose X-Forwarded-For is trusted, separated by commas, such as 127.0.0.1,10.0.0.0/8
    #[arg(long, global = true, env = "BELFRY_TRUSTED_PROXIES", value_name = "NETWORKS")]
    #[arg(value_delimiter = ',', value_parser = network)]
    pub trusted_proxies: Vec<IpNet>,

    /// The private addresses or networks that webhooks, and organisations' own providers, may connect to, separated by commas
    #[arg(long, global = true, env = "BELFRY_WEBHOOK_NETWORKS", value_name = "NETWORKS")]
    #[arg(value_delimiter = ',', value_parser = network)]
    webhook_networks: Vec<IpNet>,

    /// The time zone for recipients who have none, such as Asia/Shanghai [default: as chosen at set-up, or UTC]
    #[arg(long, global = true, env = "BELFRY_TIME_ZONE", value_parser = |tz: &str| in_english(engine::time_zone(tz)))]
    time_zone: Option<TimeZone>,

    /// The locale for recipients who have none, such as zh-CN [default: as chosen at set-up, or en]
    #[arg(long, global = true, env = "BELFRY_LOCALE", value_parser = |text: &str| in_english(text.parse::<Locale>()))]
    locale: Option<Locale>,

    /// The region of phone numbers without a country code, such as CN [default: as chosen at set-up, or none]
    #[arg(long, global = true, env = "BELFRY_PHONE_REGION", value_name = "REGION")]
    #[arg(value_parser = |text: &str| in_english(engine::phone_region(text)))]
    phone_region: Option<engine::PhoneRegion>,

    /// How long a node that stops responding keeps the deliveries that it has claimed
    #[arg(long, global = true, env = "BELFRY_LEASE", default_value = "30s", value_parser = lease, value_name = "DURATION")]
    lease: Period,

    /// How many requests a second each API key or signed-in person may make to this node
    #[arg(long, global = true, env = "BELFRY_KEY_RATE", default_value_t = RequestRates::default().key, value_name = "NUMBER")]
    key_rate: NonZeroU32,

    /// How many requests a second all of an organisation's keys may make to this node
    #[arg(long, global = true, env = "BELFRY_ORGANISATION_RATE", default_value_t = RequestRates::default().organisation, value_name = "NUMBER")]
    organisation_rate: NonZeroU32,

    /// Lets authors approve their own versions [default: as chosen at set-up, or false]
    #[arg(long, global = true, env = "BELFRY_SELF_APPROVAL", value_name = "BOOL")]
    #[arg(num_args = 0..=1, default_missing_value = "true")]
    self_approval: Option<bool>,

    /// How long the history is kept, in days, such as 90d [default: 400d]
    #[arg(long, global = true, env = "BELFRY_RETENTION", value_parser = retention, value_name = "DURATION")]
    retention: Option<Period>,

    /// The format of log lines
    #[arg(long, global = true, env = "BELFRY_LOG_FORMAT", value_enum, default_value = "text", value_name = "FORMAT")]
    pub log_format: LogFormat,

    /// Which log lines to write, such as warn or info,engine=debug
    #[arg(long, global = true, env = "BELFRY_LOG", default_value = USUAL_LOG, value_parser = log_filter, value_name = "FILTER")]
    pub log: String,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    /// One JSON object per line
    Json,
}

pub fn in_english<T>(checked: Result<T, Phrase>) -> Result<T, String> {
    checked.map_err(|fault| format!("it {}", i18n::say(Language::English, &fault)))
}

fn lease(text: &str) -> Result<Period, String> {
    let lease = in_english(text.parse())?;
    if lease >= SHORTEST_LEASE { Ok(lease) } else { Err(format!("it must be at least {SHORTEST_LEASE}")) }
}

/// Enforces a minimum, so that a user who writes `13m` (minutes) for 13 months does not lose their history.
fn retention(text: &str) -> Result<Period, String> {
    let kept_for = in_english(text.parse())?;
    if kept_for >= SHORTEST_RETENTION { Ok(kept_for) } else { Err(format!("it must be at least {SHORTEST_RETENTION}")) }
}

fn log_filter(text: &str) -> Result<String, String> {
    let text = if text.is_empty() { USUAL_LOG } else { text };
    // A word that is not a level, such as `warning`, would be read as a module name and hide the other logs.
    match text.split(',').find(|part| !part.contains('=') && part.parse::<LevelFilter>().is_err()) {
        Some(word) => Err(format!("{word:?} is not one of off, error, warn, info, debug and trace, nor MODULE=LEVEL")),
        None => EnvFilter::try_new(text).map(|_| text.to_owned()).map_err(|error| error.to_string()),
    }
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.filter(|url| url.path() == "/" && url.query().is_none() && url.fragment().is_none());
    url.ok_or("it must be an http or https address without a path, such as https://notify.example.com")
}

/// A single address is parsed as a network that contains only that address.
fn network(text: &str) -> Result<IpNet, &'static str> {
    let network = text.trim().parse().or_else(|_| text.trim().parse::<IpAddr>().map(IpNet::from));
    network.map_err(|_| "it must be an address or a network, such as 127.0.0.1 or 10.0.0.0/8")
}

pub fn location(url: &Secret) -> Option<Location> {
    match url.expose().split_once(':')? {
        ("postgres" | "postgresql", _) => Some(Location::Postgres(url.clone())),
        ("sqlite", file) => Some(Location::Sqlite(file.strip_prefix("//").unwrap_or(file).into())),
        _ => None,
    }
}

impl Settings {
    /// Opens the engine for commands other than `serve`.
    pub async fn open(&self) -> anyhow::Result<Engine> {
        self.open_instead(self.database()?).await
    }

    pub async fn open_instead(&self, database: Location) -> anyhow::Result<Engine> {
        Ok(self.open_at(database, self.public_url_or_local(), 0).await?.0)
    }

    /// Returns the engine and the configuration that it was opened with.
    pub async fn open_at(
        &self,
        database: Location,
        public_url: Url,
        most_streams: usize,
    ) -> anyhow::Result<(Engine, Config)> {
        let source = self.key_source()?;
        let (secret_key, generated) = source.find()?;
        let config = Config { public_url, most_streams, ..self.config(database, secret_key) };
        Ok((open_unless_wrong_key(config.clone()).await?.ok_or_else(|| source.wrong_key_error(generated))?, config))
    }

    /// Returns `None` if `secret_key` is not the database's key.
    pub async fn open_under(&self, secret_key: &SecretKey) -> anyhow::Result<Option<Engine>> {
        open_unless_wrong_key(self.config(self.database()?, secret_key.clone())).await
    }

    fn config(&self, database: Location, secret_key: SecretKey) -> Config {
        Config {
            database,
            secret_key,
            public_url: self.public_url_or_local(),
            lease: self.lease,
            overrides: Overrides {
                locale: self.locale.clone(),
                time_zone: self.time_zone.clone(),
                phone_region: self.phone_region,
                self_approval: self.self_approval,
                retention: self.retention,
            },
            most_streams: 0,
            rates: RequestRates { key: self.key_rate, organisation: self.organisation_rate },
            webhook_networks: self.webhook_networks.clone(),
            clock: None,
        }
    }

    pub fn public_url_or_local(&self) -> Url {
        self.public_url.clone().unwrap_or_else(|| Url::parse("http://127.0.0.1:3000").expect("it is a URL"))
    }

    pub fn key_source(&self) -> anyhow::Result<Source> {
        match &self.secret_key {
            Some(given) => Ok(Source::Given(given.clone())),
            None => Ok(Source::File(self.data_folder()?.join("secret.key"))),
        }
    }

    pub fn database(&self) -> anyhow::Result<Location> {
        if self.database_url.is_none() {
            self.data_folder()?;
        }
        self.named_database()
    }

    /// Fails if the SQLite file does not exist, so that a mistyped folder does not create a new, empty install.
    pub fn existing_database(&self) -> anyhow::Result<Location> {
        let database = self.named_database()?;
        if let Location::Sqlite(file) = &database {
            let exists = file.try_exists().with_context(|| format!("cannot look for {}", file.display()))?;
            ensure!(exists, "there is no database at {}", file.display());
        }
        Ok(database)
    }

    /// Fails if root runs this in another user's data folder, because the server could not use files created by root.
    pub fn refuse_root(&self) -> anyhow::Result<()> {
        let is_anothers =
            self.data_dir.metadata().is_ok_and(|folder| std::os::unix::fs::MetadataExt::uid(&folder) != 0);
        let is_root = whoami::username().is_ok_and(|name| name == "root");
        ensure!(!(is_root && is_anothers), "run this as the user who owns {}, not as root", self.data_dir.display());
        Ok(())
    }

    fn named_database(&self) -> anyhow::Result<Location> {
        match &self.database_url {
            Some(url) => location(url).context("the database URL must start with postgres:// or sqlite:"),
            None => Ok(Location::Sqlite(self.data_dir.join("belfry.db"))),
        }
    }

    /// Creates the folder only when it is needed: a node with PostgreSQL and BELFRY_SECRET_KEY writes no files.
    fn data_folder(&self) -> anyhow::Result<PathBuf> {
        let mut folder = std::fs::DirBuilder::new();
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        let made = folder.recursive(true).create(&self.data_dir);
        made.with_context(|| format!("cannot create the data folder {}", self.data_dir.display()))?;
        Ok(self.data_dir.clone())
    }
}

async fn open_unless_wrong_key(config: Config) -> anyhow::Result<Option<Engine>> {
    match Engine::open(config).await {
        Ok(engine) => Ok(Some(engine)),
        Err(StartError::WrongKey) => Ok(None),
        Err(error) => bail!("{error}"),
    }
}
