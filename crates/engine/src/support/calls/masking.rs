//! Masks a call's arguments. Only the structure and known ids, times and flags are kept, so erasure has nothing to
//! rewrite, and a new field is hidden by default.

use domain::{Object, mask};
use serde_json::{Value, json};

use crate::Exchange;

/// For a larger body, only the size is logged.
const BODY_BYTES: usize = 32 * 1024;
const ITEMS_SHOWN: usize = 10;
const TEXT_CHARS: usize = 100;
const ALL_CHARS: usize = 2_000;

const SHOWN: &str = "id recipient recipients groups group everyone event scenario template template_version biz_type \
    biz_id occasion channel channels status kind locale time_zone at send_at expires_at occurred_at from remind_before \
    expires_in replace dry_run withdraw notify done wechat_following limit cursor remind_after remind_after_to only_some \
    own_at applies every enabled";
/// The caller chooses the field names inside these objects, so `SHOWN` does not apply there.
const FREE_FORM: [&str; 3] = ["variables", "settings", "content"];

pub(super) fn arguments(call: &Exchange<'_>) -> String {
    // A path that matches no route may contain anything.
    let known = call.key().is_some() && !call.route.contains('*');
    let path = if known {
        cut(call.path, 2 * TEXT_CHARS)
    } else {
        mask::text(&cut(call.path, TEXT_CHARS).replace("%40", "@"))
    };
    let mut all = json!({"path": path});
    if known && !call.query.is_empty() {
        let pairs = url::form_urlencoded::parse(call.query.as_bytes()).into_owned();
        all["query"] = masked("", pairs.map(|(name, value)| (name, value.into())).collect::<Object>().into(), false);
    }
    if !call.body.is_empty() {
        let body = (call.body.len() <= BODY_BYTES).then(|| serde_json::from_slice(call.body).ok()).flatten();
        match body {
            Some(body) => all["body"] = masked("", body, false),
            None => all["body_bytes"] = call.body.len().into(),
        }
    }
    cut(&all.to_string(), ALL_CHARS)
}

fn masked(field: &str, value: Value, free_form: bool) -> Value {
    let free_form = free_form || FREE_FORM.contains(&field);
    let shown = !free_form && SHOWN.split_whitespace().any(|known| known == field);
    match value {
        Value::Object(fields) => {
            let fields =
                fields.into_iter().map(|(name, value)| (cut(&name, TEXT_CHARS), masked(&name, value, free_form)));
            Value::Object(fields.collect())
        }
        Value::Array(items) => {
            let more = (items.len() > ITEMS_SHOWN).then(|| json!(format!("… +{}", items.len() - ITEMS_SHOWN)));
            items.into_iter().take(ITEMS_SHOWN).map(|item| masked(field, item, free_form)).chain(more).collect()
        }
        Value::Null => Value::Null,
        Value::String(text) if shown && text.contains('@') => mask::text(&cut(&text, TEXT_CHARS)).into(),
        Value::String(text) if shown => cut(&text, TEXT_CHARS).into(),
        Value::String(text) if !free_form && field == "email" => cut(&mask::email(&text), TEXT_CHARS).into(),
        Value::String(text) if !free_form && field == "phone" => mask::phone(&text).into(),
        value if shown => value,
        _ => mask::HIDDEN.into(),
    }
}

fn cut(text: &str, chars: usize) -> String {
    text.char_indices().nth(chars).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
