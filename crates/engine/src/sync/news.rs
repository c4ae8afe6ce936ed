//! Tells what is new in a feed. The events are stored together with the feed's memory, so nothing is told twice.

use std::collections::{BTreeMap, BTreeSet};

use connectors::{Audience, Feed, News};
use domain::wire::connector::SyncChange;
use domain::wire::event::EventRequest;
use domain::{Actor, ProblemCode};
use serde::{Deserialize, Serialize};
use store::expansions::AudienceSpec;
use store::synced::{self, Kind, SyncedRow};

use super::deadlines::refusal;
use super::people::People;
use super::review::Review;
use super::run::Run;
use crate::intake::store_event;
use crate::{Purpose, Result};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct FeedState {
    pub stamp: String,
    /// Each item that has been seen, with the people who were listed for it.
    seen: BTreeMap<String, BTreeSet<String>>,
}

impl Run {
    #[crate::boxed]
    pub(super) async fn follow_feed(
        &self,
        feed: Feed,
        people: &People,
        review: &mut Review,
        stores: bool,
    ) -> Result<()> {
        let (engine, db) = (&self.engine, &mut self.engine.store.reader());
        let old = synced::find(db, self.id(), Kind::Feed, &[&feed.key])
            .await?
            .pop()
            .map(|row| self.state_of::<FeedState>(&row))
            .transpose()?;
        let (mut state, mut events) = (FeedState { stamp: feed.stamp, ..old.clone().unwrap_or_default() }, Vec::new());
        for News { key: (biz_type, biz_id), variables, audience } in feed.items {
            let (mut seen, mut audience_spec) = (state.seen.get(&*biz_id).cloned(), AudienceSpec::default());
            match audience {
                Audience::Groups(_) if seen.is_some() => continue,
                Audience::Groups(keys) => audience_spec
                    .groups
                    .extend(store::groups::find(db, &Vec::from_iter(&keys)).await?.iter().map(|group| group.id)),
                Audience::People(ids) => {
                    let new = ids.iter().filter(|id| seen.get_or_insert_default().insert(id.to_string()));
                    audience_spec.listed.extend(new.filter_map(|id| people.row_of(id)));
                }
            }
            if old.is_some() && !audience_spec.is_empty() {
                let scenario = feed.scenario.parse().expect("it is a valid code");
                let (biz_type, biz_id, deliver_to) = (Some(biz_type), Some(biz_id.clone()), feed.told.deliver_to());
                let request = EventRequest {
                    scenario,
                    biz_type,
                    biz_id,
                    variables,
                    everyone: true,
                    deliver_to,
                    ..EventRequest::default()
                };
                match engine.check_in_advance(Actor::Belfry, request.into()).await {
                    Ok(mut submission) => {
                        submission.audience_spec = audience_spec;
                        events.push(submission);
                    }
                    // It stays unseen, and is tried again.
                    Err(problem) if problem.code == ProblemCode::ValidationFailed => {
                        review.fail(refusal(feed.scenario, &problem));
                        state.stamp.clear();
                        continue;
                    }
                    Err(problem) => return Err(problem),
                }
            }
            state.seen.insert(biz_id.to_string(), seen.unwrap_or_default());
        }
        review.count(SyncChange::News, events.len());
        if stores && old.as_ref() != Some(&state) {
            let row = [SyncedRow {
                key: feed.key,
                sealed_state: Some(engine.vault.seal(Purpose::Synced, &state)),
                ..SyncedRow::default()
            }];
            transact!(engine, |tx| {
                self.hold_lease(tx, events.len()).await?;
                for submission in &mut events {
                    store_event(&engine.vault, &engine.catalogue(), &engine.clock, tx, submission).await?;
                }
                Ok(synced::save(tx, self.id(), Kind::Feed, &row).await?)
            })?;
            engine.wake.expanders();
        }
        Ok(())
    }
}
