//! The opt-outs of a one-off address: those made with its unsubscribe link, and those of recipients with that address.

use std::collections::{BTreeSet, HashMap, HashSet};

use domain::preferences::OptOut;
use domain::{Channel, OrganisationId};
use store::recipients::addresses;
use store::{Hash, Reader};

use super::Target;
use crate::{Result, Vault};

/// Sets each target's `one_off_opt_outs`. Call it only for optional messages.
#[crate::boxed]
pub(crate) async fn mark_unsubscribed(
    vault: &Vault,
    db: &mut Reader,
    targets: Vec<(OrganisationId, &mut Target)>,
) -> Result<()> {
    let hashes_of = |organisation, target: &Target| -> Vec<Hash> {
        let one_off = [Channel::Email, Channel::Sms].into_iter().filter_map(|channel| target.one_off_address(channel));
        one_off.map(|address| vault.hash_address(organisation, address)).collect()
    };
    let hashes: Vec<Hash> =
        targets.iter().flat_map(|(organisation, target)| hashes_of(*organisation, target)).collect();
    let opt_outs = opt_outs_at(db, &hashes).await?;
    for (organisation, target) in targets {
        target.one_off_opt_outs =
            hashes_of(organisation, target).iter().filter_map(|hash| opt_outs.get(hash)).flatten().copied().collect();
    }
    Ok(())
}

pub(crate) async fn opt_outs_at(db: &mut Reader, hashes: &[Hash]) -> Result<HashMap<Hash, BTreeSet<OptOut>>> {
    let mut opt_outs = HashMap::<Hash, BTreeSet<OptOut>>::new();
    for (hash, category) in addresses::opt_outs(db, hashes).await? {
        opt_outs.entry(hash).or_default().insert(OptOut { category, channel: Channel::Email });
    }
    let holders = addresses::holders(db, hashes).await?;
    for holder in store::recipients::by_row_ids(db, &holders).await? {
        let chosen = holder.preferences.unwrap_or_default().0.opt_outs;
        for address in holder.addresses {
            opt_outs
                .entry(address.hash)
                .or_default()
                .extend(chosen.iter().filter(|one| one.channel == address.channel));
        }
    }
    Ok(opt_outs)
}

/// Marks the targets' addresses on this channel that are on the suppression list.
#[crate::boxed]
pub(crate) async fn mark_suppressed(
    vault: &Vault,
    db: &mut Reader,
    channel: Channel,
    mut targets: Vec<(OrganisationId, &mut Target)>,
) -> Result<()> {
    targets.retain(|_| channel.traits().has_suppressions);
    let hashes_of = |(organisation, target): &(_, &mut Target)| {
        Vec::from_iter(target.addresses(channel).map(|address| vault.hash_address(*organisation, address)))
    };
    let hashes: Vec<Hash> = targets.iter().flat_map(hashes_of).collect();
    let listed: HashSet<Hash> =
        store::suppressions::of(db, &hashes).await?.into_iter().map(|row| row.address_hash).collect();
    let mut is_listed = hashes.iter().map(|hash| listed.contains(hash));
    for (_, target) in targets {
        let found =
            Vec::from_iter(target.addresses(channel).filter(|_| is_listed.next() == Some(true)).map(str::to_owned));
        target.suppressed.extend(found);
    }
    Ok(())
}
