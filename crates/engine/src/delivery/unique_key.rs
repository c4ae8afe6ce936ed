//! The key that detects duplicate tasks: the business key, the recipient and, for a guardian, the learner.

use domain::{Channel, PlatformId};
use store::events::EventRow;
use store::recipients::RecipientRowId;

use super::{PinnedEvent, Target};
use crate::Vault;

/// Ids cannot contain control characters, so the joined parts are unambiguous.
pub(super) const SEPARATOR: char = '\u{1f}';

/// Fixed width, so that a broadcast's keys are inserted in index order.
pub(super) fn recipient(id: RecipientRowId) -> String {
    format!("{:010x}", id.0)
}

pub(super) fn address(vault: &Vault, event: &PinnedEvent, address: &str) -> String {
    format!("@{}", hex::encode(vault.hash_address(event.row.organisation, address)))
}

fn join(biz_type: &str, biz_id: &str, scenario: &str, occasion: &str, addressees: &str) -> String {
    format!("{biz_type}{SEPARATOR}{biz_id}{SEPARATOR}{scenario}{SEPARATOR}{occasion}{SEPARATOR}{addressees}")
}

/// Returns the key in its stored form, or `None` for a task that can never be a duplicate.
pub(crate) fn of(vault: &Vault, event: &PinnedEvent, target: &Target) -> Option<String> {
    let row = &event.row;
    // A reminder always needs a key: nothing else stops it from being sent again when the audience changes.
    let may_repeat = event.scenario.latest_only && row.deadline_at.is_none();
    let (biz_type, biz_id) = row.biz_type.as_ref().zip(row.biz_id.as_ref()).filter(|_| !may_repeat)?;
    let addressees = match &target.recipient {
        Some(known) => target.subject.iter().fold(recipient(known.id), |key, subject| key + &recipient(subject.id)),
        None => [Channel::Email, Channel::Sms]
            .into_iter()
            .filter_map(|channel| target.address(channel))
            .map(|to| address(vault, event, to))
            .collect(),
    };
    Some(join(biz_type, biz_id, &row.scenario, &row.occasion, &addressees))
}

/// Returns the key as the API shows it: `exam:10086:exam.reminder:user:9527:T-60m`.
pub(crate) fn shown(event: &EventRow, recipient: &PlatformId) -> Option<String> {
    let key = format!("{}:{}:{}:user:{recipient}", event.biz_type.as_ref()?, event.biz_id.as_ref()?, event.scenario);
    Some(if event.occasion.is_empty() { key } else { format!("{key}:{}", event.occasion) })
}

/// One way to parse a key from [`shown`]. There may be several, since ids may contain colons.
pub(crate) struct Reading<'a> {
    pub recipient: PlatformId,
    /// The business type and id, the scenario and the occasion.
    pub parts: [&'a str; 4],
}

pub(crate) fn readings(shown: &str) -> Vec<Reading<'_>> {
    /// Far more than real ids produce, but limits the work for a key that is all colons.
    const MOST: usize = 64;
    fn splits<'a>(text: &'a str, at: &'static str) -> impl Iterator<Item = (&'a str, &'a str)> {
        text.match_indices(at).map(move |(index, _)| (&text[..index], &text[index + at.len()..]))
    }
    let readings = splits(shown, ":user:").filter_map(|(before, after)| Some((before.rsplit_once(':')?, after)));
    let readings = readings.flat_map(|((object, scenario), after)| {
        splits(object, ":").flat_map(move |(biz_type, biz_id)| {
            let ends = splits(after, ":").chain([(after, "")]);
            ends.map(move |(recipient, occasion)| (recipient, [biz_type, biz_id, scenario, occasion]))
        })
    });
    readings
        .take(MOST)
        .filter_map(|(recipient, parts)| Some(Reading { recipient: recipient.parse().ok()?, parts }))
        .collect()
}
