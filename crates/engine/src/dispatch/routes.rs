//! Which provider takes a delivery, and how many deliveries one turn may claim.

use std::sync::Arc;

use domain::Channel;
use domain::id::Code;
use domain::message::Message;

use crate::catalogue::Catalogue;
use crate::providers::Provider;

/// What a turn takes on when no provider limits it: the inbox, or deliveries that can only be skipped.
const UNLIMITED_ROOM: u32 = 256;
/// While sends are quick, this many are claimed for each slot, so that slots do not idle during a commit.
/// It bounds what a crash leaves in doubt.
const CLAIMS_PER_SLOT: u32 = 4;

pub(super) struct Routes {
    pub channel: Channel,
    /// In order, each with how many more deliveries it may be given.
    providers: Vec<(Arc<Provider>, u32)>,
}

pub(super) enum Route {
    /// `last` when no other provider is left to try in this pass.
    To {
        provider: Arc<Provider>,
        last: bool,
    },
    Busy,
    Nowhere,
}

impl Routes {
    pub fn new<'a>(
        catalogue: &Catalogue,
        channel: Channel,
        flying: impl Iterator<Item = &'a Code> + Clone,
        quick: bool,
    ) -> Self {
        let with_room = |provider: &Arc<Provider>| {
            let allowed = u32::from(provider.concurrency()) * if quick { CLAIMS_PER_SLOT } else { 1 };
            let flying = flying.clone().filter(|name| *name == provider.name()).count() as u32;
            (provider.clone(), allowed.saturating_sub(flying))
        };
        Self { channel, providers: catalogue.providers_on(channel).map(with_room).collect() }
    }

    /// A full provider is waited for. The next one is for when it fails.
    pub fn room(&self) -> u32 {
        self.providers.first().map_or(UNLIMITED_ROOM, |(_, room)| *room)
    }

    pub fn route(&mut self, message: &Message, tried: &mut Vec<Code>) -> Route {
        let takers = || self.providers.iter().enumerate().filter(|(_, (provider, _))| provider.adapter.takes(message));
        if takers().all(|(_, (provider, _))| tried.contains(provider.name())) {
            tried.clear();
        }
        let untried: Vec<usize> =
            takers().filter(|(_, (p, _))| !tried.contains(p.name())).map(|(index, _)| index).collect();
        let Some(&first) = untried.first() else { return Route::Nowhere };
        let (provider, room) = &mut self.providers[first];
        let Some(left) = room.checked_sub(1) else { return Route::Busy };
        *room = left;
        Route::To { provider: provider.clone(), last: untried.len() == 1 }
    }
}
