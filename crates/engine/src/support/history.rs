//! Searching and reading the history of tasks.

mod announcement;
mod export;
mod lookup;
mod object;
pub(super) mod page;

use domain::wire::history::{Task, TaskFilter};
use domain::wire::{Page, page_size};
use domain::{Language, Loose, Permission, Phrase, PlatformId, Problem, TaskId};
use store::Reader;
use store::history::Resolved;

use crate::catalogue::Catalogue;
use crate::delivery::{assemble_tasks, unique_key};
use crate::people::normalise;
use crate::{Caller, Clock, Engine, Result, Vault};

/// A validated filter.
struct Search {
    filter: TaskFilter,
    resolved: Resolved,
    size: u32,
}

impl Engine {
    #[crate::boxed]
    pub async fn tasks(&self, caller: &Caller, filter: Loose<TaskFilter>) -> Result<Page<Task>> {
        self.require(caller, Permission::ReadHistory)?;
        find_tasks(
            &self.vault,
            &self.catalogue(),
            &self.clock,
            &mut self.store.snapshot().await?,
            filter,
            caller.language(),
        )
        .await
    }

    /// Counts no further than `most`.
    #[crate::boxed]
    pub async fn count_tasks(&self, caller: &Caller, filter: Loose<TaskFilter>, most: u32) -> Result<u64> {
        self.require(caller, Permission::ReadHistory)?;
        let db = &mut self.store.reader();
        let search = check_filter(&self.vault, &self.catalogue(), &self.clock, db, filter).await?;
        Ok(store::history::search(db, &search.filter, &search.resolved, most).await?.len() as u64)
    }

    #[crate::boxed]
    pub async fn task(&self, caller: &Caller, id: TaskId) -> Result<Task> {
        self.require(caller, Permission::ReadHistory)?;
        let task =
            assemble_tasks(&self.vault, &self.catalogue(), &mut self.store.snapshot().await?, &[id], caller.language())
                .await?
                .pop();
        task.ok_or_else(|| no_task(id))
    }
}

#[crate::boxed]
pub(super) async fn find_tasks(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    db: &mut Reader,
    filter: Loose<TaskFilter>,
    language: Language,
) -> Result<Page<Task>> {
    let search = check_filter(vault, catalogue, clock, db, filter).await?;
    task_page_of(vault, catalogue, db, &search, language).await
}

/// The first page, without assembling its tasks.
pub(super) async fn find_task_ids(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    db: &mut Reader,
    filter: TaskFilter,
) -> Result<Vec<TaskId>> {
    let search = check_filter(vault, catalogue, clock, db, filter.into()).await?;
    Ok(store::history::search(db, &search.filter, &search.resolved, search.size).await?)
}

async fn check_filter(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    db: &mut Reader,
    filter: Loose<TaskFilter>,
) -> Result<Search> {
    let Loose { value: mut filter, mut faults } = filter;
    // A Message-ID copied from a header or a server's log includes angle brackets.
    filter.provider_message_id = filter.provider_message_id.map(|id| id.trim_matches(['<', '>']).to_owned());
    let region = catalogue.settings.phone_region;
    let email = filter.email.as_ref().and_then(|email| faults.check("/email", normalise::email(email)));
    let phone = filter.phone.as_ref().and_then(|phone| faults.check("/phone", normalise::phone(phone, region)));
    let size = faults.check("/limit", page_size(filter.limit)).unwrap_or_default();
    faults.into_result()?;

    let resolved = Resolved {
        addresses: [email, phone].iter().flatten().map(|address| vault.hash_address(catalogue.id(), address)).collect(),
        keyed_tasks: keyed_tasks(db, filter.idempotency_key.as_deref().unwrap_or_default()).await?,
        now: clock.now(),
    };
    Ok(Search { filter, resolved, size })
}

async fn task_page_of(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    search: &Search,
    language: Language,
) -> Result<Page<Task>> {
    let ids = store::history::search(db, &search.filter, &search.resolved, search.size + 1).await?;
    let Page { items: ids, next } = Page::cut(ids, search.size, TaskId::to_string);
    Ok(Page { items: assemble_tasks(vault, catalogue, db, &ids, language).await?, next })
}

/// Returns the tasks that have this idempotency key, or had it until they were cancelled or replaced.
async fn keyed_tasks(db: &mut Reader, key: &str) -> Result<Vec<TaskId>> {
    let readings = unique_key::readings(key);
    let ids: Vec<&PlatformId> = readings.iter().map(|reading| &reading.recipient).collect();
    let mut keys = Vec::new();
    for row in store::recipients::find(db, &ids).await? {
        keys.extend(readings.iter().filter(|reading| reading.recipient == row.platform_id).map(|r| (row.id, r.parts)));
    }
    Ok(store::history::lookup::keyed(db, &keys).await?)
}

pub(crate) fn no_task(id: TaskId) -> Problem {
    Problem::not_found(Phrase::new("problem-no-task").with("id", id))
}
