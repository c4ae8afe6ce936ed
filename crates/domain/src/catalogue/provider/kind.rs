//! How an adapter describes itself. The provider's form, and the checks of its settings, follow from this.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Channel, Faults, Loose, Object, Parse, Phrase, pointer};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kind {
    /// The provider's `kind` in the API.
    pub name: String,
    pub label: Phrase,
    pub about: Phrase,
    /// `None` if the setting `channel` chooses it.
    pub channel: Option<Channel>,
    pub sections: Vec<Section>,
    pub presets: Vec<Preset>,
    /// What to do with the callback URL, if it has one.
    pub callback: Option<Phrase>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub title: Phrase,
    pub about: Option<Phrase>,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    /// A key, or an object's key and a key inside it: `dkim/domain`.
    pub path: String,
    pub label: Phrase,
    pub hint: Option<Phrase>,
    pub input: Input,
    /// Inside an object, it is required only if the object is given.
    pub is_required: bool,
    /// It says where secrets are sent. If it changes, the stored secrets are discarded.
    pub is_destination: bool,
    /// For a secret: the setting without which it is not kept.
    pub goes_with: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    Text,
    Lines,
    Number,
    /// A list of texts.
    List,
    Choice(Vec<(String, Phrase)>),
    Secret,
    SecretLines,
}

/// What is the same for every account of one service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preset {
    pub name: String,
    pub label: Phrase,
    pub about: Phrase,
    /// A part of a provider's request.
    pub request: Value,
}

impl Kind {
    pub fn new(name: &str, label: Phrase, about: Phrase, channel: Option<Channel>, settings: Vec<Setting>) -> Self {
        let sections = vec![Section { title: Phrase::new("providers-account"), about: None, settings }];
        Self { name: name.to_owned(), label, about, channel, sections, presets: Vec::new(), callback: None }
    }

    pub fn section(mut self, title: Phrase, about: Phrase, settings: Vec<Setting>) -> Self {
        self.sections.push(Section { title, about: Some(about), settings });
        self
    }

    pub fn called_back(self, advice: Phrase) -> Self {
        Self { callback: Some(advice), ..self }
    }

    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.sections.iter().flat_map(|section| &section.settings)
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Setting> {
        self.settings().filter(|setting| matches!(setting.input, Input::Secret | Input::SecretLines))
    }

    /// Returns the settings that are described and have the right type. The others are reported under `/settings`.
    pub fn read(&self, given: &Object, faults: &mut Faults) -> Object {
        self.read_object("", given, faults)
    }

    fn read_object(&self, parent: &str, given: &Object, faults: &mut Faults) -> Object {
        let (mut valid, mut known) = (Object::new(), Vec::new());
        for (path, setting) in self.settings().filter_map(|one| Some((one.path.strip_prefix(parent)?, one))) {
            let (key, is_object) = path.split_once('/').map_or((path, false), |(key, _)| (key, true));
            if known.contains(&key) {
                continue;
            }
            known.push(key);
            let at = format!("/settings/{parent}{key}");
            match given.get(key).unwrap_or(&Value::Null) {
                Value::Null if setting.is_required && !is_object => faults.add(at, Phrase::new("fault-required")),
                Value::Null => {}
                Value::Object(inner) if is_object => {
                    valid.insert(key.to_owned(), self.read_object(&format!("{key}/"), inner, faults).into());
                }
                _ if is_object => faults.add(at, Phrase::new("fault-object")),
                value => match setting.input.check(value) {
                    found if found.is_empty() => _ = valid.insert(key.to_owned(), value.clone()),
                    found => faults.add_all(&at, found),
                },
            }
        }
        for key in given.keys().filter(|key| !known.contains(&key.as_str())) {
            let object = format!("/settings/{parent}");
            faults.add(pointer(object.trim_end_matches('/'), key), Phrase::new("fault-unknown-field"));
        }
        valid
    }
}

impl Input {
    fn check(&self, value: &Value) -> Faults {
        fn parse<T: Parse>(value: &Value) -> Faults {
            Loose::<T>::parse(value.clone()).faults
        }
        match self {
            Self::Text | Self::Lines | Self::Secret | Self::SecretLines => parse::<String>(value),
            Self::Number => parse::<u16>(value),
            Self::List => parse::<Vec<String>>(value),
            Self::Choice(choices) => {
                let (mut faults, words) = (Faults::default(), Vec::from_iter(choices.iter().map(|(word, _)| &**word)));
                if !words.iter().any(|word| value == word) {
                    faults.add("", Phrase::new("fault-one-of").with("words", words.join(", ")));
                }
                faults
            }
        }
    }
}

impl Setting {
    pub fn new(path: &str, label: Phrase, input: Input) -> Self {
        let path = path.to_owned();
        Self { path, label, hint: None, input, is_required: true, is_destination: false, goes_with: None }
    }

    /// For a label that the vendor's own console does not translate.
    pub fn named(path: &str, label: &str, input: Input) -> Self {
        Self::new(path, Phrase::new("providers-as-written").with("text", label), input)
    }

    pub fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }

    pub fn hint(self, hint: Phrase) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub fn destination(self) -> Self {
        Self { is_destination: true, ..self }
    }

    pub fn goes_with(self, path: &str) -> Self {
        Self { goes_with: Some(path.to_owned()), ..self }
    }

    /// Its value, unless that is missing or null.
    pub fn of<'a>(&self, settings: &'a Object) -> Option<&'a Value> {
        let mut steps = self.path.split('/');
        let first = settings.get(steps.next()?)?;
        steps.try_fold(first, |holder, step| holder.get(step)).filter(|value| !value.is_null())
    }
}
