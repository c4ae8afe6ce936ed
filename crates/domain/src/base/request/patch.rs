use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{Cursor, Parse};

/// A field of a partial update: absent, `null` or given.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Patch<T> {
    #[default]
    Keep,
    Clear,
    Set(T),
}

impl<T> Patch<T> {
    pub fn is_keep(&self) -> bool {
        matches!(self, Self::Keep)
    }

    pub fn given(&self) -> Option<&T> {
        if let Self::Set(value) = self { Some(value) } else { None }
    }

    pub fn map<U>(&self, convert: impl FnOnce(&T) -> U) -> Patch<U> {
        if self.is_keep() { Patch::Keep } else { self.given().map(convert).into() }
    }

    pub fn apply(&self, field: &mut Option<T>)
    where
        T: Clone,
    {
        if !self.is_keep() {
            *field = self.given().cloned();
        }
    }
}

impl<T> From<Option<T>> for Patch<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Clear, Self::Set)
    }
}

impl<T: Parse> Parse for Patch<T> {
    fn parse(value: Value, at: &mut Cursor) -> Self {
        // Forms and spreadsheets have no null: they send an empty field.
        if value.as_str().is_some_and(|text| text.trim().is_empty()) {
            return Self::Clear;
        }
        Self::Set(T::parse(value, at))
    }

    fn null() -> Self {
        Self::Clear
    }
}

/// `Keep` has no JSON form, so a field of this type needs `skip_serializing_if = "Patch::is_keep"`.
impl<T: Serialize> Serialize for Patch<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.given().serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::deserialize(deserializer).map(Self::from)
    }
}
