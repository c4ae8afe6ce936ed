//! An independent mail server: aiosmtpd. It checks each mail that it receives with Python's `email` package
//! and dkimpy.

use std::path::Path;
use std::process::Stdio;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::wait::within;

pub const USERNAME: &str = "belfry";
pub const PASSWORD: &str = "correct horse 电池";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SmtpTls {
    Starttls,
    Implicit,
    None,
}

impl SmtpTls {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Starttls => "starttls",
            Self::Implicit => "implicit",
            Self::None => "none",
        }
    }
}

/// Stops when dropped. Over TLS it requires [`USERNAME`] and [`PASSWORD`].
pub struct IndependentMailServer {
    tls: SmtpTls,
    details: Details,
    reports: Lines<BufReader<ChildStdout>>,
    _process: Child,
}

#[derive(Deserialize)]
struct Details {
    port: u16,
    ca_certificate: String,
    dkim_pkcs1: String,
    dkim_pkcs8: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ParsedMail {
    pub envelope_from: String,
    pub envelope_to: Vec<String>,
    pub subject: String,
    pub sender_name: String,
    pub sender_address: String,
    pub recipient_name: String,
    pub text: String,
    pub html: String,
    /// Each file's name, media type and SHA-256.
    pub attachments: Vec<(String, String, String)>,
    /// The calendar entry's properties, as `icalendar` reads them.
    pub invitation: std::collections::BTreeMap<String, String>,
    pub headers: Vec<(String, String)>,
    /// What the parser found malformed.
    pub defects: Vec<String>,
    pub tls: bool,
    pub login: Option<String>,
    /// In lower case. Empty unless the signature is valid for selector `belfry` at `example.com`.
    pub dkim_signed_headers: Vec<String>,
}

impl ParsedMail {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }
}

impl IndependentMailServer {
    pub async fn start(tls: SmtpTls) -> Self {
        Self::start_with_mechanism(tls, "PLAIN").await
    }

    /// Offers only this login mechanism: `PLAIN` or `LOGIN`.
    pub async fn start_with_mechanism(tls: SmtpTls, mechanism: &str) -> Self {
        let testkit = Path::new(env!("CARGO_MANIFEST_DIR"));
        let python = crate::python::interpreter();
        let mut process = Command::new(&python)
            .arg(testkit.join("python/mail_server.py"))
            .args([tls.as_str(), USERNAME, PASSWORD, mechanism])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {}: {error}. {SET_UP}", python.display()));
        let mut reports = BufReader::new(process.stdout.take().expect("it is piped")).lines();
        let details = next_report(&mut reports).await;
        Self { tls, details, reports, _process: process }
    }

    pub fn port(&self) -> u16 {
        self.details.port
    }

    /// The CA certificate, as PEM. The server's certificate is for `127.0.0.1`.
    pub fn ca_certificate(&self) -> &str {
        &self.details.ca_certificate
    }

    /// The private key whose signatures it accepts, as PKCS#1 and as PKCS#8 PEM.
    pub fn dkim_keys(&self) -> [&str; 2] {
        [&self.details.dkim_pkcs1, &self.details.dkim_pkcs8]
    }

    /// The `settings` of an `smtp` provider that sends here.
    pub fn settings(&self) -> Value {
        let mut settings = crate::smtp::settings(self.port());
        if self.tls != SmtpTls::None {
            settings["tls"] = json!(self.tls.as_str());
            settings["username"] = json!(USERNAME);
            settings["password"] = json!(PASSWORD);
            settings["ca_certificate"] = json!(self.ca_certificate());
        }
        settings
    }

    pub async fn next_mail(&mut self) -> ParsedMail {
        next_report(&mut self.reports).await
    }
}

const SET_UP: &str = "Run scripts/python-tools, or set BELFRY_TEST_PYTHON to a Python that has the same packages.";

async fn next_report<T: DeserializeOwned>(reports: &mut Lines<BufReader<ChildStdout>>) -> T {
    let line = within("a report from aiosmtpd", reports.next_line()).await.expect("it writes text");
    let line = line.unwrap_or_else(|| panic!("aiosmtpd stopped. {SET_UP}"));
    serde_json::from_str(&line).expect("it writes JSON")
}
