//! Recipient locales, which can be any language, and the two languages of Belfry's own interface.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use unic_langid::{CharacterDirection, LanguageIdentifier};

use crate::Phrase;

/// A BCP 47 tag in its usual spelling: `zh_cn` is read as `zh-CN`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Locale(String);

as_string!(Locale, "zh-CN");

impl Locale {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `zh` for `zh-Hans-CN`.
    pub fn primary(&self) -> &str {
        self.0.split('-').next().unwrap_or_default()
    }

    /// How far this locale is from the reader's: 0 for the same locale, up to 4 for another language.
    pub fn distance_from(&self, reader: &Self) -> u8 {
        if self == reader {
            return 0;
        }
        if self.primary() != reader.primary() {
            return 4;
        }
        let (own, theirs) = (self.with_likely_subtags(), reader.with_likely_subtags());
        if own.script != theirs.script { 3 } else { 1 + u8::from(own.region != theirs.region) }
    }

    pub fn is_right_to_left(&self) -> bool {
        self.tag().character_direction() == CharacterDirection::RTL
    }

    /// `fr-FR` for `fr`.
    pub fn with_region(&self) -> String {
        let region = self.with_likely_subtags().region;
        region.map_or_else(|| self.primary().to_owned(), |region| format!("{}-{region}", self.primary()))
    }

    /// `zh-Hant-HK` for `zh-HK`.
    fn with_likely_subtags(&self) -> LanguageIdentifier {
        let mut tag = self.tag();
        tag.maximize();
        tag
    }

    fn tag(&self) -> LanguageIdentifier {
        self.0.parse().unwrap_or_default()
    }

    /// The closest language that Belfry's interface supports.
    pub fn language(&self) -> Language {
        if self.primary() == "zh" { Language::Chinese } else { Language::English }
    }
}

impl Default for Locale {
    fn default() -> Self {
        Language::English.into()
    }
}

impl From<Language> for Locale {
    fn from(language: Language) -> Self {
        Self(language.tag().to_owned())
    }
}

impl FromStr for Locale {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        // The parser also accepts words such as "chinese", which would never match a template.
        let tag = text.trim().parse::<LanguageIdentifier>().ok().filter(|tag| tag.language.as_str().len() <= 3);
        tag.map(|tag| Self(tag.to_string())).ok_or_else(|| Phrase::new("fault-locale"))
    }
}

impl fmt::Display for Locale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    #[default]
    #[serde(rename = "en")]
    English,
    #[serde(rename = "zh-CN")]
    Chinese,
}

impl Language {
    pub const ALL: &[Self] = &[Self::English, Self::Chinese];

    pub fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Chinese => "zh-CN",
        }
    }

    /// The most preferred supported language in an `Accept-Language` header, if any.
    pub fn accepted(header: &str) -> Option<Self> {
        accept_language::parse(header).iter().find_map(|tag| {
            let locale: Locale = tag.parse().ok()?;
            ["en", "zh"].contains(&locale.primary()).then(|| locale.language())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_locale_is_read_as_people_type_it() {
        assert_eq!("zh_cn".parse::<Locale>().unwrap().as_str(), "zh-CN");
        assert!("chinese".parse::<Locale>().is_err());
    }

    #[test]
    fn the_most_wanted_language_that_we_speak_wins() {
        assert_eq!(Language::accepted("fr, en;q=0.5, zh-TW;q=0.8"), Some(Language::Chinese));
        assert_eq!(Language::accepted("fr, *;q=0.1"), None);
    }
}
