//! Everything about one organisation, as JSON Lines. It is read a page at a time, so memory use stays low.
//!
//! Each line is `{"type": …, "data": …}`. No secret is included, and the last line has the type `end`.

use crate::delivery::files;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use domain::wire::Page;
use domain::wire::history::TaskFilter;
use domain::{AuditAction, Loose, OrganisationId, Parse, Permission, Problem, TaskId, Time};
use futures::channel::mpsc;
use futures::{SinkExt, Stream, TryStreamExt};
use serde::Serialize;
use serde_json::json;
use store::deadlines::{self, DeadlineRowId};
use store::recipients::RecipientRowId;

use crate::intake::describe_deadline;
use crate::people::load_recipients;
use crate::{Caller, Engine, Purpose, Result, audit};

const ROWS_AT_ONCE: u32 = 500;
/// One task's messages may hold more than a megabyte.
const TASKS_AT_ONCE: u32 = 16;

struct Export {
    engine: Engine,
    caller: Caller,
    lines: mpsc::Sender<Result<Vec<u8>>>,
}

impl Engine {
    #[crate::boxed]
    pub async fn export_organisation(
        &self,
        caller: &Caller,
        key: &str,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + Send + use<>> {
        let actor = self.require(caller, Permission::ManageInstall)?;
        let id = self.catalogue().named(key)?.id();
        transact!(self.within(OrganisationId::DEFAULT), |tx| audit(
            tx,
            self.now(),
            actor,
            AuditAction::OrganisationExported,
            key
        )
        .await)?;
        let (lines, stream) = mpsc::channel(1);
        let mut export = Export { engine: self.within(id), caller: caller.moved_to(id)?, lines };
        tokio::spawn(async move {
            if let Err(problem) = export.write_all().await {
                _ = export.lines.send(Err(problem)).await;
            }
        });
        Ok(stream)
    }
}

/// Writes the items of each page. `$page` reads the page at `$cursor`.
macro_rules! write_pages {
    ($export:ident, $kind:literal, |$cursor:ident| $page:expr) => {{
        let mut $cursor: Option<String> = None;
        loop {
            let Page { items, next } = $page;
            $export.write($kind, &items).await?;
            let Some(next) = next else { break };
            $cursor = Some(next);
        }
    }};
}

fn filter<T: Parse>(cursor: Option<String>) -> Loose<T> {
    Loose::from_query(Vec::from_iter(cursor.map(|cursor| ("cursor".to_owned(), cursor))))
}

impl Export {
    /// Fails when the reader has gone.
    async fn write(&mut self, kind: &str, items: &[impl Serialize]) -> Result<()> {
        let lines = String::from_iter(items.iter().map(|data| format!("{}\n", json!({"type": kind, "data": data}))));
        self.lines.send(Ok(lines.into())).await.map_err(|_| Problem::internal())
    }

    #[crate::boxed]
    async fn write_all(&mut self) -> Result<()> {
        let (engine, caller) = (self.engine.clone(), &self.caller.clone());
        self.write("organisation", &[engine.organisation(caller, &engine.catalogue().row.key)?]).await?;
        self.write("brand", &[engine.brand(caller)?.brand]).await?;
        self.write("categories", &[engine.own_categories(caller).await?]).await?;
        self.write("staff", &engine.staff(caller).await?).await?;
        self.write("key", &engine.keys(caller).await?).await?;
        self.write("provider", &engine.providers(caller)?.items).await?;
        self.write("webhook", &engine.webhooks(caller).await?.items).await?;
        self.write("connector", &engine.connectors(caller).await?.items).await?;
        self.write("alert_target", &engine.alert_targets(caller).await?.items).await?;
        self.write("scenario", &engine.scenarios(caller).await?.items).await?;
        for template in engine.templates(caller).await? {
            for version in engine.template(caller, &template.code).await?.versions {
                self.write("template_version", &[engine.version(caller, &template.code, version.version).await?])
                    .await?;
            }
        }
        write_pages!(self, "group", |cursor| engine.groups(caller, filter(cursor)).await?);
        self.write_recipients().await?;
        self.write_suppressions().await?;
        self.write_deadlines().await?;
        self.write_files().await?;
        write_pages!(self, "announcement", |cursor| engine
            .announcements(caller, cursor.and_then(|id| id.parse().ok()))
            .await?);
        write_pages!(self, "task", |cursor| {
            let mut filter: Loose<TaskFilter> = filter(cursor);
            filter.value.limit = Some(TASKS_AT_ONCE);
            let Page { items, next } = engine.tasks(caller, filter).await?;
            let ids: Vec<TaskId> = items.iter().map(|task| task.id).collect();
            Page { items: engine.clone().correspondence(ids, caller.language()).await?, next }
        });
        write_pages!(self, "alert", |cursor| engine.alerts(caller, filter(cursor)).await?);
        write_pages!(self, "audit", |cursor| engine.audit_log(caller, filter(cursor)).await?);
        self.write("end", &[json!({"at": engine.now()})]).await
    }

    async fn write_recipients(&mut self) -> Result<()> {
        let (engine, mut last) = (self.engine.clone(), RecipientRowId::default());
        let db = &mut engine.store.reader();
        while let ids = store::recipients::after(db, last, ROWS_AT_ONCE).await?
            && let Some(&newest) = ids.last()
        {
            let (recipients, memberships) =
                (load_recipients(&engine.vault, db, &ids).await?, store::groups::memberships(db, &ids).await?);
            let groups = std::collections::BTreeSet::from_iter(memberships.iter().map(|(_, group)| *group));
            let groups = store::groups::by_row_ids(db, &Vec::from_iter(groups)).await?;
            let line = |id: &RecipientRowId| {
                let (recipient, own) = (recipients.get(id)?, memberships.iter().filter(|(member, _)| member == id));
                let keys =
                    Vec::from_iter(own.filter_map(|(_, id)| Some(&groups.iter().find(|group| group.id == *id)?.key)));
                Some(
                    json!({"recipient": recipient.to_wire(true), "addresses": recipient.list_addresses(&engine.vault, true), "preferences": recipient.preferences, "groups": keys}),
                )
            };
            self.write("recipient", &Vec::from_iter(ids.iter().filter_map(line))).await?;
            let links = store::guardians::of_learners(db, &ids).await?;
            let guardians =
                crate::people::load_people(db, &Vec::from_iter(links.iter().map(|link| link.guardian))).await?;
            let link = |link: &store::guardians::LinkRow| {
                let (learner, guardian) = (&recipients.get(&link.learner)?.platform_id, &guardians[&link.guardian].id);
                Some(
                    json!({"learner": learner, "guardian": guardian, "relation": link.relation, "ended_at": link.ended_at}),
                )
            };
            self.write("guardian", &Vec::from_iter(links.iter().filter_map(link))).await?;
            let answers = engine.describe_answers(&self.caller, store::questions::given_by(db, &ids).await?).await?;
            self.write("answer", &Vec::from_iter(answers.into_iter().map(|(_, answer)| answer))).await?;
            last = newest;
        }
        Ok(())
    }

    async fn write_suppressions(&mut self) -> Result<()> {
        let (engine, mut last) = (self.engine.clone(), None);
        while let rows = store::suppressions::before(&mut engine.store.reader(), last, ROWS_AT_ONCE).await?
            && let Some(oldest) = rows.last()
        {
            let mut lines = Vec::new();
            for row in &rows {
                let email: String = engine.vault.unseal(Purpose::Suppression, &row.sealed_address)?;
                lines.push(json!({"email": email, "cause": row.cause, "created_at": row.created_at}));
            }
            self.write("suppression", &lines).await?;
            last = Some(oldest.id);
        }
        Ok(())
    }

    /// Each is followed by its content, in parts.
    async fn write_files(&mut self) -> Result<()> {
        let (engine, mut last) = (self.engine.clone(), Default::default());
        while let Some(row) = store::files::after(&mut engine.store.reader(), &last).await? {
            let mut download = engine.download(files::describe(&engine.vault, row)?);
            self.write("file", &[&download.file]).await?;
            while let Some(part) = download.parts.try_next().await? {
                self.write("file_part", &[json!({"file": download.file.id, "base64": BASE64_STANDARD.encode(part)})])
                    .await?;
            }
            last = download.file.id;
        }
        Ok(())
    }

    /// Those that have passed too, each followed by its exceptions.
    async fn write_deadlines(&mut self) -> Result<()> {
        let (engine, mut last) = (self.engine.clone(), (Time::from_millis(i64::MIN), DeadlineRowId::default()));
        let db = &mut engine.store.reader();
        while let Some(next) = deadlines::upcoming(db, last, 1).await?.pop() {
            let (row, mut after) = (deadlines::by_row_id(db, next.1).await?, RecipientRowId::default());
            let deadline = describe_deadline(&engine.vault, &engine.catalogue(), &engine.clock, db, row).await?;
            self.write("deadline", &[&deadline]).await?;
            while let rows = deadlines::exceptions::page(db, next.1, after, ROWS_AT_ONCE).await?
                && let Some(newest) = rows.last()
            {
                let names =
                    store::recipients::labels(db, &Vec::from_iter(rows.iter().map(|row| row.recipient))).await?;
                let lines = rows.iter().filter(|row| !row.is_blank()).map(|row| {
                    let recipient = names.get(&row.recipient).map(|(id, _)| id);
                    json!({"biz_type": deadline.biz_type, "biz_id": deadline.biz_id, "recipient": recipient, "at": row.at,
                           "own_at": row.own_at, "applies": row.applies, "done": row.done})
                });
                self.write("exception", &Vec::from_iter(lines)).await?;
                after = newest.recipient;
            }
            last = next;
        }
        Ok(())
    }
}
