use std::io::Write;

use anyhow::ensure;
use clap::{Args, Subcommand};
use domain::Loose;
use engine::Engine;
use futures::TryStreamExt;
use serde_json::{Value, json};

use crate::settings::Settings;

/// The flag of the commands that work in one organisation.
#[derive(Args)]
pub struct Within {
    /// The key of the organisation to work in [default: default]
    #[arg(long, value_name = "KEY")]
    pub organisation: Option<String>,
}

impl Within {
    pub async fn open(&self, settings: &Settings) -> anyhow::Result<Engine> {
        Ok(settings.open().await?.for_command(self.organisation.as_deref())?)
    }
}

#[derive(Subcommand)]
pub enum Organisation {
    /// Creates an organisation. It takes its language, time zone and phone region from the default organisation
    Create {
        /// A short key, such as north-school
        key: String,
        /// The name that staff see
        #[arg(long)]
        name: String,
    },
    /// Prints each organisation's key, state and name
    List,
    /// Refuses an organisation's events, and holds its waiting messages
    Suspend {
        /// The organisation's key
        key: String,
    },
    /// Ends a suspension
    Resume {
        /// The organisation's key
        key: String,
    },
    /// Prints what each organisation has sent, as CSV
    Usage {
        /// The first day, such as 2027-01-01 [default: the first of this month]
        #[arg(long, value_name = "DATE")]
        from: Option<String>,
        /// The last day [default: the last of this month]
        #[arg(long, value_name = "DATE")]
        to: Option<String>,
    },
    /// Prints everything about an organisation, as JSON Lines
    Export {
        /// The organisation's key
        key: String,
    },
    /// Deletes an organisation. A running server then removes its data
    Delete {
        /// The organisation's key
        key: String,
        /// Confirms that this cannot be undone
        #[arg(long)]
        yes: bool,
    },
}

impl Organisation {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        if !matches!(self, Self::Create { .. }) {
            settings.existing_database()?;
        }
        let engine = settings.open().await?;
        let (caller, mut out) = (engine.command_line(), std::io::stdout());
        match &self {
            Self::Create { key, name } => {
                let made = engine.add_organisation(&caller, key, Loose::parse(json!({"name": name}))).await?;
                println!("The organisation {} is created.", made.key);
            }
            Self::List => list(&engine)?,
            Self::Suspend { key } | Self::Resume { key } => {
                let (stored, suspended) = (engine.organisation(&caller, key)?, matches!(self, Self::Suspend { .. }));
                engine.save_organisation(&caller, &stored.key, Loose::parse(json!({"suspended": suspended}))).await?;
                println!("The organisation {key} is {}.", state(suspended));
            }
            Self::Usage { from, to } => {
                out.write_all(&engine.usage_csv(&caller, Loose::parse(json!({"from": from, "to": to}))).await?)?
            }
            Self::Export { key } => {
                let mut lines = std::pin::pin!(engine.export_organisation(&caller, key).await?);
                while let Some(bytes) = lines.try_next().await? {
                    out.write_all(&bytes)?;
                }
            }
            Self::Delete { key, yes } => {
                let stored = engine.organisation(&caller, key)?;
                ensure!(yes, "this removes all the data of {}, and cannot be undone. Give --yes to go on", stored.name);
                engine.delete_organisation(&caller, &stored.key).await?;
                println!("The organisation {key} is deleted.");
            }
        }
        engine.close().await;
        Ok(())
    }
}

fn list(engine: &Engine) -> anyhow::Result<()> {
    let mut cursor = Value::Null;
    loop {
        let page = engine.organisations(&engine.command_line(), Loose::parse(json!({"cursor": cursor})))?;
        for one in page.items {
            writeln!(std::io::stdout(), "{}\t{}\t{}", one.key, state(one.suspended), one.name)?;
        }
        let Some(next) = page.next else { return Ok(()) };
        cursor = next.into();
    }
}

fn state(suspended: bool) -> &'static str {
    if suspended { "suspended" } else { "active" }
}
