//! Changing the settings that were chosen at set-up.

use std::collections::BTreeSet;

use domain::view::install::{Choices, Setting, SettingsPage};
use domain::{Actor, AuditAction, Faults, Locale, Permission, Phrase, Time, limits};
use store::Transaction;

use crate::catalogue::CHOICES;
use crate::{Caller, Engine, Result, audit, phone_region, time_zone, time_zones, zone_name};

const MOST_LANGUAGES: usize = 30;

impl Engine {
    pub fn settings(&self, caller: &Caller) -> Result<SettingsPage> {
        self.require(caller, Permission::ManageSettings)?;
        let fixed = Setting::ALL.iter().copied().filter(|&setting| self.is_fixed(setting)).collect();
        Ok(SettingsPage { in_force: self.catalogue().settings.choices(), fixed, time_zones: time_zones() })
    }

    /// An unchanged retention is not stored, so it goes on following the install's.
    #[crate::boxed]
    pub async fn save_settings(&self, caller: &Caller, choices: Choices) -> Result<()> {
        let (actor, now) = (self.require(caller, Permission::ManageSettings)?, self.now());
        let mut faults = Faults::default();
        let mut choices = normalise(choices, &mut faults);
        faults.into_result()?;
        let in_force = self.catalogue().settings.choices();
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let mut stored = stored_choices(tx).await?;
            if choices.retention == in_force.retention {
                choices.retention = stored.retention;
            }
            self.change_choices(tx, &mut stored, &choices, actor, now).await
        })
    }

    /// A setting that an environment variable overrides keeps its stored value, for when the variable is removed.
    pub(crate) async fn change_choices(
        &self,
        tx: &mut Transaction,
        stored: &mut Choices,
        new: &Choices,
        actor: Actor,
        now: Time,
    ) -> Result<()> {
        for &setting in Setting::ALL.iter().filter(|&&setting| !self.is_fixed(setting)) {
            let changed = match setting {
                Setting::Locale => update(&mut stored.locale, &new.locale, Locale::to_string),
                Setting::TimeZone => update(&mut stored.time_zone, &new.time_zone, String::clone),
                Setting::PhoneRegion => update(&mut stored.phone_region, &new.phone_region, String::clone),
                Setting::SelfApproval => update(&mut stored.self_approval, &new.self_approval, bool::to_string),
                Setting::Languages => update(&mut stored.languages, &new.languages, |all| {
                    Vec::from_iter(all.iter().map(Locale::as_str)).join(",")
                }),
                Setting::Retention => update(&mut stored.retention, &new.retention, |kept| {
                    kept.map(|kept| kept.to_string()).unwrap_or_default()
                }),
                Setting::RequiresSecondFactor => {
                    update(&mut stored.requires_second_factor, &new.requires_second_factor, bool::to_string)
                }
            };
            if let Some(value) = changed {
                audit(tx, now, actor, AuditAction::SettingsChanged, format!("{setting}={value}")).await?;
            }
        }
        Ok(store::settings::set(tx, CHOICES, stored).await?)
    }

    /// Environment variables override only the default organisation's settings.
    fn is_fixed(&self, setting: Setting) -> bool {
        let given = &self.config.overrides;
        self.organisation_id().is_default()
            && match setting {
                Setting::Locale => given.locale.is_some(),
                Setting::TimeZone => given.time_zone.is_some(),
                Setting::PhoneRegion => given.phone_region.is_some(),
                Setting::SelfApproval => given.self_approval.is_some(),
                Setting::Retention => given.retention.is_some(),
                Setting::Languages | Setting::RequiresSecondFactor => false,
            }
    }
}

pub(crate) async fn stored_choices(tx: &mut Transaction) -> Result<Choices> {
    Ok(store::settings::setting(tx, CHOICES).await?.unwrap_or_default())
}

pub(crate) fn normalise(choices: Choices, faults: &mut Faults) -> Choices {
    let zone = faults.check("/time_zone", time_zone(&choices.time_zone));
    let region = Some(choices.phone_region.trim()).filter(|region| !region.is_empty());
    let region = region.and_then(|region| faults.check("/phone_region", phone_region(region)));
    if choices.retention.is_some_and(|kept| kept < limits::SHORTEST_RETENTION) {
        faults.add("/retention", Phrase::new("fault-at-least").with("min", limits::SHORTEST_RETENTION));
    }
    if choices.languages.len() > MOST_LANGUAGES {
        faults.add("/languages", Phrase::new("fault-too-many").count("max", MOST_LANGUAGES));
    }
    Choices {
        time_zone: zone.as_ref().map_or_else(|| "UTC".to_owned(), zone_name),
        phone_region: region.map(|region| region.as_ref().to_owned()).unwrap_or_default(),
        languages: Vec::from_iter(BTreeSet::from_iter(choices.languages)),
        ..choices
    }
}

/// Stores `new`, and returns it as text if it differs from the old value.
fn update<T: Clone + PartialEq>(stored: &mut T, new: &T, as_text: fn(&T) -> String) -> Option<String> {
    (std::mem::replace(stored, new.clone()) != *new).then(|| as_text(new))
}
