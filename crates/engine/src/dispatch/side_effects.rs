//! Side effects of a failed send: pausing a template, marking a learner as not following the WeChat account,
//! suppressing an address, or retiring a device.

use domain::pause::PauseSubject;
use domain::provider::Outcome;
use domain::wire::suppression::SuppressionCause;
use domain::{Actor, AddressKind, AuditAction, Channel, Time};
use store::Transaction;
use store::pauses::PauseRow;

use super::send::SendResult;
use crate::people::{note_following, remove_everywhere, suppression_row};
use crate::{Engine, Purpose, Result, Vault, audit};

impl Engine {
    /// Uses its own transaction, because it takes locks that a turn must not wait for. It is safe to run twice.
    pub(super) async fn apply_side_effects(&self, results: &[SendResult]) -> Result<()> {
        let now = self.now();
        let (mut bad_bindings, mut not_following, mut refused, mut dead) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (result, reply) in results.iter().filter_map(|result| Some((result, result.reply()?))) {
            let (address, channel) = (result.envelope.address.as_str(), result.id.channel);
            let organisation = result.event.row.organisation;
            let is_paused = || {
                let subject = PauseSubject::Template(result.event.row.template.clone(), channel);
                self.catalogue().of(organisation).pauses.contains_key(&subject)
            };
            match reply.outcome {
                Outcome::TemplateMisconfigured if !is_paused() => bad_bindings.push(result),
                Outcome::NotFollowing => not_following.push((organisation, address)),
                Outcome::BadAddress if channel.traits().address == AddressKind::Device => {
                    let since = reply.dead_since.or(result.kind.taken_at()).unwrap_or(now);
                    dead.push((self.vault.hash_address(organisation, address), since));
                }
                _ if reply.is_stopped || (reply.outcome == Outcome::BadAddress && channel == Channel::Email) => {
                    refused.push(suppression_row(
                        &self.vault,
                        now,
                        organisation,
                        address,
                        if reply.is_stopped { SuppressionCause::Stopped } else { SuppressionCause::Refused },
                        reply.error.as_ref(),
                    ));
                }
                _ => {}
            }
        }
        if bad_bindings.is_empty() && not_following.is_empty() && refused.is_empty() && dead.is_empty() {
            return Ok(());
        }
        transact!(self, |tx| {
            for result in &bad_bindings {
                pause_template(&self.vault, tx, result, now).await?;
            }
            for &(organisation, openid) in &not_following {
                note_following(&self.vault, tx, &[organisation], &[(openid, false, now)]).await?;
            }
            for (device, since) in &dead {
                // A device that was registered again since then is alive.
                remove_everywhere(&self.vault, tx, device, |_, details| details.added_at > *since, now).await?;
            }
            Ok(store::suppressions::add(tx, &refused).await.map(drop)?)
        })
    }
}

/// Pauses a template only if the live version's binding failed. An older binding may already have been fixed.
async fn pause_template(vault: &Vault, tx: &mut Transaction, result: &SendResult, now: Time) -> Result<()> {
    let (event, channel, situation) = (&result.event.row, result.id.channel, result.situation());
    tx.switch_to(event.organisation);
    store::settings::revise(tx).await?;
    tx.switch_to(situation.organisation.templates.get(&event.template).map_or(event.template_owner, |live| live.owner));
    let live = store::templates::live_version(tx, &event.template).await?;
    tx.switch_to(event.organisation);
    let error = result.reply().and_then(|reply| reply.error.as_ref());
    let pause = PauseRow {
        subject: PauseSubject::Template(event.template.clone(), channel),
        since: now,
        actor: Actor::Belfry,
        sealed_error: error.map(|error| vault.seal(Purpose::AttemptError, error)),
    };
    if live.is_some_and(|live| live.version == situation.bound_version(channel))
        && store::pauses::add(tx, &pause).await?
    {
        audit(tx, now, Actor::Belfry, AuditAction::Paused, &pause.subject).await?;
    }
    Ok(())
}
