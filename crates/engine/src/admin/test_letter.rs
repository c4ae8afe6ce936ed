//! Mails a letter to its author, as one of its readers would get it.

use channels::Sender;
use domain::message::Message;
use domain::provider::Outcome;
use domain::view::announcement::AnnouncementRequest;
use domain::{Channel, Permission, Phrase, Problem};

use super::templates::test_send::mark_as_test;
use crate::delivery::files;
use crate::dispatch::Additions;
use crate::intake::{Sample, messages_for};
use crate::{Caller, Engine, Result};

impl Engine {
    /// Returns the author's address.
    #[crate::boxed]
    pub async fn mail_letter_to_author(
        &self,
        caller: &Caller,
        request: &AnnouncementRequest,
        (language, learner): (usize, usize),
    ) -> Result<String> {
        let (grant, mut request) = (self.require_or_teach(caller, Permission::Announce)?, request.clone());
        request.letter.iter_mut().for_each(|letter| letter.channels = vec![Channel::Email]);
        let Sample { event, target, .. } = self.sample(&grant, &request, language, learner).await?;
        let mail =
            messages_for(&self.catalogue(), &event, &target).into_iter().find(|one| matches!(one, Message::Email(_)));
        let (mut mail, (name, address)) = mail.zip(event.author()).ok_or_else(Problem::internal)?;
        self.count_test(grant.actor, render::ANNOUNCEMENT.to_owned()).await?;
        mark_as_test(&mut mail, caller.language());

        let mut attachments = Vec::new();
        for file in
            files::find(&self.vault, &mut self.store.reader(), event.row.attachments().iter().collect()).await?.values()
        {
            attachments.push(self.attachment(file).await?);
        }
        let additions =
            Additions { sender: Some(Sender { name: Some(name), reply_to: Some(address) }), attachments: &attachments };
        let (provider, reply) = self.send_directly_with(|_| true, address, &mail, additions).await?;
        match reply.error.filter(|_| reply.outcome != Outcome::Sent) {
            Some(error) => Err(Problem::conflict(error)),
            None if provider.is_sandbox() => Err(Problem::conflict(Phrase::new("problem-only-a-sandbox"))),
            None => Ok(address.to_owned()),
        }
    }
}
