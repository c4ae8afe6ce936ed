//! Before a connector's reminder goes out, that activity is read again. The reminder waits only so long.

use std::collections::{BTreeMap, HashMap};

use connectors::{BusinessKey, Deadline, Memo, Scope, State};
use domain::Period;
use store::connectors::ConnectorRowId;
use store::deadlines::DeadlineRowId;
use store::synced::{self, Kind, SyncedRow};

use super::deadlines::{business_key, key_of};
use super::review::Review;
use super::run::Run;
use crate::{Engine, Result, unless_unreadable};

/// For one course. After one such silence, the other courses' reminders do not wait either.
const LONGEST_READ: Period = Period::seconds(20);
const LONGEST_WAIT: Period = Period::minutes(2);
/// If its node dies, another makes the check after this time.
const CLAIMED_FOR: Period = Period::minutes(3);

impl Engine {
    /// Returns whether any reminder was waiting. Each connector is asked in a task of its own.
    #[crate::boxed]
    pub(crate) async fn start_hand_in_checks(&self) -> Result<bool> {
        let now = self.now();
        if !store::deadlines::any_check_is_due(&mut self.store.reader(), now).await? {
            return Ok(false);
        }
        let mut by_connector = BTreeMap::<_, Vec<DeadlineRowId>>::new();
        for (owner, id) in transact!(self, |tx| Ok(store::deadlines::claim_checks(tx, now, now + CLAIMED_FOR).await?))?
        {
            by_connector.entry(owner).or_default().push(id);
        }
        let any = !by_connector.is_empty();
        self.refresh_catalogue().await?;
        for ((organisation, connector), ids) in by_connector {
            let engine = self.within(organisation);
            self.checks.spawn(async move { engine.check_hand_ins(connector.unwrap_or_default(), ids).await });
        }
        Ok(any)
    }

    async fn check_hand_ins(&self, connector: ConnectorRowId, mut waiting: Vec<DeadlineRowId>) -> Result<()> {
        unless_unreadable(self.read_hand_ins(connector, &mut waiting).await)?;
        self.end_checks(&waiting, true).await
    }

    /// Leaves in `waiting` the deadlines that could not be read.
    async fn read_hand_ins(&self, connector: ConnectorRowId, waiting: &mut Vec<DeadlineRowId>) -> Result<()> {
        let (db, began) = (&mut self.store.reader(), std::time::Instant::now());
        let Some(row) = store::connectors::by_row_id(db, connector).await? else { return Ok(()) };
        let (mut run, mut courses) =
            (Run::new(self, self.open_connector(row)?, None), BTreeMap::<String, Vec<(BusinessKey, Memo)>>::new());
        for id in waiting.iter() {
            let deadline = store::deadlines::by_row_id(db, *id).await?;
            for row in
                synced::find(db, connector, Kind::Deadline, &[&key_of(&(deadline.biz_type, deadline.biz_id))]).await?
            {
                let memo: Memo = run.state_of(&row)?;
                courses.entry(memo.course.clone()).or_default().extend(business_key(&row.key).zip(Some(memo)));
            }
        }
        for known in courses.into_values() {
            run.began_at = self.now();
            let mut request = run.blank_request(Scope::Deadlines);
            request.known.extend(known);
            let read = tokio::time::timeout(LONGEST_READ.duration(), run.source.read(&request)).await;
            let Ok(Ok(model)) = read else { break };
            for deadline in model.deadlines.into_iter().filter(|one| request.known.contains_key(&one.key)) {
                let checked = Vec::from_iter(self.store_check(&run, deadline).await?);
                self.end_checks(&checked, false).await?;
                waiting.retain(|id| !checked.contains(id));
            }
            if began.elapsed() > LONGEST_WAIT.duration() {
                break;
            }
        }
        Ok(())
    }

    async fn store_check(&self, run: &Run, mut deadline: Deadline) -> Result<Option<DeadlineRowId>> {
        let (db, mut ids) = (&mut self.store.reader(), Vec::new());
        // Only a sync may cancel, because only it can tell a deletion from a source that has lost its data.
        if matches!(deadline.state, State::Deleted) {
            deadline.state = State::Hidden;
        }
        if let State::Due(due) = &deadline.state {
            ids.extend(due.learners.iter().flatten().map(|learner| &*learner.id));
        }
        let rows = HashMap::<_, _>::from_iter(synced::people(db, run.id(), &ids).await?);
        let Some(old @ SyncedRow { row_id, .. }) =
            &synced::find(db, run.id(), Kind::Deadline, &[&key_of(&deadline.key)]).await?.pop()
        else {
            return Ok(None);
        };
        match run.follow_deadline(&deadline, Some(old), &|id| rows.get(id).copied(), &mut Review::default(), true).await
        {
            Err(problem) if problem.code == domain::ProblemCode::ValidationFailed => Ok(None),
            followed => followed.map(|()| row_id.map(DeadlineRowId)),
        }
    }

    async fn end_checks(&self, ids: &[DeadlineRowId], failed: bool) -> Result<()> {
        for id in ids {
            transact!(self, |tx| Ok(store::deadlines::end_check(tx, *id, failed, self.now()).await?))?;
        }
        Ok(())
    }
}
