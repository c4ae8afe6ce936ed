//! What a sync would change in one organisation, and the order in which that is stored.

use connectors::{Feed, Model};
use store::synced::{self, Kind};

use super::deadlines::Deadlines;
use super::groups::Groups;
use super::links::Links;
use super::people::People;
use super::review::Review;
use super::run::Run;
use super::teachers::Teachers;
use crate::Result;

pub(super) struct Plan {
    run: Run,
    people: People,
    groups: Groups,
    links: Links,
    teachers: Teachers,
    deadlines: Deadlines,
    feeds: Vec<Feed>,
}

impl Plan {
    /// Only reads.
    #[crate::boxed]
    pub async fn make(run: Run, model: Model, review: &mut Review) -> Result<Self> {
        let Model { people, teachers, groups, links, deadlines, feeds, .. } = model;
        let mut left = std::collections::HashSet::from_iter(people.removed.iter().cloned());
        teachers.iter().for_each(|teacher| _ = left.remove(&teacher.source_id));
        let people = People::plan(&run, people, review).await?;
        let mut groups = Groups::plan(&run, groups, &people, &left, review).await?;
        let links = Links::plan(&run, links, &people, review).await?;
        let teachers = Teachers::plan(&run, teachers, std::mem::take(&mut groups.classes), review).await?;
        let deadlines = Deadlines::plan(&run, deadlines, review).await?;
        for (kind, keys) in [(Kind::Group, groups.new_keys()), (Kind::Deadline, deadlines.new_keys())] {
            let keys = Vec::from_iter(keys.iter().map(String::as_str));
            if let Some(key) = synced::of_others(&mut run.engine.store.reader(), run.id(), kind, &keys).await?.pop() {
                review.fail(
                    domain::Phrase::new("sync-key-taken").with("key", key.replace(store::synced::SEPARATOR, "/")),
                );
                review.is_refused = true;
            }
        }
        Ok(Self { run, people, groups, links, teachers, deadlines, feeds })
    }

    /// Deadlines and news are compared one at a time, so they are counted here, whether or not it `stores`.
    #[crate::boxed]
    pub async fn finish(self, review: &mut Review, stores: bool) -> Result<()> {
        let Self { run, mut people, groups, links, teachers, deadlines, feeds } = self;
        if stores {
            people.store(&run).await?;
            groups.store(&run, &people).await?;
            links.store(&run, &people).await?;
            teachers.store(&run).await?;
            // Last, because an interrupted sync must find them again to take them out of their groups.
            people.store_leavers(&run).await?;
        }
        deadlines.follow(&run, &people, review, stores).await?;
        for feed in feeds {
            run.follow_feed(feed, &people, review, stores).await?;
        }
        Ok(())
    }
}
