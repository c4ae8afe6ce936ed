//! RFC 6376 signatures: `rsa-sha256`, relaxed headers, simple body.

use base64::prelude::{BASE64_STANDARD, Engine};

use domain::{Phrase, Time};
use ring::digest::{Context, SHA256};

use ring::signature::RsaKeyPair;

use rustls::pki_types::DnsName;

use crate::jwt;
use crate::setting::{Checks, like};

pub(super) struct Signer {
    domain: String,
    selector: String,
    key: RsaKeyPair,
}

impl Signer {
    pub fn new(settings: &super::settings::Dkim, checks: &mut Checks) -> Option<Self> {
        let name = |text: &str, example| {
            DnsName::try_from(format!("{text}._domainkey")).map_err(|_| like(example))?;
            Ok(text.to_owned())
        };
        let domain = checks.take("dkim/domain", name(&settings.domain, "example.com"));
        let selector = checks.take("dkim/selector", name(&settings.selector, "belfry"));
        let key = jwt::rsa_key(settings.private_key.expose());
        let key = checks.take("dkim/private_key", key.ok_or(Phrase::new("fault-dkim-key")));
        Some(Self { domain: domain?, selector: selector?, key: key? })
    }

    /// Returns the `DKIM-Signature` header to prepend. It covers all headers. The mail must end in exactly one CRLF.
    pub fn sign<'a>(&self, mut pieces: impl Iterator<Item = &'a str>, now: Time) -> String {
        let (head, body) = pieces.next().and_then(|start| start.split_once("\r\n\r\n")).expect("a mail has a body");
        let mut body_hash = Context::new(&SHA256);
        [body].into_iter().chain(pieces).for_each(|piece| body_hash.update(piece.as_bytes()));
        let unfolded = head.replace("\r\n ", " ").replace("\r\n\t", " ");
        let headers: Vec<(&str, &str)> = unfolded.lines().filter_map(|line| line.split_once(':')).collect();
        let names: Vec<&str> = headers.iter().map(|(name, _)| *name).collect();
        // Listing From twice prevents anyone from adding a second From header.
        let tags = format!(
            "v=1; a=rsa-sha256; c=relaxed/simple;\r\n d={}; s={}; t={};\r\n h={}:From;\r\n bh={};\r\n b=",
            self.domain,
            self.selector,
            now.timestamp().as_second(),
            names.join(":"),
            BASE64_STANDARD.encode(body_hash.finish()),
        );
        let signed: Vec<String> = headers.into_iter().chain([("DKIM-Signature", &*tags)]).map(relaxed).collect();
        let signature = jwt::rsa_signature(&self.key, signed.join("\r\n").as_bytes());
        let lines: Vec<String> = signature.chunks(54).map(|line| BASE64_STANDARD.encode(line)).collect();
        format!("DKIM-Signature: {tags}{}\r\n", lines.join("\r\n "))
    }
}

fn relaxed((name, value): (&str, &str)) -> String {
    let words: Vec<&str> = value.split_ascii_whitespace().collect();
    format!("{}:{}", name.to_ascii_lowercase(), words.join(" "))
}
