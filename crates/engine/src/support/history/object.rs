use domain::view::support::{BusinessObject, Miss, ObjectPage, Round};
use domain::{Permission, Phrase};
use store::history::objects::{self, MissRow, RoundRow};

use crate::support::explanations::BROADCASTS_LOOKED_AT;
use crate::{Caller, Engine, Purpose, Result};

impl Engine {
    #[crate::boxed]
    pub async fn object_page(&self, caller: &Caller, object: &BusinessObject) -> Result<ObjectPage> {
        self.require(caller, Permission::ReadHistory)?;
        self.store_journal().await;
        let (db, object) = (&mut self.store.snapshot().await?, (&object.biz_type, &object.biz_id));
        let round = |RoundRow { scenario, occasion, began_at, tasks, reached, read, waiting }| Round {
            scenario,
            occasion,
            began_at,
            tasks,
            reached,
            read,
            waiting,
        };
        let miss = |MissRow { channel, status, reason, deliveries, not_reached }| Miss {
            channel,
            status,
            reason,
            deliveries,
            not_reached,
        };
        let broadcasts = objects::broadcasts(db, object, BROADCASTS_LOOKED_AT).await?;
        let events: Vec<_> = broadcasts.iter().map(|broadcast| broadcast.event).collect();
        let refusal = match store::refusals::latest_about(db, object).await? {
            Some(row) => {
                let cause: Phrase = self.vault.unseal(Purpose::Refusal, &row.sealed_cause)?;
                Some((row.at, i18n::say(caller.language(), &cause)))
            }
            None => None,
        };
        Ok(ObjectPage {
            rounds: objects::rounds(db, object).await?.into_iter().map(round).collect(),
            misses: objects::misses(db, object).await?.into_iter().map(miss).collect(),
            expanding: !store::expansions::of_events(db, &events).await?.is_empty(),
            refusal,
        })
    }
}
