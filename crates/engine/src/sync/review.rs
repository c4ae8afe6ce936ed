//! Counts what a sync would change, and holds one that looks like a mistake of the source.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use connectors::Model;
use domain::wire::connector::{ComingReminder, SyncChange, SyncResult, SyncStatus};
use domain::{Language, Phrase, Time};
use serde::{Deserialize, Serialize};

use super::operations::say_all;

const MESSAGES_LISTED: usize = 100;
const EXAMPLES: usize = 10;
const REMINDERS_LISTED: usize = 200;
/// Below this number, one kind alone does not hold a sync.
const MANY: u32 = 10;

/// What a connector can take away.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Owned {
    People,
    Groups,
    Members,
    Links,
    Deadlines,
    Addresses,
    /// Ids that the source gives to somebody else than Belfry has under them.
    Identities,
}

#[derive(Default)]
struct Loss {
    owned: u32,
    removed: u32,
    examples: Vec<String>,
}

#[derive(Default)]
pub(super) struct Review {
    /// A part of the truth is never taken for the whole.
    pub may_remove: bool,
    /// Nothing may be stored, even if somebody accepts it.
    pub is_refused: bool,
    pub reminders: Vec<ComingReminder>,
    changes: BTreeMap<SyncChange, u32>,
    errors: Vec<Phrase>,
    warnings: Vec<Phrase>,
    losses: BTreeMap<Owned, Loss>,
    /// The same for the same losses, in any order.
    fingerprint: u64,
    held_for: Vec<Phrase>,
}

/// A sync's result, before it is translated.
#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    pub status: SyncStatus,
    pub dry_run: bool,
    pub errors: Vec<Phrase>,
    changes: BTreeMap<SyncChange, u32>,
    warnings: Vec<Phrase>,
    accept: Option<String>,
    reminders: Vec<ComingReminder>,
    calls: u32,
    span: (Time, Time),
}

impl Review {
    pub fn of(model: &mut Model) -> Self {
        let (errors, warnings) = (std::mem::take(&mut model.errors), std::mem::take(&mut model.warnings));
        Self { may_remove: errors.is_empty(), errors, warnings, ..Self::default() }
    }

    pub fn failed(error: Phrase) -> Self {
        Self { errors: vec![error], ..Self::default() }
    }

    pub fn count(&mut self, change: SyncChange, count: usize) {
        *self.changes.entry(change).or_default() += count as u32;
    }

    pub fn fail(&mut self, error: Phrase) {
        let cause = |error: &Phrase| error.args.get("cause").cloned();
        let is_new = cause(&error).is_none() || self.errors.iter().all(|known| cause(known) != cause(&error));
        self.errors.extend((is_new && self.errors.len() < MESSAGES_LISTED).then_some(error));
    }

    pub fn warn(&mut self, warning: Phrase) {
        self.warnings.extend((self.warnings.len() < MESSAGES_LISTED).then_some(warning));
    }

    pub fn owns(&mut self, kind: Owned, count: usize) {
        self.losses.entry(kind).or_default().owned += count as u32;
    }

    /// `name` is shown as an example, so it must not be a person's name or address.
    pub fn loses(&mut self, kind: Owned, name: &str) {
        let (loss, mut hasher) = (self.losses.entry(kind).or_default(), DefaultHasher::new());
        loss.removed += 1;
        if loss.examples.len() < EXAMPLES && loss.examples.iter().all(|known| known != name) {
            loss.examples.push(name.to_owned());
        }
        (kind, name).hash(&mut hasher);
        self.fingerprint = self.fingerprint.wrapping_add(hasher.finish());
    }

    fn token(&self) -> String {
        format!("{:016x}", self.fingerprint)
    }

    /// Returns whether it would have been held, but for `accept`.
    pub fn decide(&mut self, accept: Option<&str>) -> bool {
        let is_too_much = |removed: u32, owned: u32| u64::from(removed) * 5 > owned.into();
        let things = || self.losses.range(..Owned::Addresses).map(|(_, loss)| loss);
        let is_too_much_of_all =
            is_too_much(things().map(|loss| loss.removed).sum(), things().map(|loss| loss.owned).sum());
        for (&kind, Loss { owned, removed, examples }) in self.losses.iter().filter(|(_, loss)| loss.removed > 0) {
            let phrase = match kind {
                Owned::People => Phrase::new("sync-held-people"),
                Owned::Groups => Phrase::new("sync-held-groups"),
                Owned::Members => Phrase::new("sync-held-members"),
                Owned::Links => Phrase::new("sync-held-links"),
                Owned::Deadlines => Phrase::new("sync-held-deadlines"),
                Owned::Addresses => Phrase::new("sync-held-addresses"),
                Owned::Identities => Phrase::new("sync-held-identities"),
            };
            if kind == Owned::Identities
                || (is_too_much_of_all && kind < Owned::Addresses)
                || (*owned >= MANY && is_too_much(*removed, *owned))
            {
                self.held_for
                    .push(phrase.count("count", *removed).count("of", *owned).with("examples", examples.join(", ")));
            }
        }
        let is_accepted = self.is_held() && accept == Some(&self.token());
        self.held_for.retain(|_| !is_accepted);
        is_accepted
    }

    pub fn is_held(&self) -> bool {
        !self.held_for.is_empty()
    }

    pub fn report(mut self, dry_run: bool, calls: u32, span: (Time, Time)) -> Report {
        let (status, accept) = match self.is_held() && !self.is_refused {
            true => (SyncStatus::Held, Some(self.token())),
            false => (if self.errors.is_empty() { SyncStatus::Done } else { SyncStatus::Failed }, None),
        };
        self.reminders
            .sort_by(|one, other| (one.due_at, one.at, &one.name).cmp(&(other.due_at, other.at, &other.name)));
        if self.is_refused {
            (self.changes, self.reminders) = Default::default();
        }
        self.reminders.truncate(if dry_run { REMINDERS_LISTED } else { 0 });
        let Self { changes, errors, warnings, held_for, reminders, .. } = self;
        Report {
            status,
            dry_run,
            errors: [held_for, errors].concat(),
            changes,
            warnings,
            accept,
            reminders,
            calls,
            span,
        }
    }
}

impl Report {
    pub fn in_words(self, language: Language) -> SyncResult {
        let Self { status, dry_run, errors, changes, warnings, accept, reminders, calls, span: (began_at, ended_at) } =
            self;
        let changes =
            SyncChange::ALL.iter().map(|change| (*change, changes.get(change).copied().unwrap_or_default())).collect();
        let (errors, warnings) = (say_all(language, &errors), say_all(language, &warnings));
        SyncResult { status, dry_run, changes, errors, warnings, accept, reminders, calls, began_at, ended_at }
    }
}
