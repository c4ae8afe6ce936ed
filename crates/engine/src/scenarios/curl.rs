//! The command that a service's developer starts from.

use domain::Period;
use domain::id::Code;
use domain::scenario::Scenario;
use render::Template;
use serde_json::json;

use crate::Engine;

/// Not an id that a platform would give, so trying the command disturbs no learner.
const RECIPIENT: &str = "test-learner";

impl Engine {
    /// For a POSIX shell, with the key in `BELFRY_KEY`.
    pub(super) fn curl(&self, code: &Code, scenario: &Scenario, template: &Template) -> String {
        let examples = template.examples();
        let mut variables = examples.json().clone();
        // An example that has passed would expire the event at once.
        let passed = |name: &&String| examples.time(name).is_some_and(|time| time <= self.now());
        if let Some(name) = scenario.expires_with.as_ref().filter(passed) {
            variables.insert(name.clone(), json!(self.now() + Period::days(7)));
        }
        let event = json!({"scenario": code, "recipients": [RECIPIENT], "variables": variables});
        let parts = [
            format!("curl {}", quoted(&self.link("/api/v1/events"))),
            r#"-H "Authorization: Bearer $BELFRY_KEY""#.to_owned(),
            "-H 'Content-Type: application/json'".to_owned(),
            format!("-d {}", quoted(&event.to_string())),
        ];
        parts.join(" \\\n  ")
    }
}

/// Between single quotes a shell reads nothing but the next single quote.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
