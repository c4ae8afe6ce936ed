//! Chooses the audience: some groups, single people, everyone, or everyone in several organisations.

use domain::view::announcement::AnnouncementRequest;
use domain::view::organisation::OrganisationSummary;
use domain::wire::Page;
use domain::wire::group::Group;
use domain::wire::recipient::Person;
use domain::{Code, Permission, PlatformId};
use std::collections::BTreeMap;

use crate::prelude::*;
use crate::shared::group_choices::{Ticked, group_choice, group_choices, groups_to_choose};

staff_fn! {
    #[at = "members-to-choose"]
    async fn members_to_choose(engine, caller, group: PlatformId) -> Vec<Person> {
        engine.members_to_choose_from(caller, &group).await
    }

    #[at = "organisations-to-choose"]
    async fn organisations_to_choose(engine, caller, search: String) -> Page<OrganisationSummary> {
        let filter = domain::wire::organisation::OrganisationFilter { search: Some(search), limit: Some(1_000), cursor: None };
        engine.own_organisations(caller, filter.into()).await
    }
}

const GROUPS: &str = "groups";
const PEOPLE: &str = "people";
const EVERYONE: &str = "everyone";
const SEVERAL: &str = "organisations";

#[derive(Clone, Copy)]
pub struct Audience {
    kind: RwSignal<String>,
    groups: Ticked,
    people: Ticked,
    organisations: Ticked,
}

impl Audience {
    pub fn new(start: &AnnouncementRequest) -> Self {
        let kind = match (start.everyone, start.recipients.is_empty()) {
            (true, _) => EVERYONE,
            (false, true) => GROUPS,
            (false, false) => PEOPLE,
        };
        Self {
            kind: RwSignal::new(kind.to_owned()),
            groups: Ticked::of(&start.groups),
            people: Ticked::of(&start.recipients),
            organisations: Ticked::default(),
        }
    }

    pub fn with_names(self, names: BTreeMap<String, String>) -> Self {
        self.groups.1.set(names.clone());
        self.people.1.set(names);
        self
    }

    /// Fills in the request's audience. Returns the organisations, or `None` for the viewer's own.
    pub fn read(self, request: &mut AnnouncementRequest) -> Option<Vec<Code>> {
        match self.kind.get_untracked().as_str() {
            GROUPS => request.groups = self.groups.keys(),
            PEOPLE => request.recipients = self.people.keys(),
            // With no organisation ticked, the request has no audience, and is refused.
            SEVERAL => {
                let keys: Vec<Code> = self.organisations.keys();
                request.everyone = !keys.is_empty();
                return Some(keys);
            }
            _ => request.everyone = true,
        }
        None
    }

    pub fn fields(self) -> AnyView {
        let offered = [
            (GROUPS, t!("announcement-some-groups"), true),
            (PEOPLE, t!("announcement-some-people"), true),
            (EVERYONE, t!("announcement-everyone"), may(Permission::Announce)),
            (SEVERAL, t!("announcement-several"), may(Permission::ManageInstall) && !organisation().is_alone),
        ];
        let offered = offered.into_iter().filter(|(.., is_offered)| *is_offered);
        let choices = offered.map(|(value, label, _)| Choice { value: value.into(), label }).collect();
        let none: fn() -> String = if may(Permission::Announce) {
            || t!("announcement-no-groups")
        } else {
            || t!("announcement-no-own-groups")
        };
        let rest = move |kind: String| match kind.as_str() {
            PEOPLE => self.people_fields(none),
            SEVERAL => self.organisation_fields(),
            _ => ().into_any(),
        };
        view! {
            <Radios name="audience" label=t!("announcement-audience") choices value=self.kind.get_untracked() on_change=move |kind: String| self.kind.set(kind) />
            <div class="stack" hidden=move || *self.kind.read() != GROUPS>
                {group_choices(self.groups, t!("announcement-find-groups"), none)}
            </div>
            <div class="stack" hidden=move || ![PEOPLE, SEVERAL].contains(&self.kind.read().as_str())>{rebuild_on(move || self.kind.get(), rest)}</div>
        }
        .into_any()
    }

    fn people_fields(self, none: fn() -> String) -> AnyView {
        let members = move |people: Vec<Person>| {
            let choice = |Person { id, name }| {
                (Choice { value: id.to_string(), label: name.unwrap_or_else(|| id.to_string()) }, id.to_string())
            };
            let more = (people.len() >= domain::limits::ITEMS).then(|| t!("announcement-more-people"));
            self.people.list(t!("announcement-some-people"), people.into_iter().map(choice).collect(), more)
        };
        let of_a_group = move |Page { items, .. }: Page<Group>| {
            let Some(first) = items.first() else { return view! { <p class="muted">{none()}</p> }.into_any() };
            let (group, choices) = (RwSignal::new(first.key.clone()), items.iter().map(group_choice).collect());
            let choose = move |key: String| group.set(key.parse().unwrap_or_default());
            view! {
                <Select name="group" label=t!("announcement-people-of") choices on_change=choose />
                {load(move || members_to_choose(group.get()), members)}
            }
            .into_any()
        };
        let search = RwSignal::new(String::new());
        view! {
            <TextField name="recipients" kind="search" label=t!("announcement-find-groups") on_input=move |text: String| search.set(text) />
            {load(move || groups_to_choose(search.get()), always_rebuild(of_a_group))}
            {self.people.summary()}
        }
        .into_any()
    }

    fn organisation_fields(self) -> AnyView {
        let search = RwSignal::new(String::new());
        let show = move |Page { items, next }: Page<OrganisationSummary>| {
            let active = items.into_iter().filter(|one| !one.suspended);
            let choices = Vec::from_iter(
                active.map(|one| (Choice { value: one.key.to_string(), label: one.name }, one.key.to_string())),
            );
            let all = Vec::from_iter(choices.iter().map(|(choice, _)| choice.value.clone()));
            view! {
                {self.organisations.list(t!("organisations"), choices, next.map(|_| t!("announcement-more-groups")))}
                <div class="row">
                    <Button text=t!("announcement-tick-all") look=Look::Quiet on_click=move || self.organisations.0.write().extend(all.clone()) />
                </div>
            }
            .into_any()
        };
        view! {
            <TextField name="organisations" kind="search" label=t!("organisations-search") on_input=move |text: String| search.set(text) />
            {load(move || organisations_to_choose(search.get()), show)}
            {self.organisations.summary()}
        }
        .into_any()
    }

    /// Runs `changed` also for a change that is no input event, such as ticking all.
    pub fn watch(self, changed: impl Fn() + 'static) {
        Effect::watch(
            move || (self.kind.track(), [self.groups, self.people, self.organisations].map(|ticked| ticked.0.track())),
            move |_, _, _| changed(),
            false,
        );
    }
}
