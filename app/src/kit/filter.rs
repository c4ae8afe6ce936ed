//! A list's filters. They are stored in the URL, so that links and the Back button restore them.

use leptos::context::Provider;
use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_location;

use super::problem::FieldLabels;
use super::use_navigate;
use super::{Choice, Fields, Look, Query, Select, SubmitButton, TextField, browser, time};

/// One query parameter and its field.
#[derive(Clone)]
pub struct Filter {
    name: &'static str,
    label: String,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Text,
    Choice(Vec<Choice>),
    Time,
    Date,
}

impl Filter {
    pub fn text(name: &'static str, label: String) -> Self {
        Self { name, label, kind: Kind::Text }
    }

    pub fn choice(name: &'static str, label: String, mut choices: Vec<Choice>) -> Self {
        choices.insert(0, Choice { value: String::new(), label: t!("kit-any") });
        Self { name, label, kind: Kind::Choice(choices) }
    }

    /// The time is typed in the viewer's time zone, and stored in the URL as RFC 3339.
    pub fn time(name: &'static str, label: String) -> Self {
        Self { name, label, kind: Kind::Time }
    }

    pub fn date(name: &'static str, label: String) -> Self {
        Self { name, label, kind: Kind::Date }
    }

    fn field(self, query: Memo<Query>, apply: Callback<()>) -> AnyView {
        let Self { name, label, kind } = self;
        let value = Signal::derive(move || query.read().get(name).to_owned());
        match kind {
            Kind::Text => view! { <TextField name label value /> }.into_any(),
            Kind::Date => view! { <TextField name label value kind="date" /> }.into_any(),
            Kind::Choice(choices) => {
                let on_change = move |_: String| apply.run(());
                view! { <Select name label value choices on_change /> }.into_any()
            }
            Kind::Time => {
                let hydrated = browser::hydrated();
                let value =
                    Signal::derive(move || if hydrated.get() { time::to_input(&value.read()) } else { String::new() });
                view! { <TextField name label value kind="datetime-local" /> }.into_any()
            }
        }
    }

    fn read(&self, fields: &Fields) -> String {
        let typed = fields.text(self.name);
        match self.kind {
            Kind::Time => time::from_input(&typed),
            Kind::Text | Kind::Date | Kind::Choice(_) => typed.trim().to_owned(),
        }
    }
}

/// Puts filters above a list, which reads them with [`Query::here`].
#[component]
pub fn Filtered(
    common: Vec<Filter>,
    /// Filters that are collapsed unless one of them has a value.
    #[prop(optional)]
    more: Vec<Filter>,
    /// Receives the current values of the fields, even before they are applied.
    #[prop(optional)]
    typed: RwSignal<Option<Query>>,
    children: Children,
) -> AnyView {
    let (query, path, navigate) = (Query::here(), use_location().pathname, use_navigate());
    let all: Vec<Filter> = common.iter().chain(&more).cloned().collect();
    let labels = FieldLabels(all.iter().map(|each| (each.name, each.label.clone())).collect());
    let count_in_use = |filters: &[Filter]| {
        let names: Vec<_> = filters.iter().map(|filter| filter.name).collect();
        Memo::new(move |_| names.iter().filter(|name| !query.read().get(name).is_empty()).count())
    };
    let (in_use, folded_in_use) = (count_in_use(&all), count_in_use(&more));

    let form = NodeRef::<leptos::html::Form>::new();
    let read = Callback::new(move |()| {
        let (fields, first_page) = (Fields::held_by(form)?, query.get_untracked().with("cursor", ""));
        Some(all.iter().fold(first_page, |query, each| query.with(each.name, &each.read(&fields))))
    });
    Effect::watch(move || query.track(), move |(), _, _| typed.set(None), false);
    let apply = Callback::new(move |()| {
        if let Some(wanted) = read.run(()) {
            navigate(&wanted.at(&path.get_untracked()), NavigateOptions::default());
        }
    });
    let fields =
        move |filters: Vec<Filter>| filters.into_iter().map(|filter| filter.field(query, apply)).collect_view();
    let common = fields(common);
    let folded = (!more.is_empty()).then(|| {
        let summary = move || t!("kit-more-filters", #count = folded_in_use.get());
        let open = folded_in_use.get_untracked() > 0;
        view! {
            <details open=open>
                <summary>{summary}</summary>
                <div class="filter-fields">{fields(more)}</div>
            </details>
        }
    });
    let clear = move || {
        (in_use.get() > 0).then(|| {
            view! {
                <a class="button quiet" href=path.get()>
                    {t!("kit-clear")}
                </a>
            }
        })
    };
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        apply.run(());
    };
    view! {
        <form class="filters" role="search" node_ref=form on:submit=submit on:input=move |_| typed.set(read.run(()))>
            <div class="filter-fields">
                {common} <div class="row">
                    <SubmitButton text=t!("kit-apply") look=Look::Plain />
                    {clear}
                </div>
            </div>
            {folded}
        </form>
        <Provider value=labels>{children()}</Provider>
    }
    .into_any()
}
