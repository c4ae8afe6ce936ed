//! One second of the call log. Above a limit, a call gets no row and is counted on the row of a similar call.

use std::collections::HashMap;
use std::time::Duration;

use domain::view::logs::CallResult;
use domain::{KeyId, OrganisationId, Problem};
use store::calls::CallRow;

use crate::Caller;

fn max_rows_per_second(result: CallResult) -> usize {
    match result {
        CallResult::Answered => 200,
        CallResult::Refused => 100,
        CallResult::Stranger => 10,
    }
}

/// An API request and its response.
pub struct Exchange<'a> {
    pub request: &'a str,
    /// `None` if the request had no valid credential.
    pub caller: Option<&'a Caller>,
    pub method: &'a str,
    /// The router's pattern, not the actual path, so the number of values is limited.
    pub route: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub body: &'a [u8],
    pub status: u16,
    /// The request's error, or the errors of the items in its batch.
    pub problems: &'a [Problem],
    pub took: Duration,
}

impl Exchange<'_> {
    pub(crate) fn key(&self) -> Option<KeyId> {
        self.caller?.key()
    }

    /// A stranger's call is in the default organisation's log.
    pub(crate) fn organisation(&self) -> OrganisationId {
        self.caller.map_or(OrganisationId::DEFAULT, |caller| caller.organisation)
    }
}

#[derive(Default)]
pub(crate) struct Calls {
    pub rows: Vec<CallRow>,
    kept: HashMap<CallResult, usize>,
}

impl Calls {
    /// Above the limit, counts the call on a similar row and returns true. Otherwise the call needs its own row.
    pub fn absorb(&mut self, call: &Exchange<'_>, result: CallResult) -> bool {
        let kept = self.kept.entry(result).or_default();
        let is_similar = |row: &&mut CallRow| {
            (row.organisation, row.key) == (call.organisation(), call.key())
                && (row.result, row.status, row.route.as_str()) == (result, call.status.into(), call.route)
        };
        if *kept >= max_rows_per_second(result)
            && let Some(similar) = self.rows.iter_mut().rev().find(is_similar)
        {
            similar.more += 1;
            return true;
        }
        *kept += 1;
        false
    }
}
