//! The school's name, logo, colour and footer, next to a mail preview that uses them.

mod fields;

use crate::visit::languages_in_use;
use std::time::Duration;

use domain::brand::Brand;
use domain::message::Message;
use domain::view::install::BrandPage;
use domain::{Language, Locale, Permission};

use crate::prelude::*;
use crate::shared::not_found::not_found;

/// The preview updates after the user has stopped typing for this long.
const PAUSE: Duration = Duration::from_millis(250);

staff_fn! {
    #[at = "brand"]
    async fn find_brand(engine, caller) -> BrandPage {
        engine.brand(caller)
    }

    #[at = "preview-brand"]
    async fn preview_brand(engine, caller, draft: Option<Brand>, locale: Locale) -> Message {
        engine.preview_brand(caller, draft, &locale)
    }
}

staff_action! {
    #[at = "save-brand"]
    async fn save_brand(engine, caller, brand: Brand, seen: Option<Brand>) -> Brand {
        let stored = || async { Ok(engine.brand(caller)?.brand) };
        engine.save_unless_changed(caller, seen, stored, async { engine.save_brand(caller, brand.into()).await.map(drop) }).await
    }
}

#[derive(Clone, Copy)]
struct Shown {
    draft: RwSignal<Option<Brand>>,
    language: RwSignal<Language>,
}

pub fn screen() -> AnyView {
    if !may(Permission::EditContent) {
        return not_found();
    }
    let in_use = languages_in_use();
    let shown = Shown {
        draft: RwSignal::new(None),
        language: RwSignal::new(if in_use.contains(&language()) { language() } else { in_use[0] }),
    };
    let languages = in_use.iter().map(|&each| {
        view! {
            <button
                type="button"
                lang=each.tag()
                aria-pressed=move || (shown.language.get() == each).to_string()
                on:click=move |_| shown.language.set(each)
            >
                {own_name(each)}
            </button>
        }
    });
    let aside = view! { <div class="languages">{languages.collect_view()}</div> }.into_any();
    view! {
        <PageHeader title=t!("brand") about=t!("brand-about") />
        <div class="brand-columns">
            <div>{load(find_brand, move |page| form(page, shown))}</div>
            <Card title=t!("brand-preview") aside>
                {load(move || preview_brand(shown.draft.get(), shown.language.get().into()), message_view)}
            </Card>
        </div>
    }
    .into_any()
}

fn form(BrandPage { brand, inherited, local_address }: BrandPage, shown: Shown) -> AnyView {
    let (submission, toasts) = (Submission::default(), Toasts::here());
    let (seen, name) = (Seen::new(brand.clone()), if inherited { organisation().name } else { brand.name.clone() });
    let brand = RwSignal::new(Brand { name: name.clone(), ..brand });
    Effect::watch(
        move || brand.get(),
        move |typed, _, _| {
            let typed = typed.clone();
            let show = move || {
                if brand.try_get_untracked().as_ref() == Some(&typed) {
                    shown.draft.set(Some(typed));
                }
            };
            set_timeout(show, PAUSE);
        },
        false,
    );
    let submit = move |fields: Fields| {
        let call = save_brand(fields::read(&fields, brand.get_untracked()), seen.get());
        submission.save(seen, call, move |()| toasts.show(t!("brand-saved")));
    };
    view! {
        <Form submission on_submit=submit>
            {inherited.then(|| view! { <Note tone=Tone::Info><p>{t!("brand-inherited")}</p></Note> })}
            <TextField
                name="name"
                label=t!("console-organisation")
                hint=t!("console-organisation-hint")
                value=name
                required=true
                on_input=move |name| brand.write().name = name
            />
            {fields::colour(brand)}
            {fields::logo(brand, local_address)}
            <fieldset>
                <legend>{t!("brand-footers")}</legend>
                <p class="muted">{t!("brand-footers-about")}</p>
                {languages_in_use().into_iter().map(|each| fields::footer(brand, each, shown.language)).collect_view()}
            </fieldset>
            {fields::sender(&brand.get_untracked())}
            <SubmitButton text=t!("brand-save") />
        </Form>
    }
    .into_any()
}
