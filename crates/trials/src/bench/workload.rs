use anyhow::Result;
use clap::ValueEnum;

use super::report::{Figure, Target};
use super::table::{Row, Table};
use super::{
    Bench, LEARNERS, Site, connectors, console, emergency, flood, growth, history, inbox, organisations, reach,
    reminders, roster, soak, workers,
};
use crate::Database;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Workload {
    /// Single in-app events from 64 connections, for each learner in turn
    Events,
    /// One in-app announcement to 100,000 learners, each greeted by name
    Broadcast,
    /// 10,000 mails to a local sink
    Mail,
    /// From post to inbox, on an idle server
    Idle,
    /// From post to inbox, for urgent events during a broadcast
    Urgent,
    /// Single events for learners all over the roll
    ScatteredEvents,
    /// Far more batches than it can take, with urgent events among them
    Flood,
    /// Single events for 1,000 organisations, against the same for one
    Organisations,
    /// One organisation's ten mails, while another mails 100,000 through the same provider
    Fairness,
    /// An emergency for 10,000 learners and 18,000 guardians during a bulk send, and its drill
    Emergency,
    /// 20,000 Web Push messages to a local sink
    Push,
    /// A file of 5 MB by mail to 2,000 learners
    Attachment,
    /// One worker, then three, against a vendor that takes 100 ms
    Workers,
    /// Three nodes share a broadcast to a million, and one is killed
    SharedBroadcast,
    /// An exam's reminders to 100,000 learners, due at one instant
    Reminders,
    /// A CSV roster of 100,000 rows
    Roster,
    /// The same as a workbook
    RosterXlsx,
    /// A CSV roster of a million rows
    RosterMillion,
    /// A file past the limit, and a workbook that unpacks past it
    RosterRefusals,
    /// A OneRoster ZIP of 100,000 people and 500,000 enrolments, twice
    Oneroster,
    /// The requests to a Moodle of 4,000 learners in 300 courses
    Moodle,
    /// 10,000 open streams, all told of one broadcast
    Streams,
    /// The count and the first page of an inbox of 10,000 items
    Inbox,
    /// A template's preview, on all its channels
    Preview,
    /// The size of the console's WebAssembly, as a browser fetches it
    Bundle,
    /// A broadcast to a million, against one to 100,000
    BroadcastMillion,
    /// The first start on a database of 0.1.0 with a million recipients
    Upgrade,
    /// The first five, before and after a million tasks are scheduled
    GrowthScheduled,
    /// The first five, before and after the history is filled
    GrowthHistory,
    /// Searches, filters, the overview, an export and a prune, on a full history
    History,
    /// Steady mixed traffic, comparing its end with its beginning
    Soak,
    /// Ten times what it can take, with urgent events among them
    Overload,
}

impl Workload {
    pub(super) async fn run(self, site: &mut Site, bench: &Bench) -> Result<Vec<Figure>> {
        let api = &site.as_admin()?;
        match self {
            Self::Events | Self::Broadcast | Self::Mail | Self::Idle | Self::Urgent => {
                Table::on_belfry(api).await?.measure(self.row().expect("these are the rows")).await
            }
            Self::ScatteredEvents => Table::on_belfry(api).await?.scattered_events().await,
            Self::Flood => flood::of_batches(api).await,
            Self::Organisations => organisations::a_thousand(site, api).await,
            Self::Fairness => organisations::beside_a_broadcast(api).await,
            Self::Emergency => emergency::during_a_bulk_send(site, api).await,
            Self::Push => reach::web_push(api).await,
            Self::Attachment => reach::attachment(api).await,
            Self::Workers => workers::one_then_three(site, api).await,
            Self::SharedBroadcast => workers::share_a_broadcast(site, api).await,
            Self::Reminders => reminders::of_one_exam(api).await,
            Self::Roster => roster::csv(&site.node, api, LEARNERS).await,
            Self::RosterXlsx => roster::xlsx(&site.node, api, LEARNERS).await,
            Self::RosterMillion => growth::of_the_roster(site, api).await,
            Self::RosterRefusals => roster::refusals(api).await,
            Self::Oneroster => connectors::oneroster(&site.node, api).await,
            Self::Moodle => connectors::moodle(site).await,
            Self::Streams => inbox::streams(api).await,
            Self::Inbox => inbox::large(api).await,
            Self::Preview => console::preview(api).await,
            Self::Bundle => console::bundle(api).await,
            Self::BroadcastMillion => growth::of_the_audience(site, api).await,
            Self::Upgrade => super::upgrade::of_a_million(&site.binary, site.postgres_url.is_some()).await,
            Self::GrowthScheduled => growth::of_the_queue(site, api).await,
            Self::GrowthHistory => growth::of_the_history(site, api, bench.tasks as usize).await,
            Self::History => history::at_size(site, api, bench.tasks as usize).await,
            Self::Overload => super::overload::for_minutes(site, api, bench.minutes.into()).await,
            Self::Soak => soak::for_minutes(site, api, bench.minutes.into()).await,
        }
    }

    /// Returns the table row, if the baseline also runs this workload.
    pub fn row(self) -> Option<Row> {
        Row::ALL.into_iter().find(|row| row.name() == crate::name(self))
    }

    pub fn runs_on(self, database: Database) -> bool {
        match self {
            Self::Workers | Self::SharedBroadcast => database == Database::Postgres,
            // It moves the node's clock, which a node on PostgreSQL does not use.
            Self::Moodle => database == Database::Sqlite,
            _ => true,
        }
    }

    pub fn is_long(self) -> bool {
        use Workload::{BroadcastMillion, GrowthHistory, GrowthScheduled, History, RosterMillion, Soak, Upgrade};
        matches!(
            self,
            Self::Organisations
                | Self::Fairness
                | Self::SharedBroadcast
                | Self::Moodle
                | RosterMillion
                | BroadcastMillion
                | GrowthScheduled
                | GrowthHistory
                | History
                | Soak
                | Self::Overload
                | Upgrade
        )
    }

    pub fn memory(self) -> Target {
        Target::Under(match self {
            Self::Streams => 300.,
            Self::Attachment => 150.,
            Self::Flood | Self::Overload | Self::Organisations | Self::Oneroster | Self::Moodle => 200.,
            _ => 100.,
        })
    }
}
