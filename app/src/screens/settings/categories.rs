//! Renaming categories, and adding the organisation's own.

use std::collections::BTreeMap;

use domain::Locale;
use domain::category::Categories;
use domain::template::Category;

use crate::prelude::*;
use crate::shared::viewer::reload_viewer;
use crate::visit::languages_in_use;

staff_fn! {
    #[at = "categories"]
    async fn find_categories(engine, caller) -> Categories {
        engine.own_categories(caller).await
    }
}

staff_action! {
    #[at = "save-categories"]
    async fn save_categories(engine, caller, categories: Categories, seen: Option<Categories>) -> Categories {
        let save = async { engine.save_categories(caller, categories.into()).await.map(drop) };
        engine.save_unless_changed(caller, seen, || engine.own_categories(caller), save).await
    }
}

pub fn card() -> AnyView {
    load(find_categories, always_rebuild(form))
}

fn form(own: Categories) -> AnyView {
    let (submission, toasts, loads, seen) =
        (Submission::default(), Toasts::here(), Loads::here(), Seen::new(own.clone()));
    let mut all = organisation().categories;
    all.names.extend(own.names.clone());
    let shown = StoredValue::new(all.all());
    let before = own.clone();
    let submit = move |fields: Fields| {
        let mut categories = before.clone();
        // A random key takes over no opt-out of a category that was removed.
        let new =
            format!("own-{:x}", (leptos::web_sys::js_sys::Math::random() * 1e9) as u32).parse().unwrap_or_default();
        for (category, row) in
            shown.get_value().into_iter().map(|one| (one, one.to_string())).chain([(new, String::new())])
        {
            let names = categories.names.entry(category).or_default();
            for locale in languages_in_use().into_iter().map(Locale::from) {
                match fields.text(&field_name(&row, &locale)).trim() {
                    "" => names.remove(&locale),
                    name => names.insert(locale, name.to_owned()),
                };
            }
        }
        categories.names.retain(|_, names| !names.is_empty());
        submission.save(seen, save_categories(categories, seen.get()), move |()| {
            toasts.show(t!("settings-saved"));
            reload_viewer();
            loads.refresh();
        });
    };
    let rows = move || {
        let row = |category: Category| match category {
            Category::Own(_) => fields(category.as_str(), say(&all.label(category)), own.names.get(&category)),
            _ => fields(category.as_str(), say(&Categories::default().label(category)), own.names.get(&category)),
        };
        (shown.get_value().into_iter().map(row).collect_view(), fields("", t!("settings-new-category"), None))
    };
    view! {
        <Form submission on_submit=submit>
            <Card title=t!("settings-categories")>
                <p class="muted">{t!("settings-categories-about")}</p>
                {rows()}
                <div class="row"><SubmitButton text=t!("settings-categories-save") look=Look::Plain /></div>
            </Card>
        </Form>
    }
    .into_any()
}

fn field_name(row: &str, locale: &Locale) -> String {
    format!("names/{row}/{locale}")
}

fn fields(row: &str, title: String, names: Option<&BTreeMap<Locale, String>>) -> AnyView {
    let field = |language| {
        let locale = Locale::from(language);
        let value = names.and_then(|names| names.get(&locale)).cloned().unwrap_or_default();
        let label = t!("settings-category-in", category = title, language = own_name(language));
        view! { <TextField name=field_name(row, &locale) label value /> }
    };
    view! { <div class="field-pairs">{languages_in_use().into_iter().map(field).collect_view()}</div> }.into_any()
}
