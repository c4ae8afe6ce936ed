//! Runs a template in minijinja, with limited time and memory, and no access to anything but its variables.

mod clock;
mod concat;
pub mod encoding;
mod errors;
mod precheck;
mod print;
mod scope;
mod uses;

use std::sync::LazyLock;

pub use clock::Clock;
use domain::Phrase;
pub use errors::{Mistake, is_runaway};
use minijinja::{AutoEscape, Environment, Output, State, UndefinedBehavior, Value};
pub use scope::{RECIPIENT_FIELDS, Scope};
pub use uses::{Use, Used};

/// One unit is used per template instruction, or per 64 bytes produced. Enough for a table of 1,000 rows.
const FUEL: u64 = 100_000;
const RECURSION: usize = 50;
const SOURCE_CHARS: usize = 100_000;
/// Enough for the largest set of variables, even if `sandbox::encoding` makes it four times as long.
const OUTPUT_BYTES: usize = 512 * 1024;
pub const FUNCTIONS: &[&str] = &["dict", "range"];
const NAME: &str = "field";
const UNFOLDED: &str = "unfolded";

static SANDBOX: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut sandbox = Environment::new();
    sandbox.set_debug(false);
    sandbox.set_fuel(Some(FUEL));
    sandbox.set_recursion_limit(RECURSION);
    sandbox.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    sandbox.set_auto_escape_callback(|_| AutoEscape::None);
    sandbox.remove_global("debug");
    // With `namespace`, a loop could nest lists so deeply that dropping them overflows the stack.
    sandbox.remove_global("namespace");
    sandbox.remove_filter("pprint");
    sandbox.remove_filter("indent");
    // The output format decides how a value is escaped, so these filters do nothing.
    for name in ["safe", "escape", "e"] {
        sandbox.add_filter(name, |value: Value| value);
    }
    print::add_filters(&mut sandbox);
    sandbox.add_filter(concat::FILTER, concat::filter);
    clock::add_filters(&mut sandbox);
    sandbox
});

/// One field's compiled template.
pub struct Script {
    sandbox: Environment<'static>,
    pub uses: Vec<Use>,
    has_concat: bool,
    /// The name of the template to run.
    runs: &'static str,
}

impl Script {
    /// If `markup` is true, values in the output are [encoded](encoding).
    pub fn compile(source: &str, markup: bool) -> Result<Self, Mistake> {
        if source.chars().nth(SOURCE_CHARS).is_some() {
            return Err(Phrase::new("render-too-long").count("max", SOURCE_CHARS).into());
        }
        precheck::check(source)?;
        let mut sandbox = SANDBOX.clone();
        sandbox.set_formatter(move |out: &mut Output, state: &mut State, value: &Value| {
            // `{{ a if b }}` is undefined when `b` is false. Other undefined values have already caused an error.
            if value.is_undefined() {
                return Ok(());
            }
            let text = print::text(state, value)?;
            Ok(match (markup, value.is_safe()) {
                (true, true) => out.write_str(&encoding::encode_url(&text)),
                (true, false) => out.write_str(&encoding::encode(&text)),
                (false, _) => out.write_str(&text),
            }?)
        });
        let syntax = |error| errors::in_syntax(&error, source);
        sandbox.add_template_owned(NAME, source.to_owned()).map_err(syntax)?;
        let template = sandbox.get_template(NAME).map_err(syntax)?;
        let (uses, unfolded) = (uses::of(&template), concat::unfolded(&template));
        let (has_concat, runs) =
            (unfolded.is_some() || concat::count_in(&template) > 0, if unfolded.is_some() { UNFOLDED } else { NAME });
        if let Some(unfolded) = unfolded {
            sandbox.add_template_owned(UNFOLDED, unfolded).map_err(syntax)?;
        }
        Ok(Self { sandbox, uses, has_concat, runs })
    }

    pub fn source(&self) -> String {
        self.template(NAME).source().to_owned()
    }

    pub fn run(&self, scope: Scope) -> Result<String, Mistake> {
        let (template, scope) = (self.template(self.runs), Value::from_object(scope));
        let output =
            if self.has_concat { concat::render(&self.sandbox, &template, scope) } else { template.render(scope) };
        let output = output.map_err(|error| errors::in_running(&error, template.source()))?;
        if output.len() > OUTPUT_BYTES { Err(errors::runaway().into()) } else { Ok(output) }
    }

    pub fn reads(&self, variable: &str) -> bool {
        self.uses.iter().any(|found| found.name == variable && found.used.is_variable())
    }

    fn template(&self, name: &str) -> minijinja::Template<'_, '_> {
        self.sandbox.get_template(name).expect("it was added when the script was compiled")
    }
}

pub fn has_filter(name: &str) -> bool {
    let called = SANDBOX.empty_state().apply_filter(name, &[]);
    !called.is_err_and(|error| error.kind() == minijinja::ErrorKind::UnknownFilter)
}

pub fn has_test(name: &str) -> bool {
    let called = SANDBOX.empty_state().perform_test(name, &[]);
    !called.is_err_and(|error| error.kind() == minijinja::ErrorKind::UnknownTest)
}
