//! On SQLite, a second thread loads and renders a broadcast's next chunk while the writer stores this one.
//!
//! Both chunks are in one transaction. It holds the only write lock, so what the second thread reads cannot change.

use std::sync::Arc;

use domain::Problem;
use store::expansions::ExpansionRow;
use store::recipients::RecipientRowId;
use tokio_util::task::AbortOnDropHandle;

use crate::delivery::{InboxWriter, PinnedEvent, Target, next_targets};
use crate::{Engine, Result};

/// About a tenth of a second, which is as long as another process may have to wait for the lock.
const CHUNKS_IN_A_COMMIT: usize = 16;

/// The targets, and the cursor for the chunk after them.
type Chunk = (Vec<Target>, Option<RecipientRowId>);

pub(super) struct ReadAhead<'a> {
    engine: &'a Engine,
    chunks: usize,
    next: Option<AbortOnDropHandle<Result<Chunk>>>,
}

impl<'a> ReadAhead<'a> {
    pub fn new(engine: &'a Engine) -> Self {
        Self { engine, chunks: 1, next: None }
    }

    /// Begins on the chunk after the recipient `last`, unless the transaction should end.
    pub fn start(&mut self, event: &Arc<PinnedEvent>, expansion: &ExpansionRow, last: RecipientRowId) {
        if self.chunks == CHUNKS_IN_A_COMMIT || !self.engine.store.may_keep_writer() {
            return;
        }
        let (engine, event, expansion) = (self.engine.clone(), event.clone(), expansion.clone());
        let read = async move {
            let (audience_spec, range) = (&expansion.audience_spec.0, (last, expansion.up_to));
            let (mut targets, next) =
                next_targets(&engine.vault, &mut engine.store.reader(), audience_spec, range, &expansion.passed_over.0)
                    .await?;
            InboxWriter::new(&engine.vault).write_ahead(&engine.catalogue(), &event, &mut targets, engine.now());
            Ok((targets, next))
        };
        let store = self.engine.store.clone();
        self.next = Some(AbortOnDropHandle::new(tokio::spawn(async move { store.run_blocking(read).await })));
        self.chunks += 1;
    }

    /// Whether the transaction should go on to another chunk. It ends as soon as anybody else wants to write.
    pub fn goes_on(&self) -> bool {
        self.next.is_some() && self.engine.store.may_keep_writer()
    }

    pub async fn take(&mut self) -> Option<Result<Chunk>> {
        Some(self.next.take()?.await.unwrap_or_else(|_| Err(Problem::internal())))
    }
}
