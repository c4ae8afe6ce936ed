//! The brand's colour, logo, footer and sender fields.

use crate::visit::languages_in_use;
use domain::brand::{ACCENT, Brand, LOGOS};
use domain::{Language, Locale, limits};

use crate::prelude::*;

staff_fn! {
    #[at = "upload-logo"]
    async fn upload_logo(engine, caller, base64: String) -> String {
        engine.upload_logo(caller, &base64).await
    }
}

fn filled(text: String) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn uploaded(brand: &Brand) -> Option<String> {
    brand.logo_url.clone().filter(|logo| logo.starts_with(LOGOS))
}

fn footer_name(language: Language) -> String {
    format!("footer/{}", language.tag())
}

fn set_footer(brand: &mut Brand, language: Language, text: String) {
    match filled(text) {
        Some(text) => brand.footer.insert(language.into(), text),
        None => brand.footer.remove(&language.into()),
    };
}

/// The form's values override `brand`, because they include text that was typed before hydration.
pub fn read(fields: &Fields, mut brand: Brand) -> Brand {
    brand.name = fields.text("name");
    brand.colour = filled(fields.text("colour"));
    brand.logo_url = uploaded(&brand).or_else(|| filled(fields.text("logo_url")));
    (brand.sender_name, brand.reply_to) = (filled(fields.text("sender_name")), filled(fields.text("reply_to")));
    for language in languages_in_use() {
        set_footer(&mut brand, language, fields.text(&footer_name(language)));
    }
    brand
}

pub fn colour(brand: RwSignal<Brand>) -> AnyView {
    let text = RwSignal::new(brand.get_untracked().colour.unwrap_or_default());
    let set = move |colour: String| {
        text.set(colour.clone());
        brand.write().colour = filled(colour);
    };
    // The colour picker accepts only a complete `#rrggbb` value.
    let whole = move || {
        let text = text.get();
        let digits = text.trim().strip_prefix('#').filter(|digits| digits.len() == 6);
        let number = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        format!("#{:06x}", number.unwrap_or(u32::from_be_bytes([0, ACCENT[0], ACCENT[1], ACCENT[2]])))
    };
    view! {
        <div class="brand-colour">
            <TextField name="colour" label=t!("brand-colour") hint=t!("brand-colour-hint") value=text on_input=set />
            <input
                type="color"
                aria-label=t!("brand-pick")
                value=untrack(whole)
                prop:value=whole
                on:input=move |event| set(event_target_value(&event))
            />
        </div>
    }
    .into_any()
}

pub fn logo(brand: RwSignal<Brand>, local_address: Option<String>) -> AnyView {
    let (submission, path) = (Submission::default(), Memo::new(move |_| uploaded(&brand.read())));
    let upload = move |base64| {
        submission.run(upload_logo(base64), move |path| _ = brand.try_update(|brand| brand.logo_url = Some(path)));
    };
    let current = move || match path.get() {
        Some(path) => {
            let warning = local_address.clone().map(|address| {
                view! {
                    <Note tone=Tone::Warning>
                        <p>{t!("brand-logo-local", address = address)}</p>
                    </Note>
                }
            });
            view! {
                <div class="brand-logo">
                    <img src=path alt=t!("brand-logo") />
                    <Button text=t!("brand-logo-remove") look=Look::Quiet on_click=move || brand.write().logo_url = None />
                </div>
                {warning}
            }
            .into_any()
        }
        None => view! {
            <TextField
                name="logo_url"
                label=t!("brand-logo-address")
                value=brand.get_untracked().logo_url.unwrap_or_default()
                on_input=move |address| brand.write().logo_url = filled(address)
            />
        }
        .into_any(),
    };
    view! {
        <fieldset>
            <legend>{t!("brand-logo")}</legend>
            <FileButton
                name="logo"
                text=t!("brand-logo-upload")
                hint=t!("brand-logo-hint", #kilobytes = limits::LOGO_BYTES >> 10)
                accept="image/png,image/jpeg,image/gif"
                most_bytes=limits::LOGO_BYTES
                submission
                on_pick=upload
            />
            {current}
        </fieldset>
    }
    .into_any()
}

/// Typing in a footer switches the preview to that footer's language.
pub fn footer(brand: RwSignal<Brand>, language: Language, previewed: RwSignal<Language>) -> AnyView {
    let value = brand.get_untracked().footer.remove(&Locale::from(language)).unwrap_or_default();
    let set = move |text| {
        set_footer(&mut brand.write(), language, text);
        if previewed.get_untracked() != language {
            previewed.set(language);
        }
    };
    let label = t!("brand-footer", language = own_name(language));
    view! { <TextArea name=footer_name(language) label rows=3 value on_input=set /> }.into_any()
}

pub fn sender(brand: &Brand) -> AnyView {
    let [name, reply_to] = [&brand.sender_name, &brand.reply_to].map(|text| text.clone().unwrap_or_default());
    view! {
        <fieldset>
            <legend>{t!("brand-sender")}</legend>
            <TextField name="sender_name" label=t!("brand-sender-name") hint=t!("brand-sender-name-hint") value=name />
            <TextField name="reply_to" kind="email" label=t!("brand-reply-to") hint=t!("brand-reply-to-hint") value=reply_to />
        </fieldset>
    }
    .into_any()
}
