//! XChaCha20-Poly1305: HChaCha20 makes a key from the nonce's first 16 bytes, for the usual ChaCha20-Poly1305.
//!
//! `ring` does the second step. The crate `chacha20poly1305` has both, but is several times slower on short values.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};

const NONCE_BYTES: usize = 24;

pub struct Cipher(pub [u8; 32]);

impl Cipher {
    /// Returns `prefix`, a random nonce, the encrypted value and its tag.
    pub fn encrypt(&self, prefix: &[u8], label: u8, plain: &[u8]) -> Vec<u8> {
        let random: [u8; NONCE_BYTES] = rand::random();
        let mut sealed = Vec::with_capacity(prefix.len() + NONCE_BYTES + plain.len() + CHACHA20_POLY1305.tag_len());
        [prefix, &random, plain].into_iter().for_each(|part| sealed.extend_from_slice(part));
        let (key, nonce) = self.derive(&random);
        let tag = key.seal_in_place_separate_tag(nonce, Aad::from([label]), &mut sealed[prefix.len() + NONCE_BYTES..]);
        sealed.extend_from_slice(tag.expect("only a value of hundreds of gigabytes cannot be encrypted").as_ref());
        sealed
    }

    pub fn decrypt(&self, label: u8, sealed: &[u8]) -> Option<Vec<u8>> {
        let (random, encrypted) = sealed.split_first_chunk()?;
        let ((key, nonce), mut plain) = (self.derive(random), encrypted.to_vec());
        let length = key.open_in_place(nonce, Aad::from([label]), &mut plain).ok()?.len();
        plain.truncate(length);
        Some(plain)
    }

    fn derive(&self, random: &[u8; NONCE_BYTES]) -> (LessSafeKey, Nonce) {
        let (first, rest) = random.split_first_chunk::<16>().expect("a nonce is longer");
        let key = chacha20::hchacha::<chacha20::R20>(&self.0.into(), first.into());
        let mut nonce = [0; 12];
        nonce[4..].copy_from_slice(rest);
        let key = UnboundKey::new(&CHACHA20_POLY1305, &key).expect("it has 32 bytes");
        (LessSafeKey::new(key), Nonce::assume_unique_for_key(nonce))
    }
}

#[cfg(test)]
mod tests {
    use chacha20poly1305::aead::{Aead, Payload};
    use chacha20poly1305::{KeyInit, XChaCha20Poly1305};

    use super::*;

    #[test]
    fn it_agrees_with_another_implementation_and_notices_any_change() {
        let (ours, theirs) = (Cipher([7; 32]), XChaCha20Poly1305::new(&[7; 32].into()));
        for length in [0, 1, 63, 64, 65, 1_000] {
            let plain = Vec::from_iter((0..length).map(|index| index as u8));
            let sealed = ours.encrypt(&[], 3, &plain);
            let (nonce, encrypted) = sealed.split_first_chunk::<NONCE_BYTES>().unwrap();
            assert_eq!(theirs.encrypt(nonce.into(), Payload { msg: &plain, aad: &[3] }).unwrap(), encrypted);
            assert_eq!((ours.decrypt(3, &sealed), ours.decrypt(4, &sealed)), (Some(plain), None));
            for index in 0..sealed.len() {
                let mut changed = sealed.clone();
                changed[index] ^= 1;
                assert_eq!((ours.decrypt(3, &changed), ours.decrypt(3, &sealed[..index])), (None, None));
            }
        }
    }
}
