//! A learner's notification preferences, set by the learner or by the platform.

mod offer;
mod unsubscribe;

use std::collections::{HashMap, HashSet};

use domain::history::Reason;
use domain::preferences::{OptOut, Preferences};
use domain::view::inbox::PreferencesPage;
use domain::wire::preferences::{PreferencesChange, RecipientPreferences};
use domain::{Channel, DeliveryId, Language, Loose, Patch, Permission, Phrase, PlatformId, Time};
use store::Transaction;
use store::recipients::RecipientRowId;
use store::webhooks::messages::WebhookEvent;

use crate::catalogue::Catalogue;
use crate::delivery::{Changes, Next, queue_webhook_events, settle};
use crate::people::{Change, Recipient, find_recipient, lock_recipient, no_recipient, note_changes, own_recipient};
use crate::{Caller, Engine, Lanes, Result, Vault, time_zone, time_zones};

impl Engine {
    #[crate::boxed]
    pub async fn own_preferences(&self, caller: &Caller) -> Result<RecipientPreferences> {
        Ok(describe_preferences(
            &self.catalogue(),
            &*own_recipient(&self.store, &self.vault, caller).await?,
            caller.language(),
        ))
    }

    #[crate::boxed]
    pub async fn save_own_preferences(
        &self,
        caller: &Caller,
        change: Loose<PreferencesChange>,
    ) -> Result<RecipientPreferences> {
        let (id, change) = (caller.recipient()?, check(&self.catalogue(), change)?);
        let recipient = self.change_preferences(id, |recipient| apply(&change, recipient)).await?;
        Ok(describe_preferences(&self.catalogue(), &recipient, caller.language()))
    }

    #[crate::boxed]
    pub async fn preferences(&self, caller: &Caller, id: &PlatformId) -> Result<RecipientPreferences> {
        self.require(caller, Permission::ReadRecipients)?;
        let recipient =
            find_recipient(&self.vault, &mut self.store.reader(), id).await?.ok_or_else(|| no_recipient(id))?;
        Ok(describe_preferences(&self.catalogue(), &recipient, caller.language()))
    }

    /// Creates the recipient if the id is unknown, so that a platform can import preferences before any message.
    #[crate::boxed]
    pub async fn save_preferences(
        &self,
        caller: &Caller,
        id: &PlatformId,
        change: Loose<PreferencesChange>,
    ) -> Result<RecipientPreferences> {
        self.require(caller, Permission::WriteRecipients)?;
        let change = check(&self.catalogue(), change)?;
        let id = self.find_or_create_recipient(id).await?.id;
        let recipient = self.change_preferences(id, |recipient| apply(&change, recipient)).await?;
        Ok(describe_preferences(&self.catalogue(), &recipient, caller.language()))
    }

    #[crate::boxed]
    pub async fn preferences_page(&self, caller: &Caller) -> Result<PreferencesPage> {
        let (recipient, catalogue) = (own_recipient(&self.store, &self.vault, caller).await?, self.catalogue());
        let (locale, time_zone) = (recipient.preferences.locale.clone(), recipient.preferences.time_zone.clone());
        let stored = RecipientPreferences {
            locale,
            time_zone,
            ..describe_preferences(&self.catalogue(), &recipient, caller.language())
        };
        Ok(PreferencesPage {
            chosen: stored.clone(),
            stored,
            optional: offer::optional(&catalogue),
            school_zone: recipient
                .school_zone
                .as_deref()
                .or(catalogue.settings.zone.iana_name())
                .unwrap_or("UTC")
                .to_owned(),
            time_zones: time_zones(),
        })
    }

    /// Every change to preferences goes through this function.
    pub(crate) async fn change_preferences(
        &self,
        id: RecipientRowId,
        change: impl Fn(&mut Recipient),
    ) -> Result<Recipient> {
        let (recipient, lanes) = transact!(self, |tx| {
            let before = lock_recipient(&self.vault, tx, id).await?;
            let mut recipient = before.clone();
            change(&mut recipient);
            let Preferences { opt_outs, last_unsubscribed, .. } = &mut recipient.preferences;
            last_unsubscribed.retain(|&category| opt_outs.contains(&OptOut { category, channel: Channel::Email }));
            if recipient == before {
                return Ok((recipient, Lanes::default()));
            }
            store::recipients::update(tx, &[recipient.seal(&self.vault)]).await?;
            note_changes(&self.vault, tx, Change::of_preferences(&before, &recipient), self.now()).await?;
            let opted_out = recipient.preferences.opt_outs.difference(&before.preferences.opt_outs);
            let events =
                Vec::from_iter(opted_out.map(|of| WebhookEvent::Unsubscribed(recipient.platform_id.clone(), *of)));
            queue_webhook_events(
                &self.catalogue(),
                tx,
                events.into_iter().map(|event| (recipient.organisation, event)),
                self.now(),
            )
            .await?;
            // An opt-out leaves queued deliveries alone until they are due, so that subscribing again restores them.
            if timing(&recipient.preferences) == timing(&before.preferences) {
                return Ok((recipient, Lanes::default()));
            }
            Ok((recipient, decide_again(&self.vault, &self.catalogue(), tx, id, self.now()).await?))
        })?;
        self.wake.wake_lanes(lanes);
        Ok(recipient)
    }
}

fn describe_preferences(catalogue: &Catalogue, recipient: &Recipient, language: Language) -> RecipientPreferences {
    let mut chosen = recipient.preferences.clone();
    // A client may send the response back, so it names no category that has been removed.
    let all = catalogue.settings.categories.all();
    chosen.opt_outs.retain(|opt_out| all.contains(&opt_out.category));
    chosen.digests.retain(|category| all.contains(category));
    let language = recipient.locale().map_or(language, |locale| locale.language());
    RecipientPreferences {
        opt_outs: Vec::from_iter(chosen.opt_outs),
        digests: Vec::from_iter(chosen.digests),
        digest_at: chosen.digest_at,
        quiet_hours: chosen.quiet_hours,
        locale: recipient.locale().cloned(),
        time_zone: recipient.time_zone().map(str::to_owned),
        mandatory: offer::mandatory(catalogue, language),
    }
}

/// Makes the lanes decide again on deliveries that wait for quiet hours to end or for a digest. Other deliveries,
/// and digests that have already started, are decided when they are due.
async fn decide_again(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    id: RecipientRowId,
    now: Time,
) -> Result<Lanes> {
    let tasks = store::tasks::pending_for(tx, id).await?;
    let rows = store::queue::lock_of_tasks(tx, &tasks).await?;
    let begun = store::digests::carriers(tx, &tasks).await?.into_iter();
    let begun: HashSet<DeliveryId> = begun.map(|(task, _)| task.on(Channel::Email)).collect();
    let states = store::deliveries::states(tx, &tasks).await?.into_iter();
    let reasons: HashMap<DeliveryId, Reason> = states.filter_map(|state| Some((state.id, state.reason?))).collect();
    let mut changes = Changes::default();
    for row in rows.into_iter().filter(|row| row.lease_token.is_none() && !begun.contains(&row.id)) {
        let reason = reasons.get(&row.id).copied();
        if matches!(reason, Some(Reason::Digest | Reason::QuietHours)) {
            changes.add(row, Next::Wait(now, reason), false);
        }
    }
    settle(vault, catalogue, tx, changes, now).await
}

/// Returns the preferences that decide when a message is sent.
fn timing(chosen: &Preferences) -> impl PartialEq {
    (&chosen.digests, chosen.digest_at, &chosen.quiet_hours, &chosen.time_zone)
}

fn check(catalogue: &Catalogue, change: Loose<PreferencesChange>) -> Result<PreferencesChange> {
    let Loose { value: mut change, mut faults } = change;
    if let Patch::Set(name) = &mut change.time_zone
        && let Some(zone) = faults.check("/time_zone", time_zone(name))
    {
        *name = zone.iana_name().unwrap_or("UTC").to_owned();
    }
    let categories = &catalogue.settings.categories;
    for (index, opt_out) in change.opt_outs.iter().flatten().enumerate() {
        faults.check(format!("/opt_outs/{index}/category"), categories.known(opt_out.category));
    }
    for (index, category) in change.digests.iter().flatten().enumerate() {
        faults.check(format!("/digests/{index}"), categories.known(*category));
    }
    if change.quiet_hours.given().is_some_and(|quiet| quiet.from == quiet.to) && !faults.any_under("/quiet_hours") {
        faults.add("/quiet_hours/to", Phrase::new("fault-own-quiet-hours"));
    }
    faults.into_result().map(|()| change)
}

fn apply(change: &PreferencesChange, recipient: &mut Recipient) {
    // A client may send back an edited response. Its unchanged locale and zone are not the learner's choices.
    let is_edited_response = change.mandatory.is_some();
    if !is_edited_response || change.locale.given() != recipient.locale() {
        change.locale.apply(&mut recipient.preferences.locale);
    }
    if !is_edited_response || change.time_zone.given().map(String::as_str) != recipient.time_zone() {
        change.time_zone.apply(&mut recipient.preferences.time_zone);
    }
    let chosen = &mut recipient.preferences;
    change.quiet_hours.apply(&mut chosen.quiet_hours);
    chosen.digest_at = change.digest_at.unwrap_or(chosen.digest_at);
    if let Some(opt_outs) = &change.opt_outs {
        chosen.opt_outs = opt_outs.iter().copied().collect();
    }
    if let Some(digests) = &change.digests {
        chosen.digests = digests.iter().copied().collect();
    }
}
