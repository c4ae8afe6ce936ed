use std::io::IsTerminal;

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use domain::view::access::Assignment;
use domain::{PlatformId, Role, Secret};

use super::one_of;
use super::organisation::Within;
use crate::settings::{Settings, in_english};

#[derive(Subcommand)]
pub enum Staff {
    /// Creates an account. Reads its password from standard input or a prompt
    Create(Member),
    /// Prints a link that gives roles to a new or an existing account, and mails it if there is a provider
    Invite(Member),
    /// Sets an account's password, from standard input or a prompt
    Password {
        /// The account's email address
        email: String,
    },
    /// Removes an account's second factor, for somebody who has lost it
    ResetSecondFactor {
        /// The account's email address
        email: String,
    },
}

#[derive(Args)]
pub struct Member {
    /// The email address to sign in with
    email: String,
    /// Can be repeated. admin includes the other roles, and is for the whole install unless --organisation is given
    #[arg(long = "role", required = true, value_name = "ROLE", value_parser = one_of(Role::ALL))]
    roles: Vec<Role>,
    /// The key of one of a teacher's groups. Can be repeated
    #[arg(long = "group", value_name = "KEY", value_parser = |key: &str| in_english(key.parse::<PlatformId>()))]
    groups: Vec<PlatformId>,
    #[command(flatten)]
    within: Within,
}

impl Member {
    fn assignment(&self) -> anyhow::Result<Assignment> {
        ensure!(self.groups.is_empty() || self.roles.contains(&Role::Teacher), "--group is only for --role teacher");
        let whole_install = Some(self.within.organisation.is_none());
        Ok(Assignment { roles: self.roles.clone(), groups: self.groups.clone(), whole_install })
    }
}

impl Staff {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        if !matches!(self, Self::Create(_)) {
            settings.existing_database()?;
        }
        let password =
            if matches!(self, Self::Create(_) | Self::Password { .. }) { read_password()? } else { Secret::default() };
        let engine = match &self {
            Self::Create(member) | Self::Invite(member) => member.within.open(settings).await?,
            Self::Password { .. } | Self::ResetSecondFactor { .. } => settings.open().await?,
        };
        let caller = engine.command_line();
        match self {
            Self::Create(member) => {
                engine.create_staff(&caller, &member.email, &password, &member.assignment()?).await?;
                println!("The account is created. Sign in at /console.");
            }
            Self::Invite(member) => {
                ensure!(settings.public_url.is_some(), "the link needs BELFRY_PUBLIC_URL, or --public-url");
                let link = engine.invite_staff(&caller, &member.email, &member.assignment()?).await?;
                println!("{}", link.url.expose());
                eprintln!(
                    "{}",
                    if link.mailed {
                        "The link is also mailed."
                    } else {
                        "The link is not mailed. Pass it on yourself."
                    }
                );
            }
            Self::Password { email } => {
                engine.set_staff_password(&caller, &email, &password).await?;
                println!("The password is changed.");
            }
            Self::ResetSecondFactor { email } => {
                engine.reset_second_factor_of(&caller, &email).await?;
                println!("The second factor is removed.");
            }
        }
        engine.close().await;
        Ok(())
    }
}

fn read_password() -> anyhow::Result<Secret> {
    if !std::io::stdin().is_terminal() {
        let line = std::io::stdin().lines().next().context("give the password on standard input")?;
        return Ok(line.context("cannot read the password")?.into());
    }
    let password = rpassword::prompt_password("Password: ")?;
    ensure!(password == rpassword::prompt_password("Again: ")?, "the two passwords differ");
    Ok(password.into())
}
