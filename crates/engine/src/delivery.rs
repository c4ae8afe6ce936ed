//! Turns an event and its audience into tasks, and changes the state of their deliveries.

pub(crate) mod answers;
mod assemble;
mod attempts;
mod audience;
pub(crate) mod calendar;
mod caps;
mod counting;
mod digest_members;
mod fallbacks;
mod fan_out;
pub(crate) mod files;
mod guardians;
mod inbox_writer;
pub(crate) mod item_link;
pub(crate) mod letter;
mod one_off;
mod opened_task;
pub(crate) mod outbox;
mod pinned_event;
mod plan;
mod provider_health;
mod quotas;
mod settle;
mod situation;
mod target;
pub(crate) mod unique_key;
mod unsubscribe_link;

pub(crate) use assemble::{assemble_attempts, assemble_tasks};
pub(crate) use audience::{
    Audience, Chunks, Memberships, load_targets, next_targets, preview_guardians, resolve_audience, with_guardians,
};
pub(crate) use counting::count_usage;
pub(crate) use fan_out::fan_out;
pub(crate) use guardians::{end_links, load_subjects, spare_siblings};
pub(crate) use inbox_writer::InboxWriter;
pub(crate) use one_off::{mark_suppressed, mark_unsubscribed, opt_outs_at};
pub(crate) use opened_task::{OpenedTask, subjects_of};
pub(crate) use outbox::queue_webhook_events;
pub(crate) use pinned_event::{PinnedEvent, in_version, load_events, load_readable_events};
pub(crate) use plan::{FirstTasks, Planner};
pub(crate) use provider_health::{
    Availability, Permit, ProviderHealth, SendAttempt, change_health, load_healths, lock_healths, save_healths,
};
pub(crate) use quotas::{Quotas, count_what_was_sent, used_of_quota};
pub(crate) use settle::{Changes, Next, cancel_unsent, settle};
pub(crate) use situation::{Envelope, Situation};
pub(crate) use target::{Personal, Target, is_erased};
pub(crate) use unsubscribe_link::{Claims, make_unsubscribe_url};
