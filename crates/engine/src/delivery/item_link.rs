//! The short link to one message. It is signed and not stored, and works only while its reader has the address.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use domain::{Channel, DeliveryId, TaskId};
use store::events::EventRow;

use crate::{Purpose, Vault};

/// With the task and the channel this makes 24 characters.
const SIGNATURE_BYTES: usize = 9;

/// The event's time is signed too, because a restored database may reuse ids.
pub(crate) fn token(vault: &Vault, id: DeliveryId, event: &EventRow, address: &str) -> String {
    let signature = vault.hash(Purpose::ItemLink, &format!("{id} {} {address}", event.created_at.millis()));
    let channel = Channel::ALL.iter().position(|one| *one == id.channel).unwrap_or_default() as u8;
    URL_SAFE_NO_PAD.encode([&id.task.0.to_be_bytes()[..], &[channel], &signature[..SIGNATURE_BYTES]].concat())
}

/// The delivery that a token names. Its signature is not checked yet.
pub(crate) fn delivery_of(token: &str) -> Option<DeliveryId> {
    let bytes = URL_SAFE_NO_PAD.decode(token).ok()?;
    let (task, rest) = bytes.split_first_chunk()?;
    Some(TaskId(i64::from_be_bytes(*task)).on(*Channel::ALL.get(usize::from(*rest.first()?))?))
}
