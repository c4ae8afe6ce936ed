use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::Context;
use axum::serve::ListenerExt;
use clap::{Args, ValueEnum};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::demo;
use crate::settings::Settings;

/// How long a stop waits for requests that are being answered.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Serve {
    /// The address and port to listen on
    #[arg(long, env = "BELFRY_LISTEN", default_value = "127.0.0.1:3000", value_name = "ADDRESS")]
    listen: String,
    /// Fills an empty install with sample learners and history. Nothing is really sent
    #[arg(long)]
    demo: bool,
    /// What this node does
    #[arg(long, env = "BELFRY_ROLE", value_enum, default_value = "all")]
    role: NodeRole,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum NodeRole {
    All,
    /// Takes requests, and leaves the queue to other nodes
    Web,
    /// Works the queue, and answers only /healthz, /readyz and /metrics
    Worker,
}

impl Serve {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let _claim = crate::sole_server::claim(&settings.database()?)?;
        let listener = TcpListener::bind(&self.listen).await;
        let listener =
            listener.with_context(|| format!("cannot listen on {} (choose another with --listen)", self.listen))?;
        let address = listener.local_addr()?;
        let (engine, config) =
            settings.open_at(settings.public_url.clone().map_or_else(|| url_of(address), Ok)?).await?;
        let demo = if self.demo { Some(demo::prepare(&engine, config).await?) } else { None };

        let stop = stop_on_signal()?;
        tracing::info!(%address, "listening");
        if self.role != NodeRole::Worker {
            println!("Console: {}", engine.link("/console"));
            if engine.welcome().await?.needs_set_up {
                let token = engine.set_up_token(&engine.command_line())?;
                println!("Set up: {}", engine.link(&format!("/console/setup?token={token}")));
            }
        }
        demo.iter().for_each(|directions| println!("{directions}"));

        let routes = match self.role {
            NodeRole::All | NodeRole::Web => crate::router(engine.clone()),
            NodeRole::Worker => crate::health::router(engine.clone()),
        };
        let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap_or_default());
        let serving = axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>());
        let serving = tokio::spawn(serving.with_graceful_shutdown(stop.clone().cancelled_owned()).into_future());
        let dispatching = async {
            if self.role != NodeRole::Web {
                engine.dispatch(stop.clone()).await;
            }
        };
        let answering = async {
            stop.cancelled().await;
            engine.end_streams();
            tokio::time::timeout(GRACE, serving).await.ok();
        };
        tokio::join!(dispatching, answering);
        engine.close().await;
        tracing::info!("stopped");
        Ok(())
    }
}

fn url_of(mut address: SocketAddr) -> anyhow::Result<Url> {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    Ok(Url::parse(&format!("http://{address}"))?)
}

fn stop_on_signal() -> anyhow::Result<CancellationToken> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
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
