use clap::Subcommand;
use domain::Scope;

use super::one_of;
use super::organisation::Within;
use crate::settings::Settings;

#[derive(Subcommand)]
pub enum Key {
    /// Prints a new key. It cannot be shown again
    Create {
        /// The name of the service that will use the key
        name: String,
        /// Can be repeated. admin includes the other scopes
        #[arg(long = "scope", required = true, value_name = "SCOPE", value_parser = one_of(Scope::ALL))]
        scopes: Vec<Scope>,
        #[command(flatten)]
        within: Within,
        /// The key may name any organisation in the header Belfry-Organisation. An admin key may, unless --organisation is given
        #[arg(long, conflicts_with = "organisation")]
        all_organisations: bool,
    },
}

impl Key {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let Self::Create { name, scopes, within, all_organisations } = self;
        let for_all = all_organisations || (within.organisation.is_none() && scopes.contains(&Scope::Admin));
        let engine = within.open(settings).await?;
        println!("{}", engine.create_key(&engine.command_line(), &name, &scopes, Some(for_all)).await?.expose());
        engine.close().await;
        Ok(())
    }
}
