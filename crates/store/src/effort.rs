//! Tests that frequent statements read only the rows that they need, by counting the database's work.

use std::sync::atomic::{AtomicI32, Ordering};

use domain::history::TaskStatus;
use domain::wire::history::TaskFilter;
use domain::{Arrival, Channel, EventId, OrganisationId, TaskId, Time};
use rusqlite::StatementStatus;
use testkit::postgres::Postgres;

use crate::history::{Resolved, lookup, search};
use crate::recipients::RecipientRowId;
use crate::{Location, Store, cancellations, digests, erasure, inbox, queue, recipients, sql, tasks};

/// Reading a row takes several steps, so a statement with fewer steps than this has not read a whole table.
const ROWS: i32 = 2_000;

static STEPS: AtomicI32 = AtomicI32::new(0);

pub(crate) fn count(statement: &rusqlite::Statement<'_>) {
    STEPS.fetch_add(statement.reset_status(StatementStatus::VmStep), Ordering::Relaxed);
}

#[tokio::test]
async fn no_lookup_reads_a_whole_table() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&Location::Sqlite(folder.path().join("belfry.db"))).await.unwrap();
    let tx = &mut store.begin().await.unwrap();
    for rows in [
        "recipients (id, platform_id, created_at) SELECT n, n, 0",
        "names (recipient_id, name, search_key, in_use) SELECT n, n, n, TRUE",
        "addresses (recipient_id, channel, hash, sealed_value, source) SELECT n, 'email', h, h, 'platform'",
        "tasks (id, recipient_id, status) SELECT n, n, 'pending'",
        "tasks (id, status) SELECT (1 << 24) + n, 'succeeded'",
        "deliveries (task_id, channel, status, shortened, address_hash, updated_at) SELECT n, 'email', 'queued', 0, h, 0",
        "queue (task_id, channel, rank, due_at) SELECT n, 'email', 1, 9",
        "inbox_items (task_id, recipient_id, arrival, category, sealed_content, created_at) SELECT n, n, n, 'exam', h, 0",
        "inboxes (recipient_id, unread) SELECT n, 1",
    ] {
        let each =
            format!("each (n, h) AS (SELECT 1, x'01' UNION ALL SELECT n + 1, randomblob(8) FROM each LIMIT {ROWS})");
        tx.run(sql(format!("WITH RECURSIVE {each} INSERT INTO {rows} FROM each"), [])).await.unwrap();
    }
    assert!(STEPS.swap(0, Ordering::Relaxed) > 7 * ROWS);

    macro_rules! assert_brief {
        ($($lookup:expr),* $(,)?) => {$(
            $lookup.await.unwrap();
            assert!(STEPS.swap(0, Ordering::Relaxed) < ROWS, stringify!($lookup));
        )*};
    }
    let (who, address, now, name) = (RecipientRowId(1), [vec![1]], Time::from_millis(1), "1".parse().unwrap());
    let by_recipient = TaskFilter { recipient: "1".parse().ok(), ..Default::default() };
    let by_address = Resolved { addresses: address.to_vec(), ..Default::default() };
    let whole = recipients::search::Match::Among(vec![who]);
    let row = recipients::lock_one(tx, who).await.unwrap().unwrap();
    assert_brief![
        queue::count_sending(tx, EventId(1)),
        queue::count_in_flight(tx, true),
        queue::count_due(tx, Channel::Email, now),
        queue::next_due(tx, Channel::Email),
        queue::lock_due(tx, Channel::Email, (OrganisationId::DEFAULT, 1), now, 10),
        queue::owner_of_an_expired_lease(tx, now),
        queue::gates::on(tx, Channel::Email),
        queue::census::oldest_due(tx, Channel::Email, now),
        tasks::count_unsucceeded(tx, EventId(1)),
        tasks::pending_for(tx, who),
        tasks::latest_for(tx, who, 10),
        tasks::queued_to(tx, &address, &"code".parse().unwrap(), TaskId(i64::MAX)),
        tasks::queued_for(tx, who, &"code".parse().unwrap(), TaskId(i64::MAX)),
        cancellations::tasks_about(tx, (&name, &name), &[who]),
        digests::waiting(tx, &[who]),
        recipients::lock_by_address(tx, &address),
        recipients::search::page(tx, &whole, None, None, 10),
        recipients::addresses::holders(tx, &address),
        lookup::tasks_to(tx, &address, 10),
        lookup::keyed(tx, &[(who, [""; 4])]),
        search(tx, &by_recipient, &Default::default(), 10),
        search(tx, &Default::default(), &by_address, 10),
        inbox::page(tx, who, &Default::default(), None, (Arrival(i64::MAX), TaskId(0)), 10),
        inbox::latest_arrival(tx, who),
        inbox::reads(tx, who, (now, now), 10),
        inbox::marks::read_all(tx, who, &Default::default(), now),
        erasure::tasks_of(tx, who),
        erasure::erase(tx, row, &[TaskId(1)], &address[0]),
    ];
}

#[tokio::test]
async fn postgres_counts_an_event_without_reading_what_succeeded_however_much_else_is_pending() {
    let cluster = Postgres::start(false);
    let store = Store::open(&Location::Postgres(cluster.create_database().await.into())).await.unwrap();
    let mut tx = store.begin().await.unwrap();
    for statement in [
        "INSERT INTO tasks (id, status) SELECT (1 << 24) + n, 'pending' FROM generate_series(1, 20000) n",
        "INSERT INTO tasks (id, status) SELECT (2 << 24) + n, 'succeeded' FROM generate_series(1, 20000) n",
        "INSERT INTO tasks (id, status) VALUES ((2 << 24) + 20001, 'failed')",
        "ANALYZE tasks",
    ] {
        tx.run(sql(statement, [])).await.unwrap();
    }
    tx.commit().await.unwrap();

    let db = &mut store.snapshot().await.unwrap();
    let counts = tasks::count_unsucceeded(db, EventId(2)).await.unwrap();
    let read = "SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid))::bigint FROM pg_index
                WHERE indrelid = 'tasks'::regclass";
    let read: u64 = db.one(sql(read, [])).await.unwrap();
    assert!((1..20).contains(&read), "it read {read} rows");
    assert_eq!(counts, [(TaskStatus::Failed, 1)]);
}
