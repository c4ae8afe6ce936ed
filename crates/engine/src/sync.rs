//! Connectors. A sync reads a source into a model, compares it with what that source said last time, and applies
//! only the difference. So a change that staff or a learner made stays until the source itself changes.

mod connector;
mod deadlines;
mod groups;
mod hand_ins;
mod links;
mod lti;
mod news;
mod operations;
mod people;
mod plan;
mod review;
mod run;
mod schools;
mod settings;
mod teachers;

pub use lti::LtiLogin;
pub use settings::Expected;
