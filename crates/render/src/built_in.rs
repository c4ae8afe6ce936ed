//! The scenarios that Belfry ships with, embedded from `templates/`.

use domain::id::Code;
use domain::request::{Loose, Parse};
use domain::scenario::Scenario;
use domain::template::TemplateSource;

#[derive(Clone, Debug)]
pub struct BuiltIn {
    /// Of both the template and the scenario.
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
        "system.announcement",
        "account.verification_code",
    ]
}

fn read<T: Parse>(file: &str) -> T {
    let json = serde_json::from_str(file).expect("a built-in file is JSON");
    Loose::parse(json).checked().expect("a built-in file has the API's shape")
}
