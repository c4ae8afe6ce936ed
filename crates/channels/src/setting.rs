//! Checks a provider's settings, reporting every fault at once.

use domain::Phrase;
use domain::request::Fault;

#[derive(Default)]
pub(crate) struct Checks(Vec<Fault>);

impl Checks {
    pub fn refuse(&mut self, setting: &str, detail: Phrase) {
        self.0.push(Fault { pointer: format!("/settings/{setting}"), detail });
    }

    pub fn take<T>(&mut self, setting: &str, read: Result<T, Phrase>) -> Option<T> {
        read.map_err(|detail| self.refuse(setting, detail)).ok()
    }

    /// `built` is there whenever nothing was refused.
    pub fn finish<T>(self, built: Option<T>) -> Result<T, Vec<Fault>> {
        built.filter(|_| self.0.is_empty()).ok_or(self.0)
    }
}

pub(crate) fn like(example: &str) -> Phrase {
    Phrase::new("fault-text-like").with("example", example)
}
