//! Guards for console actions: a repeated click has one effect, and a save never overwrites a concurrent change.

use std::time::Duration;

use domain::{Period, Phrase, Problem};
use serde::Serialize;
use serde::de::DeserializeOwned;
use store::{Hash, Sealed};

use crate::{Caller, Engine, Purpose, Result};

/// A stored response may contain a new key or secret, so it is not kept for long.
const RESPONSE_KEPT_FOR: Period = Period::hours(1);
/// If a node dies during a save, the next save waits this long.
const LONGEST_SAVE: Period = Period::seconds(30);
const POLL_EVERY: Duration = Duration::from_millis(100);
const MOST_POLLS: u32 = 100;

impl Engine {
    /// Runs an action at most once for its `id`. A repeat gets the first response. Errors are not stored.
    pub async fn once<T: Serialize + DeserializeOwned>(
        &self,
        caller: &Caller,
        id: Option<String>,
        action: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let Some(id) = id else { return action.await };
        let key = self.vault.hash(Purpose::Action, &format!("{} {} {id}", caller.staff()?, caller.organisation));
        if let Some(first) = self.begin_action(&key, RESPONSE_KEPT_FOR).await? {
            return self.vault.unseal(Purpose::Action, &first);
        }
        let result = action.await;
        let answer = result.as_ref().ok().map(|answer| self.vault.seal(Purpose::Action, answer));
        self.end_action(&key, answer).await;
        result
    }

    /// Saves a form only if the stored value still equals `seen`. Returns the new stored value.
    pub async fn save_unless_changed<T, Stored>(
        &self,
        caller: &Caller,
        seen: Option<T>,
        stored: impl Fn() -> Stored,
        save: impl Future<Output = Result<()>>,
    ) -> Result<T>
    where
        T: Serialize + PartialEq,
        Stored: Future<Output = Result<T>>,
    {
        caller.staff()?;
        // Two saves that start from the same value run one after the other, even on different nodes.
        let key = self.vault.hash(Purpose::Action, &serde_json::json!(["save", caller.organisation, seen]).to_string());
        self.begin_action(&key, LONGEST_SAVE).await?;
        let result = async {
            self.refresh_catalogue().await?;
            if let Some(seen) = seen
                && seen != stored().await?
            {
                return Err(Problem::changed_meanwhile());
            }
            save.await?;
            self.refresh_catalogue().await?;
            stored().await
        };
        let result = result.await;
        self.end_action(&key, None).await;
        result
    }

    /// Locks `key`, or waits for the action that holds it. Returns that action's response, if it stored one.
    #[crate::boxed]
    async fn begin_action(&self, key: &Hash, kept_for: Period) -> Result<Option<Sealed>> {
        for _ in 0..MOST_POLLS {
            let now = self.now();
            if transact!(self, |tx| Ok(store::actions::begin(tx, key, now, now + kept_for).await?))? {
                return Ok(None);
            }
            if let Some(answer) = store::actions::answer(&mut self.store.reader(), key).await? {
                return Ok(Some(answer));
            }
            tokio::time::sleep(POLL_EVERY).await;
        }
        Err(Problem::conflict(Phrase::new("problem-action-unfinished")))
    }

    /// Errors are ignored: the store has logged them, and the action has already run.
    #[crate::boxed]
    async fn end_action(&self, key: &Hash, answer: Option<Sealed>) {
        _ = transact!(self, |tx| Ok(store::actions::end(tx, key, answer.as_ref()).await?));
    }
}
