use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use domain::view::node::NodeRole;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{demo, one_of};
use crate::broker::BrokerSettings;
use crate::oidc::OidcSettings;
use crate::settings::Settings;
use api::connections;
use api::tls::Files;

/// How long shutdown waits for running requests, and then again for the database to close.
const GRACE: Duration = Duration::from_secs(10);
const SIGXFSZ: i32 = 25;

#[derive(Args)]
pub struct Serve {
    /// The address and port to listen on
    #[arg(long, env = "BELFRY_LISTEN", default_value = "127.0.0.1:3000", value_name = "ADDRESS")]
    listen: String,
    #[command(flatten)]
    tls: TlsSettings,
    /// Fills an empty install with sample learners and history. No real messages are sent
    #[arg(long)]
    demo: bool,
    /// A web node does not send. A worker sends, and serves only /healthz, /readyz and /metrics
    #[arg(long, env = "BELFRY_ROLE", value_parser = one_of(NodeRole::ALL), default_value = "all")]
    role: NodeRole,
    /// The maximum number of open connections. Up to three quarters of them may be inbox streams
    #[arg(long, env = "BELFRY_MAX_CONNECTIONS", default_value_t = 16_000, value_name = "NUMBER")]
    #[arg(value_parser = clap::value_parser!(u32).range(16..=1_000_000))]
    max_connections: u32,
    #[command(flatten)]
    broker: BrokerSettings,
    #[command(flatten)]
    oidc: OidcSettings,
}

#[derive(Args)]
pub struct TlsSettings {
    /// Serves HTTPS with this PEM file: the certificate, followed by its chain
    #[arg(long, env = "BELFRY_TLS_CERTIFICATE", requires = "tls_key", value_name = "FILE")]
    tls_certificate: Option<PathBuf>,
    /// The PEM file with the certificate's private key
    #[arg(long, env = "BELFRY_TLS_KEY", requires = "tls_certificate", value_name = "FILE")]
    tls_key: Option<PathBuf>,
}

impl TlsSettings {
    pub fn files(self) -> Option<Files> {
        self.tls_certificate.zip(self.tls_key).map(|(certificate, key)| Files { certificate, key })
    }
}

impl Serve {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let (database, broker) = (settings.database()?, self.broker.broker()?);
        let tls = self.tls.files().map(Files::acceptor).transpose()?;
        let _claim = crate::sole_server::claim_to_serve(&database)?;
        let listener = connections::listen(&self.listen).await;
        let listener =
            listener.with_context(|| format!("cannot listen on {} (choose another with --listen)", self.listen))?;
        let address = listener.local_addr()?;
        let own_url = url_of(address, tls.is_some())?;
        let most_connections = connections::allowed(self.max_connections);
        let public_url = settings.public_url.clone().unwrap_or_else(|| own_url.clone());
        anyhow::ensure!(
            tls.is_none() || public_url.scheme() == "https",
            "with a certificate, the public URL must begin with https://"
        );
        let (engine, config) = settings.open_at(database, public_url, most_connections * 3 / 4).await?;
        let demo = if self.demo { Some(demo::prepare(&engine, config).await?) } else { None };

        let stop = stop_on_signal()?;
        tracing::info!(%address, "listening");
        if self.role.takes_requests() {
            println!("Console: {}", engine.link("/console"));
            if engine.welcome().await?.needs_set_up {
                let token = engine.set_up_token(&engine.command_line())?;
                println!("Set up: {}", engine.link(&format!("/console/setup?token={token}")));
            }
        } else {
            println!("Worker: {own_url}readyz");
        }
        demo.iter().for_each(|directions| println!("{directions}"));

        let mut routes = match self.role {
            NodeRole::All | NodeRole::Web => crate::router(engine.clone()),
            NodeRole::Worker => api::health::router(engine.clone()),
        };
        if let Some(provider) = self.oidc.provider() {
            routes = routes.layer(axum::Extension(Arc::new(provider)));
        }
        let proxies = settings.trusted_proxies.clone();
        let serving = tokio::spawn(connections::serve(listener, routes, proxies, tls, most_connections, stop.clone()));
        let consuming = async {
            if let Some(broker) = broker.filter(|_| self.role.takes_requests()) {
                broker.consume(&engine, &stop).await;
            }
        };
        let dispatching = async {
            if self.role.sends() {
                engine.dispatch(stop.clone()).await;
            }
        };
        let answering = async {
            stop.cancelled().await;
            engine.end_streams();
            tokio::time::timeout(GRACE, serving).await.ok();
        };
        let name = format!("{}:{}", whoami::hostname().unwrap_or_else(|_| address.ip().to_string()), address.port());
        tokio::join!(consuming, dispatching, answering, engine.report_presence(&name, self.role, stop.clone()));
        tokio::time::timeout(GRACE, engine.close()).await.ok();
        tracing::info!("stopped");
        Ok(())
    }
}

fn url_of(mut address: SocketAddr, has_tls: bool) -> anyhow::Result<Url> {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    Ok(Url::parse(&format!("{}://{address}", if has_tls { "https" } else { "http" }))?)
}

fn stop_on_signal() -> anyhow::Result<CancellationToken> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // With a SIGXFSZ handler, a write past the file size limit returns an error instead of killing the process.
    drop(signal(SignalKind::from_raw(SIGXFSZ))?);
    let stop = CancellationToken::new();
    let stopping = stop.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping, once the sends in flight have ended");
        stopping.cancel();
    });
    Ok(stop)
}
