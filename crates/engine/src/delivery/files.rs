//! The files of a message, and their content.

use std::collections::{BTreeSet, HashMap};

use domain::wire::file::File;
use domain::{FileId, Problem, TaskId};
use futures::stream::{self, BoxStream, StreamExt};
use store::Reader;
use store::events::EventRow;
use store::files::FileRow;
use store::tasks::TaskRow;

use super::Personal;
use crate::{Engine, Purpose, Result, Vault};

/// A file, whose content is decrypted as it is read.
pub struct Download {
    pub file: File,
    pub parts: BoxStream<'static, Result<Vec<u8>>>,
}

impl Engine {
    /// The stream ends with an error if a part is missing.
    pub(crate) fn download(&self, file: File) -> Download {
        let (engine, id) = (self.clone(), file.id.clone());
        let read = move |(last, left): (i64, u64)| {
            let (engine, id) = (engine.clone(), id.clone());
            async move {
                if left == 0 {
                    return Ok(None);
                }
                let parts = store::files::parts(&mut engine.store.reader(), &id, last).await?;
                let plain: Option<Vec<_>> =
                    parts.iter().map(|(_, sealed)| engine.vault.unseal_bytes(Purpose::FilePart, sealed)).collect();
                let (plain, (last, _)) =
                    plain.map(|plain| plain.concat()).zip(parts.last()).ok_or_else(Problem::internal)?;
                let left = left.saturating_sub(plain.len() as u64);
                Ok(Some((plain, (*last, left))))
            }
        };
        Download { parts: stream::try_unfold((0, file.size), read).boxed(), file }
    }
}

pub(crate) fn describe(vault: &Vault, FileRow { id, sealed_name, media_type, size }: FileRow) -> Result<File> {
    Ok(File { id, name: vault.unseal(Purpose::FileName, &sealed_name)?, media_type, size })
}

/// Leaves out the files that are gone.
pub(crate) async fn find(vault: &Vault, db: &mut Reader, ids: BTreeSet<&FileId>) -> Result<HashMap<FileId, File>> {
    let rows = store::files::find(db, &Vec::from_iter(ids)).await?;
    rows.into_iter().map(|row| Ok((row.id.clone(), describe(vault, row)?))).collect()
}

/// Each task's files: its event's, and then its own. `events` must have the tasks' events.
pub(crate) fn of_tasks<'a>(
    vault: &'a Vault,
    db: &'a mut Reader,
    tasks: impl IntoIterator<Item = &'a TaskRow>,
    events: impl IntoIterator<Item = &'a EventRow>,
) -> impl Future<Output = Result<HashMap<TaskId, Vec<File>>>> + Send + 'a {
    let shared: HashMap<_, _> = events
        .into_iter()
        .filter(|event| event.sealed_variables.is_some())
        .map(|event| (event.id, event.attachments()))
        .collect();
    let ids_of = |task: &TaskRow| {
        (
            task.id,
            [shared.get(&task.id.event()).copied().unwrap_or_default(), &Personal::files_of(vault, task)].concat(),
        )
    };
    let wanted = Vec::from_iter(tasks.into_iter().map(ids_of).filter(|(_, ids)| !ids.is_empty()));
    async move {
        let files = find(vault, db, wanted.iter().flat_map(|(_, ids)| ids).collect()).await?;
        Ok(wanted
            .iter()
            .map(|(task, ids)| (*task, ids.iter().filter_map(|id| files.get(id).cloned()).collect()))
            .collect())
    }
}

/// Keeps the events' own files for as long as the events.
pub(crate) async fn keep_for(tx: &mut store::Transaction, events: &[&EventRow]) -> Result<()> {
    let uses =
        events.iter().flat_map(|event| event.attachments().iter().map(|file| (store::files::whole(event.id), file)));
    let uses = Vec::from_iter(uses);
    Ok(store::files::add_uses(tx, &uses).await?)
}
