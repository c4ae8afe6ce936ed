//! One send job: a send or a status query to a vendor, from the claim to the reply.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};
use store::usage::UsageKey;

use channels::{Outgoing, Reply, StatusReply};
use domain::message::Message;
use domain::provider::Outcome;
use domain::provider::refusals::Round;
use domain::scenario::Priority;
use domain::{Channel, DeliveryId, Phrase, Time, mask};
use futures::FutureExt;
use render::RenderError;
use store::queue::QueueRow;

use super::digests::Digest;
use super::due::Extras;
use crate::catalogue::{Catalogue, Provider};
use crate::delivery::{Envelope, Permit, PinnedEvent, Situation, Target, calendar, item_link, make_unsubscribe_url};
use crate::{Engine, Purpose, Vault, is_permanent_error};

/// A claim that gets no slot within this time is released, so that no send uses an outdated decision.
const FRESH_FOR: Duration = Duration::from_millis(250);
/// A lane claims this much extra work, so that slots are not idle during each commit.
const CLAIMED_AHEAD: Duration = Duration::from_millis(150);
/// Limits how many deliveries have an unknown outcome after a crash.
const MOST_CLAIMS_PER_SLOT: u32 = 16;

pub(super) struct SendJob {
    pub id: DeliveryId,
    pub message_id: String,
    pub token: i64,
    pub lease_until: Time,
    pub claimed_at: Instant,
    pub provider: Arc<Provider>,
    pub kind: JobKind,
    /// The round in which this provider first refused the delivery, if any.
    pub refused_in: Option<Round>,
    pub catalogue: Catalogue,
    pub event: Arc<PinnedEvent>,
    pub target: Target,
    pub envelope: Envelope,
    pub digest: Option<Digest>,
    pub extras: Extras,
}

#[derive(Clone, Copy)]
pub(super) enum JobKind {
    Send(Permit),
    /// A status query: did the vendor accept the send that began at `sent_at`?
    Ask {
        sent_at: Time,
    },
}

impl JobKind {
    pub fn taken_at(self) -> Option<Time> {
        if let Self::Send(permit) = self { Some(permit.taken_at) } else { None }
    }
}

pub(super) struct SendResult {
    job: SendJob,
    pub ending: Ending,
}

pub(super) enum Ending {
    /// The claim was released without calling the vendor.
    Released,
    Unrenderable(RenderError),
    Attempted(Attempt),
    StatusReply {
        at: Time,
        answer: StatusReply,
    },
}

pub(super) struct Attempt {
    pub at: Time,
    pub took: Duration,
    pub reply: Reply,
    pub shortened: bool,
}

impl std::ops::Deref for SendResult {
    type Target = SendJob;

    fn deref(&self) -> &SendJob {
        &self.job
    }
}

impl SendResult {
    pub fn reply(&self) -> Option<&Reply> {
        if let Ending::Attempted(attempt) = &self.ending { Some(&attempt.reply) } else { None }
    }

    /// Returns how many deliveries to claim for each slot, if other sends are as fast as this send.
    pub fn claims_per_slot(&self) -> u32 {
        match &self.ending {
            Ending::Attempted(Attempt { took, reply, .. }) if reply.outcome == Outcome::Sent => {
                1 + (CLAIMED_AHEAD.div_duration_f32(*took) as u32).min(MOST_CLAIMS_PER_SLOT - 1)
            }
            _ => 1,
        }
    }
}

impl SendJob {
    pub async fn run(self, engine: Engine) -> SendResult {
        let ending = match self.kind {
            JobKind::Send(_) => AssertUnwindSafe(self.send(&engine)).catch_unwind().await.unwrap_or_else(|_| {
                let reply = Reply::failed(Outcome::Unknown, Phrase::new("problem-internal"));
                Ending::Attempted(Attempt { at: engine.now(), took: Duration::ZERO, reply, shortened: false })
            }),
            JobKind::Ask { sent_at } => {
                let at = engine.now();
                let answer = AssertUnwindSafe(self.ask(&engine, sent_at)).catch_unwind().await;
                Ending::StatusReply { at, answer: answer.ok().flatten().unwrap_or(StatusReply::NothingYet) }
            }
        };
        SendResult { ending, job: self }
    }

    /// Returns the situation at the time of the claim.
    pub fn situation(&self) -> Situation<'_> {
        Situation::new(&self.catalogue, &self.event, &self.target).with_envelope(&self.envelope)
    }

    /// What the message counts as for billing, and its number of parts.
    pub fn usage(&self) -> (UsageKey, u32) {
        let situation = self.situation();
        let sms = (self.id.channel == Channel::Sms).then(|| situation.render(Channel::Sms).ok()).flatten();
        (situation.organisation.usage_of(&self.provider), sms.map_or(0, |sms| self.provider.parts_of(&sms.message)))
    }

    /// Links the files if the provider takes none of that size, or if it refuses the mail as too large.
    async fn send(&self, engine: &Engine) -> Ending {
        let Extras { files, .. } = &self.extras;
        if self.id.channel == Channel::Email && files.len() < self.situation().files().count() {
            return file_is_gone();
        }
        let attaches = !files.is_empty()
            && files.iter().map(|file| file.size).sum::<u64>() <= self.provider.adapter.most_attached_bytes() as u64;
        match self.send_once(engine, attaches, self.claimed_at + FRESH_FOR).await {
            Ending::Attempted(Attempt { reply, .. }) if attaches && reply.is_too_large => {
                Box::pin(self.send_once(engine, false, Instant::now() + self.provider.timeout().duration())).await
            }
            ending => ending,
        }
    }

    async fn send_once(&self, engine: &Engine, attaches: bool, fresh_until: Instant) -> Ending {
        let unsubscribe_url = self.unsubscribe_link(engine);
        let token = item_link::token(&engine.vault, self.id, &self.event.row, &self.envelope.address);
        let item_url = engine.link(&format!("/m/{token}"));
        let (attached, linked) = self.extras.files.split_at(if attaches { self.extras.files.len() } else { 0 });
        let links =
            Vec::from_iter(linked.iter().map(|file| (file.name.clone(), format!("{item_url}/files/{}", file.id))));
        let situation = self
            .situation()
            .with_unsubscribe_url(unsubscribe_url.as_deref())
            .with_item_url(&item_url)
            .with_linked_files(&links);
        let digest = self.digest.as_ref().map(|digest| situation.render_digest(&digest.entries));
        let rendered = match digest.map_or_else(|| situation.render(self.id.channel), Ok) {
            Ok(rendered) => rendered,
            Err(error) => return Ending::Unrenderable(error),
        };
        // A free slot is acquired even after the deadline.
        let Ok(_slot) = tokio::time::timeout_at(fresh_until.into(), self.provider.slots.acquire()).await else {
            return Ending::Released;
        };
        // Only a send that has a slot holds its files in memory.
        let mut attachments = Vec::new();
        for file in attached {
            match Box::pin(engine.attachment(file)).await {
                Ok(attachment) => attachments.push(attachment),
                Err(problem) => return if is_permanent_error(&problem) { file_is_gone() } else { Ending::Released },
            }
        }
        let (at, began) = (engine.now(), Instant::now());
        if at >= self.lease_until.min(situation.expires_at().unwrap_or(Time::NEVER)) {
            return Ending::Released;
        }
        let (receipt_url, invitation) = (
            self.provider.callback_url(&engine.config, &self.catalogue),
            calendar::invitation(&engine.vault, &situation),
        );
        let outgoing = Outgoing {
            receipt_url: receipt_url.as_deref(),
            unsubscribe_url: unsubscribe_url.as_deref(),
            item_url: Some(&item_url),
            keypad_token: situation.asks().then_some(&token),
            attachments: &attachments,
            invitation: invitation.as_ref(),
            ..self.outgoing(&rendered.message, &self.message_id, at)
        };
        let mut reply = self.provider.adapter.send(&outgoing).await;
        if let Some(error) = &mut reply.error {
            error.hide(&token);
            self.hide_secrets(error);
        }
        Ending::Attempted(Attempt { at, took: began.elapsed(), reply, shortened: rendered.shortened })
    }

    fn unsubscribe_link(&self, engine: &Engine) -> Option<String> {
        if self.id.channel != Channel::Email || self.event.scenario.mandatory {
            return None;
        }
        let categories = match &self.digest {
            Some(digest) => digest.categories.iter().copied().collect(),
            None => vec![self.situation().category()],
        };
        Some(make_unsubscribe_url(
            &engine.vault,
            &engine.config,
            self.event.row.organisation,
            &self.target,
            &self.envelope.address,
            categories,
        ))
    }

    /// A vendor's error may quote the message, and staff can read that error.
    fn hide_secrets(&self, error: &mut Phrase) {
        let personal = self.target.personal.as_ref().map(|personal| &personal.given);
        for variable in self.event.template.source().variables.iter().filter(|variable| variable.secret) {
            for value in personal.into_iter().chain([&self.event.given]).filter_map(|given| given.get(&variable.name)) {
                let secret = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                // The adapter may have partly masked a long secret, as if it were a phone number.
                [mask::text(&secret), secret].iter().filter(|text| !text.is_empty()).for_each(|text| error.hide(text));
            }
        }
    }

    async fn ask(&self, engine: &Engine, sent_at: Time) -> Option<StatusReply> {
        let rendered = self.situation().render(self.id.channel).ok()?;
        self.provider.adapter.ask(&self.outgoing(&rendered.message, &self.message_id, engine.now()), sent_at).await.ok()
    }

    fn outgoing<'a>(&'a self, message: &'a Message, message_id: &'a str, now: Time) -> Outgoing<'a> {
        Outgoing {
            name: self.envelope.name.as_deref(),
            lookup: self.target.lookup(self.id.channel),
            locale: Some(self.situation().locale_on(self.id.channel)),
            is_urgent: self.event.scenario.priority == Priority::Urgent,
            unread: self.extras.unread,
            sender: self.situation().sender(&self.provider),
            expires_at: self.situation().expires_at(),
            ..Outgoing::new(&self.envelope.address, message, message_id, now)
        }
    }
}

/// The id is the same for every attempt, so that duplicates can be recognised. A requested resend of a message that
/// was already sent gets a new id. Otherwise WeChat and mailboxes would drop it as a duplicate.
pub(super) fn message_id_of(vault: &Vault, row: &QueueRow, event: &PinnedEvent) -> String {
    // Includes the event's time, because a restored database may reuse ids.
    let name = format!("{} {} {}", row.id, event.row.created_at.millis(), row.resend.unwrap_or(0));
    let name =
        row.progress.iter().filter_map(|progress| progress.0.current()).fold(name, |name, address| name + address);
    hex::encode(vault.hash(Purpose::MessageId, &name))
}

/// A mail is never sent without a file that it should have.
fn file_is_gone() -> Ending {
    Ending::Unrenderable(RenderError {
        pointer: "/attachments".to_owned(),
        position: None,
        detail: Phrase::new("render-file-gone"),
    })
}
