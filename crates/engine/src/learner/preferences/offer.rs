//! The categories and channels that a learner can turn off, and the mandatory scenarios.

use std::collections::{BTreeMap, BTreeSet};

use domain::scenario::Scenario;
use domain::template::Category;
use domain::wire::preferences::MandatoryScenario;
use domain::{Channel, Code, Language, Phrase};

use crate::catalogue::Catalogue;

pub(super) fn optional(catalogue: &Catalogue) -> Vec<(Category, Vec<Channel>)> {
    let mut offered = BTreeMap::<Category, BTreeSet<Channel>>::new();
    for (_, scenario, category) in in_use(catalogue).filter(|(_, scenario, _)| !scenario.mandatory) {
        for channel in channels(catalogue, scenario) {
            offered.entry(category).or_default().insert(channel);
        }
    }
    offered.into_iter().map(|(category, channels)| (category, Vec::from_iter(channels))).collect()
}

pub(super) fn mandatory(catalogue: &Catalogue, language: Language) -> Vec<MandatoryScenario> {
    let mandatory = in_use(catalogue).filter(|(_, scenario, _)| scenario.mandatory);
    let described = mandatory.map(|(code, scenario, category)| MandatoryScenario {
        scenario: code.clone(),
        name: name(code, scenario, language),
        category,
        channels: channels(catalogue, scenario).collect(),
    });
    described.filter(|scenario| !scenario.channels.is_empty()).collect()
}

fn in_use(catalogue: &Catalogue) -> impl Iterator<Item = (&Code, &Scenario, Category)> {
    catalogue
        .scenarios
        .iter()
        .filter_map(|(code, scenario)| Some((code, &*scenario.value, catalogue.category_of(&scenario.value.template)?)))
}

/// Omits outside channels that have no provider.
fn channels(catalogue: &Catalogue, scenario: &Scenario) -> impl Iterator<Item = Channel> {
    scenario
        .used_channels()
        .filter(|channel| !channel.is_external() || catalogue.providers_on(*channel).next().is_some())
}

/// Translates the name of a built-in scenario into the learner's language, unless staff have renamed it.
fn name(code: &Code, scenario: &Scenario, language: Language) -> String {
    let own = scenario.name.clone().unwrap_or_else(|| code.to_string());
    let built_in = match &**code {
        "account.verification_code" => Phrase::new("built-in-verification-code"),
        "assignment.due" => Phrase::new("built-in-assignment-due"),
        "certificate.issued" => Phrase::new("built-in-certificate-issued"),
        "calendar.event" => Phrase::new("built-in-calendar-event"),
        "course.announcement" => Phrase::new("built-in-course-announcement"),
        "grade.released" => Phrase::new("built-in-grade-released"),
        "course.published" => Phrase::new("built-in-course-published"),
        "exam.reminder" => Phrase::new("built-in-exam-reminder"),
        "system.announcement" => Phrase::new("built-in-announcement"),
        "training.due" => Phrase::new("built-in-training-due"),
        _ => return own,
    };
    if i18n::say(Language::English, &built_in) == own { i18n::say(language, &built_in) } else { own }
}
