//! HTTPS without a proxy.

use std::process::Command;

use anyhow::Result;
use trials::Install;

use crate::{BINARY, assert_refused};

#[tokio::test]
async fn it_serves_https_and_follows_a_renewal() -> Result<()> {
    let install = Install::new(BINARY, None)?;
    let (folder, path) = (install.folder(), |name: &str| install.folder().join(name).display().to_string());
    let issue_until = |day: &str| {
        Command::new(testkit::python::interpreter())
            .args(["-m", "trustme", "-q", "-i", "127.0.0.1", "-x", day, "-d"])
            .arg(folder)
            .status()
    };
    let issue = || issue_until("2999-01-01");
    let (certificate, key) = (path("server.pem"), path("server.key"));
    let flags = ["--tls-certificate", &certificate, "--tls-key", &key];
    assert_refused(install.serve_with(&flags).await, "cannot read the certificate");
    let doctor = || {
        anyhow::Ok(String::from_utf8(install.spawn(&[&["doctor"], &flags[..]].concat())?.wait_with_output()?.stdout)?)
    };
    assert!(doctor()?.contains("FAULT  certificate: cannot read the certificate"));
    issue_until("2020-01-01")?;
    assert!(doctor()?.contains("FAULT  certificate: it expired at 2020-01-01"));
    issue()?;
    std::fs::write(&certificate, format!("\u{feff}{}", std::fs::read_to_string(&certificate)?))?;
    assert!(doctor()?.contains("ok     certificate: it matches its key, and expires at 2999-01-01"));
    assert_refused(
        install
            .serve_with(&["--tls-certificate", &certificate, "--tls-key", &certificate.replace("server", "client")])
            .await,
        "the file has no private key in PEM format without a passphrase",
    );
    assert_refused(
        install.serve_with(&["--tls-certificate", &path("client.pem"), "--tls-key", &key]).await,
        "are not a certificate and its key",
    );

    let node = install.serve_with(&flags).await?;
    let origin = node.api("").origin;
    let curl = |more: &[&str]| {
        let ended = Command::new("curl")
            .args(["-si", "--noproxy", "*", "--cacert", &path("client.pem")])
            .args(more)
            .output()?;
        anyhow::Ok(String::from_utf8(ended.stdout)?)
    };
    let health = format!("{origin}/healthz");
    assert!(curl(&[&health])?.contains("strict-transport-security: max-age=31536000"));
    assert!(!curl(&[&health.replace("https", "http")])?.contains("200"));
    issue()?;
    assert!(curl(&[&health])?.contains("200 OK"));
    std::fs::write(&key, "half written")?;
    assert!(curl(&[&health])?.contains("200 OK"));

    // As after a change of owner, the key becomes usable though its time of change stays the same.
    issue()?;
    let renewed = std::fs::read(&key)?;
    for (bytes, is_served) in [(&b"unusable"[..], false), (&renewed, true)] {
        std::fs::write(&key, bytes)?;
        std::fs::File::open(&key)?.set_modified(std::time::UNIX_EPOCH)?;
        assert_eq!(curl(&[&health])?.contains("200 OK"), is_served);
    }

    install.run(&["staff", "create", "li@example.com", "--role", "admin"], "a staff password")?;
    let account = r#"{"email": "li@example.com", "password": "a staff password"}"#;
    let signed_in =
        curl(&["-H", &format!("Origin: {origin}"), "--json", account, &format!("{origin}/console/api/sign-in")])?;
    assert!(signed_in.contains("set-cookie: __Host-belfry_console="), "{signed_in}");
    Ok(())
}
