//! Imports a roster in short transactions, while another thread reads ahead.

mod changes;
mod classes;
mod families;
mod rows;

use std::fs::File;
use std::ops::ControlFlow;

use domain::address::Source;
use domain::view::roster::RosterPreview;
use domain::wire::roster::{Imported, RosterOptions};
use domain::{Actor, AuditAction, Language, Loose, Permission, PlatformId};
use phonenumber::country::Id as PhoneRegion;
use roster::Roster;
use store::off_thread;
use tokio::sync::mpsc;

use self::changes::Changes;
use self::classes::Classes;
use self::families::Families;
use self::rows::ReadRow;
use super::{RecipientRef, Saved, add_links, preview_recipients, upsert_recipients};
use crate::{Caller, Engine, Result, audit, phone_region};

/// Small, because a batch holds SQLite's only writer, and an urgent event may be waiting for it.
const BATCH_ROWS: usize = 512;
const SAMPLE_ROWS: usize = 8;

/// A roster file after its first pass, ready to be read again.
pub struct OpenRoster {
    roster: Roster<File>,
    group: Option<PlatformId>,
    region: Option<PhoneRegion>,
    dry_run: bool,
    replace_members: bool,
}

/// Some rows, and the total number of rows read so far.
type Batch = (Vec<ReadRow>, u32);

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
        let (group, dry_run, replace_members) = (options.group.clone(), options.dry_run, options.replace_members);
        if replace_members {
            self.require(caller, Permission::EditGroups)?;
        }
        let region = region.or(self.catalogue().settings.phone_region);
        Ok(OpenRoster {
            roster: crate::base::spreadsheets::open_in_turn(move || Roster::open(file, &options)).await?,
            group,
            region,
            dry_run,
            replace_members,
        })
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
        let classes = Classes::new(open.group.clone(), open.replace_members);
        let (rows, language) = (open.roster.outline().rows, caller.language());
        let importer = (!open.dry_run).then_some(actor);
        let (sender, batches) = mpsc::channel(1);
        let reading = off_thread(move || open.send_batches(&sender, language));
        let (stored, mut rows_done) = mpsc::channel(1);
        // Uses one thread for all batches, because the allocator keeps memory for every thread that is used.
        let storing = self.store.run_blocking(self.clone().store_roster(importer, classes, batches, stored));
        let reporting = async {
            progress(0, rows);
            while let Some(done) = rows_done.recv().await {
                progress(done, rows);
            }
        };
        let (read, changes, ()) = tokio::join!(reading, storing, reporting);
        let (changes, families, classes) = changes?;
        let imported = families.add_to(changes.add_to(read?), language);
        classes.finish(self, importer, imported).await
    }

    /// Without an `importer` this is a dry run. Stops when the receiver of `stored` is dropped.
    async fn store_roster(
        self,
        importer: Option<Actor>,
        mut classes: Classes,
        mut batches: mpsc::Receiver<Batch>,
        stored: mpsc::Sender<u32>,
    ) -> Result<(Changes, Families, Classes)> {
        let (mut changes, mut families, mut is_first) = (Changes::default(), Families::default(), true);
        while let Some((batch, done)) = batches.recv().await {
            let (own, db) = (self.organisation_id(), &mut self.store.reader());
            let references = batch.iter().filter_map(|row| Some(((own, &row.id), Some(row.change.as_ref()?))));
            let references: Vec<RecipientRef<'_>> = references.collect();
            let links = families.plan(&self.vault, db, &batch, importer.is_none()).await?;
            let members = classes.plan(db, &batch).await?;
            let guardians = Vec::from_iter(links.iter().map(|(_, one)| ((own, &one.id), Some(&one.change))));
            changes.count_guardians(&preview_recipients(&self.vault, db, &guardians, self.now()).await?, &links);
            changes.count(&match importer {
                None => preview_recipients(&self.vault, db, &references, self.now()).await?,
                Some(actor) => transact!(self, |tx| {
                    let now = self.now();
                    if is_first {
                        audit(
                            tx,
                            now,
                            actor,
                            AuditAction::RosterImported,
                            classes.group.as_deref().unwrap_or_default(),
                        )
                        .await?;
                    }
                    let saved: Saved = upsert_recipients(&self.vault, tx, &references, now).await?;
                    let were_guardians = saved.recipients.values().filter(|one| one.only_guardian).map(|one| one.id);
                    store::guardians::set_only_guardian(tx, &Vec::from_iter(were_guardians), false).await?;
                    classes::fill(tx, &members, &saved, now).await?;
                    add_links(&self.vault, tx, &links, Source::Platform, now).await?;
                    Ok(saved)
                })?,
            });
            is_first = false;
            if stored.send(done).await.is_err() {
                break;
            }
        }
        Ok((changes, families, classes))
    }
}

impl OpenRoster {
    fn sample(&mut self) -> Result<Vec<(u32, Vec<String>)>> {
        let mut sample = Vec::new();
        self.roster.entries(|row, _, _| {
            sample.push((row.number, row.cells));
            if sample.len() < SAMPLE_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(sample)
    }

    fn send_batches(mut self, sender: &mpsc::Sender<Batch>, language: Language) -> Result<Imported> {
        let (mut batch, mut done, rows) = (Vec::new(), 0, self.roster.outline().rows);
        rows::check(&mut self.roster, self.region, language, |row| {
            batch.push(row);
            done += 1;
            let is_due = batch.len() == BATCH_ROWS || done == rows;
            let abandoned = is_due && sender.blocking_send((std::mem::take(&mut batch), done)).is_err();
            if abandoned { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }
}
