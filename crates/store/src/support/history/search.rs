//! Finds the tasks that match a filter, newest first.
//!
//! Neither query planner knows here whether a value is rare or common, so the statement forces the plan. It scans one
//! index in task id order, per event if a filter narrows the events, and checks the other filters row by row.
//! A page then costs the same wherever it starts.

use domain::history::{DeliveryResult, DeliveryStatus, Reach, Reason, TaskStatus};
use domain::statistics::Measure;
use domain::wire::history::TaskFilter;
use domain::{Code, DeliveryId, EventId, OrganisationId, TaskId, Time};

use super::{GOT_THROUGH, any, is_queued, is_reached};
use crate::{Conditions, Hash, Reader, Result, Statement, eras, sql};

/// Event ids follow acceptance times, except among events that waited together. No id is this far out of order.
const MOST_OUT_OF_ORDER: u32 = 20_000;
/// Must match the condition of the partial index `deliveries_failed` exactly.
const FAILED: &str = "status IN ('failed', 'dead', 'unknown', 'expired')";
const BY_RECIPIENT: &str = "tasks_by_recipient";
/// These mix all organisations. With `org_id` in them, a commit would change pages for each organisation that it holds.
const SHARED_INDEXES: [&str; 3] = ["events_by_scenario", "events_by_version", "events_by_business_type"];
/// Reading this many of an organisation's own events is quicker than finding them among the others'.
const FEW_EVENTS: u32 = 20_000;
/// Looking for unsuccessful tasks in this many events takes a few milliseconds.
const EVENTS_TO_VISIT: u32 = 1_000;

/// Filter values that the engine must first convert to their stored form.
#[derive(Default)]
pub struct Resolved {
    /// Address hashes. Each must have been used by a delivery, or belong to the recipient.
    pub addresses: Vec<Hash>,
    /// The tasks whose own key is the filter's `idempotency_key`.
    pub keyed_tasks: Vec<TaskId>,
    pub now: Time,
}

pub async fn search(db: &mut Reader, filter: &TaskFilter, resolved: &Resolved, limit: u32) -> Result<Vec<TaskId>> {
    let Some(bounds) = bounds(db, filter).await? else { return Ok(Vec::new()) };
    let mut templates = vec![filter.template.clone()];
    // A version's number is indexed only under its template.
    if let (None, Some(version)) = (&filter.template, filter.template_version) {
        let having = "SELECT DISTINCT template FROM template_versions v WHERE org_id IN (1, $org) AND version = $1
            AND (SELECT 1 FROM events WHERE template = v.template AND template_version = $1 LIMIT 1) IS NOT NULL";
        templates = db.all::<Option<Code>>(sql(having, values![version])).await?;
    }
    let could_use_shared = filter.scenario.is_some() || filter.template_version.is_some() || filter.biz_type.is_some();
    let (is_small, mut found) = (could_use_shared && is_small_among_others(db).await?, Vec::<TaskId>::new());
    for template in templates {
        let filter = &TaskFilter { template, ..filter.clone() };
        let search = Search { filter, resolved, postgres: db.is_postgres(), conditions: Conditions::default() };
        let has_few_events = search.asks_for_unsuccessful() && has_few_events(db, filter).await?;
        let statement = search.statement(db, bounds, (is_small, has_few_events), limit);
        found.extend(db.all::<TaskId>(statement).await?);
    }
    found.sort_by(|one, other| other.cmp(one));
    found.truncate(limit as usize);
    Ok(found)
}

/// Returns the tasks' deliveries that match the delivery filters.
pub async fn matching_deliveries(
    db: &mut Reader,
    filter: &TaskFilter,
    resolved: &Resolved,
    tasks: &[TaskId],
) -> Result<Vec<DeliveryId>> {
    let mut search = Search { filter, resolved, postgres: db.is_postgres(), conditions: Conditions::default() };
    let of_delivery = search.of_delivery();
    let mut conditions = search.conditions;
    of_delivery.into_iter().for_each(|clause| conditions.add(clause));
    let with_message_id = any("attempts", "a", "d.task_id", "a.channel = d.channel AND a.provider_message_id = ?");
    conditions.given(&with_message_id, &filter.provider_message_id);
    conditions.among("d.task_id", tasks);
    db.all(conditions.between("SELECT d.task_id, d.channel FROM deliveries d", "")).await
}

async fn is_small_among_others(db: &mut Reader) -> Result<bool> {
    let find = format!(
        "SELECT CASE WHEN (SELECT max(id) FROM organisations) = 1 THEN FALSE
         ELSE (SELECT id FROM events WHERE {} ORDER BY org_id, id LIMIT 1 OFFSET {FEW_EVENTS}) IS NULL END",
        db.leading("org_id", "$org")
    );
    db.one(sql(find, []).in_index_order()).await
}

/// Whether few events have the filter's scenario, template or business type: the first of these that it gives.
async fn has_few_events(db: &mut Reader, filter: &TaskFilter) -> Result<bool> {
    let given = [
        ("scenario", filter.scenario.as_deref()),
        ("template", filter.template.as_deref()),
        ("biz_type", filter.biz_type.as_deref()),
    ];
    let Some((column, value)) = given.into_iter().find_map(|(column, value)| Some((column, value?))) else {
        return Ok(false);
    };
    let find = format!(
        "SELECT (SELECT 1 FROM events WHERE {} ORDER BY {column} LIMIT 1 OFFSET {EVENTS_TO_VISIT}) IS NULL",
        db.leading(column, "$1")
    );
    db.one(sql(find, values![value]).in_index_order()).await
}

/// The first event and the last task that can match.
async fn bounds(db: &mut Reader, filter: &TaskFilter) -> Result<Option<(EventId, TaskId)>> {
    let mut first = filter.event.unwrap_or_default();
    let mut last = filter.event.map_or(TaskId(i64::MAX), |event| *event.tasks().end());
    last = filter.cursor.map_or(last, |cursor| last.min(TaskId(cursor.0 - 1)));
    let nearest = |extreme: &str, side: &str, time: Time| {
        let events = format!("SELECT id FROM events WHERE created_at {side} LIMIT {MOST_OUT_OF_ORDER}");
        sql(format!("SELECT {extreme}(id) FROM ({events}) nearest"), values![time])
    };
    if let Some(from) = filter.from {
        let event: Option<EventId> = db.one(nearest("min", ">= $1 ORDER BY created_at", from)).await?;
        let Some(event) = event else { return Ok(None) };
        first = first.max(event);
    }
    if let Some(to) = filter.to {
        let event: Option<EventId> = db.one(nearest("max", "< $1 ORDER BY created_at DESC", to)).await?;
        let Some(event) = event else { return Ok(None) };
        last = last.min(*event.tasks().end());
    }
    Ok(Some((first, last)))
}

/// One index scan.
struct Walk {
    table: &'static str,
    /// `None` for the primary key.
    index: Option<&'static str>,
    /// The index's first column, if the condition fixes its value.
    leading: Option<&'static str>,
    condition: String,
}

impl Walk {
    fn by_key(table: &'static str, condition: impl Into<String>) -> Self {
        Self { table, index: None, leading: None, condition: condition.into() }
    }
}

struct Search<'a> {
    filter: &'a TaskFilter,
    resolved: &'a Resolved,
    postgres: bool,
    conditions: Conditions,
}

impl Search<'_> {
    fn statement(
        mut self,
        db: &Reader,
        (first, last): (EventId, TaskId),
        (is_small, has_few_events): (bool, bool),
        limit: u32,
    ) -> Statement {
        let named = self.named(db);
        let is_narrow = named.is_some();
        let through_events = if is_narrow {
            None
        } else {
            self.events(is_small, has_few_events).or_else(|| self.own_events(db.organisation()))
        };
        let walk = named.or_else(|| self.narrowest()).unwrap_or_else(|| Walk::by_key("tasks", "TRUE"));
        let task = if walk.table == "tasks" { "x.id" } else { "x.task_id" };
        let of_event = self.of_event();
        self.add_about_task(task);
        self.conditions.add(&walk.condition);
        let (tables, order) = (self.source(&walk, "x"), self.order(&walk, "x", task));

        let Some(events) = through_events else {
            self.conditions.given(&format!("{task} >= ?"), &Some(*first.tasks().start()));
            self.conditions.given(&format!("{task} <= ?"), &Some(last));
            self.conditions.add(format!("(SELECT {of_event} FROM events e WHERE e.id = @event_of({task}))"));
            let page =
                self.conditions.between(&format!("SELECT {task} FROM {tables}"), &format!("{order} LIMIT {limit}"));
            return if is_narrow { page } else { page.in_index_order() };
        };
        let (first, last_event) = (self.conditions.bind(first), self.conditions.bind(last.event()));
        let last = self.conditions.bind(last);
        let end = format!("CASE WHEN e.id = {last_event} THEN {last} ELSE @last_task(e.id) END");
        self.conditions.add(format!("{task} BETWEEN @first_task(e.id) AND {end}"));
        let inner = self.conditions.take().unwrap_or_default();
        let outer = format!("{} AND e.id BETWEEN {first} AND {last_event} AND {of_event}", events.condition);
        let (from, by_event) = (self.source(&events, "e"), self.order(&events, "e", "e.id"));
        let text = if self.postgres {
            // Without the inner limit, PostgreSQL would read a whole broadcast in order to sort it.
            let tasks = format!("SELECT {task} AS id FROM {tables} WHERE {inner} {order} LIMIT {limit}");
            format!("SELECT t.id FROM {from} CROSS JOIN LATERAL ({tasks}) t WHERE {outer} {by_event}, t.id DESC")
        } else {
            format!("SELECT {task} FROM {from} CROSS JOIN {tables} WHERE {outer} AND {inner} {by_event}, {task} DESC")
        };
        self.conditions.into_statement(format!("{text} LIMIT {limit}")).in_index_order()
    }

    fn source(&self, walk: &Walk, alias: &str) -> String {
        let index = walk.index.filter(|_| !self.postgres).map(|index| format!(" INDEXED BY {index}"));
        format!("{} {alias}{}", walk.table, index.unwrap_or_default())
    }

    fn order(&self, walk: &Walk, alias: &str, key: &str) -> String {
        let leading = match walk.index {
            Some(BY_RECIPIENT) => Some(format!("{} DESC, ", eras::OF_TASKS.of(key))),
            _ => walk.leading.filter(|_| self.postgres).map(|column| format!("{alias}.{column} DESC, ")),
        };
        format!("ORDER BY {}{key} DESC", leading.unwrap_or_default())
    }

    /// Avoids a plain `=` on PostgreSQL, which would drop the column from the `ORDER BY` and may scan the primary key.
    fn by_index(
        &mut self,
        (table, index, column): (&'static str, &'static str, &'static str),
        value: &str,
        more: &str,
    ) -> Walk {
        let (alias, value) = (if table == "events" { "e" } else { "x" }, self.conditions.bind(value));
        let value = if self.postgres { format!("ANY (ARRAY[{value}])") } else { value };
        let more = if table == "events" && !SHARED_INDEXES.contains(&index) {
            format!(" AND e.org_id = $org{more}")
        } else {
            more.to_owned()
        };
        Walk {
            table,
            index: Some(index),
            leading: Some(column),
            condition: format!("{alias}.{column} = {value}{more}"),
        }
    }

    /// Applies the filters that match only a few tasks.
    fn named(&mut self, db: &Reader) -> Option<Walk> {
        let (filter, conditions) = (self.filter, &mut self.conditions);
        conditions.given(
            "x.recipient_id = (SELECT id FROM recipients WHERE platform_id = ? AND org_id = $org)",
            &filter.recipient,
        );
        let by_recipient = filter.recipient.is_some() && filter.provider_message_id.is_none();
        if by_recipient {
            conditions.add(eras::OF_TASKS.any(db, "x.id"));
        }
        let about = format!(
            "x.id IN (SELECT t.id FROM recipients r CROSS JOIN tasks t WHERE r.platform_id = ? AND r.org_id = $org
                    AND t.subject_id = r.id AND t.subject_id IS NOT NULL
                UNION SELECT t.id FROM recipients r CROSS JOIN tasks t WHERE r.platform_id = ? AND r.org_id = $org
                    AND {} AND t.recipient_id = r.id AND t.subject_id IS NULL)",
            eras::OF_TASKS.any(db, "t.id")
        );
        conditions.given(&about, &filter.subject);
        let by_message = "x.id IN (SELECT task_id FROM attempts WHERE provider_message_id = ?)";
        conditions.given(by_message, &filter.provider_message_id);
        for hash in &self.resolved.addresses {
            let [of_delivery, of_task] = ["task_id", "t.id"].map(|column| eras::OF_TASKS.any(db, column));
            let to_address = format!(
                "x.id IN (SELECT task_id FROM deliveries WHERE {of_delivery} AND address_hash = ?
                    UNION SELECT t.id FROM addresses a CROSS JOIN tasks t
                        WHERE a.hash = ? AND {of_task} AND t.recipient_id = a.recipient_id)"
            );
            conditions.given(&to_address, &Some(hash));
        }
        if !self.resolved.keyed_tasks.is_empty() {
            conditions.among("x.id", &self.resolved.keyed_tasks);
        }
        if filter.status == Some(TaskStatus::Sending) || filter.delivery_status == Some(DeliveryStatus::Sending) {
            conditions.add("x.id IN (SELECT task_id FROM queue WHERE lease_token IS NOT NULL AND lease_until >= 0)");
        }
        let index = by_recipient.then_some(BY_RECIPIENT);
        Some(Walk { index, ..Walk::by_key("tasks", conditions.take()?) })
    }

    fn events(&mut self, is_small: bool, has_few_events: bool) -> Option<Walk> {
        let filter = self.filter;
        if let Some(key) = &filter.idempotency_key {
            return Some(self.by_index(("events", "events_by_idempotency_key", "idempotency_key"), key, ""));
        }
        if let Some(id) = &filter.biz_id {
            return Some(self.by_index(("events", "events_by_business_object", "biz_id"), id, ""));
        }
        if is_small {
            return Some(self.all_own_events());
        }
        if let Some((template, version)) = filter.template.as_ref().zip(filter.template_version) {
            let version = format!(" AND e.template_version = {}", self.conditions.bind(version));
            return Some(self.by_index(("events", "events_by_version", "template"), template, &version));
        }
        let wide = [
            (("events", "events_by_scenario", "scenario"), filter.scenario.as_deref()),
            (("events", "events_by_template", "template"), filter.template.as_deref()),
            (("events", "events_by_business_type", "biz_type"), filter.biz_type.as_deref()),
        ];
        // Unsuccessful tasks are usually rarer than many events, but a million may be scheduled.
        let (index, value) = wide.into_iter().find_map(|(index, value)| Some((index, value?)))?;
        (has_few_events || !self.asks_for_unsuccessful()).then(|| self.by_index(index, value, ""))
    }

    /// The indexes of tasks and deliveries mix all organisations, so only the default one, which is alone in most
    /// installs, scans them without its events. For the others, a search costs no more than their own history.
    fn own_events(&self, organisation: OrganisationId) -> Option<Walk> {
        let has_an_index = self.asks_for_unsuccessful()
            || self.filter.provider.is_some()
            || self.filter.channel.is_some_and(|channel| channel.is_external());
        (organisation != OrganisationId::DEFAULT || !has_an_index).then(|| self.all_own_events())
    }

    fn all_own_events(&self) -> Walk {
        let condition = if self.postgres { "e.org_id = ANY (ARRAY[$org])" } else { "e.org_id = $org" }.to_owned();
        Walk { table: "events", index: Some("events_by_organisation"), leading: Some("org_id"), condition }
    }

    fn asks_for_unsuccessful(&self) -> bool {
        self.rare_status().is_some() || self.asks_for_failures() || self.asks_for_queued()
    }

    fn rare_status(&self) -> Option<TaskStatus> {
        self.filter.status.filter(|status| *status != TaskStatus::Succeeded)
    }

    fn asks_for_failures(&self) -> bool {
        let TaskFilter { result, provider, delivery_status, dead_letter, .. } = self.filter;
        (*result == Some(DeliveryResult::Failed) && provider.is_none())
            || *dead_letter == Some(true)
            || delivery_status.and_then(Measure::of) == Some(Measure::Failed)
    }

    fn asks_for_queued(&self) -> bool {
        let TaskFilter { result, delivery_status, reason, reach, .. } = self.filter;
        *result == Some(DeliveryResult::Backlog)
            || *delivery_status == Some(DeliveryStatus::Queued)
            || *reason == Some(Reason::Retry)
            || *reach == Some(Reach::Waiting)
    }

    fn narrowest(&mut self) -> Option<Walk> {
        let status = self.rare_status().or(self.asks_for_queued().then_some(TaskStatus::Pending));
        if let Some(status) = status {
            let index = ("tasks", "tasks_by_status", "status");
            return Some(self.by_index(index, status.as_str(), " AND x.status <> 'succeeded'"));
        }
        if self.asks_for_failures() {
            // A task that failed on two channels is found at the first.
            let earlier = any("deliveries", "d", "x.task_id", &format!("d.{FAILED} AND d.channel < x.channel"));
            let walk = Walk::by_key("deliveries", format!("x.{FAILED} AND NOT {earlier}"));
            return Some(Walk { index: Some("deliveries_failed"), ..walk });
        }
        if let Some(provider) = &self.filter.provider {
            // A task that the provider tried several times is found at the first attempt.
            let earlier = "@no_text_index(a.provider) = x.provider AND (a.channel, a.number) < (x.channel, x.number)";
            let is_first = format!(" AND NOT {}", any("attempts", "a", "x.task_id", earlier));
            return Some(self.by_index(("attempts", "attempts_by_provider", "provider"), provider, &is_first));
        }
        let channel = self.filter.channel.filter(|channel| channel.is_external())?;
        let index = ("deliveries", "deliveries_outside", "channel");
        Some(self.by_index(index, channel.as_str(), " AND x.channel <> 'in_app'"))
    }

    /// SQL conditions on the event `e`. The helpers stop the planner from using these columns' indexes.
    fn of_event(&mut self) -> String {
        let (filter, conditions) = (self.filter, &mut self.conditions);
        conditions.add("@no_index(e.org_id) = $org");
        conditions.given("@no_text_index(e.biz_type) = ?", &filter.biz_type);
        conditions.given("@no_text_index(e.biz_id) = ?", &filter.biz_id);
        conditions.given("e.occasion = ?", &filter.occasion);
        conditions.given("@no_text_index(e.scenario) = ?", &filter.scenario);
        conditions.given("@no_text_index(e.template) = ?", &filter.template);
        conditions.given("@no_index(e.template_version) = ?", &filter.template_version);
        conditions.given("@no_index(e.created_at) >= ?", &filter.from);
        conditions.given("@no_index(e.created_at) < ?", &filter.to);
        if self.resolved.keyed_tasks.is_empty() {
            conditions.given("@no_text_index(e.idempotency_key) = ?", &filter.idempotency_key);
        }
        conditions.take().unwrap_or_default()
    }

    fn add_about_task(&mut self, task: &str) {
        let (filter, of_delivery) = (self.filter, self.of_delivery());
        let conditions = &mut self.conditions;
        if let Some(of_delivery) = of_delivery {
            conditions.add(any("deliveries", "d", task, &of_delivery));
        }
        let stored = filter.status.filter(|status| *status != TaskStatus::Sending);
        conditions.given(&format!("(SELECT status FROM tasks t WHERE t.id = {task}) = ?"), &stored);
        if stored == Some(TaskStatus::Pending) {
            conditions.add(format!("NOT {}", any("queue", "q", task, "q.lease_token IS NOT NULL")));
        }
        conditions.given(&any("inbox_items", "i", task, "(i.read_at IS NOT NULL) = ?"), &filter.read);
        let (reached, queued) = (is_reached(task), is_queued(task));
        match filter.reach {
            Some(Reach::Reached) => conditions.add(reached),
            Some(Reach::Waiting) => conditions.add(format!("NOT {reached} AND {queued}")),
            Some(Reach::NotReached) => conditions.add(format!("NOT {reached} AND NOT {queued}")),
            None => {}
        }
    }

    /// SQL conditions on the delivery `d`.
    fn of_delivery(&mut self) -> Option<String> {
        let (filter, conditions) = (self.filter, &mut self.conditions);
        let queued = |inner: &str| any("queue", "q", "d.task_id", &format!("q.channel = d.channel AND {inner}"));
        conditions.given("d.channel = ?", &filter.channel);
        conditions.given("d.reason = ?", &filter.reason);
        match filter.delivery_status {
            Some(DeliveryStatus::Sending) => conditions.add(queued("q.lease_token IS NOT NULL")),
            Some(DeliveryStatus::Queued) => conditions.add(queued("q.lease_token IS NULL")),
            status => conditions.given("d.status = ?", &status),
        }
        let mut outcome = "TRUE";
        match (filter.result, filter.provider.is_some()) {
            (Some(DeliveryResult::Sent), true) => outcome = "a.outcome = 'sent'",
            (Some(DeliveryResult::Failed), true) => outcome = "a.outcome <> 'sent'",
            (Some(DeliveryResult::Sent), false) => conditions.add(GOT_THROUGH),
            (Some(DeliveryResult::Failed), false) => conditions.add(format!("d.{FAILED}")),
            (Some(DeliveryResult::Skipped), _) => conditions.add("d.status = 'skipped'"),
            (Some(DeliveryResult::Backlog), _) => {
                let due = queued("q.lease_token IS NULL AND (q.gate IS NOT NULL OR q.due_at <= ?)");
                conditions.given(&due, &Some(self.resolved.now));
            }
            (None, _) => {}
        }
        let tried = format!("a.channel = d.channel AND @no_text_index(a.provider) = ? AND {outcome}");
        conditions.given(&any("attempts", "a", "d.task_id", &tried), &filter.provider);
        let listed = any("dead_letters", "l", "d.task_id", "l.channel = d.channel");
        conditions.given(&format!("({listed}) = ?"), &filter.dead_letter);
        let slow = format!(
            "{GOT_THROUGH} AND coalesce((SELECT max(a.at + a.duration_ms) FROM attempts a
                    WHERE a.task_id = d.task_id AND a.channel = d.channel AND a.outcome = 'sent'), d.updated_at)
                - (SELECT send_at FROM events WHERE id = @event_of(d.task_id)) > ?"
        );
        conditions.given(&slow, &filter.slower_than.map(|period| period.millis()));
        conditions.take()
    }
}
