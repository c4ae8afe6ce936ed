//! A deadline as an entry in one learner's calendar.

use channels::calendar::Entry;
use domain::{Code, Object, PlatformId, Time};
use store::deadlines::DeadlineRowId;
use store::recipients::RecipientRowId;

use super::Situation;
use crate::catalogue::Organisation;
use crate::{Purpose, Vault};

/// Returns the name that learners see for a deadline.
pub(crate) fn deadline_name(organisation: &Organisation, scenario: &Code, otherwise: &str, given: &Object) -> String {
    let named = organisation.template_of(scenario).and_then(|template| template.first_text(given));
    let of_the_scenario = || organisation.scenarios.get(scenario)?.value.name.as_deref();
    named.or_else(of_the_scenario).unwrap_or(otherwise).to_owned()
}

/// The variable `url`, if the scenario's template declares it and it is not secret.
pub(crate) fn link(organisation: &Organisation, scenario: &Code, given: &Object) -> Option<String> {
    organisation.template_of(scenario)?.source().variables.iter().find(|one| one.name == "url" && !one.secret)?;
    given.get("url")?.as_str().map(str::to_owned)
}

/// Each learner has their own, because siblings may have different times.
pub(crate) fn uid(vault: &Vault, deadline: DeadlineRowId, biz_id: &PlatformId, learner: RecipientRowId) -> String {
    format!("{}@belfry", hex::encode(vault.hash(Purpose::Calendar, &format!("{} {} {biz_id}", deadline.0, learner.0))))
}

pub(crate) fn invitation(
    vault: &Vault,
    Situation { organisation, event, target, .. }: &Situation<'_>,
) -> Option<Entry> {
    let (row, (deadline, sequence), biz_id) = (&event.row, event.row.calendar.as_ref()?.0, event.row.biz_id.as_ref()?);
    let own_time = || target.personal.as_ref()?.given.get("at")?.as_str()?.parse::<Time>().ok();
    let child = target.subject.as_ref().map(|one| format!(" · {}", one.name.as_deref().unwrap_or(&one.platform_id)));
    Some(Entry {
        uid: uid(vault, deadline, biz_id, target.learner()?.id),
        sequence,
        stamped_at: row.created_at,
        at: own_time().or(row.deadline_at)?,
        title: deadline_name(organisation, &row.scenario, biz_id, &event.given) + &child.unwrap_or_default(),
        link: link(organisation, &row.scenario, &event.given),
        is_cancelled: *row.template == *render::DEADLINE_CANCELLED,
    })
}
