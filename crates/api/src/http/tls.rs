//! Serves HTTPS from certificate files, which are read again when they are renewed.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
pub use tokio_rustls::TlsAcceptor;

#[derive(Debug)]
struct Files {
    certificate: PathBuf,
    key: PathBuf,
}

#[derive(Debug)]
struct Renewable {
    files: Files,
    /// With the times at which the files had been changed.
    loaded: Mutex<([Option<SystemTime>; 2], Arc<CertifiedKey>)>,
}

pub fn acceptor(certificate: PathBuf, key: PathBuf) -> io::Result<TlsAcceptor> {
    let files = Files { certificate, key };
    let loaded = Mutex::new((files.changed_at(), files.read()?));
    let config = ServerConfig::builder_with_provider(provider().into());
    let config = config.with_safe_default_protocol_versions().map_err(io::Error::other)?.with_no_client_auth();
    Ok(Arc::new(config.with_cert_resolver(Arc::new(Renewable { files, loaded }))).into())
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

impl Files {
    fn changed_at(&self) -> [Option<SystemTime>; 2] {
        [&self.certificate, &self.key].map(|file| file.metadata().and_then(|file| file.modified()).ok())
    }

    fn read(&self) -> io::Result<Arc<CertifiedKey>> {
        let (certificate, key) = (self.certificate.display(), self.key.display());
        let chain = CertificateDer::pem_file_iter(&self.certificate).and_then(Iterator::collect);
        let chain =
            chain.map_err(|error| io::Error::other(format!("cannot read the certificate {certificate}: {error}")))?;
        let secret = PrivateKeyDer::from_pem_file(&self.key);
        let secret = secret.map_err(|error| io::Error::other(format!("cannot read the private key {key}: {error}")))?;
        let pair = CertifiedKey::from_der(chain, secret, &provider());
        pair.map(Arc::new).map_err(|error| {
            io::Error::other(format!("{certificate} and {key} are not a certificate and its key: {error}"))
        })
    }
}

impl ResolvesServerCert for Renewable {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let changed_at = self.files.changed_at();
        let (read_at, pair) = &mut *self.loaded.lock().expect("no holder panics");
        if std::mem::replace(read_at, changed_at) != changed_at {
            // A renewal may have written only one of the files so far.
            match self.files.read() {
                Ok(renewed) => *pair = renewed,
                Err(error) => tracing::error!(%error, "the earlier certificate stays in use"),
            }
        }
        Some(pair.clone())
    }
}
