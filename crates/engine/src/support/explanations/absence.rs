//! Explains why a learner has no task, or no later task, from refused requests, audiences and deadlines.

use domain::history::Verdict;
use domain::phrase::Argument;
use domain::wire::history::Task;
use domain::{EventId, Phrase, Time};
use i18n::Label;
use store::Reader;
use store::deadlines::DeadlineRow;
use store::deadlines::exceptions::{self, ExceptionRow};
use store::events::EventRow;
use store::expansions::{AudienceSpec, ExpansionRow};
use store::history::objects::{self, Broadcast, Object};
use store::refusals::RefusalRow;

use super::topics::{Learner, Subject};
use super::{BROADCASTS_LOOKED_AT, Finding};
use crate::people::{Recipient, Wording, group_name, name_of};
use crate::{Purpose, Result, Vault};

pub(super) struct Circumstances<'a> {
    learner: &'a Learner,
    subject: &'a Subject,
    recipient: Option<&'a Recipient>,
    wording: &'a Wording,
    refusal: Option<Refusal>,
    known: Known,
}

struct Refusal {
    at: Time,
    named: bool,
    /// True if the request was for this learner. False if its audience is unknown.
    was_meant: bool,
    cause: Phrase,
}

/// The stored facts about the subject.
#[derive(Default)]
struct Known {
    last_posted: Option<Time>,
    /// When a request about the subject was last refused, for any audience.
    last_refused: Option<Time>,
    broadcasts: Vec<Broadcast>,
    expansions: Vec<ExpansionRow>,
    deadline: Option<(DeadlineRow, ExceptionRow)>,
    /// The time of the latest duplicate event, which named the learner but created no task.
    repeated_at: Option<Time>,
}

pub(super) struct Refused {
    pub sentence: Phrase,
    pub next_step: Phrase,
    pub was_meant: bool,
}

impl Known {
    async fn of_event(db: &mut Reader, event: EventId) -> Result<Self> {
        Ok(Self {
            last_posted: store::events::find(db, &[event]).await?.pop().map(|event| event.created_at),
            broadcasts: Vec::from_iter(objects::broadcast(db, event).await?),
            expansions: store::expansions::of_events(db, &[event]).await?,
            ..Self::default()
        })
    }

    async fn of_object(
        db: &mut Reader,
        recipient: &Recipient,
        repeats: &[EventRow],
        object: Object<'_>,
    ) -> Result<Self> {
        let broadcasts = objects::broadcasts(db, object, BROADCASTS_LOOKED_AT).await?;
        let events: Vec<_> = broadcasts.iter().map(|broadcast| broadcast.event).collect();
        let deadline = store::deadlines::find(db, object).await?;
        let wanted = deadline.as_ref().map(|deadline| (deadline.id, recipient.id));
        let exception = exceptions::find(db, wanted.as_slice()).await?.pop().unwrap_or_default();
        let repeats = repeats.iter().filter(|event| event.biz_type.as_ref().zip(event.biz_id.as_ref()) == Some(object));
        Ok(Self {
            repeated_at: repeats.map(|event| event.created_at).max(),
            last_posted: objects::last_posted(db, object).await?,
            last_refused: store::refusals::latest_about(db, object).await?.map(|row| row.at),
            expansions: store::expansions::of_events(db, &events).await?,
            broadcasts,
            deadline: deadline.map(|deadline| (deadline, exception)),
        })
    }
}

impl<'a> Circumstances<'a> {
    pub async fn of(vault: &Vault, db: &mut Reader, learner: &'a Learner, subject: &'a Subject) -> Result<Self> {
        let (recipient, wording) = (learner.recipient.as_ref(), &learner.wording);
        let known = match (recipient, subject) {
            (Some(recipient), Subject::Object(biz_type, biz_id)) => {
                Known::of_object(db, recipient, &learner.repeats, (biz_type, biz_id)).await?
            }
            (Some(_), Subject::Event(event)) => Known::of_event(db, *event).await?,
            _ => Known::default(),
        };
        let refusals = match subject {
            Subject::Object(biz_type, biz_id) => store::refusals::about(db, (biz_type, biz_id), &learner.id).await?,
            Subject::Refusal(_) => learner.refusals(db).await?,
            Subject::Event(_) | Subject::Nothing => Vec::new(),
        };
        let was_meant = |row: &RefusalRow| match &known.deadline {
            _ if row.named || row.audience.is_some() => Some(learner.was_meant_by(row)),
            Some((deadline, _)) => Some(learner.is_in(&deadline.audience_spec.0, row.at)),
            None => None,
        };
        let refusals = || refusals.iter().filter(|row| Subject::of_refusal(row) == *subject);
        let row = refusals().find(|row| was_meant(row) == Some(true));
        let refusal = match row.or_else(|| refusals().find(|row| was_meant(row).is_none())) {
            Some(row) => Some(Refusal {
                at: row.at,
                named: row.named,
                was_meant: was_meant(row).is_some(),
                cause: vault.unseal(Purpose::Refusal, &row.sealed_cause)?,
            }),
            None => None,
        };
        Ok(Self { learner, subject, recipient, wording, refusal, known })
    }

    /// Returns extra sentences about duplicates, the learner's own deadline and the next message.
    pub fn besides(&self, task: &Task, next_task_at: Option<Time>) -> Vec<Phrase> {
        let repeats = self.known.broadcasts.iter().filter(|one| one.event > task.event && one.duplicates > 0);
        let repeats = repeats.filter(|one| self.is_in(&one.audience_spec.0, one.send_at)).map(|one| one.created_at);
        let repeated_at = repeats.chain(self.known.repeated_at).max();
        let next = [next_task_at, self.pending_broadcast_at(), self.next_reminder()].into_iter().flatten().min();
        let sentences = [
            repeated_at.map(|at| self.at(Phrase::new("explain-repeated"), at)),
            self.own_deadline(),
            next.map(|at| self.at(Phrase::new("explain-next"), at.max(self.wording.now))),
        ];
        sentences.into_iter().flatten().collect()
    }

    pub fn refused_since(&self, since: Time) -> Option<Refused> {
        let &Refusal { at, named, was_meant, ref cause } =
            self.refusal.as_ref().filter(|refusal| refusal.at > since)?;
        // An event that was accepted later is assumed to be the corrected request.
        let is_for_them = |one: &Broadcast| one.created_at >= at && self.is_in(&one.audience_spec.0, at);
        let was_corrected = match was_meant {
            true if named => self.known.repeated_at.is_some_and(|repeated| repeated > at),
            true => self.known.broadcasts.iter().any(is_for_them),
            false => self.known.last_posted.is_some_and(|posted| posted >= at),
        } || self.known.deadline.as_ref().is_some_and(|(deadline, _)| deadline.updated_at > at);
        let sentence =
            if was_meant { Phrase::new("explain-refused") } else { Phrase::new("explain-refused-for-unknown") };
        (!was_corrected).then(|| Refused {
            sentence: self.at(sentence, at),
            next_step: self.after_refusal(cause),
            was_meant,
        })
    }

    /// Returns the next step. A refusal by a cap is intended, so developers have nothing to fix.
    fn after_refusal(&self, cause: &Phrase) -> Phrase {
        match cause.args.get("until").filter(|_| cause.code == "problem-over-cap") {
            Some(Argument::Text(until)) if let Ok(until) = until.parse() => {
                self.at(Phrase::new("step-over-cap"), until)
            }
            _ => Phrase::new("step-refused").nest("cause", cause.clone()),
        }
    }

    /// `had_tasks` distinguishes an erased learner, whose tasks remain, from an unknown learner.
    pub fn without_a_task(&self, had_tasks: bool) -> Finding {
        let refused = self.refused_since(Time::default());
        let refused = refused.map(|refused| Finding::new(Verdict::EventRefused, refused.sentence, refused.next_step));
        if self.recipient.is_none() {
            let named = self.refusal.as_ref().is_some_and(|refusal| refusal.named);
            let (unknown, step) = match had_tasks {
                true => (Phrase::new("explain-erased"), Phrase::new("step-erased")),
                false => (Phrase::new("explain-unknown-recipient"), Phrase::new("step-check-id")),
            };
            let unknown = Finding::new(Verdict::UnknownRecipient, unknown.with("id", &self.learner.id), step);
            return refused.filter(|_| named).unwrap_or(unknown);
        }
        self.still_to_come().or(refused).or_else(|| self.cancelled()).unwrap_or_else(|| self.left_out())
    }

    fn still_to_come(&self) -> Option<Finding> {
        let sentence = match (self.pending_broadcast_at(), self.next_reminder()) {
            (_, Some(at)) => self.at(Phrase::new("explain-first-reminder"), at),
            (Some(at), None) if at > self.wording.now => self.at(Phrase::new("explain-scheduled"), at),
            (Some(_), None) => Phrase::new("explain-expanding"),
            (None, None) => return None,
        };
        let sentences = self.own_deadline().into_iter().chain([sentence]).collect();
        Some(Finding { verdict: Verdict::Waiting, sentences, next_step: None })
    }

    fn cancelled(&self) -> Option<Finding> {
        let was_meant =
            |one: &Broadcast| one.cancelled && self.is_in(&one.audience_spec.0, one.send_at.min(self.wording.now));
        let sentence = match &self.known.deadline {
            Some((deadline, _)) if deadline.cancelled && self.is_in(&deadline.audience_spec.0, deadline.updated_at) => {
                self.at(Phrase::new("explain-deadline-cancelled"), deadline.updated_at)
            }
            None if self.known.broadcasts.iter().any(was_meant) => Phrase::new("explain-cancelled-first"),
            _ => return None,
        };
        Some(Finding { verdict: Verdict::NotReached, sentences: vec![sentence], next_step: None })
    }

    fn left_out(&self) -> Finding {
        let Known { last_posted, broadcasts, deadline, .. } = &self.known;
        let Some(object) = self.subject.object().map(name_of).or(self.subject.event().map(|event| format!("#{event}")))
        else {
            return Finding::new(Verdict::NoEvent, Phrase::new("explain-nothing-ever"), Phrase::new("step-ask-why"));
        };
        if last_posted.is_none() && deadline.is_none() {
            if let Some(at) = self.known.last_refused {
                let sentence = self.at(Phrase::new("explain-refused-for-others"), at).with("object", object);
                return Finding::new(Verdict::NotInAudience, sentence, Phrase::new("step-post-again"));
            }
            let sentence = Phrase::new("explain-no-event").with("object", object);
            return Finding::new(Verdict::NoEvent, sentence, Phrase::new("step-no-event"));
        }
        if let Some((sentence, (deadline, own))) = self.own_deadline().zip(deadline.as_ref())
            && (own.done || own.effective(deadline, deadline.at).is_none())
        {
            let step = match deadline.hand_ins.connector {
                Some(_) => Phrase::new("step-change-at-source"),
                None if own.done => Phrase::new("step-done"),
                None => Phrase::new("step-give-a-time"),
            };
            return Finding::new(Verdict::NotInAudience, sentence, step);
        }
        let sentence = broadcasts.iter().find_map(|broadcast| self.in_audience_at_another_time(broadcast));
        let sentence = sentence.unwrap_or_else(|| Phrase::new("explain-not-in-audience").with("object", object));
        Finding::new(Verdict::NotInAudience, sentence, Phrase::new("step-post-again"))
    }

    /// Returns a sentence if the learner was in the broadcast's audience only before or after it was sent.
    fn in_audience_at_another_time(&self, Broadcast { audience_spec, send_at, .. }: &Broadcast) -> Option<Phrase> {
        let membership =
            self.learner.memberships.iter().rfind(|membership| audience_spec.0.groups.contains(&membership.group));
        let (sentence, at) = match (membership, self.recipient?.created_at) {
            (Some(membership), _) if membership.added_at >= *send_at => {
                (Phrase::new("explain-joined-later").with("group", group_name(membership)), membership.added_at)
            }
            (Some(membership), _) => {
                (Phrase::new("explain-left-before").with("group", group_name(membership)), membership.removed_at?)
            }
            (None, created_at) if audience_spec.0.everyone && created_at >= *send_at => {
                (Phrase::new("explain-added-later"), created_at)
            }
            (None, _) => return None,
        };
        Some(self.at(sentence, at).with("sent", self.wording.when(*send_at)))
    }

    /// Returns the send time of the earliest broadcast that will include the learner but is not yet expanded that far.
    fn pending_broadcast_at(&self) -> Option<Time> {
        let id = self.recipient?.id;
        let comes = |one: &&ExpansionRow| {
            // The audience of a deadline's event comes from the deadline, so `next_reminder` handles it.
            one.deadline.is_none()
                && one.has_yet_to_reach(id)
                && !one.passed_over.0.contains(&id)
                && self.is_in(&one.audience_spec.0, self.wording.now)
        };
        let coming: Vec<_> = self.known.expansions.iter().filter(comes).map(|one| one.event).collect();
        let coming = self.known.broadcasts.iter().filter(|one| !one.cancelled && coming.contains(&one.event));
        coming.map(|one| one.send_at).min()
    }

    fn deadline_in_force(&self) -> Option<&(DeadlineRow, ExceptionRow)> {
        let theirs = |(deadline, _): &&(DeadlineRow, _)| {
            !deadline.cancelled && self.is_in(&deadline.audience_spec.0, self.wording.now)
        };
        self.known.deadline.as_ref().filter(theirs)
    }

    fn next_reminder(&self) -> Option<Time> {
        let (deadline, own) = self.deadline_in_force().filter(|(_, own)| !own.done)?;
        let (now, id) = (self.wording.now, self.recipient?.id);
        let (current, next) = deadline.schedule().current_and_next(own.effective(deadline, deadline.at)?, now);
        let being_made = [deadline.remind_at, own.remind_at].into_iter().flatten().any(|at| at <= now)
            || self.known.expansions.iter().any(|one| one.deadline.is_some() && one.has_yet_to_reach(id));
        current.filter(|_| being_made).map(|_| now).or(next)
    }

    fn own_deadline(&self) -> Option<Phrase> {
        let (deadline, own) = self.deadline_in_force()?;
        Some(match (own.effective(deadline, deadline.at), own.handed_in_on.filter(|_| own.done)) {
            (_, Some(source)) => match own.handed_in_at {
                Some(at) => self.at(Phrase::new("explain-handed-in"), at).nest("source", source.label()),
                None => self.at(Phrase::new("explain-done-at-source"), own.updated_at).nest("source", source.label()),
            },
            _ if own.done => self.at(Phrase::new("explain-done"), own.updated_at),
            (None, _) => Phrase::new("explain-no-time"),
            (Some(at), _) if at == deadline.at => return None,
            (Some(at), _) if own.at == Some(at) => self.at(Phrase::new("explain-extension"), at),
            (Some(at), _) => self.at(Phrase::new("explain-own-time"), at),
        })
    }

    fn is_in(&self, audience_spec: &AudienceSpec, at: Time) -> bool {
        self.learner.is_in(audience_spec, at)
    }

    fn at(&self, sentence: Phrase, time: Time) -> Phrase {
        sentence.with("when", self.wording.when(time))
    }
}
