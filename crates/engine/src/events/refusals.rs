//! Remembers refused events: for the alert that tells an administrator, and for the explanation that tells a learner.

use std::collections::BTreeMap;
use std::sync::Arc;

use domain::alert::Cause;
use domain::id::{Code, PlatformId};
use domain::request::Fault;
use domain::wire::event::Addressee;
use domain::{Phrase, Problem, ProblemCode, Time, mask};
use store::Sealed;
use store::deadlines::DeadlineRow;
use store::refusals::Subject;

use crate::Engine;
use crate::alerts::Trouble;
use crate::vault::{Purpose, Vault};

/// In one second. Past it a refusal is remembered for its business object alone, and past twice it not at all.
const MOST_SUBJECTS: usize = 2_000;

#[derive(Default)]
pub(crate) struct Refusals(BTreeMap<Subject, (Time, Arc<Phrase>)>);

/// Whom and what a request is about, as far as it can be read.
pub(crate) struct About {
    scenario: Code,
    object: Option<(PlatformId, PlatformId)>,
    /// An empty id stands for a group or everyone.
    recipients: Vec<PlatformId>,
}

impl About {
    /// For an event that Belfry makes itself.
    pub fn of_deadline(deadline: &DeadlineRow) -> Self {
        Self::new(&deadline.scenario, Some(deadline.business_object()), &[], true)
    }

    pub fn new(scenario: &Code, object: Option<(&PlatformId, &PlatformId)>, named: &[Addressee], crowd: bool) -> Self {
        let id = |addressee: &Addressee| match addressee {
            Addressee::Id(id) => Some(id.clone()),
            Addressee::Described(described) => described.id.clone(),
        };
        let object = object.filter(|(biz_type, biz_id)| !biz_type.is_empty() && !biz_id.is_empty());
        Self {
            scenario: scenario.clone(),
            object: object.map(|(biz_type, biz_id)| (biz_type.clone(), biz_id.clone())),
            recipients: named
                .iter()
                .filter_map(id)
                .chain((crowd || named.is_empty()).then(PlatformId::default))
                .collect(),
        }
    }
}

impl Refusals {
    fn add(&mut self, about: About, cause: Arc<Phrase>, now: Time) {
        let (biz_type, biz_id) = about.object.unwrap_or_default();
        for recipient in about.recipients {
            let recipient = if self.0.len() < MOST_SUBJECTS { recipient } else { PlatformId::default() };
            if self.0.len() < 2 * MOST_SUBJECTS && !(recipient.is_empty() && biz_id.is_empty()) {
                let subject = Subject { biz_id: biz_id.clone(), biz_type: biz_type.clone(), recipient };
                self.0.insert(subject, (now, cause.clone()));
            }
        }
    }

    pub fn sealed(&self, vault: &Vault) -> Vec<(&Subject, Time, Sealed)> {
        self.0.iter().map(|(subject, (at, cause))| (subject, *at, vault.seal(Purpose::Refusal, &**cause))).collect()
    }
}

/// What was wrong, fit for staff to read. The renderer's own words are left out, since they may quote a variable.
pub(crate) fn causes(problem: &Problem) -> impl Iterator<Item = Phrase> {
    let cause = |Fault { pointer, detail }: &Fault| {
        let detail = match detail.args.contains_key("cause") {
            true => detail.clone().with("cause", mask::HIDDEN),
            false => detail.clone(),
        };
        let pointer: String = pointer.chars().take(domain::limits::NAME_CHARS).collect();
        Phrase::new("alert-fault").with("pointer", pointer).nest("fault", detail)
    };
    // An unknown scenario explains the rest, so it comes first.
    let of_scenario = |wanted| problem.faults.iter().filter(move |fault| (fault.pointer == "/scenario") == wanted);
    of_scenario(true)
        .chain(of_scenario(false))
        .map(cause)
        .chain(problem.faults.is_empty().then(|| problem.detail.clone()))
}

impl Engine {
    pub(crate) fn note_refusal(&self, about: About, problem: &Problem) {
        let (detail, now) = (causes(problem).next().expect("a problem has a fault or a detail"), self.now());
        // Callers cannot make causes without end by making up names.
        let scenario = self.catalogue().scenarios.contains_key(&about.scenario).then(|| about.scenario.clone());
        self.journal(|entries| {
            entries.refusals.add(about, Arc::new(detail.clone()), now);
            // Only what the caller must mend raises an alert: a cap's refusal is the policy at work.
            if matches!(problem.code, ProblemCode::ValidationFailed | ProblemCode::IdempotencyKeyReused) {
                entries.troubles.add(&Trouble { cause: Cause::EventsRefused { scenario }, detail });
            }
        });
    }
}
