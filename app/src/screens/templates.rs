//! Templates and their versions: viewing, editing, reviewing and rolling back.

mod actions;
mod decision;
mod differences;
mod editor;
mod impact;
mod list;
mod place;
mod queue;
mod template;
mod version;
mod wording;

use domain::Code;
use domain::template::VersionStatus;
use domain::wire::template::Template;
pub use editor::{editor, new_template};
pub use list::list;
pub use queue::queue;
pub use template::template;
pub use version::version;

use crate::prelude::*;

impl Toned for VersionStatus {
    fn tone(&self) -> Tone {
        match self {
            Self::Draft | Self::Superseded => Tone::Neutral,
            Self::InReview => Tone::Info,
            Self::Live => Tone::Good,
            Self::Rejected => Tone::Bad,
        }
    }
}

/// A badge that shows whether events can use the template.
fn availability(template: &Template) -> AnyView {
    let (tone, text) = match template.live_version {
        _ if template.disabled => (Tone::Warning, t!("template-disabled")),
        _ if template.inherited => (Tone::Info, t!("organisation-inherited")),
        Some(version) => (Tone::Good, t!("template-live", version = version)),
        None => (Tone::Neutral, t!("template-unapproved")),
    };
    view! { <Badge tone text /> }.into_any()
}

fn scenario_links(codes: &[Code]) -> AnyView {
    let link = |code: &Code| view! { <li><a href=scenario_path(code)>{crate::shared::descriptions::scenario_name(code)}</a></li> };
    view! { <ul class="links">{codes.iter().map(link).collect_view()}</ul> }.into_any()
}
