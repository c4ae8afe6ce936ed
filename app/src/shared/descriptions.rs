//! Short descriptions that several screens show.

use domain::template::Category;
use domain::wire::provider::Rate;
use domain::{PlatformId, Role, Time};

use crate::prelude::*;

pub fn role_names(roles: &[Role]) -> String {
    roles.iter().copied().map(word).collect::<Vec<_>>().join(" · ")
}

pub fn time_or_never(time: Option<Time>) -> AnyView {
    time.map_or_else(|| t!("staff-never").into_any(), local_time)
}

pub fn rate_in_words(rate: Rate) -> String {
    t!("providers-rate-of", per = rate.per, #limit = rate.limit)
}

/// `named` is the number of recipients who are listed individually, in addition to the groups.
pub fn audience_in_words(everyone: bool, groups: &[PlatformId], named: usize) -> String {
    if everyone {
        return t!("announcement-everyone");
    }
    let named = (named > 0 || groups.is_empty()).then(|| t!("announcement-named", #count = named));
    listed(groups.iter().map(PlatformId::to_string).chain(named))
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
