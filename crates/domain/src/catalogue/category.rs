//! What a message is about. Learners choose by category what they get.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use tinystr::TinyAsciiStr;

use crate::{Faults, Language, Locale, Phrase, check_name};

const KEY_CHARS: usize = 24;
const MOST_CATEGORIES: usize = 30;

/// `system`, `course`, `exam`, `certificate`, `training`, or one that the organisation has added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Category {
    #[default]
    System,
    Course,
    Exam,
    Certificate,
    Training,
    Own(TinyAsciiStr<KEY_CHARS>),
}
as_string!(Category, "exam");

impl Category {
    pub const BUILT_IN: [Self; 5] = [Self::System, Self::Course, Self::Exam, Self::Certificate, Self::Training];

    pub fn as_str(&self) -> &str {
        match self {
            Self::System => "system",
            Self::Course => "course",
            Self::Exam => "exam",
            Self::Certificate => "certificate",
            Self::Training => "training",
            Self::Own(key) => key,
        }
    }
}

impl FromStr for Category {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        let is_plain = text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
        let own = || text.parse().ok().filter(|_| is_plain).map(Self::Own);
        let found = Self::BUILT_IN.into_iter().find(|built_in| built_in.as_str() == text).or_else(own);
        found.ok_or_else(|| Phrase::new("fault-category-key").count("max", KEY_CHARS))
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

request! {
    pub struct Categories {
        /// The name of each category that the organisation has added or renamed, by locale.
        pub names: BTreeMap<Category, BTreeMap<Locale, String>>,
    }
}

impl Categories {
    /// The built-in categories, and then the organisation's own.
    pub fn all(&self) -> Vec<Category> {
        let own = self.names.keys().copied().filter(|category| matches!(category, Category::Own(_)));
        Category::BUILT_IN.into_iter().chain(own).collect()
    }

    pub fn known(&self, category: Category) -> Result<(), Phrase> {
        let all = self.all();
        let words = || Vec::from_iter(all.iter().map(Category::as_str)).join(", ");
        all.contains(&category).then_some(()).ok_or_else(|| Phrase::new("fault-one-of").with("words", words()))
    }

    /// A language that has no name of its own gets that of another.
    pub fn label(&self, category: Category) -> Phrase {
        let names = self.names.get(&category).filter(|names| !names.is_empty());
        if names.is_none() && !matches!(category, Category::Own(_)) {
            return Phrase::new(format!("category-{category}"));
        }
        let name = |language: Language| {
            let names = || names.into_iter().flatten();
            let own = names().find(|(locale, _)| locale.primary() == Locale::from(language).primary());
            own.or_else(|| names().next()).map_or(category.as_str(), |(_, name)| name)
        };
        Phrase::new("category-named").with("en", name(Language::English)).with("zh", name(Language::Chinese))
    }

    pub fn check(&self, faults: &mut Faults) {
        if self.names.len() > MOST_CATEGORIES {
            faults.add("/names", Phrase::new("fault-too-many").count("max", MOST_CATEGORIES));
        }
        for (category, names) in &self.names {
            if names.is_empty() {
                faults.add(format!("/names/{category}"), Phrase::new("fault-category-unnamed"));
            }
            for (locale, name) in names {
                faults.check(format!("/names/{category}/{locale}"), check_name(name));
            }
        }
    }
}
