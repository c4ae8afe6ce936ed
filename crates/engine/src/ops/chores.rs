//! The background work: a lane for each channel, the webhook sender, and the registry of chores.
//!
//! There is no leader. Every node may run all of this work, and database locks prevent conflicts.

use std::time::Duration;

use domain::backoff::rest_after;
use domain::{Channel, OrganisationId};
use futures::future::BoxFuture;
use tokio::sync::Notify;

use crate::{Engine, POLL, Result, Wakers, is_permanent_error};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::dispatch::Lane;

/// Short enough that the first alert for a cause is sent well within ten seconds.
const WATCH_EVERY: Duration = Duration::from_secs(1);
/// Often enough that every minute gets a sample.
const SAMPLE_EVERY: Duration = Duration::from_secs(20);
const PRUNE_EVERY: Duration = Duration::from_secs(60);
const SWEEP_EVERY: Duration = Duration::from_secs(600);

/// Background work that is done in rounds.
struct Chore {
    /// The chore's label in the metrics.
    name: &'static str,
    /// Runs one round, and returns whether it found work.
    round: for<'a> fn(&'a Engine) -> BoxFuture<'a, Result<bool>>,
    /// The pause after a round that found no work.
    every: Duration,
    woken_by: Option<fn(&Wakers) -> &Notify>,
    stage: Stage,
}

/// When [`Engine::drain`] runs a chore.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    BeforeSending,
    /// Once nothing is left to send.
    AfterSending,
    Last,
    /// Runs only under [`Engine::dispatch`].
    Never,
}

macro_rules! chores {
    ($($round:ident: $stage:ident, every $pause:expr $(, woken by $waker:ident)?;)*) => {
        &[$(Chore {
            name: stringify!($round),
            round: |engine| Box::pin(engine.$round()),
            every: $pause,
            woken_by: chores!(@waker $($waker)?),
            stage: Stage::$stage,
        }),*]
    };
    (@waker) => { None };
    (@waker $waker:ident) => { Some(|wakers| &wakers.$waker) };
}

const CHORES: &[Chore] = chores! {
    check_new_members: BeforeSending, every WATCH_EVERY;
    finish_deadline_changes: BeforeSending, every WATCH_EVERY;
    start_due_sync: BeforeSending, every WATCH_EVERY;
    remind: BeforeSending, every POLL;
    start_hand_in_checks: BeforeSending, every POLL;
    remind_of_questions: BeforeSending, every WATCH_EVERY;
    send_repeats: BeforeSending, every WATCH_EVERY;
    expand_urgent_chunk: BeforeSending, every POLL, woken by urgent_expander;
    expand_chunk: BeforeSending, every POLL, woken by expander;
    expand_another_chunk: Never, every POLL, woken by expander;
    rescue_lapsed: BeforeSending, every POLL;
    apply_receipts: AfterSending, every POLL, woken by receipts;
    read_mailboxes: AfterSending, every WATCH_EVERY;
    mail_approvers: AfterSending, every WATCH_EVERY;
    probe_idle_providers: AfterSending, every WATCH_EVERY;
    prune: Last, every PRUNE_EVERY;
    remove_old_drafts: Last, every PRUNE_EVERY;
    remove_unused_files: Last, every PRUNE_EVERY;
    purge_deleted_organisations: Last, every SAMPLE_EVERY;
    sample_backlogs: Never, every SAMPLE_EVERY;
    watch_alerts: Never, every WATCH_EVERY;
    start_telling_targets: Never, every WATCH_EVERY;
    analyse_outgrown_tables: Never, every WATCH_EVERY;
    sweep: Never, every SWEEP_EVERY;
};

impl Engine {
    /// Runs until `stop` is cancelled, then finishes the running sends and stores their outcomes.
    #[crate::boxed]
    pub async fn dispatch(&self, stop: CancellationToken) {
        let mut loops = JoinSet::new();
        for &channel in Channel::ALL {
            loops.spawn(Lane::new(self, OrganisationId::DEFAULT, channel).run(stop.clone()));
        }
        loops.spawn(self.clone().run_own_lanes(stop.clone()));
        loops.spawn(self.clone().send_webhooks(stop.clone()));
        for chore in CHORES {
            let (engine, stop) = (self.clone(), stop.clone());
            loops.spawn(async move {
                let round = || engine.metrics.time_chore(chore.name, (chore.round)(&engine));
                repeat(round, chore.every, chore.woken_by.map(|waker| waker(&engine.wake)), &stop).await
            });
        }
        // A loop ends early only by a panic. Propagate it, so that a node that has stopped sending does not look alive.
        loops.join_all().await;
    }

    /// Does everything that is due, and returns when nothing is left or in flight.
    #[crate::boxed]
    pub async fn drain(&self) -> Result<()> {
        loop {
            let mut worked = self.run_chores(Stage::BeforeSending).await?;
            for tasks in [&self.syncs, &self.checks] {
                tasks.close();
                tasks.wait().await;
            }
            self.refresh_catalogue().await?;
            let shared = Channel::ALL.iter().map(|channel| (OrganisationId::DEFAULT, *channel));
            let lanes = shared
                .chain(self.own_lanes_with_work().await?)
                .map(|(owner, channel)| Lane::new(self, owner, channel).drain());
            for lane in futures::future::join_all(lanes.collect::<Vec<_>>()).await {
                worked |= lane?;
            }
            if !(worked || self.run_chores(Stage::AfterSending).await?) {
                break;
            }
        }
        self.drain_webhooks().await?;
        while self.run_chores(Stage::Last).await? {}
        self.watch().await
    }

    /// Raises and sends the alerts that are due, and sends nothing else.
    #[crate::boxed]
    pub async fn watch(&self) -> Result<()> {
        self.store_journal().await;
        self.sample_backlogs().await?;
        self.watch_alerts().await?;
        self.notify_targets().await
    }

    async fn run_chores(&self, stage: Stage) -> Result<bool> {
        let mut worked = false;
        for chore in CHORES {
            worked |= chore.stage == stage && (chore.round)(self).await?;
        }
        Ok(worked)
    }
}

/// Runs rounds for as long as they make progress, and pauses when one does not.
async fn repeat<F>(round: impl Fn() -> F, pause: Duration, waker: Option<&Notify>, stop: &CancellationToken)
where
    F: Future<Output = Result<bool>>,
{
    let mut failures = 0;
    while !stop.is_cancelled() {
        let result = round().await;
        failures = if result.as_ref().is_err_and(is_permanent_error) { failures + 1 } else { 0 };
        let pause = match result {
            Ok(true) => continue,
            Ok(false) => pause,
            Err(_) => rest_after(failures),
        };
        tokio::select! {
            () = tokio::time::sleep(pause) => {}
            Some(()) = futures::future::OptionFuture::from(waker.map(Notify::notified)) => {}
            () = stop.cancelled() => {}
        }
    }
}
