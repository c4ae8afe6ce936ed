//! Keeps the files that are being mailed in memory, once each, however many mails carry them.

use std::collections::VecDeque;
use std::sync::Arc;

use channels::Attachment;
use domain::wire::file::File;
use futures::TryStreamExt;
use tokio::sync::Mutex;

use crate::{Engine, Result};

/// The files of one mail fit. A file stays in memory beyond this only while a send holds it.
const KEPT_BYTES: u64 = domain::limits::FILE_BYTES as u64;

/// The one that was used last comes last.
#[derive(Default)]
pub(crate) struct AttachmentCache(Mutex<VecDeque<(File, Arc<Attachment>)>>);

impl AttachmentCache {
    pub async fn clear(&self) {
        self.0.lock().await.clear();
    }
}

impl Engine {
    pub(crate) async fn attachment(&self, file: &File) -> Result<Arc<Attachment>> {
        let mut kept = self.attachments.0.lock().await;
        let attachment = match kept.iter().position(|(one, _)| one.id == file.id).and_then(|index| kept.remove(index)) {
            Some((_, attachment)) => attachment,
            None => {
                let mut attachment = Attachment::new(
                    file.id.to_string(),
                    file.name.clone(),
                    file.media_type.clone(),
                    file.size as usize,
                );
                let mut parts = self.download(file.clone()).parts;
                while let Some(part) = parts.try_next().await? {
                    attachment.push(&part);
                }
                Arc::new(attachment.finish())
            }
        };
        kept.push_back((file.clone(), attachment.clone()));
        while kept.iter().map(|(file, _)| file.size).sum::<u64>() > KEPT_BYTES {
            kept.pop_front();
        }
        Ok(attachment)
    }
}
