use std::collections::{BTreeSet, HashMap};

use domain::{Channel, OrganisationId, Time};
use store::Transaction;

use crate::people::Recipient;
use crate::{Result, Vault};

/// Each update is an openid, whether that user follows the WeChat account, and since when.
#[crate::boxed]
pub(crate) async fn note_following(
    vault: &Vault,
    tx: &mut Transaction,
    organisations: &[OrganisationId],
    updates: &[(&str, bool, Time)],
) -> Result<()> {
    let updates: HashMap<&str, _> = updates.iter().map(|&(openid, follows, at)| (openid, (follows, at))).collect();
    let in_each = |openid| organisations.iter().map(move |organisation| vault.hash_address(*organisation, openid));
    let hashes: BTreeSet<_> = updates.keys().copied().flat_map(in_each).collect();
    let mut changed = Vec::new();
    for row in store::recipients::lock_by_address(tx, &Vec::from_iter(hashes)).await? {
        let mut recipient = Recipient::unseal(vault, row)?;
        if let Some(&(follows, at)) = recipient.address(Channel::Wechat).and_then(|openid| updates.get(openid)) {
            recipient.note_following(follows, at);
            changed.push(recipient.seal(vault));
        }
    }
    Ok(store::recipients::update(tx, &changed).await?)
}
