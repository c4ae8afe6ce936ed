//! The state that the editor's components share.
//!
//! The source is stored as JSON, so that controls, findings and merges all identify a field by the same JSON pointer.

use domain::Channel;
use domain::view::template::WechatTemplate;
use domain::wire::template::FindingDetails;
use serde_json::Value;

use super::channels::parts_in_use;
use super::saver::Saver;
use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Draft {
    saver: StoredValue<Saver>,
    pub source: RwSignal<Value>,
    pub findings: RwSignal<Vec<FindingDetails>>,
    /// The channels in use, and any other in which the author has gone to an error.
    pub channels: RwSignal<Vec<Channel>>,
    /// The indices of the open tabs, in the source's locales and in `channels`.
    pub locale_tab: RwSignal<usize>,
    pub channel_tab: RwSignal<usize>,
    /// The pointer of the last focused field.
    pub last_field: StoredValue<String>,
    /// A mail's body is edited as source, and not visually.
    pub shows_source: RwSignal<bool>,
    /// Incremented to rebuild the table of variables, after a removal or a merge.
    pub rebuilds: RwSignal<u32>,
    /// The WeChat accounts' templates. Empty until they have been fetched.
    pub wechat_templates: RwSignal<Vec<WechatTemplate>>,
}

impl Draft {
    pub fn new(saver: Saver, findings: Vec<FindingDetails>) -> Self {
        saver.keep_saving();
        let draft = Self {
            source: saver.source.clone().into(),
            saver: StoredValue::new(saver),
            findings: RwSignal::new(findings),
            channels: RwSignal::new(parts_in_use()),
            locale_tab: RwSignal::new(0),
            channel_tab: RwSignal::new(0),
            last_field: StoredValue::default(),
            rebuilds: RwSignal::new(0),
            shows_source: RwSignal::new(false),
            wechat_templates: RwSignal::default(),
        };
        draft.open_locale(&draft.text("/default_locale"));
        draft.open_locale(language().tag());
        let written = |channel: &Channel| draft.has(&format!("/content/{}/{channel}", draft.locale()));
        draft.channel_tab.set(parts_in_use().iter().position(written).unwrap_or_default());
        draft
    }

    pub fn saver(self) -> Saver {
        self.saver.get_value()
    }

    pub fn locale(self) -> String {
        let locales = self.keys("/content");
        locales.get(self.locale_tab.get()).or(locales.first()).cloned().unwrap_or_default()
    }

    pub fn channel(self) -> Channel {
        self.channels.read()[self.channel_tab.get()]
    }

    pub fn open_channel(self, channel: Channel) {
        if !self.channels.read_untracked().contains(&channel) {
            self.channels.write().push(channel);
        }
        self.channel_tab
            .set(self.channels.read_untracked().iter().position(|each| *each == channel).unwrap_or_default());
    }

    /// Opens the locale's tab. Returns `false` if the draft does not have that locale.
    pub fn open_locale(self, wanted: &str) -> bool {
        let tab = untrack(|| self.keys("/content")).iter().position(|locale| locale == wanted);
        tab.map(|tab| self.locale_tab.set(tab)).is_some()
    }

    /// Returns null if there is no value at `pointer`.
    pub fn get(self, pointer: &str) -> Value {
        self.source.read().pointer(pointer).cloned().unwrap_or_default()
    }

    pub fn has(self, pointer: &str) -> bool {
        self.source.read().pointer(pointer).is_some_and(|value| !value.is_null())
    }

    pub fn text(self, pointer: &str) -> String {
        self.source.read().pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
    }

    /// An object's keys, or a list's indices.
    pub fn keys(self, pointer: &str) -> Vec<String> {
        match self.source.read().pointer(pointer) {
            Some(Value::Object(fields)) => fields.keys().cloned().collect(),
            Some(Value::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
            _ => Vec::new(),
        }
    }

    /// An index past the end of a list appends the value.
    pub fn set(self, pointer: &str, value: Value) {
        let (parent, step) = last_step(pointer);
        match self.source.write().pointer_mut(parent) {
            Some(Value::Object(fields)) => _ = fields.insert(step, value),
            Some(Value::Array(items)) => match step.parse::<usize>().ok().and_then(|index| items.get_mut(index)) {
                Some(item) => *item = value,
                None => items.push(value),
            },
            _ => {}
        }
    }

    pub fn remove(self, pointer: &str) {
        let (parent, step) = last_step(pointer);
        match (self.source.write().pointer_mut(parent), step.parse::<usize>()) {
            (Some(Value::Object(fields)), _) => _ = fields.remove(&step),
            (Some(Value::Array(items)), Ok(index)) if index < items.len() => _ = items.remove(index),
            _ => {}
        }
    }
}

fn last_step(pointer: &str) -> (&str, String) {
    let (parent, step) = pointer.rsplit_once('/').unwrap_or_default();
    (parent, step.replace("~1", "/").replace("~0", "~"))
}
