//! Checks the network connections: providers, the certificate, the public URL, RabbitMQ and the identity provider.

use api::tls::Files;
use domain::{Period, Time};
use engine::Engine;

use super::Report;
use crate::broker::Broker;
use crate::oidc::Oidc;
use crate::pages::OIDC_CALLBACK;
use crate::settings::Settings;

const CERTIFICATE: &str = "certificate";
const PUBLIC_URL: &str = "public URL";

pub async fn providers(engine: &Engine, report: &mut Report) -> anyhow::Result<()> {
    let caller = engine.command_line();
    let providers = engine.providers(&caller)?.items;
    if providers.is_empty() {
        report.warn("providers", "there is none, so only the inbox works", "Add one under Providers in the console.");
    }
    for provider in providers {
        let what = format!("provider {}", provider.name);
        match engine.test_provider(&caller, &provider.name).await?.error {
            Some(error) => report.fault(&what, &error, "Correct it under Providers in the console."),
            None if provider.sandbox => {
                report.warn(&what, "it is a sandbox, and sends nothing", "Replace it with a real one.")
            }
            None => report.ok(&what, "the connection test passed"),
        }
    }
    for pause in engine.pauses(&caller).await?.items {
        report.warn("sending", &format!("{} is paused", pause.subject), "Resume it under Sending in the console.");
    }
    Ok(())
}

pub fn certificate(files: &Files, report: &mut Report) {
    let (now, renew) = (Time::from(jiff::Timestamp::now()), "Renew it, and replace the two files.");
    match files.expires_at() {
        Ok(at) if at <= now => report.fault(CERTIFICATE, &format!("it expired at {at}"), renew),
        Ok(at) if at <= now + Period::days(7) => report.warn(CERTIFICATE, &format!("it expires at {at}"), renew),
        Ok(at) => report.ok(CERTIFICATE, &format!("it matches its key, and expires at {at}")),
        Err(error) => report.fault(CERTIFICATE, &error.to_string(), "Check BELFRY_TLS_CERTIFICATE and BELFRY_TLS_KEY."),
    }
}

pub async fn public_url(settings: &Settings, has_tls: bool, report: &mut Report) {
    let Some(url) = &settings.public_url else {
        let remedy = "Set BELFRY_PUBLIC_URL to the address at which learners reach Belfry.";
        return report.warn(PUBLIC_URL, "none is set, so links in mail lead to the listen address", remedy);
    };
    let ask =
        async { channels::http_client(Period::seconds(10)).get(format!("{url}healthz")).send().await?.text().await };
    match ask.await {
        Ok(answer) if answer == "ok" && url.scheme() == "http" => {
            let remedy = "Give it a certificate or a proxy that adds TLS, and set BELFRY_PUBLIC_URL to https://.";
            report.warn(
                PUBLIC_URL,
                &format!("{url} responds, but passwords and tokens are sent to it unencrypted"),
                remedy,
            );
        }
        Ok(answer) if answer == "ok" && !has_tls && settings.trusted_proxies.is_empty() => {
            let remedy = "Set BELFRY_TRUSTED_PROXIES to the proxy's address, or all sign-ins count as one client.";
            report.warn(PUBLIC_URL, &format!("{url} responds through a proxy that is not trusted"), remedy);
        }
        Ok(answer) if answer == "ok" => report.ok(PUBLIC_URL, &format!("{url} responds")),
        Ok(_) => {
            let remedy = "Start the server, and have the proxy pass every path to it.";
            report.fault(PUBLIC_URL, &format!("{url} responds, but it is not Belfry"), remedy);
        }
        Err(error) => {
            let remedy = "Start the server, and check the name, the proxy and its certificate.";
            report.fault(PUBLIC_URL, &format!("{url} cannot be reached: {}", channels::root_cause(&error)), remedy);
        }
    }
}

pub async fn broker(broker: &Broker, report: &mut Report) {
    match broker.check().await {
        Ok(queue) => report.ok("RabbitMQ", &format!("it responds, and has the queue {queue}")),
        Err(error) => {
            let remedy = "Check BELFRY_AMQP_URL, and that its user may configure and read the two queues, and write to amq.default.";
            report.fault("RabbitMQ", &error.root_cause().to_string(), remedy);
        }
    }
}

pub async fn identity_provider(provider: &Oidc, settings: &Settings, report: &mut Report) {
    let callback = format!("{}{OIDC_CALLBACK}", settings.public_url_or_local().origin().ascii_serialization());
    let found = format!("the provider responds. Sign in to test the secret and the redirect to {OIDC_CALLBACK}");
    match provider.begin(callback).await {
        Ok(_) => report.ok("OpenID Connect", &found),
        Err(error) => {
            let remedy = "Check that it is up, and that BELFRY_OIDC_ISSUER is `issuer` in its /.well-known/openid-configuration.";
            report.fault("OpenID Connect", &format!("{error:#}"), remedy);
        }
    }
}
