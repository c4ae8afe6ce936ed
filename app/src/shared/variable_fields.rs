//! A form's fields for a template's variables.

use domain::Object;
use domain::template::{Variable, VariableType, example};
use domain::view::announcement::Announceable;
use serde_json::Value;

use crate::prelude::*;
use crate::shared::descriptions::shown_name;

staff_fn! {
    #[at = "announceable"]
    pub async fn list_announceable(engine, caller) -> Vec<Announceable> {
        engine.announceable(caller)
    }
}

pub fn scenario_choices(scenarios: &[Announceable]) -> Vec<Choice> {
    scenarios
        .iter()
        .map(|one| Choice { value: one.code.to_string(), label: shown_name(&one.code, &one.name) })
        .collect()
}

pub fn read_variables(variables: &[Variable], fields: &Fields) -> Object {
    let given = variables.iter().map(|variable| (variable.name.clone(), value_of(variable, fields)));
    given.filter(|(_, value)| !value.is_null()).collect()
}

pub fn variable_field(given: Option<&Value>, variable: Variable) -> AnyView {
    let (label, Variable { name, r#type, required, example, .. }) = (variable.label(&language().into()), variable);
    let (sample, value) =
        (example::write(r#type, &example), given.map(|given| example::write(r#type, given)).unwrap_or_default());
    let label = if required { label } else { t!("announcement-optional", name = label) };
    // A variable has one example, and English words do not help on a Chinese screen.
    let is_foreign = language() != domain::Language::English && r#type == VariableType::Text && sample.is_ascii();
    let hint = if is_foreign { String::new() } else { t!("announcement-example", example = sample) };
    let name = format!("variables/{name}");
    match r#type {
        VariableType::Boolean => view! { <Checkbox name label checked=value == "true" /> }.into_any(),
        VariableType::Datetime => view! { <TextField name label kind="datetime-local" value=given.map(|_| to_input(&value)).unwrap_or_default() /> }.into_any(),
        VariableType::List => view! { <TextArea name label value hint=t!("editor-list-example") /> }.into_any(),
        VariableType::Object => view! { <TextArea name label value hint=t!("editor-object-example") /> }.into_any(),
        // Variables declare no length, so a long example is the only sign that the text may need several lines.
        VariableType::Text if sample.chars().count() > 40 => view! { <TextArea name label value hint /> }.into_any(),
        VariableType::Text | VariableType::Number | VariableType::Url => {
            view! { <TextField name label value hint /> }.into_any()
        }
    }
}

fn value_of(variable: &Variable, fields: &Fields) -> Value {
    let name = format!("variables/{}", variable.name);
    match variable.r#type {
        VariableType::Boolean => fields.checked(&name).into(),
        VariableType::Datetime => example::read(variable.r#type, &from_input(&fields.text(&name))),
        kind => example::read(kind, fields.text(&name).trim()),
    }
}
