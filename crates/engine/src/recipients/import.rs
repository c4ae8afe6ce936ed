//! Imports a roster in short transactions, while another thread reads ahead.

use std::fs::File;
use std::ops::ControlFlow;

use domain::access::{Actor, AuditAction, Permission};
use domain::id::PlatformId;
use domain::request::{Fault, Faults, Loose};
use domain::view::roster::RosterPreview;
use domain::wire::recipient::RecipientEntry;
use domain::wire::roster::{Imported, RosterField, RosterOptions, RowError};
use domain::{Language, Phrase, limits};
use i18n::Label;
use roster::{Roster, Row};
use tokio::sync::mpsc;

use super::{Mention, normalise};
use crate::access::{Caller, audit};
use crate::{Engine, PhoneRegion, Result, off_thread};

/// SQLite's one writer is held for a batch, and an urgent event may be waiting for it.
const BATCH_ROWS: usize = 512;
const SAMPLE_ROWS: usize = 8;

/// A file that has been read through once, and can be read again.
pub struct OpenRoster {
    roster: Roster<File>,
    group: Option<PlatformId>,
    region: Option<PhoneRegion>,
}

impl Engine {
    /// The file is awaited only for a caller who may import it.
    pub async fn open_roster(
        &self,
        caller: &Caller,
        options: Loose<RosterOptions>,
        file: impl Future<Output = Result<File>>,
    ) -> Result<OpenRoster> {
        caller.require(Permission::WriteRecipients)?;
        let (Loose { value: options, mut faults }, file) = (options, file.await?);
        let region =
            options.region.as_ref().and_then(|region| faults.check("/region", normalise::phone_region(region)));
        faults.into_result()?;
        let (group, region) = (options.group.clone(), region.or(self.catalogue().install.phone_region));
        Ok(OpenRoster { roster: off_thread(move || Roster::open(file, &options)).await??, group, region })
    }

    #[crate::boxed]
    pub async fn preview_roster(&self, caller: &Caller, mut open: OpenRoster) -> Result<RosterPreview> {
        caller.require(Permission::WriteRecipients)?;
        let language = caller.language();
        off_thread(move || {
            let (doubt, mut sample) = (open.roster.doubt().map(|doubt| doubt.detail.clone()), Vec::new());
            let forecast = open.check(language, |row, _| {
                if sample.len() < SAMPLE_ROWS {
                    sample.push((row.number, row.cells));
                } else if doubt.is_some() {
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            })?;
            Ok(RosterPreview {
                outline: open.roster.outline().clone(),
                sample,
                forecast: doubt.map_or(Ok(forecast), Err),
            })
        })
        .await?
    }

    /// `progress` is told how many rows are done, and how many there are. If it breaks off, those stay.
    pub async fn import_roster(
        &self,
        caller: &Caller,
        mut open: OpenRoster,
        mut progress: impl FnMut(u32, u32),
    ) -> Result<Imported> {
        let actor = caller.require(Permission::WriteRecipients)?;
        if let Some(doubt) = open.roster.doubt() {
            return Err(doubt.clone());
        }
        let (group, rows, language) = (open.group.take(), open.roster.outline().rows, caller.language());
        let (sender, batches) = mpsc::channel(1);
        let reading = off_thread(move || {
            let (mut batch, mut done) = (Vec::new(), 0);
            open.check(language, |_, entry| {
                batch.extend(entry);
                done += 1;
                let is_due = batch.len() == BATCH_ROWS || done == rows;
                let abandoned = is_due && sender.blocking_send((std::mem::take(&mut batch), done)).is_err();
                if abandoned { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
        });
        let (stored, mut news) = mpsc::channel(1);
        // On one thread, since the allocator keeps memory for each that takes a part.
        let storing = self.store.apart(self.clone().store_roster(actor, group, batches, stored));
        let telling = async {
            progress(0, rows);
            while let Some(done) = news.recv().await {
                progress(done, rows);
            }
        };
        let (read, created, ()) = tokio::join!(reading, storing, telling);
        Ok(Imported { created: created?, ..read?? })
    }

    /// Answers how many recipients are new. It stops once nobody listens to `stored`.
    async fn store_roster(
        self,
        actor: Actor,
        group: Option<PlatformId>,
        mut batches: mpsc::Receiver<(Vec<RecipientEntry>, u32)>,
        stored: mpsc::Sender<u32>,
    ) -> Result<u32> {
        let (mut created, mut first) = (0, true);
        while let Some((batch, done)) = batches.recv().await {
            let mentions: Vec<Mention<'_>> = batch.iter().map(|entry| (&entry.id, Some(&entry.change))).collect();
            let now = self.now();
            created += transact!(self, |tx| {
                if first {
                    audit(tx, now, actor, AuditAction::RosterImported, group.as_deref().unwrap_or_default()).await?;
                }
                let mut joined = None;
                if let Some(key) = &group {
                    store::groups::add(tx, key, now).await?;
                    joined = store::groups::lock(tx, key).await?;
                }
                let saved = self.upsert_recipients(tx, &mentions, now).await?;
                if let Some(group) = joined {
                    let mut ids: Vec<_> = saved.recipients.values().map(|recipient| recipient.id).collect();
                    ids.sort();
                    store::groups::add_members(tx, group, &ids, now).await?;
                }
                Ok(saved.created)
            })?;
            first = false;
            if stored.send(done).await.is_err() {
                break;
            }
        }
        Ok(created)
    }
}

impl OpenRoster {
    /// Hands over each row, with its entry if it has no fault, and counts both kinds.
    fn check(
        &mut self,
        language: Language,
        mut take: impl FnMut(Row, Option<RecipientEntry>) -> ControlFlow<()>,
    ) -> Result<Imported> {
        let mut tally = Imported { columns: self.roster.outline().columns.clone(), ..Imported::default() };
        self.roster.entries(|row, Loose { value: mut entry, mut faults }| {
            normalise::change(&mut entry.change, self.region, "", &mut faults);
            if faults.is_empty() {
                tally.imported += 1;
                return take(row, Some(entry));
            }
            tally.failed += 1;
            if tally.errors.len() < limits::FAULTS {
                tally.errors.push(RowError { row: row.number, detail: worded(faults, language) });
            }
            take(row, None)
        })?;
        Ok(tally)
    }
}

fn worded(faults: Faults, language: Language) -> String {
    let sentence = |Fault { pointer, detail }| {
        let phrase = match pointer.trim_start_matches('/').parse::<RosterField>() {
            _ if detail.code == "fault-phone-region" => Phrase::new("roster-needs-region"),
            Ok(field) => Phrase::new("roster-cell").nest("field", field.label()).nest("fault", detail),
            Err(_) => detail,
        };
        i18n::say(language, &phrase)
    };
    faults.into_iter().map(sentence).collect::<Vec<_>>().join(" ")
}
