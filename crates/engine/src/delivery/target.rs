use domain::history::Reason;
use std::collections::BTreeSet;
use std::sync::Arc;

use domain::preferences::OptOut;
use domain::wire::event::OneOffAddresses;
use domain::{Channel, Fault, Object, Time};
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
    /// The channels whose address is on the suppression list. Loaded only just before a send, and for dry runs.
    pub suppressed: Vec<Channel>,
    /// The opt-outs of the one-off addresses. Loaded at the same times as `suppressed`, for optional messages only.
    pub one_off_opt_outs: BTreeSet<OptOut>,
    /// The current delivery is a manual resend.
    pub resent: bool,
    /// The recipient's row cannot be read, so `recipient` holds only its id.
    pub unreadable: bool,
}

/// The variables and addresses that an event gave for one recipient only.
pub(crate) struct Personal {
    pub given: Object,
    pub variables: Variables,
    pub to: OneOffAddresses,
    /// Set if the recipient's variables give a different expiry from the event's.
    pub expires_at: Option<Time>,
}

impl Personal {
    pub fn new(template: &Template, given: Object, to: OneOffAddresses) -> (Self, Vec<Fault>) {
        let (variables, faults) = template.variables(&given);
        (Self { given, variables, to, expires_at: None }, faults)
    }

    /// The same variables for a guardian, who is not at the learner's one-off addresses.
    pub fn for_a_guardian(&self) -> Self {
        Self {
            given: self.given.clone(),
            variables: self.variables.clone(),
            to: OneOffAddresses::default(),
            expires_at: self.expires_at,
        }
    }

    pub fn is_needed(&self) -> bool {
        !self.given.is_empty() || self.to != OneOffAddresses::default()
    }

    pub fn seal(&self, vault: &Vault) -> Sealed {
        vault.seal(Purpose::Personal, &(&self.given, &self.to))
    }

    pub fn of_task(vault: &Vault, template: &Template, task: &TaskRow) -> Result<Option<Arc<Self>>> {
        let stored = vault.unseal_optional(Purpose::Personal, &task.sealed_personal)?;
        Ok(stored.map(|(given, to)| Arc::new(Self { expires_at: task.expires_at, ..Self::new(template, given, to).0 })))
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
    pub fn address(&self, channel: Channel) -> Option<&str> {
        match self.personal.as_ref().map(|personal| &personal.to).filter(|to| **to != OneOffAddresses::default()) {
            Some(to) => match channel {
                Channel::Email => to.email.as_deref(),
                Channel::Sms => to.phone.as_deref(),
                Channel::InApp | Channel::Wechat => None,
            },
            None => self.recipient.as_ref()?.address(channel),
        }
    }

    /// The address, if it is not the recipient's own.
    pub fn one_off_address(&self, channel: Channel) -> Option<&str> {
        let own = self.recipient.as_ref().and_then(|recipient| recipient.address(channel));
        self.address(channel).filter(|address| Some(*address) != own)
    }
}

/// Whether the data needed to render the task has been erased. `recipient` is `None` if they were deleted.
pub(crate) fn is_erased(task: &TaskRow, recipient: Option<&Recipient>, event: &EventRow) -> bool {
    let has_somebody = if task.recipient.is_some() { recipient.is_some() } else { task.sealed_personal.is_some() };
    !has_somebody || event.sealed_variables.is_none()
}
