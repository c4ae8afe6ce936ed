//! Signs the JWTs with which push services and Google authenticate a sender.
//!
//! Uses `ring`, because it signs in constant time and the `rsa` crate does not.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

/// From PKCS#1 or PKCS#8 PEM.
pub(crate) fn rsa_key(pem: &str) -> Option<RsaKeyPair> {
    match PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok()? {
        PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
        key => RsaKeyPair::from_pkcs8(key.secret_der()).ok(),
    }
}

/// From PKCS#8 PEM.
pub(crate) fn p256_key(pem: &str) -> Option<EcdsaKeyPair> {
    let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok()?;
    EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, key.secret_der(), &SystemRandom::new()).ok()
}

pub(crate) fn rsa_signature(key: &RsaKeyPair, message: &[u8]) -> Vec<u8> {
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signature).expect("it has the key's length");
    signature
}

pub(crate) fn rs256(key: &RsaKeyPair, key_id: Option<&str>, claims: &Value) -> String {
    encode("RS256", key_id, claims, |message| rsa_signature(key, message))
}

pub(crate) fn es256(key: &EcdsaKeyPair, key_id: Option<&str>, claims: &Value) -> String {
    let sign = |message: &[u8]| key.sign(&SystemRandom::new(), message).expect("the system has randomness");
    encode("ES256", key_id, claims, |message| sign(message).as_ref().to_vec())
}

fn encode(algorithm: &str, key_id: Option<&str>, claims: &Value, sign: impl Fn(&[u8]) -> Vec<u8>) -> String {
    let mut header = json!({"alg": algorithm, "typ": "JWT"});
    if let Some(id) = key_id {
        header["kid"] = id.into();
    }
    let signed = [&header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(sign(signed.as_bytes())))
}
