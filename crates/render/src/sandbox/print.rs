//! How a value reads in a message.

use std::borrow::Cow;

use domain::{Language, Phrase};
use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, State, Value};

use super::clock::{Clock, Moment, Wording};

pub fn text<'a>(state: &State, value: &'a Value) -> Result<Cow<'a, str>, Error> {
    match value.kind() {
        ValueKind::Seq | ValueKind::Iterable => join(state, value, None).map(Cow::Owned),
        _ => single(state, value),
    }
}

pub fn string(state: &State, value: &Value) -> Result<String, Error> {
    text(state, value).map(Cow::into_owned)
}

pub fn join(state: &State, list: &Value, between: Option<&str>) -> Result<String, Error> {
    if list.is_undefined() {
        return Err(ErrorKind::UndefinedError.into());
    }
    let comma = || if language(state) == Language::Chinese { "、" } else { ", " };
    let between = between.unwrap_or_else(comma);
    let mut joined = String::new();
    for (index, item) in list.try_iter()?.checked().enumerate() {
        let item = item?;
        let item = single(state, &item)?;
        // At minijinja's own rate, and before the text grows.
        state.consume_fuel(1 + (item.len() + between.len()) as u64 / 64)?;
        joined.extend([if index == 0 { "" } else { between }, &item]);
    }
    Ok(joined)
}

fn single<'a>(state: &State, value: &'a Value) -> Result<Cow<'a, str>, Error> {
    if let Some(text) = value.as_str() {
        return Ok(text.into());
    }
    Ok(Cow::Owned(match value.kind() {
        ValueKind::Undefined | ValueKind::None => return Err(ErrorKind::UndefinedError.into()),
        ValueKind::Bool if value.is_true() => {
            i18n::say(language(state), &Phrase::new("render-yes"))
        }
        ValueKind::Bool => i18n::say(language(state), &Phrase::new("render-no")),
        ValueKind::Number if value.is_integer() => value.to_string(),
        ValueKind::Number => fraction(f64::try_from(value.clone())?)?,
        _ if value.downcast_object_ref::<Moment>().is_some() => value.to_string(),
        _ => return Err(ErrorKind::NonPrimitive.into()),
    }))
}

/// Keeps the 15 digits that a double is sure of, so that 0.1 + 0.2 reads 0.3 and 85.0 reads 85.
fn fraction(number: f64) -> Result<String, Error> {
    let rounded = format!("{number:.14e}").parse::<f64>().ok().filter(|n| n.is_finite());
    // Adding zero turns -0 into 0.
    Ok((rounded.ok_or(ErrorKind::InvalidOperation)? + 0.0).to_string())
}

fn language(state: &State) -> Language {
    if Clock::of(state).wording == Wording::Chinese { Language::Chinese } else { Language::English }
}
