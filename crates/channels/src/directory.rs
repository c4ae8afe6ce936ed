//! Finds a person's id at a work chat by their phone or mail.
//!
//! Answers are remembered, also those that found nobody: WeCom blocks lookups for a day after many misses.

use std::collections::HashMap;
use std::sync::Mutex;

use domain::provider::Outcome;
use domain::{Period, Phrase, Time};

use crate::{Outgoing, Reply};

const REMEMBERED_FOR: Period = Period::hours(1);
const MOST_REMEMBERED: usize = 50_000;

#[derive(Clone, Copy)]
pub(crate) enum Known<'a> {
    Phone(&'a str),
    Email(&'a str),
}

#[derive(Default)]
pub(crate) struct Directory(Mutex<HashMap<String, (Option<String>, Time)>>);

impl Directory {
    /// Returns the message's own address, if that is an id already.
    pub async fn id_for<'a, F>(&self, outgoing: &Outgoing<'a>, ask: impl Fn(Known<'a>) -> F) -> Result<String, Reply>
    where
        F: Future<Output = Result<Option<String>, Reply>>,
    {
        let Some(lookup) = outgoing.lookup else { return Ok(outgoing.address.to_owned()) };
        let all = || self.0.lock().expect("nothing panics under the lock");
        for known in [lookup.phone.map(Known::Phone), lookup.email.map(Known::Email)].into_iter().flatten() {
            let (Known::Phone(text) | Known::Email(text)) = known;
            let remembered = all().get(text).filter(|(_, until)| outgoing.now < *until).cloned();
            let found = match remembered {
                Some((found, _)) => found,
                None => {
                    let found = ask(known).await.map_err(Reply::unsent)?;
                    let mut all = all();
                    if all.len() >= MOST_REMEMBERED {
                        all.clear();
                    }
                    all.insert(text.to_owned(), (found.clone(), outgoing.now + REMEMBERED_FOR));
                    found
                }
            };
            if let Some(id) = found {
                return Ok(id);
            }
        }
        Err(Reply::failed(Outcome::Unreachable, Phrase::new("chat-nobody-found")))
    }
}

/// Work chats have tags for mentions and links but no way to escape them, so a zero-width space breaks each tag.
pub(crate) fn without_tags(text: &str) -> String {
    text.replace('<', "<\u{200b}")
}
