use std::collections::HashMap;
use std::sync::Arc;

use domain::message::Message;
use domain::scenario::DeliverTo;
use domain::{Channel, EventId, TaskId, Time};
use render::RenderError;
use store::Sealed;
use store::inbox::{Content, NewItem};

use super::{PinnedEvent, Situation, Target};
use crate::catalogue::Catalogue;
use crate::{Purpose, Vault};

/// Creates inbox items. Content that many recipients share is rendered, encrypted and stored once.
pub(crate) struct InboxWriter<'a> {
    vault: &'a Vault,
    shared: HashMap<(EventId, String), (Content, bool)>,
}

impl<'a> InboxWriter<'a> {
    pub fn new(vault: &'a Vault) -> Self {
        Self { vault, shared: HashMap::new() }
    }

    /// Returns the item, and whether its text was shortened.
    pub fn write(&mut self, task: TaskId, situation: &Situation<'_>) -> Result<(NewItem, bool), RenderError> {
        // For an event with one recipient, sharing would only cost a second row.
        let wording = (situation.event.row.reached != 1).then(|| situation.shared_wording(Channel::InApp)).flatten();
        let (content, shortened) = match wording.map(|wording| (task.event(), wording)) {
            None => self.render(situation).map(|(sealed, shortened)| (Content::Own(sealed), shortened))?,
            Some(key) if self.shared.contains_key(&key) => self.shared[&key].clone(),
            Some(key) => {
                let (sealed, shortened) = self.render(situation)?;
                let shared = (Content::Shared(Arc::new((key.1.clone(), sealed))), shortened);
                self.shared.entry(key).or_insert(shared).clone()
            }
        };
        let recipient = situation.target.recipient.as_ref().expect("without a recipient the inbox is skipped").id;
        Ok((NewItem { task, recipient, category: situation.category(), content }, shortened))
    }

    /// Renders the content that is each target's own and is due at once. [`Self::write`] reports any error.
    pub fn write_ahead(&self, catalogue: &Catalogue, event: &PinnedEvent, targets: &mut [Target], now: Time) {
        let is_due = event.steps().any(|step| step.channel == Channel::InApp) && event.row.send_at <= now;
        if is_due && event.row.deliver_to == DeliverTo::Learner && event.template.is_personal(Channel::InApp) {
            for target in targets {
                target.inbox_content = self.render(&Situation::new(catalogue, event, target)).ok();
            }
        }
    }

    fn render(&self, situation: &Situation<'_>) -> Result<(Sealed, bool), RenderError> {
        if let Some(ahead) = &situation.target.inbox_content {
            return Ok(ahead.clone());
        }
        let rendered = situation.render(Channel::InApp)?;
        let Message::InApp(message) = rendered.message else { unreachable!("it was rendered for the inbox") };
        Ok((self.vault.seal(Purpose::InboxContent, &message), rendered.shortened))
    }
}
