//! The controls that depend on which template is chosen.

use domain::Code;
use domain::template::{VariableType, stricter_variables};
use domain::view::scenario::LiveTemplate;

use super::draft::Draft;
use crate::prelude::*;
use crate::shared::descriptions::shown_name;

#[derive(Clone, Copy)]
pub struct TemplateChoice {
    draft: Draft,
    live: StoredValue<Vec<LiveTemplate>>,
    /// The template of the saved scenario, which services use now. `None` for a new scenario.
    saved: StoredValue<Option<Code>>,
    chosen: Memo<String>,
}

impl TemplateChoice {
    pub fn new(draft: Draft, live: Vec<LiveTemplate>, saved: Option<Code>) -> Self {
        let chosen = Memo::new(move |_| draft.text("template"));
        Self { draft, live: StoredValue::new(live), saved: StoredValue::new(saved), chosen }
    }

    fn find(self, code: &str) -> Option<LiveTemplate> {
        self.live.read_value().iter().find(|template| *template.code == *code).cloned()
    }

    pub fn select(self) -> AnyView {
        let choice = |live: &LiveTemplate| Choice {
            value: live.code.to_string(),
            label: format!("{} · {}", shown_name(&live.code, &live.name), live.code),
        };
        let mut choices: Vec<Choice> = self.live.read_value().iter().map(choice).collect();
        let value = self.chosen.get_untracked();
        if self.find(&value).is_none() {
            let label =
                if value.is_empty() { t!("scenario-choose") } else { t!("scenario-template-disabled", code = value) };
            choices.insert(0, Choice { value, label });
        }
        let about = move || {
            let template = self.find(&self.chosen.get())?;
            let channels_without_content =
                listed(self.draft.scenario().channels_without_content(&template.channels).map(word));
            let lack = (!channels_without_content.is_empty())
                .then(|| t!("scenario-template-lacks", channels = channels_without_content));
            Some(view! {
                <p>
                    {t!("scenario-template-has", channels = listed(template.channels.into_iter().map(word)))} " "
                    <a href=template_path(&template.code) target="_blank">{t!("scenario-open-template")}</a>
                </p>
                {lack.map(|lack| view! { <p class="lack">{lack}</p> })}
            })
        };
        view! {
            <div>
                {self.draft.select("template", t!("console-template"), choices)} <div class="remarks">{about}</div>
            </div>
        }
        .into_any()
    }

    /// Lists the template's datetime variables. An invalid current choice stays listed, so that the save reports it.
    pub fn expiry_select(self) -> AnyView {
        let select = move |code: String| {
            let variables = self.find(&code).map(|template| template.variables).unwrap_or_default();
            let times = variables.into_iter().filter(|variable| variable.r#type == VariableType::Datetime);
            let mut names: Vec<String> = times.map(|time| time.name).collect();
            names.extend([String::new(), self.draft.text("expires_with")]);
            names.sort();
            names.dedup();
            let choice = |value: String| {
                let label = if value.is_empty() { t!("scenario-no-variable") } else { value.clone() };
                Choice { value, label }
            };
            self.draft.select("expires_with", t!("scenario-expires-with"), names.into_iter().map(choice).collect())
        };
        view! {
            <For each=move || [self.chosen.get()] key=String::clone let:code>
                {untrack(|| select(code))}
            </For>
        }
        .into_any()
    }

    /// Warns if the chosen template has new required or retyped variables, which services must then send.
    pub fn warning(self) -> Option<AnyView> {
        let saved = self.saved.get_value().filter(|saved| **saved != *self.chosen.get())?;
        let (old, new) = (self.find(&saved).map(|old| old.variables), self.find(&self.chosen.get())?.variables);
        let demands = stricter_variables(old.as_deref().unwrap_or_default(), &new);
        let items = demands.iter().map(|variable| {
            let kind = word(variable.r#type);
            let kind = if variable.required { kind } else { t!("scenario-demand-optional", kind = kind) };
            view! {
                <li>
                    <code>{variable.name.clone()}</code>
                    " · "
                    {kind}
                </li>
            }
        });
        let items = items.collect_view();
        (!demands.is_empty()).then(|| {
            view! {
                <Note tone=Tone::Warning>
                    <div>
                        <p>{t!("scenario-demands")}</p>
                        <ul>{items}</ul>
                    </div>
                </Note>
            }
            .into_any()
        })
    }
}
