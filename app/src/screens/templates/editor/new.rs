//! Starts a template, and opens its first draft.

use crate::screens::templates::place::locale_name;
use crate::shared::descriptions::category_choices;
use domain::{Channel, Language, Locale, Permission, Phrase, Problem};
use serde_json::{Map, Value, json};

use super::channels::{blank, parts_in_use};
use crate::api::Refusal;
use crate::prelude::*;

staff_action! {
    #[at = "create-template"]
    async fn create_template(engine, caller, code: String, source: Value) -> (domain::Code, u32) {
        let at_code = |fault| Problem::invalid_at("/code", fault);
        caller.require(Permission::EditContent)?;
        let code = code.trim().parse().map_err(at_code)?;
        match engine.create_template(caller, &code, domain::Loose::parse(source)).await {
            Ok(first) => Ok((code, first.summary.version)),
            Err(taken) if taken.code == domain::ProblemCode::Conflict => Err(at_code(taken.detail)),
            Err(problem) => Err(problem),
        }
    }
}

pub fn new_template() -> AnyView {
    let content = match may(Permission::EditContent) {
        true => form(),
        false => view! { <Note tone=Tone::Bad>{t!("problem-role")}</Note> }.into_any(),
    };
    let back = (TEMPLATES.to_owned(), t!("templates"));
    view! {
        <PageHeader title=t!("templates-new") about=t!("editor-new-about") back />
        <div class="narrow">{content}</div>
    }
    .into_any()
}

fn form() -> AnyView {
    let (submission, navigate) = (Submission::default(), use_navigate());
    let create = move |fields: Fields| {
        let (code, source, navigate) = (fields.text("code"), first_source(&fields), navigate.clone());
        submission.run(async move { create_template(code, source.map_err(Refusal)?).await }, move |(code, number)| {
            navigate(&edit_path(&code, number), Default::default());
        });
    };
    let place = organisation();
    let locales = if place.languages.is_empty() {
        Language::ALL.iter().copied().map(Locale::from).collect()
    } else {
        place.languages
    };
    let tags: Vec<String> = locales.iter().map(Locale::to_string).collect();
    let languages: Vec<_> =
        tags.iter().map(|tag| (Choice { value: tag.clone(), label: locale_name(tag) }, String::new())).collect();
    let channels: Vec<_> = choices(&parts_in_use()).into_iter().zip(parts_in_use().iter().map(about)).collect();
    let usual = vec![Channel::InApp.to_string(), Channel::Email.to_string()];
    view! {
        <Form submission on_submit=create>
            <TextField name="name" label=t!("editor-name") hint=t!("editor-name-hint") required=true autofocus=true />
            <TextField name="code" label=t!("editor-code") hint=t!("editor-code-hint") required=true />
            <Select
                name="category"
                label=t!("place-category")
                hint=t!("editor-category-hint")
                choices=category_choices()
            />
            <Checkboxes name="languages" label=t!("editor-languages") choices=languages ticked=tags />
            <Checkboxes name="channels" label=t!("editor-channels") choices=channels ticked=usual />
            <SubmitButton text=t!("editor-create") />
        </Form>
    }
    .into_any()
}

fn about(channel: &Channel) -> String {
    match channel {
        Channel::InApp => t!("editor-about-inbox"),
        Channel::Email => t!("editor-about-email"),
        Channel::Wechat => t!("editor-about-wechat"),
        Channel::Sms => t!("editor-about-sms"),
        _ => t!("editor-about-push"),
    }
}

fn first_source(fields: &Fields) -> Result<Value, Problem> {
    let tags: Vec<String> = fields.ticked("languages");
    let default = tags.iter().find(|tag| *tag == language().tag()).or(tags.first());
    let default = default.ok_or_else(|| Problem::invalid_at("/languages", Phrase::new("editor-tick-one")))?;
    let channels: Vec<Channel> = fields.ticked("channels");
    let wording: Map<String, Value> = channels.into_iter().map(|each| (each.to_string(), blank(each))).collect();
    let content: Map<String, Value> = tags.iter().map(|tag| (tag.clone(), wording.clone().into())).collect();
    let (name, category) = (fields.text("name"), fields.text("category"));
    Ok(json!({"name": name.trim(), "category": category, "default_locale": default, "content": content}))
}
