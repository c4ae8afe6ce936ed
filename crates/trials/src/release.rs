//! Loads databases that earlier releases wrote.

use std::path::Path;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use serde_json::{Value, json};
use testkit::database::Database;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../server/tests/fixtures");
/// Higher than the ids of the fixture's own recipients.
const FIRST_ROW: usize = 1_000;

/// Loads a release's fixture into an empty database. Returns its keys and its recorded API responses.
pub fn load(database: &Database, version: &str) -> Result<Value> {
    let folder = Path::new(FIXTURES).join(version);
    let about = match database.postgres_url() {
        Some(url) => {
            testkit::postgres::load(url, &folder.join("postgres.sql"));
            "postgres.json"
        }
        None => std::fs::copy(folder.join("sqlite.db"), database.sqlite_file()).map(|_| "sqlite.json")?,
    };
    Ok(serde_json::from_slice(&std::fs::read(folder.join(about))?)?)
}

/// What [`add_recipients`] stores for `old-{number}`, in the API's fields.
pub fn recipient(number: usize) -> Value {
    let openid = number.is_multiple_of(3).then(|| format!("oOld{number}"));
    json!({"name": format!("Old {number}"), "email": format!("old{number}@example.com"), "phone": format!("+86138{number:08}"),
           "wechat_openid": openid, "wechat_following": number.is_multiple_of(2).then_some(false)})
}

/// Encrypts as 0.1.0 did, with a fixture's first data key.
pub struct Sealer(XChaCha20Poly1305);

impl Sealer {
    pub async fn of(database: &Database, secret_key: &str) -> Result<Self> {
        let as_hex = if database.postgres_url().is_some() { "encode(sealed_key, 'hex')" } else { "hex(sealed_key)" };
        let sealed_key =
            hex::decode(&database.texts(&format!("SELECT {as_hex} FROM data_keys WHERE id = 1")).await[0])?;
        let (nonce, msg) = sealed_key.split_first_chunk::<24>().context("the data key is too short")?;
        let secret_key = XChaCha20Poly1305::new_from_slice(&BASE64_STANDARD.decode(secret_key.trim())?)?;
        Ok(Self(XChaCha20Poly1305::new_from_slice(&secret_key.decrypt(&(*nonce).into(), Payload { msg, aad: &[0] })?)?))
    }

    /// `purpose` is the number of the engine's `Purpose`.
    pub fn seal(&self, purpose: u8, plain: &Value) -> Result<Vec<u8>> {
        let nonce = rand::random::<[u8; 24]>();
        let encrypted =
            self.0.encrypt(&nonce.into(), Payload { msg: plain.to_string().as_bytes(), aad: &[purpose] })?;
        Ok([&[0, 0, 0, 1][..], &nonce, &encrypted].concat())
    }
}

/// Adds recipients to a 0.1.0 fixture. That version stored all of a recipient's addresses as one encrypted value.
pub async fn add_recipients(database: &Database, secret_key: &str, count: usize) -> Result<()> {
    let sealer = Sealer::of(database, secret_key).await?;
    let row = |number: usize| {
        let fields = recipient(number);
        let following = fields["wechat_following"].as_bool().map(|follows| (follows, "2026-01-01T00:00:00Z"));
        let plain = json!({"email": fields["email"], "phone": fields["phone"], "openid": fields["wechat_openid"], "following": following});
        let sealed = database.bytes(&hex::encode(sealer.seal(1, &plain)?));
        // The migration does not read the old hashes, so any value works.
        let hash = database.bytes(&hex::encode(rand::random::<[u8; 16]>()));
        Ok(format!("({}, 'old-{number}', 'Old {number}', {sealed}, {hash}, {hash}, 0)", FIRST_ROW + number))
    };
    for numbers in Vec::from_iter(1..=count).chunks(10_000) {
        let rows = numbers.iter().copied().map(row).collect::<Result<Vec<String>>>()?.join(",");
        let columns = "id, platform_id, name, sealed_addresses, email_hash, phone_hash, created_at";
        database.execute(&format!("INSERT INTO recipients ({columns}) VALUES {rows}")).await;
    }
    Ok(())
}
