//! Uploaded files, which events then name as their attachments.

use std::collections::BTreeSet;
use std::io::{Read, Seek};

use domain::view::letter::Sheet;
use domain::wire::event::{Addressee, EventRequest};
use domain::wire::file::{File, Upload};
use domain::{FileId, Loose, Period, Permission, Phrase, Problem, check_name, limits};
use roster::Cells;
use store::files::FileRow;

use crate::base::spreadsheets::open_in_turn;
use crate::delivery::files;
use crate::{Caller, Download, Engine, Purpose, Result};

const PART_BYTES: usize = 64 * 1024;
const UNUSED_KEPT_FOR: Period = Period::days(1);

impl Engine {
    /// The content is received only after the caller has been checked.
    pub async fn upload_file(
        &self,
        caller: &Caller,
        upload: Loose<Upload>,
        receive: impl Future<Output = Result<std::fs::File>> + Send,
    ) -> Result<File> {
        self.require(caller, Permission::PostEvents).or_else(|refusal| {
            self.require_or_teach(caller, Permission::Announce).map(|grant| grant.actor).map_err(|_| refusal)
        })?;
        let upload = upload.checked()?;
        // Some clients send the whole path. Invisible characters could disguise the ending.
        let name =
            upload.name.rsplit(['/', '\\']).next().unwrap_or_default().trim().replace(domain::text::is_invisible, "");
        check_name(&name).map_err(|fault| Problem::invalid_at("/name", fault))?;
        let content = receive.await?;
        let size = content.metadata().map_err(unreadable)?.len();
        if size == 0 {
            return Err(Problem::invalid_at("", Phrase::new("fault-file-empty")));
        }
        let mut start = Vec::new();
        (&content)
            .rewind()
            .and_then(|()| (&content).take(PART_BYTES as u64).read_to_end(&mut start))
            .map_err(unreadable)?;
        let row = FileRow {
            id: hex::encode(rand::random::<[u8; 16]>()).parse().expect("it is a valid code"),
            sealed_name: self.vault.seal(Purpose::FileName, &name),
            media_type: media_type(&name, &start).map_err(|fault| Problem::invalid_at("/name", fault))?,
            size,
        };
        transact!(self, |tx| {
            store::files::add(tx, &row, self.now() + UNUSED_KEPT_FOR).await?;
            (&content).rewind().map_err(unreadable)?;
            for start in (0..size).step_by(PART_BYTES) {
                let mut part = vec![0; PART_BYTES.min((size - start) as usize)];
                (&content).read_exact(&mut part).map_err(unreadable)?;
                store::files::add_part(tx, &row.id, &self.vault.seal_bytes(Purpose::FilePart, &part)).await?;
            }
            Ok(())
        })?;
        files::describe(&self.vault, row)
    }

    /// For the editor and its preview. Only somebody who has seen a letter knows the id of its picture.
    #[crate::boxed]
    pub async fn picture(&self, caller: &Caller, id: &FileId) -> Result<Download> {
        self.require_or_teach(caller, Permission::ReadHistory)?;
        let file = files::find(&self.vault, &mut self.store.reader(), [id].into()).await?.remove(id);
        let picture = file.filter(|file| file.media_type.starts_with("image/"));
        Ok(self.download(picture.ok_or_else(|| Problem::not_found(Phrase::new("problem-nothing-named")))?))
    }

    /// Reads a spreadsheet for a letter's fields or for a timetable, and stores nothing.
    pub async fn read_sheets(
        &self,
        caller: &Caller,
        encoding: Option<String>,
        is_timetable: bool,
        receive: impl Future<Output = Result<std::fs::File>> + Send,
    ) -> Result<Vec<Sheet>> {
        self.require_or_teach(caller, Permission::Announce)?;
        let (file, cells) = (receive.await?, if is_timetable { Cells::WithIsoTimes } else { Cells::AsShown });
        open_in_turn(move || roster::read_sheets(file, encoding.as_deref(), cells)).await
    }

    /// Another organisation's file is as unknown as one that does not exist.
    pub(super) async fn check_attachments(
        &self,
        Loose { value: request, faults }: &mut Loose<EventRequest>,
    ) -> Result<()> {
        let mut lists = vec![(None, &request.attachments)];
        for (index, addressee) in request.recipients.iter().enumerate() {
            if let Addressee::Described(described) = addressee {
                lists.push((Some(index), &described.attachments));
            }
        }
        lists.retain(|(_, ids)| !ids.is_empty());
        if lists.is_empty() {
            return Ok(());
        }
        let wanted = BTreeSet::from_iter(lists.iter().flat_map(|(_, ids)| ids.iter().take(limits::FILES)));
        let known = files::find(&self.vault, &mut self.store.reader(), wanted).await?;
        for (owner, ids) in lists {
            let (at, shared) = owner.map_or(("/attachments".to_owned(), &[][..]), |index| {
                (format!("/recipients/{index}/attachments"), &request.attachments)
            });
            if ids.len() > limits::FILES {
                faults.add(at, Phrase::new("fault-too-many").count("max", limits::FILES));
                continue;
            }
            for (index, id) in ids.iter().enumerate() {
                faults.check(format!("{at}/{index}"), check_one(id, known.contains_key(id), [shared, &ids[..index]]));
            }
        }
        Ok(())
    }

    /// Returns whether there was any work.
    pub(crate) async fn remove_unused_files(&self) -> Result<bool> {
        let due = store::files::to_check(&mut self.store.reader(), self.now()).await?;
        if !due.is_empty() {
            transact!(self, |tx| Ok(store::files::remove_unused(tx, &due).await?))?;
        }
        Ok(!due.is_empty())
    }
}

/// Readers open pictures and PDFs without a second thought, so neither name may stand on a file of another known kind.
fn media_type(name: &str, start: &[u8]) -> std::result::Result<String, Phrase> {
    let named = mime_guess::from_path(name).first_or_octet_stream();
    let is_picture = named.type_() == "image" && named.subtype() != "svg";
    match infer::get(start).filter(|_| is_picture || named.subtype() == "pdf") {
        // A JPEG is often saved as `.png`.
        Some(found) if is_picture && found.mime_type().starts_with("image/") => Ok(found.mime_type().to_owned()),
        Some(found) if found.mime_type() != named.essence_str() => Err(Phrase::new("fault-file-is-not")
            .with("named", name.rsplit('.').next().unwrap_or_default())
            .with("found", found.extension())),
        _ => Ok(named.to_string()),
    }
}

fn check_one(id: &FileId, is_known: bool, earlier: [&[FileId]; 2]) -> std::result::Result<(), Phrase> {
    match is_known {
        false => Err(Phrase::new("fault-no-file").with("id", id)),
        true if earlier.iter().any(|ids| ids.contains(id)) => Err(Phrase::new("fault-repeated")),
        true => Ok(()),
    }
}

fn unreadable(error: std::io::Error) -> Problem {
    tracing::error!(%error, "cannot read an upload from the temporary folder");
    Problem::internal()
}
