//! Scenarios: which template a service's event uses, and how it reaches learners.

mod channels;
mod controls;
mod draft;
mod editor;
mod history;
mod limits;
mod list;
mod scenario;
mod sentences;
mod template_choice;

use domain::wire::scenario::ScenarioRevision;
pub use list::list;
pub use scenario::{new_scenario, scenario};

use crate::shared::descriptions::shown_name;

fn title(revision: &ScenarioRevision) -> String {
    shown_name(&revision.code, revision.scenario.name.as_deref().unwrap_or(&revision.code))
}
