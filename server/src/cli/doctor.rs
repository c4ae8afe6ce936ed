//! Checks an install, and says how to fix each problem.

mod data;
mod links;

use anyhow::ensure;
use clap::Args;

use super::serve::TlsSettings;
use crate::broker::BrokerSettings;
use crate::oidc::OidcSettings;
use crate::settings::Settings;

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    tls: TlsSettings,
    #[command(flatten)]
    broker: BrokerSettings,
    #[command(flatten)]
    oidc: OidcSettings,
}

impl Doctor {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let mut report = Report::default();
        if let Some(engine) = data::open(settings, &mut report).await {
            data::check(&engine, &mut report).await?;
            links::providers(&engine, &mut report).await?;
            engine.close().await;
        }
        let tls = self.tls.files();
        if let Some(files) = &tls {
            links::certificate(files, &mut report);
        }
        links::public_url(settings, tls.is_some(), &mut report).await;
        if let Some(broker) = self.broker.broker()? {
            links::broker(&broker, &mut report).await;
        }
        if let Some(provider) = self.oidc.provider() {
            links::identity_provider(&provider, settings, &mut report).await;
        }
        ensure!(report.faults == 0, "faults found: {}", report.faults);
        Ok(())
    }
}

/// Prints each result immediately, and counts the errors.
#[derive(Default)]
struct Report {
    faults: usize,
}

impl Report {
    fn ok(&self, what: &str, found: &str) {
        println!("ok     {what}: {found}");
    }

    /// For a problem that does not stop Belfry from working.
    fn warn(&self, what: &str, found: &str, remedy: &str) {
        println!("warn   {what}: {found}\n       {remedy}");
    }

    fn fault(&mut self, what: &str, found: &str, remedy: &str) {
        self.faults += 1;
        println!("FAULT  {what}: {found}\n       {remedy}");
    }
}
