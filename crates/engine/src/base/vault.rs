//! Encrypts personal data and secrets, and hashes addresses so that they can be looked up without decryption.
//!
//! The secret key encrypts only the data keys, which are stored in the database. A sealed (encrypted) value is the
//! id of its data key, a random nonce, and XChaCha20-Poly1305's output.

mod cipher;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use cipher::Cipher;
use domain::{OrganisationId, Problem, Secret};
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::Sha256;
use store::{Hash, Sealed, Store};
use strum::VariantArray;

use crate::{Result, StartError};

const HASH_KEY_ID: u32 = 0;
const FIRST_SEALING_KEY_ID: u32 = 1;
/// Long enough to avoid collisions between addresses, and short enough for an index.
const HASH_BYTES: usize = 16;

#[derive(Clone, PartialEq)]
pub struct SecretKey([u8; 32]);

impl SecretKey {
    pub fn generate() -> Self {
        Self(rand::random())
    }

    pub fn to_base64(&self) -> Secret {
        STANDARD.encode(self.0).into()
    }

    fn wrap(&self, data_key: &[u8; 32]) -> Sealed {
        Cipher(self.0).encrypt(&[], Purpose::DataKey as u8, data_key)
    }

    fn unwrap(&self, sealed: &[u8]) -> Option<[u8; 32]> {
        Cipher(self.0).decrypt(Purpose::DataKey as u8, sealed)?.try_into().ok()
    }
}

impl FromStr for SecretKey {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let bytes = STANDARD.decode(text.trim()).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or("a secret key is 32 bytes in base64, as `openssl rand -base64 32` prints")
    }
}

/// Part of every encryption and hash, so a value is valid for one purpose only. Stored data depends on the numbers.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
pub(crate) enum Purpose {
    DataKey = 0,
    Addresses = 1,
    Variables = 2,
    Personal = 3,
    Envelope = 4,
    InboxContent = 5,
    AttemptError = 6,
    Provider = 7,
    StaffEmail = 8,
    RecipientToken = 9,
    Request = 10,
    MessageId = 11,
    SetUpToken = 12,
    SignInTry = 13,
    TestSend = 14,
    Standing = 15,
    Suppression = 16,
    AlertTarget = 17,
    Alert = 18,
    SigningSecret = 19,
    Unsubscribe = 20,
    WechatCode = 21,
    WechatState = 22,
    Call = 23,
    Refusal = 24,
    Change = 25,
    Webhook = 26,
    Subject = 27,
    Overridden = 28,
    RefusedMessage = 29,
    Action = 30,
    SecondFactor = 31,
    NewSecondFactor = 32,
    OtherAddresses = 33,
    Answer = 34,
    ItemLink = 35,
    InboxCode = 36,
    GuardianId = 37,
    Connector = 38,
    Synced = 39,
    SyncReport = 40,
    Lti = 41,
    LtiLogin = 42,
    AddressDetails = 43,
    FileName = 44,
    FilePart = 45,
    Bounce = 46,
    Calendar = 47,
}

pub(crate) enum Resealed {
    As(Sealed),
    Already,
    Damaged,
}

pub(crate) struct Vault {
    /// New values are encrypted with the last key.
    ciphers: BTreeMap<u32, Cipher>,
    hasher: Hmac<Sha256>,
    /// Made from the last key, so it changes at a rotation.
    latest_hasher: Hmac<Sha256>,
}

impl Vault {
    pub async fn open(store: &Store, secret_key: &SecretKey) -> std::result::Result<Self, StartError> {
        if store::settings::data_keys(&mut store.reader()).await?.is_empty() {
            let new_key = |id| (id, secret_key.wrap(&rand::random()));
            let mut tx = store.begin().await?;
            store::settings::offer_data_keys(&mut tx, &[HASH_KEY_ID, FIRST_SEALING_KEY_ID].map(new_key)).await?;
            tx.commit().await?;
        }
        let mut keys = BTreeMap::<u32, [u8; 32]>::new();
        for (id, sealed) in store::settings::data_keys(&mut store.reader()).await? {
            keys.insert(id, secret_key.unwrap(&sealed).ok_or(StartError::WrongKey)?);
        }
        let hash_key = keys.remove(&HASH_KEY_ID).ok_or(StartError::WrongKey)?;
        let hasher = |key: &[u8]| Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
        let latest = keys.values().next_back().ok_or(StartError::WrongKey)?;
        Ok(Self {
            hasher: hasher(&hash_key),
            latest_hasher: hasher(&hasher(latest).chain_update("hashing").finalize().into_bytes()),
            ciphers: keys.into_iter().map(|(id, key)| (id, Cipher(key))).collect(),
        })
    }

    pub fn seal(&self, purpose: Purpose, value: &impl Serialize) -> Sealed {
        self.seal_bytes(purpose, &serde_json::to_vec(value).expect("sealed types have string keys"))
    }

    pub fn seal_bytes(&self, purpose: Purpose, plain: &[u8]) -> Sealed {
        let (id, cipher) = self.ciphers.last_key_value().expect("an install has a sealing key");
        cipher.encrypt(&id.to_be_bytes(), purpose as u8, plain)
    }

    fn is_under_latest_key(&self, sealed: &[u8]) -> bool {
        self.ciphers.last_key_value().is_some_and(|(id, _)| sealed.starts_with(&id.to_be_bytes()))
    }

    /// A value does not record its purpose, so each purpose is tried. The previous value's is the likeliest.
    pub fn resealer(&self) -> impl FnMut(&[u8]) -> Resealed + Send {
        let mut likeliest = Purpose::Addresses;
        move |sealed| {
            if self.is_under_latest_key(sealed) {
                return Resealed::Already;
            }
            for purpose in [likeliest].into_iter().chain(Purpose::VARIANTS.iter().copied()) {
                if let Some(plain) = self.unseal_bytes(purpose, sealed) {
                    likeliest = purpose;
                    return Resealed::As(self.seal_bytes(purpose, &plain));
                }
            }
            Resealed::Damaged
        }
    }

    /// For values from the database, where a failure means corrupt data.
    pub fn unseal<T: DeserializeOwned>(&self, purpose: Purpose, sealed: &[u8]) -> Result<T> {
        self.try_unseal(purpose, sealed).ok_or_else(|| {
            tracing::error!(?purpose, "a stored value cannot be decrypted");
            Problem::internal()
        })
    }

    pub fn unseal_optional<T: DeserializeOwned>(&self, purpose: Purpose, sealed: &Option<Sealed>) -> Result<Option<T>> {
        sealed.as_ref().map(|sealed| self.unseal(purpose, sealed)).transpose()
    }

    /// Encrypts a value into a token that a client can hold but cannot forge.
    pub fn token(&self, purpose: Purpose, value: &impl Serialize) -> String {
        URL_SAFE_NO_PAD.encode(self.seal(purpose, value))
    }

    /// An old data key may have leaked, so a token that signs somebody in needs the latest key. Links in old mail must keep working.
    pub fn read_token<T: DeserializeOwned>(&self, purpose: Purpose, token: &str) -> Option<T> {
        let sealed = URL_SAFE_NO_PAD.decode(token).ok()?;
        let signs_in = matches!(
            purpose,
            Purpose::RecipientToken | Purpose::InboxCode | Purpose::LtiLogin | Purpose::NewSecondFactor
        );
        let is_trusted = !signs_in || self.is_under_latest_key(&sealed);
        self.try_unseal(purpose, &sealed).filter(|_| is_trusted)
    }

    pub fn try_unseal<T: DeserializeOwned>(&self, purpose: Purpose, sealed: &[u8]) -> Option<T> {
        serde_json::from_slice(&self.unseal_bytes(purpose, sealed)?).ok()
    }

    pub fn unseal_bytes(&self, purpose: Purpose, sealed: &[u8]) -> Option<Vec<u8>> {
        let (id, rest) = sealed.split_first_chunk()?;
        self.ciphers.get(&u32::from_be_bytes(*id))?.decrypt(purpose as u8, rest)
    }

    pub fn hash(&self, purpose: Purpose, text: &str) -> Hash {
        keyed_hash(&self.hasher, purpose, text)
    }

    /// For a short-lived secret, which somebody who has an old key must not be able to calculate.
    pub fn hash_with_latest_key(&self, purpose: Purpose, text: &str) -> Hash {
        keyed_hash(&self.latest_hasher, purpose, text)
    }

    /// Each organisation has its own hash of an address, so nothing that is found by address crosses between two.
    /// Email addresses match case-insensitively.
    pub fn hash_address(&self, organisation: OrganisationId, address: &str) -> Hash {
        let address = if address.contains('@') { address.to_lowercase().into() } else { Cow::from(address) };
        match organisation.is_default() {
            true => self.hash(Purpose::Addresses, &address),
            false => self.hash(Purpose::OtherAddresses, &format!("{organisation} {address}")),
        }
    }

    /// Staff accounts belong to the install.
    pub fn hash_staff_email(&self, email: &str) -> Hash {
        self.hash_address(OrganisationId::DEFAULT, email)
    }
}

/// Returns the data keys encrypted with the new secret key, followed by a new data key for future values.
pub(crate) fn rotate(keys: Vec<(u32, Sealed)>, old: &SecretKey, new: &SecretKey) -> Result<Vec<(u32, Sealed)>> {
    let added = (keys.last().map_or(FIRST_SEALING_KEY_ID, |(id, _)| id + 1), new.wrap(&rand::random()));
    let rewrap = |(id, sealed): (u32, Sealed)| Ok((id, new.wrap(&old.unwrap(&sealed).ok_or_else(Problem::internal)?)));
    keys.into_iter().map(rewrap).chain([Ok(added)]).collect()
}

/// 256 random bits, in a URL-safe encoding.
pub(crate) fn random_token() -> String {
    URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

fn keyed_hash(hasher: &Hmac<Sha256>, purpose: Purpose, text: &str) -> Hash {
    hasher.clone().chain_update([purpose as u8]).chain_update(text).finalize().into_bytes()[..HASH_BYTES].to_vec()
}
