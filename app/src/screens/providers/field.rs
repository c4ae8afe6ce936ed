//! One field of a provider's form. The field's name is its path in the JSON request.

use domain::provider::kind::{Input, Setting};
use serde_json::Value;

use crate::prelude::*;

#[derive(Clone)]
pub struct Field {
    name: String,
    label: String,
    hint: Option<String>,
    input: Input,
    optional: bool,
}

impl Field {
    pub fn new(name: &str, label: String, input: Input, hint: String) -> Self {
        Self { name: name.to_owned(), label, hint: Some(hint), input, optional: false }
    }

    pub fn of(Setting { path, label, hint, input, is_required, .. }: &Setting) -> Self {
        let label = if *is_required { say(label) } else { t!("providers-optional", label = say(label)) };
        Self {
            name: format!("settings/{path}"),
            label,
            hint: hint.as_ref().map(say),
            input: input.clone(),
            optional: !is_required,
        }
    }

    /// `shown` is the saved provider, or a preset.
    pub fn view(self, shown: &Value) -> AnyView {
        let removal = self.removal();
        let Self { name, label, hint, input, optional } = self;
        let value = shown.pointer(&format!("/{name}")).map(as_typed).unwrap_or_default();
        let secret = name.trim_start_matches("settings/").replace('/', ".");
        let is_kept = shown["secrets"].as_array().is_some_and(|stored| stored.contains(&secret.into()));
        let remove = (is_kept && optional).then(|| {
            view! { <Checkbox name=removal label=t!("providers-remove-secret") /> }
        });
        let hint = if is_kept { t!("providers-secret-kept") } else { hint.unwrap_or_default() };
        let control = match input {
            Input::Text | Input::Number | Input::List => view! { <TextField name label hint value /> }.into_any(),
            Input::Choice(words) => {
                let none = optional.then(|| Choice { value: String::new(), label: "–".to_owned() });
                let choices = Vec::from_iter(
                    none.into_iter()
                        .chain(words.into_iter().map(|(value, label)| Choice { value, label: say(&label) })),
                );
                view! { <Select name label hint value choices /> }.into_any()
            }
            Input::Secret => {
                view! { <TextField name label hint kind="password" autocomplete="new-password" /> }.into_any()
            }
            Input::Lines | Input::SecretLines => view! { <TextArea name label hint value rows=3 /> }.into_any(),
        };
        view! { <div>{control} {remove}</div> }.into_any()
    }

    /// Writes the field's value into `request`. A blank field is omitted, which keeps a stored secret. An invalid
    /// number is sent as text, so that the server reports it together with the other errors.
    pub fn read(&self, fields: &Fields, request: &mut Value) {
        let typed = fields.text(&self.name);
        let text = typed.trim();
        let value = match self.input {
            _ if text.is_empty() && fields.checked(&self.removal()) => Value::Null,
            _ if text.is_empty() => return,
            Input::Secret => typed.as_str().into(),
            Input::Number => text.parse::<u64>().map_or_else(|_| text.into(), Value::from),
            Input::List => text.split([',', '，', '、', ' ']).filter(|word| !word.is_empty()).collect(),
            Input::Text | Input::Lines | Input::Choice(_) | Input::SecretLines => text.into(),
        };
        *self.name.split('/').fold(request, |holder, step| &mut holder[step]) = value;
    }

    fn removal(&self) -> String {
        format!("remove/{}", self.name)
    }
}

fn as_typed(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_typed).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
