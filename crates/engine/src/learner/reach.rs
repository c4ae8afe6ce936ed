//! Shows a learner their addresses, and the recent messages that did not reach them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use domain::history::{DeliveryStatus, Reason};
use domain::text::says_mailbox_is_full;
use domain::view::inbox::{MissCause, Misses, OwnAddress, ReachPage};
use domain::wire::suppression::SuppressionCause;
use domain::{Channel, Language, Period, TaskId, mask};
use store::Store;
use store::deliveries::DeliveryRow;
use store::tasks::TaskRow;

use crate::delivery::{Personal, Situation, Target, assemble_attempts, load_readable_events};
use crate::people::{Recipient, own_recipient, wechat};
use crate::{Caller, Engine, Purpose, Result, Vault};

const LATELY: Period = Period::days(30);
const TASKS_LOOKED_AT: u32 = 200;
const MESSAGES_NAMED: usize = 3;

impl Engine {
    #[crate::boxed]
    pub async fn reach_page(&self, caller: &Caller) -> Result<ReachPage> {
        let recipient = own_recipient(&self.store, &self.vault, caller).await?;
        let code = store::wechat_codes::find(&mut self.store.reader(), recipient.id, self.now()).await?;
        let code = code.map(|(url, until)| self.vault.unseal(Purpose::WechatCode, &url).map(|url| (url, until)));
        Ok(ReachPage {
            wechat_code: code.transpose()?,
            can_bind_wechat: wechat::binder(&self.catalogue()).is_ok(),
            addresses: self.own_addresses(&recipient).await?,
            devices: Some(self.devices(caller).await?)
                .filter(|_| self.catalogue().providers_on(Channel::Push).next().is_some()),
            calendar_url: self.calendar_feed(caller).await?.url,
            misses: self.misses(&recipient).await?,
        })
    }

    /// Returns an entry for each outside channel that has a provider, except for devices.
    #[crate::boxed]
    pub(crate) async fn own_addresses(&self, recipient: &Arc<Recipient>) -> Result<Vec<OwnAddress>> {
        let (catalogue, blocked) = (self.catalogue(), why_mail_is_blocked(&self.store, &self.vault, recipient).await?);
        let target = Target::new(Some(recipient.clone()), None);
        let address = |&channel: &Channel| {
            let masked = Vec::from_iter(target.addresses(channel).map(|address| mask::address(channel, address)));
            let obstacle = match channel {
                Channel::Email => blocked,
                Channel::Wechat if !masked.is_empty() && recipient.is_not_following(self.now()) => {
                    Some(MissCause::NotFollowing)
                }
                _ => None,
            };
            let shown = channel != Channel::Push && catalogue.providers_on(channel).next().is_some();
            shown.then_some(OwnAddress { channel, masked, obstacle })
        };
        Ok(Channel::EXTERNAL.iter().filter_map(address).collect())
    }

    async fn misses(&self, recipient: &Arc<Recipient>) -> Result<Vec<Misses>> {
        let (db, catalogue) = (&mut self.store.reader(), self.catalogue());
        let tasks = store::tasks::latest_for(db, recipient.id, TASKS_LOOKED_AT).await?;
        let tasks: HashMap<TaskId, TaskRow> = tasks.into_iter().map(|task| (task.id, task)).collect();
        let since = recipient.created_at.max(self.now() - LATELY);
        let mut missed = store::deliveries::of_tasks(db, &Vec::from_iter(tasks.keys().copied())).await?;
        missed.retain(|delivery| {
            let in_use =
                delivery.id.channel != Channel::Push && catalogue.providers_on(delivery.id.channel).next().is_some();
            in_use && delivery.updated_at >= since && cause_of(delivery).is_some()
        });
        missed.sort_by_key(|delivery| Reverse((delivery.updated_at, delivery.id)));
        let events = load_readable_events(
            &self.vault,
            &self.catalogue(),
            db,
            missed.iter().map(|delivery| delivery.id.task.event()).collect(),
        )
        .await?;

        let ids = Vec::from_iter(missed.iter().map(|delivery| delivery.id.task));
        let attempts = assemble_attempts(&self.vault, db, &ids, Language::English).await?;
        let blocked = why_mail_is_blocked(&self.store, &self.vault, recipient).await?;

        let mut all = Vec::<Misses>::new();
        for (delivery, cause) in missed.iter().filter_map(|delivery| Some((delivery, cause_of(delivery)?))) {
            let (channel, task) = (delivery.id.channel, &tasks[&delivery.id.task]);
            let Some(event) = events.get(&task.id.event()) else { continue };
            let last_error = attempts.get(&delivery.id).and_then(|attempts| attempts.last()?.error.as_deref());
            let target = Target::new(Some(recipient.clone()), None);
            let present = Vec::from_iter(
                target.addresses(channel).map(|one| self.vault.hash_address(recipient.organisation, one)),
            );
            let is_another_address =
                !present.is_empty() && delivery.address_hash.as_ref().is_some_and(|tried| !present.contains(tried));
            let cause = match cause {
                MissCause::NoAddress if !present.is_empty() => MissCause::Corrected,
                MissCause::Refused if is_another_address => MissCause::Corrected,
                MissCause::Refused | MissCause::Fault if last_error.is_some_and(says_mailbox_is_full) => {
                    MissCause::MailboxFull
                }
                MissCause::Refused if delivery.reason == Some(Reason::Suppressed) => {
                    blocked.unwrap_or(MissCause::Corrected)
                }
                // The delivery is still being retried, and the learner cannot help.
                _ if delivery.status == DeliveryStatus::Queued => continue,
                other => other,
            };
            let index = all.iter().position(|misses| (misses.channel, misses.cause) == (channel, cause));
            let index = index.unwrap_or_else(|| {
                all.push(Misses { channel, cause, count: 0, messages: Vec::new() });
                all.len() - 1
            });
            all[index].count += 1;
            if all[index].messages.len() < MESSAGES_NAMED {
                let personal = Personal::of_task(&self.vault, &event.template, task)?;
                let target = Target::new(Some(recipient.clone()), personal);
                let situation = Situation::new(&catalogue, event, &target);
                let title = situation.summary().ok().map(|summary| summary.title);
                all[index].messages.push((delivery.updated_at, situation.category(), title));
            }
        }
        Ok(all)
    }
}

async fn why_mail_is_blocked(store: &Store, vault: &Vault, recipient: &Recipient) -> Result<Option<MissCause>> {
    let hash = recipient.address_hash(vault, Channel::Email);
    let suppression = store::suppressions::of(&mut store.reader(), hash.as_slice()).await?.pop();
    Ok(suppression.map(|row| match row.cause {
        SuppressionCause::Complained | SuppressionCause::Stopped => MissCause::ReportedAsSpam,
        SuppressionCause::Refused | SuppressionCause::Bounced => MissCause::Refused,
    }))
}

fn cause_of(delivery: &DeliveryRow) -> Option<MissCause> {
    match (delivery.status, delivery.reason) {
        (DeliveryStatus::Queued, reason) => (reason == Some(Reason::Retry)).then_some(MissCause::Fault),
        // No provider can reach the learner's country, which the learner cannot fix.
        (DeliveryStatus::Failed, Some(Reason::Unreachable)) => Some(MissCause::Fault),
        (_, Some(Reason::NoAddress)) => Some(MissCause::NoAddress),
        (_, Some(Reason::NotFollowing)) => Some(MissCause::NotFollowing),
        (_, Some(Reason::Unreachable | Reason::Suppressed | Reason::Undelivered)) => Some(MissCause::Refused),
        (_, Some(Reason::OptedOut)) => Some(MissCause::OptedOut),
        (_, Some(Reason::Capped)) => Some(MissCause::Capped),
        (DeliveryStatus::Failed | DeliveryStatus::Dead | DeliveryStatus::Expired, _) => Some(MissCause::Fault),
        _ => None,
    }
}
