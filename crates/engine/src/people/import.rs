//! Imports a roster in short transactions, while another thread reads ahead.

mod changes;
mod rows;

use std::fs::File;
use std::ops::ControlFlow;

use domain::view::roster::RosterPreview;
use domain::wire::recipient::RecipientEntry;
use domain::wire::roster::{Imported, RosterOptions};
use domain::{Actor, AuditAction, Language, Loose, Permission, PlatformId};
use phonenumber::country::Id as PhoneRegion;
use roster::Roster;
use store::{Transaction, off_thread};
use tokio::sync::mpsc;

use self::changes::Changes;
use super::{RecipientRef, Saved, preview_recipients, upsert_recipients};
use crate::{Caller, Clock, Engine, Result, Vault, audit, phone_region};

/// Small, because a batch holds SQLite's only writer, and an urgent event may be waiting for it.
const BATCH_ROWS: usize = 512;
const SAMPLE_ROWS: usize = 8;

/// A roster file after its first pass, ready to be read again.
pub struct OpenRoster {
    roster: Roster<File>,
    group: Option<PlatformId>,
    region: Option<PhoneRegion>,
    dry_run: bool,
}

/// The entries to store, and the total number of rows read so far.
type Batch = (Vec<RecipientEntry>, u32);

impl Engine {
    /// `file` is awaited only after the permission check.
    pub async fn open_roster(
        &self,
        caller: &Caller,
        options: Loose<RosterOptions>,
        file: impl Future<Output = Result<File>>,
    ) -> Result<OpenRoster> {
        self.require(caller, Permission::WriteRecipients)?;
        let (Loose { value: options, mut faults }, file) = (options, file.await?);
        let region = options.region.as_ref().and_then(|region| faults.check("/region", phone_region(region)));
        faults.into_result()?;
        let (group, dry_run) = (options.group.clone(), options.dry_run);
        let region = region.or(self.catalogue().settings.phone_region);
        Ok(OpenRoster { roster: off_thread(move || Roster::open(file, &options)).await?, group, region, dry_run })
    }

    #[crate::boxed]
    pub async fn preview_roster(&self, caller: &Caller, mut open: OpenRoster) -> Result<RosterPreview> {
        self.require(caller, Permission::WriteRecipients)?;
        let (sample, open) = off_thread(move || (open.sample(), open)).await;
        let outline = open.roster.outline().clone();
        let forecast = match open.roster.question() {
            Some(question) => Err(question.detail.clone()),
            None => Ok(self.import_roster(caller, OpenRoster { dry_run: true, ..open }, |_, _| ()).await?),
        };
        Ok(RosterPreview { outline, sample: sample?, forecast })
    }

    /// `progress` receives the number of rows done and the total. If the import stops early, the rows done stay stored.
    pub async fn import_roster(
        &self,
        caller: &Caller,
        open: OpenRoster,
        mut progress: impl FnMut(u32, u32),
    ) -> Result<Imported> {
        let actor = self.require(caller, Permission::WriteRecipients)?;
        if let Some(question) = open.roster.question() {
            return Err(question.clone());
        }
        let (group, rows, language) = (open.group.clone(), open.roster.outline().rows, caller.language());
        let importer = (!open.dry_run).then_some(actor);
        let (sender, batches) = mpsc::channel(1);
        let reading = off_thread(move || open.send_batches(&sender, language));
        let (stored, mut rows_done) = mpsc::channel(1);
        // Uses one thread for all batches, because the allocator keeps memory for every thread that is used.
        let storing = self.store.run_blocking(self.clone().store_roster(importer, group, batches, stored));
        let reporting = async {
            progress(0, rows);
            while let Some(done) = rows_done.recv().await {
                progress(done, rows);
            }
        };
        let (read, changes, ()) = tokio::join!(reading, storing, reporting);
        Ok(changes?.add_to(read?))
    }

    /// Without an `importer` this is a dry run. Stops when the receiver of `stored` is dropped.
    async fn store_roster(
        self,
        importer: Option<Actor>,
        group: Option<PlatformId>,
        mut batches: mpsc::Receiver<Batch>,
        stored: mpsc::Sender<u32>,
    ) -> Result<Changes> {
        let (mut changes, mut is_first) = (Changes::default(), true);
        while let Some((batch, done)) = batches.recv().await {
            let references: Vec<RecipientRef<'_>> =
                batch.iter().map(|entry| ((self.organisation_id(), &entry.id), Some(&entry.change))).collect();
            changes.count(&match importer {
                None => preview_recipients(&self.vault, &mut self.store.reader(), &references, self.now()).await?,
                Some(actor) => transact!(self, |tx| {
                    if is_first {
                        let subject = group.as_deref().unwrap_or_default();
                        audit(tx, self.now(), actor, AuditAction::RosterImported, subject).await?;
                    }
                    store_batch(&self.vault, &self.clock, tx, &references, group.as_ref()).await
                })?,
            });
            is_first = false;
            if stored.send(done).await.is_err() {
                break;
            }
        }
        Ok(changes)
    }
}

async fn store_batch(
    vault: &Vault,
    clock: &Clock,
    tx: &mut Transaction,
    batch: &[RecipientRef<'_>],
    group: Option<&PlatformId>,
) -> Result<Saved> {
    let (now, mut joined) = (clock.now(), None);
    if let Some(key) = group {
        store::groups::add(tx, key, now).await?;
        joined = store::groups::lock(tx, key).await?;
    }
    let saved = upsert_recipients(vault, tx, batch, now).await?;
    if let Some(group) = joined {
        let mut ids: Vec<_> = saved.recipients.values().map(|recipient| recipient.id).collect();
        ids.sort();
        store::groups::add_members(tx, group, &ids, now).await?;
    }
    Ok(saved)
}

impl OpenRoster {
    fn sample(&mut self) -> Result<Vec<(u32, Vec<String>)>> {
        let mut sample = Vec::new();
        self.roster.entries(|row, _| {
            sample.push((row.number, row.cells));
            if sample.len() < SAMPLE_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(sample)
    }

    fn send_batches(mut self, sender: &mpsc::Sender<Batch>, language: Language) -> Result<Imported> {
        let (mut batch, mut done, rows) = (Vec::new(), 0, self.roster.outline().rows);
        rows::check(&mut self.roster, self.region, language, |entry| {
            batch.extend(entry);
            done += 1;
            let is_due = batch.len() == BATCH_ROWS || done == rows;
            let abandoned = is_due && sender.blocking_send((std::mem::take(&mut batch), done)).is_err();
            if abandoned { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }
}
