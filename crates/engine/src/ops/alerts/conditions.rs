//! Finds the alert conditions that are true now.

use crate::catalogue::Catalogue;
use domain::alert::Cause;
use domain::history::Reason;
use domain::pause::PauseSubject;
use domain::provider::meter::bulk_share;
use domain::{Actor, Channel, Phrase, Time};
use store::alerts::AlertRow;
use store::queue::gates::StoredGate;

use super::backlog;
use crate::delivery::{ProviderHealth, load_healths};
use crate::{Engine, Incident, Purpose, Result};

impl Engine {
    /// In every organisation. A provider's own trouble is its owner's.
    pub(super) async fn conditions(&self, open: &[AlertRow], now: Time) -> Result<Vec<Incident>> {
        let (catalogue, db) = (self.refresh_catalogue().await?, &mut self.store.spanning().reader());
        let mut incidents = backlog::growing(db, open, now).await?;
        for health in load_healths(&self.vault, &self.clock, db, &catalogue, &catalogue.every_provider()).await? {
            incidents.extend([down(&health), low_quota(&health), unread_mailbox(&health)].into_iter().flatten());
        }
        incidents.extend(self.connector_troubles(now).await?);
        for &channel in Channel::EXTERNAL {
            let gates = store::queue::gates::on(db, channel).await?;
            let mut found = Vec::from_iter(gates.iter().filter_map(|gate| at_gate(&catalogue, channel, gate)));
            found.sort_by_key(|one| (one.organisation, one.cause.clone()));
            found.dedup_by_key(|one| (one.organisation, one.cause.clone()));
            incidents.extend(found);
        }
        for one in catalogue.organisations() {
            // Only automatic pauses raise an alert. Staff already know about their own pauses.
            for pause in one.pauses.values().filter(|pause| pause.actor == Actor::Belfry) {
                if let PauseSubject::Template(template, channel) = &pause.subject {
                    let error = self.vault.unseal_optional(Purpose::AttemptError, &pause.sealed_error).ok().flatten();
                    let cause = Cause::TemplatePaused { channel: *channel, template: template.clone() };
                    incidents.push(Incident {
                        organisation: one.id(),
                        cause,
                        detail: error.unwrap_or_else(unreadable),
                    });
                }
            }
        }
        Ok(incidents)
    }
}

fn at_gate(
    catalogue: &Catalogue,
    channel: Channel,
    &StoredGate { organisation, ref gate, .. }: &StoredGate,
) -> Option<Incident> {
    let (cause, detail) = match gate.reason? {
        Reason::NoProvider => (Cause::NoProvider { channel }, Phrase::new("alert-no-provider-detail")),
        Reason::RateLimited if gate.providers.is_empty() => {
            let quota = catalogue.get(organisation)?.quota_on(channel)?;
            (Cause::OwnQuotaSpent { channel }, Phrase::new("alert-own-quota-detail").count("quota", quota))
        }
        _ => return None,
    };
    Some(Incident { organisation, cause, detail })
}

fn down(health: &ProviderHealth) -> Option<Incident> {
    let ProviderHealth { provider, stored, .. } = health;
    let (channel, provider) = (provider.channel, provider.name().clone());
    let cause = match stored.breaker.open {
        Some(_) => Cause::ProviderDown { channel, provider },
        None if stored.rejects_everything() => Cause::ProviderRefusing { channel, provider },
        None => return None,
    };
    Some(Incident { organisation: health.provider.row.organisation, cause, detail: last_error(health) })
}

/// Returns an incident if the quota is spent, or if usage has reached the limit for bulk messages.
fn low_quota(health: &ProviderHealth) -> Option<Incident> {
    let ProviderHealth { provider, stored, .. } = health;
    let used = stored.meter.used_today();
    let detail = match provider.daily_quota() {
        _ if stored.out_of_quota => last_error(health),
        Some(quota) if used >= bulk_share(quota).max(1) => {
            Phrase::new("alert-quota-detail").count("used", used).count("quota", quota)
        }
        _ => return None,
    };
    Some(Incident {
        organisation: provider.row.organisation,
        cause: Cause::QuotaLow { channel: provider.channel, provider: provider.name().clone() },
        detail,
    })
}

fn unread_mailbox(ProviderHealth { provider, stored, .. }: &ProviderHealth) -> Option<Incident> {
    let detail = stored.mailbox.lasting_error().filter(|_| provider.adapter.has_mailbox())?.clone();
    Some(Incident {
        organisation: provider.row.organisation,
        cause: Cause::MailboxUnread { provider: provider.name().clone() },
        detail,
    })
}

fn last_error(health: &ProviderHealth) -> Phrase {
    health.stored.last_error.as_ref().map_or_else(unreadable, |(_, _, error)| error.clone())
}

fn unreadable() -> Phrase {
    Phrase::new("send-unreadable")
}
