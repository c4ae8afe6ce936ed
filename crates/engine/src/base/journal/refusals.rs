//! One second of refused events, keyed by audience and business object.

use std::collections::BTreeMap;
use std::sync::Arc;

use domain::wire::event::Addressee;
use domain::{Code, OrganisationId, Phrase, PlatformId, Time};
use store::Sealed;
use store::deadlines::DeadlineRow;
use store::refusals::{EVERYONE, Subject, group_audience};

use crate::{Purpose, Vault};

/// Per second. Above this, a refusal is recorded only under its business object. Above twice this, it is dropped.
const MOST_SUBJECTS: usize = 2_000;

/// The audience recorded for a request whose audience is missing or invalid.
pub(crate) const UNKNOWN: &str = "";

#[derive(Default)]
pub(crate) struct Refusals(BTreeMap<Subject, (Time, Arc<(Code, Phrase)>)>);

impl Refusals {
    pub fn add(&mut self, organisation: OrganisationId, about: RefusalContext, cause: Phrase, now: Time) {
        let (biz_type, biz_id) = about.object.unwrap_or_default();
        let (unknown, cause) =
            (Subject { organisation, biz_type, biz_id, ..Subject::default() }, Arc::new((about.scenario, cause)));
        let named = about.recipients.into_iter().map(|recipient| Subject { recipient, ..unknown.clone() });
        let unnamed = about.audiences.into_iter().map(|audience| Subject { audience, ..unknown.clone() });
        for subject in named.chain(unnamed) {
            let subject = if self.0.len() < MOST_SUBJECTS { subject } else { unknown.clone() };
            if self.0.len() < 2 * MOST_SUBJECTS && subject != (Subject { organisation, ..Subject::default() }) {
                self.0.insert(subject, (now, cause.clone()));
            }
        }
    }

    pub fn sealed(&self, vault: &Vault) -> Vec<(&Subject, Time, &Code, Sealed)> {
        self.0.iter().map(|(subject, (at, why))| (subject, *at, &why.0, vault.seal(Purpose::Refusal, &why.1))).collect()
    }
}

/// A request's scenario, business object and audience, as far as they could be parsed.
pub(crate) struct RefusalContext {
    pub scenario: Code,
    object: Option<(PlatformId, PlatformId)>,
    recipients: Vec<PlatformId>,
    pub audiences: Vec<String>,
}

impl RefusalContext {
    /// For an event that Belfry creates for a deadline. The audience is left out because the deadline stores it.
    pub fn of_deadline(deadline: &DeadlineRow) -> Self {
        Self::new(&deadline.scenario, Some(deadline.business_object()), &[], &[], false)
    }

    pub fn new(
        scenario: &Code,
        object: Option<(&PlatformId, &PlatformId)>,
        named: &[Addressee],
        groups: &[PlatformId],
        everyone: bool,
    ) -> Self {
        let id = |addressee: &Addressee| match addressee {
            Addressee::Id(id) => Some(id.clone()),
            Addressee::Described(described) => described.id.clone(),
        };
        let object = object.filter(|(biz_type, biz_id)| !biz_type.is_empty() && !biz_id.is_empty());
        let mut audiences: Vec<String> = groups.iter().map(group_audience).collect();
        audiences.extend(everyone.then(|| EVERYONE.to_owned()));
        if named.is_empty() && audiences.is_empty() {
            audiences.push(UNKNOWN.to_owned());
        }
        Self {
            scenario: scenario.clone(),
            object: object.map(|(biz_type, biz_id)| (biz_type.clone(), biz_id.clone())),
            recipients: named.iter().filter_map(id).collect(),
            audiences,
        }
    }
}
