//! A private feed of a learner's deadlines, to which a calendar app subscribes.

use std::collections::BTreeMap;

use channels::calendar::{self, Entry};
use domain::scenario::DeliverTo;
use domain::wire::address::CalendarFeed;
use domain::{Object, Period, Phrase, Problem, Time};
use store::calendar_feeds::{self, FeedRow};
use store::deadlines::{self, exceptions};
use store::recipients::{RecipientRowId, addresses};

use crate::delivery::Memberships;
use crate::delivery::calendar::{deadline_name, link, uid};
use crate::people::load_people;
use crate::{Caller, Engine, Purpose, Result, random_token};

const PAST_KEPT_FOR: Period = Period::days(30);
const MOST_DEADLINES: u32 = 1_000;

impl Engine {
    #[crate::boxed]
    pub async fn calendar_feed(&self, caller: &Caller) -> Result<CalendarFeed> {
        let feed = calendar_feeds::of(&mut self.store.reader(), caller.recipient()?).await?;
        let token: Option<String> = self
            .vault
            .unseal_optional(Purpose::Calendar, &self.if_in_force(feed).await?.map(|feed| feed.sealed_token))?;
        Ok(CalendarFeed { url: token.map(|token| self.link(&format!("/calendar/{token}.ics"))) })
    }

    /// Keeps the feed that they already have.
    #[crate::boxed]
    pub async fn make_calendar_feed(&self, caller: &Caller) -> Result<CalendarFeed> {
        let (recipient, token) = (caller.recipient()?, random_token());
        let old = calendar_feeds::of(&mut self.store.reader(), recipient).await?;
        let has_ended = old.is_some() && self.if_in_force(old).await?.is_none();
        let feed = FeedRow {
            recipient,
            token_hash: self.vault.hash(Purpose::Calendar, &token),
            sealed_token: self.vault.seal(Purpose::Calendar, &token),
            address: caller.address.clone(),
        };
        transact!(self, |tx| {
            if has_ended {
                calendar_feeds::remove(tx, recipient).await?;
            }
            calendar_feeds::add(tx, &feed).await?;
            Ok(store::inbox::state::touch(tx, recipient).await?)
        })?;
        self.calendar_feed(caller).await
    }

    #[crate::boxed]
    pub async fn revoke_calendar_feed(&self, caller: &Caller) -> Result<()> {
        let recipient = caller.recipient()?;
        transact!(self, |tx| {
            calendar_feeds::remove(tx, recipient).await?;
            Ok(store::inbox::state::touch(tx, recipient).await?)
        })
    }

    /// The token is the credential. A guardian also gets those of their learners' deadlines that go to guardians.
    #[crate::boxed]
    pub async fn calendar(&self, token: &str) -> Result<String> {
        let (db, unknown) = (&mut self.store.reader(), || Problem::not_found(Phrase::new("problem-nothing-named")));
        let feed = calendar_feeds::by_token(db, &self.vault.hash(Purpose::Calendar, token)).await?;
        let reader = self.if_in_force(feed).await?.ok_or_else(unknown)?.recipient;
        let owner = store::recipients::owner(db, reader).await?.ok_or_else(unknown)?;
        let engine = self.existing(owner).await.map_err(|_| unknown())?;
        let mut entries = engine.entries_of(reader, DeliverTo::Learner).await?;
        let links = store::guardians::of_guardian(db, reader).await?;
        let learners = Vec::from_iter(links.iter().filter(|link| link.is_in_force()).map(|link| link.learner));
        for (learner, person) in load_people(db, &learners).await? {
            let named = |entry: Entry| Entry { title: format!("{} · {}", entry.title, person.label()), ..entry };
            entries.extend(engine.entries_of(learner, DeliverTo::Guardians).await?.into_iter().map(named));
        }
        entries.sort_by(|a, b| (a.at, &a.uid).cmp(&(b.at, &b.uid)));
        Ok(calendar::feed(&engine.catalogue().settings.brand.name, &entries))
    }

    /// A feed ends with the address by which its maker came in.
    async fn if_in_force(&self, feed: Option<FeedRow>) -> Result<Option<FeedRow>> {
        let Some(feed) = feed else { return Ok(None) };
        let holders = addresses::holders(&mut self.store.reader(), feed.address.as_slice()).await?;
        Ok((feed.address.is_none() || holders.contains(&feed.recipient)).then_some(feed))
    }

    async fn entries_of(&self, learner: RecipientRowId, reader: DeliverTo) -> Result<Vec<Entry>> {
        let (catalogue, db, from) = (self.catalogue(), &mut self.store.reader(), self.now() - PAST_KEPT_FOR);
        let rows = deadlines::groups::upcoming_for(db, learner, from, MOST_DEADLINES).await?;
        let mut rows = BTreeMap::from_iter(rows.into_iter().map(|row| (row.id, row)));
        for own in exceptions::extensions_of(db, &[learner], from).await? {
            rows.insert(own.deadline, deadlines::by_row_id(db, own.deadline).await?);
        }
        let own = exceptions::find(db, &Vec::from_iter(rows.keys().map(|id| (*id, learner)))).await?;
        let (memberships, mut entries) = (Memberships::of(db, &[learner]).await?, Vec::new());
        for row in rows.values().filter(|row| !row.cancelled && memberships.is_in(learner, &row.audience_spec.0)) {
            let exception = own.iter().find(|one| one.deadline == row.id).copied().unwrap_or_default();
            let to = row
                .deliver_to
                .or_else(|| Some(catalogue.scenarios.get(&row.scenario)?.value.deliver_to))
                .unwrap_or_default();
            let at: Option<Time> = exception.effective(row, row.at).filter(|_| to == reader || to == DeliverTo::Both);
            let given: Option<Object> = self.vault.try_unseal(Purpose::Variables, &row.sealed_variables);
            entries.extend(at.zip(given).map(|(at, given)| Entry {
                uid: uid(&self.vault, row.id, &row.biz_id, learner),
                sequence: row.sequence,
                stamped_at: row.updated_at.max(exception.updated_at),
                at,
                title: deadline_name(&catalogue, &row.scenario, &row.biz_id, &given),
                link: link(&catalogue, &row.scenario, &given),
                is_cancelled: false,
            }));
        }
        Ok(entries)
    }
}
