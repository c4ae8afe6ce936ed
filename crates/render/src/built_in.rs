//! The scenarios that Belfry ships with, embedded from `templates/`.

use domain::scenario::Scenario;
use domain::template::TemplateSource;
use domain::{Code, Loose, Parse};

pub const DEADLINE_MOVED: &str = "deadline.moved";
pub const DEADLINE_OVERDUE: &str = "deadline.overdue";
pub const EMERGENCY: &str = "system.emergency";
pub const DEADLINE_CANCELLED: &str = "deadline.cancelled";

#[derive(Clone, Debug)]
pub struct BuiltIn {
    /// The code of both the template and the scenario.
    pub code: Code,
    pub template: TemplateSource,
    pub scenario: Scenario,
}

macro_rules! embed {
    ($($code:literal,)*) => {
        vec![$(BuiltIn {
            code: $code.parse().expect("a built-in code is valid"),
            template: read(include_str!(concat!("../../../templates/templates/", $code, ".json"))),
            scenario: read(include_str!(concat!("../../../templates/scenarios/", $code, ".json"))),
        }),*]
    };
}

pub fn built_in() -> Vec<BuiltIn> {
    embed![
        "course.published",
        "exam.reminder",
        "certificate.issued",
        "training.due",
        "assignment.due",
        "calendar.event",
        "course.announcement",
        "grade.released",
        "system.announcement",
        "system.emergency",
        "school.absence",
        "school.closure",
        "school.consent",
        "account.verification_code",
    ]
}

/// Templates for a moved, cancelled or overdue deadline. They have no scenario: they use the deadline's scenario's channels.
pub fn built_in_notices() -> Vec<(Code, TemplateSource)> {
    let files = [
        (DEADLINE_MOVED, include_str!("../../../templates/templates/deadline.moved.json")),
        (DEADLINE_CANCELLED, include_str!("../../../templates/templates/deadline.cancelled.json")),
        (DEADLINE_OVERDUE, include_str!("../../../templates/templates/deadline.overdue.json")),
    ];
    files.map(|(code, file)| (code.parse().expect("a built-in code is valid"), read(file))).into()
}

fn read<T: Parse>(file: &str) -> T {
    let json = serde_json::from_str(file).expect("a built-in file is JSON");
    Loose::parse(json).checked().expect("a built-in file has the API's shape")
}
