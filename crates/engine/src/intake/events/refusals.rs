//! Records refused events, for administrators' alerts and for explaining to a learner why a message is missing.

use domain::alert::Cause;
use domain::{Fault, Phrase, Problem, ProblemCode, mask};

use crate::{Engine, Incident, RefusalContext, UNKNOWN};

/// Returns the errors in a form that staff may read. The renderer's own text is hidden, since it may quote a variable.
pub(crate) fn causes(problem: &Problem) -> impl Iterator<Item = Phrase> {
    let cause = |Fault { pointer, detail }: &Fault| {
        let detail = match detail.args.contains_key("cause") {
            true => detail.clone().with("cause", mask::HIDDEN),
            false => detail.clone(),
        };
        let pointer: String = pointer.chars().take(domain::limits::NAME_CHARS).collect();
        Phrase::new("alert-fault").with("pointer", pointer).nest("fault", detail)
    };
    // An unknown scenario explains the other errors, so it comes first.
    let of_scenario = |wanted| problem.faults.iter().filter(move |fault| (fault.pointer == "/scenario") == wanted);
    of_scenario(true)
        .chain(of_scenario(false))
        .map(cause)
        .chain(problem.faults.is_empty().then(|| problem.detail.clone()))
}

impl Engine {
    pub(crate) fn note_refusal(&self, mut about: RefusalContext, problem: &Problem) {
        // A misspelt group could have been any group, so the audience is unknown.
        if problem.faults.iter().any(|fault| fault.pointer.starts_with("/groups")) {
            about.audiences.push(UNKNOWN.to_owned());
        }
        let (detail, now) = (causes(problem).next().expect("a problem has a fault or a detail"), self.now());
        // Unknown scenario names are dropped, so that callers cannot create an unlimited number of alerts.
        let scenario = self.catalogue().scenarios.contains_key(&about.scenario).then(|| about.scenario.clone());
        self.journal(|entries| {
            entries.refusals.add(self.organisation_id(), about, detail.clone(), now);
            // Only errors that the caller must fix raise an alert. A rejection by a cap is intended.
            if matches!(problem.code, ProblemCode::ValidationFailed | ProblemCode::IdempotencyKeyReused) {
                entries.incidents.add(&Incident {
                    organisation: self.organisation_id(),
                    cause: Cause::EventsRefused { scenario },
                    detail,
                });
            }
        });
    }
}
