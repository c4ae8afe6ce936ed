use std::collections::BTreeMap;

use crate::message::InAppMessage;
use crate::{EventId, Faults, Locale, Period, Phrase, PlatformId, Time, check_name, limits};

/// The only answer to a question that has no choices.
pub const SEEN: &str = "seen";
/// In the counts: the guardians of one learner disagree.
pub const CONFLICT: &str = "conflict";
/// In the counts: nobody has answered for the learner.
pub const NONE: &str = "none";
const MOST_CHOICES: usize = 10;

request! {
    pub struct EventQuestion {
        /// Without choices it asks only for acknowledgement, whose answer is `seen`.
        pub choices: Vec<String> = default,
        pub closes_at: Option<Time> = default,
        /// When to remind those who have not answered. Needs `closes_at`.
        pub remind_before: Vec<Period> = default,
    }

    pub struct AnswerRequest {
        /// May be left out for an acknowledgement.
        pub choice: Option<String> = default,
        /// If it is left out, an earlier comment stays. Empty text removes it.
        pub comment: Option<String> = default,
    }

    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct AnswerFilter {
        pub limit: Option<u32> = default,
        pub cursor: Option<String> = default,
    }
}

impl EventQuestion {
    pub fn allowed(&self) -> Vec<String> {
        if self.choices.is_empty() { vec![SEEN.to_owned()] } else { self.choices.clone() }
    }

    pub fn check(&self, send_at: Time, faults: &mut Faults) {
        for (field, count, most) in [
            ("choices", self.choices.len(), MOST_CHOICES),
            ("remind_before", self.remind_before.len(), limits::REMINDERS),
        ] {
            if count > most {
                return faults.add(format!("/question/{field}"), Phrase::new("fault-too-many").count("max", most));
            }
        }
        for (index, choice) in self.choices.iter().enumerate() {
            let checked = match choice.as_str() {
                CONFLICT | NONE => Err(Phrase::new("fault-choice-reserved")),
                _ if self.choices[..index].contains(choice) => Err(Phrase::new("fault-repeated")),
                _ => check_name(choice),
            };
            faults.check(format!("/question/choices/{index}"), checked);
        }
        match self.closes_at {
            Some(at) if at <= send_at => faults.add("/question/closes_at", Phrase::new("fault-closes-first")),
            None if !self.remind_before.is_empty() => faults.add("/question/closes_at", Phrase::new("fault-required")),
            _ => {}
        }
    }

    /// The time of the first reminder that comes after `time`.
    pub fn reminder_after(&self, time: Time) -> Option<Time> {
        self.remind_before.iter().filter_map(|before| Some(self.closes_at? - *before)).filter(|at| *at > time).min()
    }
}

/// `yes`, `no` and `seen` are shown in each reader's language, and any other choice as it was written.
pub fn choice_label(choice: &str) -> Phrase {
    match choice {
        "yes" => Phrase::new("choice-yes"),
        "no" => Phrase::new("choice-no"),
        SEEN => Phrase::new("choice-seen"),
        _ => Phrase::new("choice-own").with("text", choice),
    }
}

answer! {
    /// A question as its reader sees it.
    pub struct ItemQuestion {
        /// `["seen"]` for an acknowledgement.
        pub choices: Vec<String>,
        pub closes_at: Option<Time>,
        pub closed: bool,
        /// The reader's own latest choice, and their comment with it.
        pub answer: Option<String>,
        pub comment: Option<String>,
    }

    pub struct GivenAnswer {
        /// The event that asked.
        pub event: EventId,
        pub subject: PlatformId,
        pub by: PlatformId,
        pub choice: String,
        pub comment: Option<String>,
        pub at: Time,
        /// Whether it is in the counts: it is its giver's latest, and they are still the learner's guardian.
        pub counted: bool,
        /// For an answer given on paper: the staff member who recorded it.
        pub recorded_by: Option<String>,
        /// It came through an address that the learner has too.
        pub shared_address: bool,
        /// The words that were shown, and their language.
        pub words: InAppMessage,
        pub locale: Locale,
    }

    pub struct Answers {
        /// Learners, by their choice, `conflict` or `none`.
        pub counts: BTreeMap<String, u64>,
        /// Newest first.
        pub items: Vec<GivenAnswer>,
        pub next: Option<String>,
    }
}

/// Each choice with the key that a listener presses for it. The tenth is 0.
pub fn keys_of(choices: &[String]) -> impl Iterator<Item = (String, &String)> {
    (1..).zip(choices).map(|(number, choice)| ((number % 10).to_string(), choice))
}
