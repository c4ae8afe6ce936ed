//! What an administrator does in the source, to get its address and token.

use domain::view::connector::{CANVAS_PERMISSIONS, MOODLE_CAPABILITIES, MOODLE_FUNCTIONS};
use domain::wire::connector::ConnectorKind;

use crate::prelude::*;

pub fn steps(kind: ConnectorKind) -> AnyView {
    let steps = match kind {
        ConnectorKind::Moodle => vec![
            (t!("connections-moodle-1"), ""),
            (t!("connections-moodle-2"), MOODLE_CAPABILITIES),
            (t!("connections-moodle-3"), ""),
            (t!("connections-moodle-4"), MOODLE_FUNCTIONS),
            (t!("connections-moodle-5"), ""),
            (t!("connections-moodle-6"), "moodle/course:ignoreavailabilityrestrictions"),
        ],
        ConnectorKind::Canvas => vec![
            (t!("connections-canvas-1"), CANVAS_PERMISSIONS),
            (t!("connections-canvas-2"), ""),
            (t!("connections-canvas-3"), ""),
        ],
        ConnectorKind::Oneroster => vec![(t!("connections-oneroster-1"), ""), (t!("connections-oneroster-2"), "")],
        ConnectorKind::Icalendar => vec![(t!("connections-icalendar-1"), ""), (t!("connections-icalendar-2"), "")],
    };
    let step = |(text, names): (String, &'static str)| {
        let names = names.split_terminator(", ").map(|name| view! { <code>{name}</code> });
        view! { <li><p>{text}</p>{names.collect_view()}</li> }
    };
    view! { <Card title=t!("connections-steps")><ol class="source-steps">{steps.into_iter().map(step).collect_view()}</ol></Card> }.into_any()
}
