use crate::Networks;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::provider::settings::{SmtpSettings, SmtpTls};
use domain::{Period, Phrase, Secret};
use rustls::pki_types::ServerName;
use tokio_rustls::TlsConnector;

use crate::reply::Redactor;
use crate::setting::{Checks, like};
use crate::tls;

pub(super) struct Server {
    pub host: ServerName<'static>,
    pub port: u16,
    pub networks: Networks,
    pub tls: SmtpTls,
    pub connector: TlsConnector,
    pub login: Option<(String, Secret)>,
    pub timeout: Period,
    pub redactor: Redactor,
}

impl Server {
    pub fn new(settings: &SmtpSettings, timeout: Period, networks: &Networks, checks: &mut Checks) -> Option<Self> {
        let host = ServerName::try_from(settings.host.clone());
        let host = checks.take("host", host.map_err(|_| like("mail.example.com")));
        if settings.port == 0 {
            checks.refuse("port", Phrase::new("fault-between").with("min", 1).with("max", u16::MAX));
        }
        let login = match (&settings.username, &settings.password) {
            (Some(username), Some(password)) => Some((username.as_str(), password.expose())),
            (None, None) => None,
            (None, _) => checks.take("username", Err(Phrase::new("fault-required"))),
            (_, None) => checks.take("password", Err(Phrase::new("fault-required"))),
        };
        let config = match &settings.ca_certificate {
            Some(pem) => checks.take("ca_certificate", tls::trusting_also(pem))?,
            None => tls::trusting_the_system(),
        };
        let spellings = login.into_iter().flat_map(|(username, password)| {
            let plain = BASE64_STANDARD.encode(format!("\0{username}\0{password}"));
            [plain, BASE64_STANDARD.encode(password), password.to_owned()]
        });
        Some(Self {
            host: host?,
            port: settings.port,
            networks: networks.clone(),
            tls: settings.tls,
            connector: Arc::new(config).into(),
            login: settings.username.clone().zip(settings.password.clone()),
            timeout,
            redactor: Redactor::new(spellings),
        })
    }

    pub fn address(&self) -> String {
        format!("{}:{}", self.host.to_str(), self.port)
    }
}
