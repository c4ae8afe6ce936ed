use domain::category::Categories;
use domain::{Language, Phrase, Time};
use jiff::tz::TimeZone;

use super::Recipient;
use crate::catalogue::Catalogue;
use crate::{Caller, time_zone};

/// Formats text in the caller's language, and times in the learner's time zone, since staff read it to the learner.
pub(crate) struct Wording {
    pub language: Language,
    zone: TimeZone,
    pub now: Time,
    pub categories: Categories,
}

impl Wording {
    pub fn new(catalogue: &Catalogue, now: Time, caller: &Caller, learner: Option<&Recipient>) -> Self {
        let zone = learner.and_then(|learner| time_zone(learner.time_zone()?).ok());
        let zone = zone.unwrap_or_else(|| catalogue.settings.zone.clone());
        Self { language: caller.language(), zone, now, categories: catalogue.settings.categories.clone() }
    }

    pub fn zone_name(&self) -> String {
        self.zone.iana_name().unwrap_or("UTC").to_owned()
    }

    pub fn say(&self, phrase: &Phrase) -> String {
        i18n::say(self.language, phrase)
    }

    pub fn paragraph(&self, sentences: &[Phrase]) -> String {
        let sentences: Vec<String> = sentences.iter().map(|sentence| self.say(sentence)).collect();
        sentences.join(if self.language == Language::Chinese { "" } else { " " })
    }

    /// `at 08:00` today, and otherwise `on 15 Jan at 08:00`.
    pub fn when(&self, time: Time) -> String {
        let [then, now] = [time, self.now].map(|time| self.zone.to_datetime(time.timestamp()));
        let clock = then.strftime("%H:%M");
        if then.date() == now.date() {
            return self.say(&Phrase::new("explain-today").with("time", clock));
        }
        let date = then.strftime(match (self.language, then.year() == now.year()) {
            (Language::English, true) => "%-d %b",
            (Language::English, false) => "%-d %b %Y",
            (Language::Chinese, true) => "%-m月%-d日",
            (Language::Chinese, false) => "%Y年%-m月%-d日",
        });
        self.say(&Phrase::new("explain-on-date").with("date", date).with("time", clock))
    }
}
