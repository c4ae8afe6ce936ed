//! How an organisation appears in the console.

use std::collections::BTreeSet;

use domain::view::organisation::Place;
use domain::{Channel, Locale};
use url::form_urlencoded;

use super::{Catalogue, Organisation};
use crate::Config;

impl Catalogue {
    /// The organisation itself and, for the default one, all that inherit from it.
    pub fn with_heirs(&self) -> impl Iterator<Item = &Organisation> {
        self.organisations().filter(|one| one.id() == self.id() || self.id().is_default())
    }

    /// The default organisation writes templates for its heirs, so it also has their channels and languages.
    pub fn place(&self) -> Place {
        let providers = BTreeSet::from_iter(self.with_heirs().flat_map(|one| &one.providers).map(|one| one.channel));
        // A new install has not shown yet which channels it will use. Push is set up for it.
        let is_new = self.is_alone() && providers.iter().all(|one| *one == Channel::Push);
        let channels = Channel::ALL
            .iter()
            .filter(|one| (is_new && self.reports_on(**one)) || !one.is_external() || providers.contains(one));
        let languages: BTreeSet<&Locale> = self.with_heirs().flat_map(|one| &one.settings.languages).collect();
        let has_chosen = self.with_heirs().all(|one| !one.settings.languages.is_empty());
        Place {
            key: self.row.key.clone(),
            name: self.name().to_owned(),
            is_default: self.id().is_default(),
            is_alone: self.is_alone(),
            suspended: self.is_suspended(),
            channels: channels.copied().collect(),
            languages: languages.into_iter().filter(|_| has_chosen).cloned().collect(),
            categories: self.settings.categories.clone(),
            scenario_names: self
                .scenarios
                .iter()
                .filter_map(|(code, one)| Some((code.clone(), one.value.name.clone()?)))
                .collect(),
            template_names: self
                .templates
                .iter()
                .map(|(code, one)| (code.clone(), one.value.source().name.clone()))
                .collect(),
        }
    }

    /// The URL of a console page, which opens it in this organisation.
    pub fn console_link(&self, config: &Config, path: &str) -> String {
        if self.is_alone() {
            return config.link(path);
        }
        let key = String::from_iter(form_urlencoded::byte_serialize(self.row.key.as_bytes()));
        config.link(&format!("{path}{}organisation={key}", if path.contains('?') { '&' } else { '?' }))
    }
}
