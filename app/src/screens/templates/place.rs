//! Turns JSON pointers into a template's source into readable names.

use crate::shared::descriptions::category_name;
use domain::template::{Category, VariableType};
use domain::{Channel, Language};

use crate::prelude::*;

/// `English · Email · Subject` for `/content/en/email/subject`.
pub fn place(pointer: &str) -> String {
    let steps: Vec<&str> = pointer.split('/').skip(1).collect();
    let names = match steps[..] {
        ["variables"] => vec![t!("place-variables")],
        ["variables", name] => vec![t!("place-variable", name = name)],
        ["variables", name, fact] => vec![t!("place-variable", name = name), field(fact)],
        ["variables", name, "labels", locale] => {
            vec![t!("place-variable", name = name), t!("editor-variable-label", language = locale_name(locale))]
        }
        ["content", locale] => vec![locale_name(locale)],
        ["content", locale, channel, ref rest @ ..] => {
            let channel = channel.parse::<Channel>().map_or(channel.to_owned(), word);
            [locale_name(locale), channel].into_iter().chain(within_channel(rest)).collect()
        }
        _ => steps.into_iter().map(field).collect(),
    };
    names.join(" · ")
}

fn within_channel(steps: &[&str]) -> Vec<String> {
    match *steps {
        // The author chose these names, so they are not translated even if they match a field's name.
        ["fields", keyword] => vec![keyword.to_owned()],
        ["tencent", "params", index] => {
            vec![field("tencent"), format!("{{{}}}", index.parse::<u32>().unwrap_or(0) + 1)]
        }
        [vendor, "params", name] => vec![field(vendor), name.to_owned()],
        _ => steps.iter().copied().map(field).collect(),
    }
}

fn field(name: &str) -> String {
    match name {
        "name" => t!("scenario-name"),
        "category" => t!("place-category"),
        "default_locale" => t!("place-default-locale"),
        "type" => t!("place-type"),
        "required" => t!("place-required"),
        "secret" => t!("place-secret"),
        "example" => t!("place-example"),
        "title" => t!("place-title"),
        "subject" => t!("kit-mail-subject"),
        "body" | "text" | "content" => t!("place-body"),
        "format" => t!("place-format"),
        "link" | "url" => t!("place-link"),
        "template_id" | "template_code" => t!("place-vendor-template"),
        "fields" | "params" => t!("place-keywords"),
        "mini_program" => t!("place-mini-program"),
        "app_id" => "AppID".to_owned(),
        "page" => t!("place-page"),
        "aliyun" => t!("place-aliyun"),
        "tencent" => t!("place-tencent"),
        other => other.to_owned(),
    }
}

/// Translates enum and boolean values. Returns free text unchanged.
pub fn value_at(pointer: &str, text: &str) -> String {
    let steps: Vec<&str> = pointer.split('/').skip(1).collect();
    let worded = match steps[..] {
        ["category"] => text.parse::<Category>().ok().map(category_name),
        ["variables", _, "type"] => text.parse::<VariableType>().ok().map(word),
        ["variables", _, "required" | "secret"] => Some(t!("place-yes")),
        _ => None,
    };
    worded.unwrap_or_else(|| text.to_owned())
}

pub fn locale_name(tag: &str) -> String {
    Language::ALL.iter().copied().find(|language| language.tag() == tag).map_or(tag.to_owned(), own_name)
}
