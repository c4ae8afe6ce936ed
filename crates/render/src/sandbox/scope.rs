//! The values that a template can read.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Object;

use super::clock::{self, Clock};
use crate::variables::ParsedValue;
use crate::{Input, Variables};

pub const RECIPIENT_FIELDS: &[&str] = &["name", "id"];

pub struct Scope {
    shared: Variables,
    personal: Option<Variables>,
    /// The secret variables to mask. Their values never enter the sandbox, so a template cannot leak them.
    hidden: Option<Arc<[String]>>,
    recipient: [Value; 2],
    /// `None` where the template declares a variable of that name.
    learner: Option<[Value; 2]>,
    item_url: Option<Value>,
    brand_name: Value,
    clock: Clock,
}

impl Scope {
    pub fn new(input: &Input<'_>, secrets: &Arc<[String]>, declares: impl Fn(&str) -> bool, clock: Clock) -> Self {
        let learner = input.about.learner.map_or([input.reader.name, input.reader.id], |(id, name)| [name, Some(id)]);
        let known = |text: Option<&str>| Value::from(text.unwrap_or_default().trim());
        Self {
            shared: input.shared.clone(),
            personal: input.personal.cloned(),
            hidden: input.hide_secrets.then(|| secrets.clone()),
            recipient: [input.reader.name, input.reader.id].map(known),
            learner: (!declares("learner")).then(|| learner.map(known)),
            item_url: (!declares("item")).then(|| input.about.item_url.into()),
            brand_name: Value::from(input.layout.name()),
            clock,
        }
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        let personal = self.personal.as_ref().and_then(|personal| personal.get(name));
        let parsed = personal.or_else(|| self.shared.get(name))?;
        if self.hidden.as_ref().is_some_and(|hidden| hidden.iter().any(|secret| secret == name)) {
            return Some(Value::from(domain::mask::HIDDEN));
        }
        match parsed {
            ParsedValue::Time(time) => Some(self.clock.moment(*time)),
            ParsedValue::Plain(value) => Some(value.clone()),
            ParsedValue::WrongType => None,
        }
    }
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        match name {
            "recipient" => Some(Value::from_pairs(RECIPIENT_FIELDS.iter().copied().zip(self.recipient.clone()))),
            "learner" if let Some(learner) = &self.learner => {
                Some(Value::from_pairs(RECIPIENT_FIELDS.iter().copied().zip(learner.clone())))
            }
            "item" if let Some(url) = &self.item_url => Some(Value::from_pairs([("url", url.clone())])),
            "brand" => Some(Value::from_pairs([("name", self.brand_name.clone())])),
            clock::KEY => Some(Value::from_object(self.clock.clone())),
            _ => self.variable(name),
        }
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
