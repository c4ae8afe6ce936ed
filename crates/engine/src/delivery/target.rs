use channels::Lookup;
use domain::history::Reason;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::sync::Arc;

use domain::preferences::OptOut;
use domain::wire::event::OneOffAddresses;
use domain::{AddressKind, Channel, Fault, FileId, Object, Time};
use render::{Template, Variables};
use store::Sealed;
use store::events::EventRow;
use store::recipients::RecipientRowId;
use store::tasks::TaskRow;

use crate::people::Recipient;
use crate::{Purpose, Result, Vault};

/// The recipient or one-off address of one task.
#[derive(Clone, Default)]
pub(crate) struct Target {
    /// `None` for a one-off address without an id.
    pub recipient: Option<Arc<Recipient>>,
    pub personal: Option<Arc<Personal>>,
    /// For a guardian: the learner whom it is about.
    pub subject: Option<Arc<Recipient>>,
    /// Why nothing is sent on any channel: the learner has no guardian, or this is no longer one.
    pub barred: Option<Reason>,
    /// The addresses that are on the suppression list. Loaded only just before a send, and for dry runs.
    pub suppressed: Vec<String>,
    /// For a delivery to several addresses: the one whose turn it is.
    pub chosen: Option<String>,
    /// The opt-outs of the one-off addresses. Loaded at the same times as `suppressed`, for optional messages only.
    pub one_off_opt_outs: BTreeSet<OptOut>,
    /// The current delivery is a manual resend.
    pub resent: bool,
    /// The recipient's row cannot be read, so `recipient` holds only its id.
    pub unreadable: bool,
    /// The inbox item's content and whether it was shortened, if that was rendered ahead.
    pub inbox_content: Option<(Sealed, bool)>,
}

/// The variables, addresses and files that an event gave for one recipient only.
pub(crate) struct Personal {
    pub given: Object,
    pub variables: Variables,
    pub to: OneOffAddresses,
    pub files: Vec<FileId>,

    /// Set if the recipient's variables give a different expiry from the event's.
    pub expires_at: Option<Time>,
}

/// Version 0.1 stored no files.
#[derive(Deserialize)]
struct Stored(Object, OneOffAddresses, #[serde(default)] Vec<FileId>);

impl Personal {
    pub fn new(template: &Template, given: Object, to: OneOffAddresses) -> (Self, Vec<Fault>) {
        let (variables, faults) = template.variables(&given);
        (Self { given, variables, to, files: Vec::new(), expires_at: None }, faults)
    }

    /// The same variables for a guardian, who is not at the learner's one-off addresses.
    pub fn for_a_guardian(&self) -> Self {
        Self {
            given: self.given.clone(),
            variables: self.variables.clone(),
            to: OneOffAddresses::default(),
            files: self.files.clone(),
            expires_at: self.expires_at,
        }
    }

    pub fn is_needed(&self) -> bool {
        !self.given.is_empty() || !self.files.is_empty() || self.to != OneOffAddresses::default()
    }

    pub fn seal(&self, vault: &Vault) -> Sealed {
        vault.seal(Purpose::Personal, &(&self.given, &self.to, &self.files))
    }

    pub fn of_task(vault: &Vault, template: &Template, task: &TaskRow) -> Result<Option<Arc<Self>>> {
        let stored = vault.unseal_optional(Purpose::Personal, &task.sealed_personal)?;
        Ok(stored.map(|Stored(given, to, files)| {
            Arc::new(Self { expires_at: task.expires_at, files, ..Self::new(template, given, to).0 })
        }))
    }

    pub fn files_of(vault: &Vault, task: &TaskRow) -> Vec<FileId> {
        let stored = task.sealed_personal.as_ref().and_then(|sealed| vault.try_unseal(Purpose::Personal, sealed));
        stored.map(|Stored(_, _, files)| files).unwrap_or_default()
    }
}

impl Target {
    pub fn new(recipient: Option<Arc<Recipient>>, personal: Option<Arc<Personal>>) -> Self {
        Self { recipient, personal, ..Self::default() }
    }

    /// The learner whom it is about.
    pub fn learner(&self) -> Option<&Arc<Recipient>> {
        self.subject.as_ref().or(self.recipient.as_ref())
    }

    pub fn unreadable(id: RecipientRowId) -> Self {
        let mut recipient = Recipient::default();
        recipient.id = id;
        Self { unreadable: true, ..Self::new(Some(Arc::new(recipient)), None) }
    }

    /// If the event gives one-off addresses, stored addresses are never used: a code that verifies a new phone must
    /// not fall back to the old mailbox.
    fn own_addresses(&self, channel: Channel) -> impl Iterator<Item = &str> {
        let to = self.personal.as_ref().map(|personal| &personal.to).filter(|to| **to != OneOffAddresses::default());
        let given = to.and_then(|to| match channel {
            Channel::Email => to.email.as_deref(),
            Channel::Sms => to.phone.as_deref(),
            _ => None,
        });
        let stored = self.recipient.iter().filter(move |_| to.is_none());
        given.into_iter().chain(stored.flat_map(move |recipient| recipient.addresses(channel)))
    }

    /// Their own on this channel, or else those that it borrows.
    pub fn addresses(&self, channel: Channel) -> impl Iterator<Item = &str> {
        let traits = channel.traits();
        let mut sources = [channel].into_iter().chain(traits.borrows.iter().copied());
        let source = sources.find(|source| self.own_addresses(*source).next().is_some()).unwrap_or(channel);
        self.own_addresses(source).take(traits.most_addresses)
    }

    /// The chosen address, or else the first.
    pub fn address(&self, channel: Channel) -> Option<&str> {
        let chosen = self.chosen.as_deref().filter(|chosen| self.addresses(channel).any(|one| one == *chosen));
        chosen.or_else(|| self.addresses(channel).next())
    }

    /// Set if the vendor must find their id by their phone or mail.
    pub fn lookup(&self, channel: Channel) -> Option<Lookup<'_>> {
        let traits = channel.traits();
        let borrowed = |source| self.own_addresses(source).next().filter(|_| traits.borrows.contains(&source));
        let lacks_an_id = traits.address == AddressKind::Account && self.own_addresses(channel).next().is_none();
        lacks_an_id.then(|| Lookup { phone: borrowed(Channel::Sms), email: borrowed(Channel::Email) })
    }

    pub fn is_suppressed(&self, channel: Channel, address: &str) -> bool {
        channel.traits().has_suppressions && self.suppressed.iter().any(|one| one == address)
    }

    /// The address, if it is not the recipient's own.
    pub fn one_off_address(&self, channel: Channel) -> Option<&str> {
        let is_stored =
            |address| self.recipient.iter().any(|recipient| recipient.addresses(channel).any(|own| own == address));
        self.own_addresses(channel).next().filter(|address| !is_stored(*address))
    }
}

/// Whether the data needed to render the task has been erased. `recipient` is `None` if they were deleted.
pub(crate) fn is_erased(task: &TaskRow, recipient: Option<&Recipient>, event: &EventRow) -> bool {
    let has_somebody = if task.recipient.is_some() { recipient.is_some() } else { task.sealed_personal.is_some() };
    !has_somebody || event.sealed_variables.is_none()
}
