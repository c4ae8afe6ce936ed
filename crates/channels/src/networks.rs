//! Stops webhooks, and the providers and connectors that an organisation adds, from connecting to private addresses,
//! unless those addresses are explicitly allowed.

use reqwest::ClientBuilder;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use domain::Phrase;
use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// The ranges that IANA reserves. In IPv6, only `2000::/3` is public.
const RESERVED: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
    ::/3 2001::/23 2001:db8::/32 2002::/16 4000::/2 8000::/1";

const LOOKUP_WITHIN: Duration = Duration::from_secs(2);

static PRIVATE: LazyLock<Vec<IpNet>> =
    LazyLock::new(|| RESERVED.split_whitespace().map(|network| network.parse().expect("it is a network")).collect());

/// The allowed private networks. Also the DNS resolver, so that the checked address is the one connected to.
#[derive(Clone)]
pub struct Networks(Option<Arc<[IpNet]>>);

#[derive(Debug, thiserror::Error)]
#[error("it has only private addresses, which are not allowed")]
pub(crate) struct PrivateAddress;

impl PrivateAddress {
    pub fn phrase(host: &str) -> Phrase {
        Phrase::new("webhook-private-address").with("host", host)
    }
}

impl Networks {
    pub const ANY: Self = Self(None);

    /// Public addresses, and these.
    pub fn new(allowed: &[IpNet]) -> Self {
        Self(Some(allowed.into()))
    }

    /// Whether the host, which may be a whole URL, is known to have no allowed address. It is checked again at each
    /// connection, because its addresses may change.
    pub async fn refuses(&self, host: &str) -> bool {
        let url = Url::parse(host).ok();
        let host = url.as_ref().and_then(Url::host_str).unwrap_or(host).trim_matches(['[', ']']);
        let is_private = |error: io::Error| error.get_ref().is_some_and(|cause| cause.is::<PrivateAddress>());
        self.0.is_some()
            && tokio::time::timeout(LOOKUP_WITHIN, self.addresses(host, 0))
                .await
                .is_ok_and(|found| found.is_err_and(is_private))
    }

    pub(crate) async fn addresses(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        let found = tokio::net::lookup_host((host, port)).await?;
        let allowed: Vec<SocketAddr> = found.filter(|found| self.allows(found.ip())).collect();
        if allowed.is_empty() { Err(io::Error::other(PrivateAddress)) } else { Ok(allowed) }
    }

    pub(crate) fn limit(&self, client: ClientBuilder) -> ClientBuilder {
        // A proxy would resolve the host name itself, which would bypass the address check.
        if self.0.is_some() { client.no_proxy().dns_resolver(self.clone()) } else { client }
    }

    /// A host name is checked at each DNS lookup instead.
    pub fn allows_url(&self, url: &Url) -> bool {
        match url.host() {
            Some(Host::Ipv4(address)) => self.allows(address.into()),
            Some(Host::Ipv6(address)) => self.allows(address.into()),
            Some(Host::Domain(_)) | None => true,
        }
    }

    fn allows(&self, address: IpAddr) -> bool {
        let is_in = |networks: &[IpNet]| networks.iter().any(|network| network.contains(&address.to_canonical()));
        self.0.as_ref().is_none_or(|allowed| is_in(allowed) || !is_in(&PRIVATE))
    }
}

impl Resolve for Networks {
    fn resolve(&self, name: Name) -> Resolving {
        let networks = self.clone();
        Box::pin(async move {
            match networks.addresses(name.as_str(), 0).await.map_err(io::Error::downcast::<PrivateAddress>) {
                Ok(allowed) => Ok(Box::new(allowed.into_iter()) as Addrs),
                Err(Ok(private)) => Err(private.into()),
                Err(Err(error)) => Err(error.into()),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This test makes no DNS lookup and no connection.
    #[test]
    fn an_address_is_refused_however_it_is_spelled_unless_public_or_allowed() {
        let networks = Networks::new(&["10.1.0.0/16".parse().unwrap()]);
        let passes = |host: &&str| networks.allows_url(&format!("http://{host}/").parse().unwrap());
        let inside = "127.0.0.1 2130706433 0x7f.1 0.0.0.0 10.2.0.1 172.31.0.1 192.168.1.1 169.254.0.1 100.64.0.1 \
            [::1] [::] [::ffff:127.0.0.1] [64:ff9b::7f00:1] [2002:7f00:1::] [fd00::1] [fe80::1]";
        assert_eq!(Vec::from_iter(inside.split_whitespace().filter(passes)), [""; 0]);
        assert!(["10.1.2.3", "[::ffff:10.1.2.3]", "172.32.0.1", "[2400::1]"].iter().all(passes));
    }
}
