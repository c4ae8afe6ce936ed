//! A list to tick from, with a search. What is ticked stays ticked when a search hides it.

use std::collections::{BTreeMap, BTreeSet};

use domain::PlatformId;
use domain::wire::Page;
use domain::wire::group::Group;

use crate::prelude::*;

staff_fn! {
    #[at = "groups-to-choose"]
    pub async fn groups_to_choose(engine, caller, search: String) -> Page<Group> {
        let search = search.trim().parse().ok();
        engine.groups(caller, domain::wire::group::GroupFilter { search, ..Default::default() }.into()).await
    }
}

/// The keys of the ticked items, and the names of all that have been shown.
#[derive(Clone, Copy, Default)]
pub struct Ticked(pub RwSignal<BTreeSet<String>>, pub RwSignal<BTreeMap<String, String>>);

impl Ticked {
    pub fn of<'a>(keys: impl IntoIterator<Item = &'a PlatformId>) -> Self {
        Self(RwSignal::new(keys.into_iter().map(ToString::to_string).collect()), RwSignal::default())
    }

    pub fn keys<T: std::str::FromStr>(self) -> Vec<T> {
        self.0.read_untracked().iter().filter_map(|key| key.parse().ok()).collect()
    }

    /// Each choice has a remark. `more` says that the list is not complete.
    pub fn list(self, label: String, choices: Vec<(Choice, String)>, more: Option<String>) -> AnyView {
        let names = Vec::from_iter(choices.iter().map(|(choice, _)| (choice.value.clone(), choice.label.clone())));
        Effect::new(move || self.1.write().extend(names.clone()));
        let choice = move |(Choice { value, label }, remark): (Choice, String)| {
            let shown = value.clone();
            let toggle = move |event| {
                let ticked = event_target_checked(&event);
                self.0.update(|keys| _ = if ticked { keys.insert(value.clone()) } else { keys.remove(&value) });
            };
            view! {
                <label class="tick">
                    <input type="checkbox" prop:checked=move || self.0.read().contains(&shown) on:input=toggle />
                    {label}
                    <small class="muted">{remark}</small>
                </label>
            }
        };
        view! {
            <div class="group-choices" role="group" aria-label=label>
                {choices.into_iter().map(choice).collect_view()}
                {more.map(|more| view! { <p class="muted">{more}</p> })}
            </div>
        }
        .into_any()
    }

    pub fn summary(self) -> AnyView {
        let chosen = move || {
            Some(self.0.get()).filter(|keys| !keys.is_empty()).map(|keys| {
                t!(
                    "announcement-chosen",
                    groups = listed(keys.into_iter().map(|key| self.1.read().get(&key).cloned().unwrap_or(key)))
                )
            })
        };
        view! { <p class="muted" role="status">{chosen}</p> }.into_any()
    }
}

/// `none` is shown when no group is found.
pub fn group_choices(ticked: Ticked, label: String, none: fn() -> String) -> AnyView {
    let search = RwSignal::new(String::new());
    let show = move |Page { items, next }: Page<Group>| {
        if items.is_empty() {
            return view! { <p class="muted">{none()}</p> }.into_any();
        }
        let choice = |group: Group| (group_choice(&group), t!("announcement-members", #count = group.members));
        ticked.list(
            t!("announcement-some-groups"),
            items.into_iter().map(choice).collect(),
            next.map(|_| t!("announcement-more-groups")),
        )
    };
    view! {
        <TextField name="groups" kind="search" label on_input=move |text: String| search.set(text) />
        {load(move || groups_to_choose(search.get()), show)}
        {ticked.summary()}
    }
    .into_any()
}

pub fn group_choice(Group { key, name, .. }: &Group) -> Choice {
    Choice { value: key.to_string(), label: name.clone().unwrap_or_else(|| key.to_string()) }
}
