//! A repeating announcement sends nothing itself. At each of its times it makes an ordinary one.

use domain::alert::Cause;
use domain::repeat::Repeat;
use domain::time::Day;
use domain::view::announcement::{AnnouncementRequest, Forecast};
use domain::{Actor, AnnouncementId, AuditAction, Period, Permission, Phrase, Problem, ProblemCode, Time};
use store::Transaction;
use store::announcements::AnnouncementRow;
use store::files::Holder;

use super::{find, request_of};
use crate::catalogue::Catalogue;
use crate::intake::events::check::Submission;
use crate::{Caller, Engine, Grant, Incident, Purpose, Result, audit, count_incidents, forbidden};

/// "Swimming today" is no use in the afternoon.
const STALE_AFTER: Period = Period::hours(2);

impl Engine {
    /// Skips one day, or with none stops it for good.
    #[crate::boxed]
    pub async fn skip_repeat(&self, caller: &Caller, id: AnnouncementId, day: Option<Day>) -> Result<()> {
        let grant = self.require_or_teach(caller, Permission::Announce)?;
        self.find_announcement(&grant, id).await?;
        transact!(self, |tx| {
            self.change_repeat(tx, id, day, None).await?;
            audit(tx, self.now(), grant.actor, AuditAction::RepeatChanged, id).await
        })
    }

    pub(super) async fn change_repeat(
        &self,
        tx: &mut Transaction,
        id: AnnouncementId,
        day: Option<Day>,
        replacement: Option<AnnouncementId>,
    ) -> Result<()> {
        let mut row = store::announcements::lock(tx, id).await?.ok_or_else(day_is_gone)?;
        let mut request = request_of(&self.vault, &row)?;
        let mut to_come = self.occurrences(&row, &request);
        let skipped = to_come.iter().position(|(one, _)| day.is_none_or(|day| *one == day));
        to_come.remove(skipped.filter(|_| row.next_at.is_some()).ok_or_else(day_is_gone)?);
        if let Some(repeat) = &mut request.repeat {
            repeat.skipped.extend(day);
            repeat.changed.extend(day.zip(replacement));
            repeat.is_stopped = day.is_none();
        }
        row.sealed_request = self.vault.seal(Purpose::Variables, &request);
        move_on(tx, row, day.and(to_come.first()).map_or(Time::NEVER, |(_, at)| *at)).await
    }

    /// Those that have not gone out.
    pub(crate) fn occurrences(&self, row: &AnnouncementRow, request: &AnnouncementRequest) -> Vec<(Day, Time)> {
        let is_declined = row.next_at.is_none() && row.decided_by.is_some();
        let after = row.next_at.map_or(self.now(), |next| next - Period::seconds(1));
        let (repeat, catalogue) = (request.repeat.iter().filter(|_| !is_declined), self.catalogue());
        repeat.flat_map(|repeat| repeat.after(after, &catalogue.settings.zone)).collect()
    }

    /// Returns whether there was any work.
    pub(crate) async fn send_repeats(&self) -> Result<bool> {
        let due = store::announcements::due(&mut self.store.reader(), self.now()).await?;

        for &(organisation, id) in &due {
            self.refresh_catalogue().await?;
            self.within(organisation).send_occurrence(id).await?;
        }
        Ok(!due.is_empty())
    }

    /// An occurrence that cannot be sent is skipped, with an alert.
    #[crate::boxed]
    async fn send_occurrence(&self, id: AnnouncementId) -> Result<()> {
        let (row, now, catalogue) = (find(&mut self.store.reader(), id).await?, self.now(), self.catalogue());
        let mut request = request_of(&self.vault, &row).unwrap_or_default();
        let repeat = request.repeat.take().unwrap_or_default();
        // After downtime, only the latest can still be fresh.
        let due = row.next_at.unwrap_or(Time::NEVER);
        let latest = repeat.after(due, &catalogue.settings.zone).map(|(_, at)| at).take_while(|at| *at <= now).last();
        let mut checked = match self.check_occurrence(&row, &request, latest.unwrap_or(due)).await {
            Err(problem) if problem.code == ProblemCode::Unavailable => return Err(problem),
            checked => checked,
        };
        let next = next_time(&repeat, &catalogue, now);
        transact!(self, |tx| {
            let locked = store::announcements::lock(tx, id).await?;
            if due > now
                || locked
                    .is_none_or(|locked| (locked.next_at, &locked.sealed_request) != (row.next_at, &row.sealed_request))
            {
                return Ok(());
            }
            match &mut checked {
                Ok((submission, forecast)) => {
                    // What a pause still holds at the next time would arrive together with that one.
                    submission.event.row.expires_at =
                        submission.event.row.expires_at.or(Some(next).filter(|next| *next != Time::NEVER));
                    self.add_announcement(tx, &request, submission, forecast, row.decided_by).await?;
                }
                Err(problem) => {
                    let detail = problem.faults.first().map_or(&problem.detail, |fault| &fault.detail).clone();
                    let skipped =
                        Incident { organisation: tx.organisation(), cause: Cause::RepeatSkipped { id }, detail };
                    count_incidents(&self.vault, tx, &[skipped], now).await?;
                }
            }
            move_on(tx, row.clone(), next).await
        })?;
        self.wake.expanders();
        Ok(())
    }

    /// Its author must still be allowed to send it.
    async fn check_occurrence(
        &self,
        row: &AnnouncementRow,
        request: &AnnouncementRequest,
        due: Time,
    ) -> Result<(Submission, Forecast)> {
        if self.now() - due > STALE_AFTER {
            return Err(Problem::conflict(Phrase::new("problem-repeat-stale")));
        }
        self.require_not_suspended()?;
        let Actor::Staff(author) = row.author else { return Err(Problem::internal()) };
        let held = store::access::roles::of_account(&mut self.store.reader(), author).await?;
        let held = held
            .iter()
            .find(|one| one.is_in_force() && (one.whole_install || one.organisation == self.organisation_id()));
        let groups = match held {
            Some(held) if Permission::Announce.granted_to_roles(&held.roles.0) => None,
            Some(held) if Permission::Teach.granted_to_roles(&held.roles.0) => Some(&held.groups.0),
            _ => return Err(forbidden(Phrase::new("problem-repeat-author"))),
        };
        let submission = self.check_announcement(&Grant { actor: row.author, groups }, request).await?;
        if submission.audience_spec.groups.iter().any(|group| *group > row.last_group) {
            return Err(Problem::conflict(Phrase::new("problem-group-replaced")));
        }
        let forecast = self.forecast(&submission).await?;
        Ok((submission, forecast))
    }
}

pub(super) fn next_time(repeat: &Repeat, catalogue: &Catalogue, now: Time) -> Time {
    repeat.after(now, &catalogue.settings.zone).next().map_or(Time::NEVER, |(_, at)| at)
}

pub(super) fn day_is_gone() -> Problem {
    Problem::conflict(Phrase::new("problem-repeat-day-gone"))
}

async fn move_on(tx: &mut Transaction, row: AnnouncementRow, next: Time) -> Result<()> {
    let ended = (next == Time::NEVER).then(|| Holder::Announcement(row.id).task());
    store::announcements::set_repeat(tx, &AnnouncementRow { next_at: Some(next), ..row }).await?;
    Ok(store::files::end_uses(tx, ended.as_slice()).await?)
}
