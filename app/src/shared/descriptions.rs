//! Short descriptions that several screens show.

use domain::template::Category;
use domain::view::organisation::Place;
use domain::view::upcoming::Audience;
use domain::wire::provider::Rate;
use domain::{Code, Language, Phrase, Role, Time};
use std::collections::BTreeMap;

use crate::prelude::*;
use crate::visit::Visit;

pub fn role_names(roles: &[Role]) -> String {
    roles.iter().copied().map(word).collect::<Vec<_>>().join(" · ")
}

pub fn time_or_never(time: Option<Time>) -> AnyView {
    time.map_or_else(|| t!("staff-never").into_any(), local_time)
}

pub fn rate_in_words(rate: Rate) -> String {
    t!("providers-rate-of", per = rate.per, #limit = rate.limit)
}

pub fn audience_in_words(Audience { everyone, groups, named }: &Audience) -> String {
    if *everyone {
        return t!("announcement-everyone");
    }
    let named = (*named > 0 || groups.is_empty()).then(|| t!("announcement-named", #count = *named));
    listed(groups.iter().cloned().chain(named))
}

pub fn scenario_name(code: &str) -> String {
    name_in(|place| &place.scenario_names, code)
}

pub fn template_name(code: &str) -> String {
    name_in(|place| &place.template_names, code)
}

fn name_in(names: fn(&Place) -> &BTreeMap<Code, String>, code: &str) -> String {
    let visit = Visit::current();
    let stored = visit.viewer.as_ref().and_then(|viewer| names(&viewer.place).get(code));
    stored.map_or_else(|| code.to_owned(), |name| shown_name(code, name))
}

/// A built-in scenario's or template's name is translated, until somebody changes it.
pub fn shown_name(code: &str, name: &str) -> String {
    let built_in = Phrase::new("built-in-name").with("code", code.replace('.', "-"));
    if name != code && i18n::say(Language::English, &built_in) == name { say(&built_in) } else { name.to_owned() }
}

pub fn category_name(category: Category) -> String {
    say(&organisation().categories.label(category))
}

pub fn category_choices() -> Vec<Choice> {
    let choice = |category: Category| Choice { value: category.to_string(), label: category_name(category) };
    organisation().categories.all().into_iter().map(choice).collect()
}

pub fn inherited_badge(inherited: bool) -> Option<AnyView> {
    inherited.then(|| view! { <Badge text=t!("organisation-inherited") /> }.into_any())
}
