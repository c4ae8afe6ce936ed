//! Sends each alert target its pending notices, combined into few messages to stay within its rate limit.

use domain::alert::AlertStage;
use domain::provider::Outcome;
use domain::{AlertId, Code, Period, Phrase};
use store::alerts::targets;

use super::destination::Destination;
use super::wording::Notice;
use crate::{Engine, Purpose, Result};

/// If this node dies while sending to a target, another node takes over after this long.
const LEASE: Period = Period::minutes(2);
const MOST_NOTICES: u32 = 20;
/// Leaves space for the title within the smallest message size limit of any robot.
const MOST_BYTES: usize = 1_700;
const TRY_AGAIN_AFTER: Period = Period::seconds(15);
const TRY_MISCONFIGURED_AFTER: Period = Period::minutes(5);

impl Engine {
    /// Does not wait for the sends, so that a stalled target does not delay the others.
    #[crate::boxed]
    pub(crate) async fn start_telling_targets(&self) -> Result<bool> {
        for (engine, name) in self.due_targets().await? {
            tokio::spawn(async move { engine.notify_target(&name).await });
        }
        Ok(false)
    }

    #[crate::boxed]
    pub(crate) async fn notify_targets(&self) -> Result<()> {
        for (engine, name) in self.due_targets().await? {
            engine.notify_target(&name).await?;
        }
        Ok(())
    }

    /// Each with the handle for its organisation.
    async fn due_targets(&self) -> Result<Vec<(Self, Code)>> {
        let (due, catalogue) = (targets::due(&mut self.store.reader(), self.now()).await?, self.catalogue());
        let exists = |id| catalogue.get(id).is_some_and(|one| one.row.deleted_at.is_none());
        Ok(due.into_iter().filter(|(id, _)| exists(*id)).map(|(id, name)| (self.within(id), name)).collect())
    }

    async fn notify_target(&self, name: &Code) -> Result<()> {
        let now = self.now();
        let Some(target) = transact!(self, |tx| Ok(targets::take(tx, name, now, now + LEASE).await?))? else {
            return Ok(());
        };
        let (mut notices, mut stages, mut bytes) = (Vec::<Notice>::new(), Vec::new(), 0);
        for (stage, alert) in targets::news(&mut self.store.reader(), name, MOST_NOTICES).await? {
            let notice = self.notice(stage, &alert)?;
            bytes += notice.heading.len() + notice.text.len();
            if bytes > MOST_BYTES && !notices.is_empty() {
                break;
            }
            notices.push(notice);
            stages.push((alert.id, stage));
        }
        let destination = self.destination_of(&target)?;
        self.send_notices(name, &destination, &notices, &stages).await.map(drop)
    }

    /// Returns whether any send succeeded, and the first error. Also sets when the target may next be used.
    pub(super) async fn send_notices(
        &self,
        name: &Code,
        destination: &Destination,
        notices: &[Notice],
        stages: &[(AlertId, AlertStage)],
    ) -> Result<(bool, Option<Phrase>)> {
        let replies = match notices {
            [] => Vec::new(),
            [first, more @ ..] => destination.send(self, first, more).await,
        };
        let sent = replies.iter().any(|reply| reply.outcome == Outcome::Sent);
        let failure = replies.into_iter().find(|reply| reply.outcome != Outcome::Sent);
        let rest = match failure.as_ref().filter(|_| !sent) {
            None => destination.minimum_gap(),
            Some(reply) if reply.outcome == Outcome::ProviderMisconfigured => TRY_MISCONFIGURED_AFTER,
            Some(reply) => reply.retry_after.unwrap_or(TRY_AGAIN_AFTER).max(destination.minimum_gap()),
        };
        let error = failure.and_then(|reply| reply.error);
        if let Some(error) = &error {
            tracing::warn!(alert_target = %name, error = %error.code, "an alert could not be sent");
        }
        let sealed = error.as_ref().map(|error| self.vault.seal(Purpose::AttemptError, error));
        transact!(self, |tx| {
            targets::remove_sent_messages(tx, name, if sent { stages } else { &[] }).await?;
            Ok(targets::give_back(tx, name, self.now() + rest, sealed.clone()).await?)
        })?;
        Ok((sent, error))
    }
}
