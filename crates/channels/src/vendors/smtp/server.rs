//! Where a mail server is, and how to open a stream to it. SMTP and IMAP share this.

use std::fmt::Debug;
use std::io;
use std::sync::Arc;

use domain::{Period, Phrase};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::settings::Tls;
use crate::setting::{Checks, like};
use crate::{Context, Networks, tls};

pub(super) trait Stream: AsyncRead + AsyncWrite + Debug + Send + Sync + Unpin {}
impl<S: AsyncRead + AsyncWrite + Debug + Send + Sync + Unpin> Stream for S {}

pub(super) struct Server {
    host: ServerName<'static>,
    port: u16,
    networks: Networks,
    connector: TlsConnector,
    pub tls: Tls,
    pub timeout: Period,
}

impl Server {
    /// `parent` goes before the names of the settings `host` and `port`.
    pub fn new(
        parent: &str,
        (host, port, tls): (&str, u16, Tls),
        ca_certificate: Option<&str>,
        context: Context<'_>,
        checks: &mut Checks,
    ) -> Option<Self> {
        let host = ServerName::try_from(host.to_owned()).map_err(|_| like("mail.example.com"));
        let host = checks.take(&format!("{parent}host"), host);
        if port == 0 {
            checks.refuse(&format!("{parent}port"), Phrase::new("fault-between").with("min", 1).with("max", u16::MAX));
        }
        let config = match ca_certificate {
            Some(pem) => checks.take("ca_certificate", tls::trusting_also(pem))?,
            None => tls::trusting_the_system(),
        };
        let (networks, connector) = (context.networks.clone(), Arc::new(config).into());
        Some(Self { host: host?, port, networks, connector, tls, timeout: context.timeout })
    }

    pub fn address(&self) -> String {
        format!("{}:{}", self.host.to_str(), self.port)
    }

    pub async fn connect(&self) -> io::Result<Box<dyn Stream>> {
        let stream = TcpStream::connect(&self.networks.addresses(&self.host.to_str(), self.port).await?[..]).await?;
        stream.set_nodelay(true)?;
        Ok(Box::new(stream))
    }

    pub async fn encrypt(&self, stream: Box<dyn Stream>) -> io::Result<Box<dyn Stream>> {
        Ok(Box::new(self.connector.connect(self.host.clone(), stream).await?))
    }
}
