//! HTTPS without a proxy.

use std::process::Command;

use anyhow::Result;
use trials::Install;

use crate::{BINARY, assert_refused};

#[tokio::test]
async fn it_serves_https_and_follows_a_renewal() -> Result<()> {
    let install = Install::new(BINARY, None)?;
    let (folder, path) = (install.folder(), |name: &str| install.folder().join(name).display().to_string());
    let issue = || {
        Command::new(testkit::python::interpreter())
            .args(["-m", "trustme", "-q", "-i", "127.0.0.1", "-d"])
            .arg(folder)
            .status()
    };
    let (certificate, key) = (path("server.pem"), path("server.key"));
    let flags = ["--tls-certificate", &certificate, "--tls-key", &key];
    assert_refused(install.serve_with(&flags).await, "cannot read the certificate");
    issue()?;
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

    install.run(&["staff", "create", "li@example.com", "--role", "admin"], "a staff password")?;
    let account = r#"{"email": "li@example.com", "password": "a staff password"}"#;
    let signed_in =
        curl(&["-H", &format!("Origin: {origin}"), "--json", account, &format!("{origin}/console/api/sign-in")])?;
    assert!(signed_in.contains("set-cookie: __Host-belfry_console="), "{signed_in}");
    Ok(())
}
