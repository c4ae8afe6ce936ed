//! What a member of staff sees first, and the search that is on every screen.

use domain::history::TaskStatus;
use domain::text::search_key;
use domain::view::home::{Home, SearchResults};
use domain::view::upcoming::PlannedThing;
use domain::wire::group::GroupFilter;
use domain::wire::recipient::{Person, RecipientFilter};
use domain::{Period, Permission, ProblemCode, Time};

use crate::{Caller, Engine, Result};

const LISTED: u32 = 10;
const PLANS_SEARCHED: u32 = 200;
const TROUBLE_SHOWN_FOR: Period = Period::days(7);

impl Engine {
    #[crate::boxed]
    pub async fn home(&self, caller: &Caller) -> Result<Home> {
        let viewer = domain::Actor::Staff(caller.staff()?);
        let mut home = Home {
            drafts: if_allowed(self.letter_drafts(caller).await)?,
            next: if_allowed(self.planned(caller, (self.now(), Time::NEVER), LISTED).await)?,
            alerts: if_allowed(self.alerts(caller, Default::default()).await.map(|page| page.items))?,
            dead_letters: if_allowed(self.dead_letters(caller).await)?.iter().map(|cause| cause.count).sum(),
            ..Home::default()
        };
        home.alerts.retain(|alert| alert.ended_at.is_none());
        let approves = caller.require(Permission::ApproveAnnouncements).is_ok();
        if approves {
            home.approvals = self.announcements_to_approve(caller).await?;
            home.versions_to_review = self.review_queue(caller).await?.len();
        }
        let Ok(grant) = self.require_or_teach(caller, Permission::Announce) else { return Ok(home) };
        for row in store::announcements::before(&mut self.store.reader(), Some(viewer), None, LISTED).await? {
            if !self.may_see(&grant, &row).await? {
                continue;
            }
            let own = self.describe_announcement(caller, &row).await?;
            let recent = own.event.iter().filter(|event| self.now() - event.send_at < TROUBLE_SHOWN_FOR);
            let failed = recent
                .flat_map(|event| {
                    [TaskStatus::Failed, TaskStatus::Partial, TaskStatus::Expired]
                        .map(|status| event.tasks.by_status[&status])
                })
                .sum();
            if failed > 0 {
                home.troubled.push((own, failed));
            } else if !approves && own.status == domain::view::announcement::AnnouncementStatus::AwaitsApproval {
                home.approvals.push(own);
            }
        }
        Ok(home)
    }

    /// A teacher finds only their own groups, those groups' members, and what they wrote.
    #[crate::boxed]
    pub async fn search(&self, caller: &Caller, text: &str) -> Result<SearchResults> {
        caller.staff()?;
        let (Ok(grant), Ok(search), wanted) =
            (self.require_or_teach(caller, Permission::ReadRecipients), text.trim().parse(), search_key(text))
        else {
            return Ok(SearchResults::default());
        };
        let groups = self
            .groups(caller, GroupFilter { search: Some(search), limit: Some(LISTED), cursor: None }.into())
            .await?
            .items;
        let mut people = Vec::new();
        match grant.groups {
            Some(own) => {
                for group in
                    store::groups::by_row_ids(&mut self.store.reader(), &Vec::from_iter(own.iter().copied())).await?
                {
                    people.extend(self.members_to_choose_from(caller, &group.key).await?);
                }
                people.retain(|one| search_key(&one.label()).contains(&wanted) || *one.id == *text.trim());
                people.sort_by(|one, other| one.id.cmp(&other.id));
                people.dedup();
                people.truncate(LISTED as usize);
            }
            None => {
                let filter =
                    RecipientFilter { search: text.trim().parse().ok(), limit: Some(LISTED), ..Default::default() };
                people.extend(
                    self.recipients(caller, filter.into())
                        .await?
                        .items
                        .into_iter()
                        .map(|one| Person { id: one.id, name: one.name }),
                );
            }
        }
        let mut drafts = if_allowed(self.letter_drafts(caller).await)?;
        drafts.retain(|draft| search_key(&draft.title).contains(&wanted));
        let mut planned = if_allowed(self.planned(caller, (self.now(), Time::NEVER), PLANS_SEARCHED).await)?;
        planned.retain(|one| {
            !matches!(one.what, PlannedThing::Announcement(_)) && search_key(&one.title).contains(&wanted)
        });
        planned.truncate(LISTED as usize);
        Ok(SearchResults {
            people,
            groups,
            drafts,
            planned,
            announcements: self.announcements_called(&grant, &wanted, LISTED as usize).await?,
        })
    }
}

fn if_allowed<T: Default>(result: Result<T>) -> Result<T> {
    result.or_else(|problem| if problem.code == ProblemCode::Forbidden { Ok(T::default()) } else { Err(problem) })
}
