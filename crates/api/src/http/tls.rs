//! Serves HTTPS from certificate files, which are read again when they are renewed.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use domain::Time;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
pub use tokio_rustls::TlsAcceptor;

#[derive(Debug)]
pub struct Files {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

#[derive(Debug)]
struct Renewable {
    files: Files,
    loaded: Mutex<Loaded>,
}

#[derive(Debug)]
struct Loaded {
    pair: Arc<CertifiedKey>,
    changed_at: [Option<SystemTime>; 2],
    /// Why the newer files cannot be used. It is kept so that it is logged only once.
    error: Option<String>,
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

impl Files {
    pub fn acceptor(self) -> io::Result<TlsAcceptor> {
        let loaded = Mutex::new(self.load()?);
        let config = ServerConfig::builder_with_provider(provider().into());
        let config = config.with_safe_default_protocol_versions().map_err(io::Error::other)?.with_no_client_auth();
        Ok(Arc::new(config.with_cert_resolver(Arc::new(Renewable { files: self, loaded }))).into())
    }

    /// Fails if the files cannot be served.
    pub fn expires_at(&self) -> io::Result<Time> {
        let pair = self.load()?.pair;
        let (_, certificate) = x509_parser::parse_x509_certificate(&pair.cert[0]).map_err(io::Error::other)?;
        Ok(Time::from_millis(certificate.validity().not_after.timestamp() * 1_000))
    }

    fn changed_at(&self) -> [Option<SystemTime>; 2] {
        [&self.certificate, &self.key].map(|file| file.metadata().and_then(|file| file.modified()).ok())
    }

    fn load(&self) -> io::Result<Loaded> {
        let (changed_at, certificate, key) = (self.changed_at(), self.certificate.display(), self.key.display());
        let chain: Vec<CertificateDer<'_>> = read_pem(&self.certificate, "certificate", "in PEM format")?;
        let mut secrets: Vec<PrivateKeyDer<'_>> =
            read_pem(&self.key, "private key", "in PEM format without a passphrase")?;
        let pair = CertifiedKey::from_der(chain, secrets.remove(0), &provider()).map_err(|error| {
            io::Error::other(match error {
                rustls::Error::InconsistentKeys(_) => {
                    format!("{certificate} and {key} are not a certificate and its key")
                }
                rustls::Error::InvalidCertificate(_) => {
                    format!("{certificate} is not an X.509 version 3 certificate: {error}")
                }
                _ => format!(
                    "{key} must be an RSA key of at least 2,048 bits, or a P-256, P-384 or Ed25519 key: {error}"
                ),
            })
        })?;
        Ok(Loaded { pair: pair.into(), changed_at, error: None })
    }
}

/// Returns at least one item.
fn read_pem<T: PemObject>(file: &Path, what: &str, form: &str) -> io::Result<Vec<T>> {
    let unreadable =
        |cause: &dyn Display| io::Error::other(format!("cannot read the {what} {}: {cause}", file.display()));
    let bytes = std::fs::read(file).map_err(|error| unreadable(&error))?;
    let text = String::from_utf8_lossy(&bytes);
    let items: Result<Vec<T>, _> = T::pem_slice_iter(text.trim_start_matches('\u{feff}').as_bytes()).collect();
    let items = items.map_err(|error| unreadable(&error))?;
    if items.is_empty() { Err(unreadable(&format!("the file has no {what} {form}"))) } else { Ok(items) }
}

impl ResolvesServerCert for Renewable {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let changed_at = self.files.changed_at();
        let loaded = &mut *self.loaded.lock().expect("no holder panics");
        if loaded.changed_at != changed_at {
            // A renewal may have written only one of the files so far, or may not yet have made them readable.
            match self.files.load().map_err(|error| error.to_string()) {
                Ok(renewed) => *loaded = renewed,
                Err(error) if loaded.error.as_ref() == Some(&error) => {}
                Err(error) => {
                    tracing::error!(error, "the earlier certificate stays in use");
                    loaded.error = Some(error);
                }
            }
        }
        Some(loaded.pair.clone())
    }
}
