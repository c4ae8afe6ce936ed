//! A browser's subscription, and the encryption of a message for it (RFC 8291).

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use domain::Phrase;
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::agreement::{ECDH_P256, EphemeralPrivateKey, UnparsedPublicKey, agree_ephemeral};
use ring::hkdf::{HKDF_SHA256, Salt};
use ring::rand::SystemRandom;
use url::Url;

use crate::web_address;

const RECORD_BYTES: u32 = 4_096;
/// This byte follows the text of the last record.
const LAST_RECORD: u8 = 2;

pub(super) struct Subscription {
    pub endpoint: Url,
    public_key: Vec<u8>,
    auth: [u8; 16],
}

impl Subscription {
    /// From `web:P256DH:AUTH:ENDPOINT`.
    pub fn read(address: &str) -> Result<Self, Phrase> {
        let read = || {
            let mut parts = address.splitn(4, ':').skip(1);
            let mut key = || BASE64_URL_SAFE_NO_PAD.decode(parts.next()?).ok();
            let (public_key, auth) = (key()?, key()?.try_into().ok()?);
            Some(Self { endpoint: web_address(parts.next()?)?, public_key, auth })
        };
        read().ok_or_else(malformed)
    }

    /// The parts of the endpoint that name the device.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.endpoint[url::Position::BeforePath..].split(['/', '?', '=']).filter(|part| part.len() >= 10)
    }

    /// Returns the request's body. Fails if the browser's key is not a point of the curve.
    pub fn encrypt(&self, plain: &[u8]) -> Result<Vec<u8>, Phrase> {
        let ours = EphemeralPrivateKey::generate(&ECDH_P256, &SystemRandom::new()).expect("the system has randomness");
        let (our_public, salt) = (ours.compute_public_key().expect("the key is new"), rand::random::<[u8; 16]>());
        let info: [&[u8]; 3] = [b"WebPush: info\0", &self.public_key, our_public.as_ref()];
        let theirs = UnparsedPublicKey::new(&ECDH_P256, &self.public_key);
        let secret =
            agree_ephemeral(ours, &theirs, |shared| derive(&self.auth, shared, &info)).map_err(|_| malformed())?;
        let key = derive(&salt, &secret, &[b"Content-Encoding: aes128gcm\0"]);
        let nonce = derive(&salt, &secret, &[b"Content-Encoding: nonce\0"]);

        let key = LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key[..16]).expect("it has the key's length"));
        let nonce = Nonce::try_assume_unique_for_key(&nonce[..12]).expect("it has the nonce's length");
        let mut record = [plain, &[LAST_RECORD]].concat();
        key.seal_in_place_append_tag(nonce, Aad::empty(), &mut record).expect("the record is small");
        let our_public = our_public.as_ref();
        Ok([&salt[..], &RECORD_BYTES.to_be_bytes(), &[our_public.len() as u8], our_public, &record].concat())
    }
}

/// HKDF-SHA256. A shorter output is the start of this one.
fn derive(salt: &[u8], secret: &[u8], info: &[&[u8]]) -> [u8; 32] {
    let mut output = [0; 32];
    let key = Salt::new(HKDF_SHA256, salt).extract(secret);
    key.expand(info, HKDF_SHA256).and_then(|expanded| expanded.fill(&mut output)).expect("it has the hash's length");
    output
}

fn malformed() -> Phrase {
    Phrase::new("fault-push-subscription")
}
