//! Turns an event and its audience into tasks, and changes the state of their deliveries.

mod assemble;
mod attempts;
mod audience;
mod caps;
mod counting;
mod digest_members;
mod fallbacks;
mod fan_out;
mod inbox_writer;
mod one_off;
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
pub(crate) use audience::{Audience, Chunks, Memberships, load_targets, next_targets, resolve_audience};
pub(crate) use counting::count_usage;
pub(crate) use fan_out::fan_out;
pub(crate) use inbox_writer::InboxWriter;
pub(crate) use one_off::{mark_suppressed, mark_unsubscribed, opt_outs_at};
pub(crate) use outbox::queue_webhook_events;
pub(crate) use pinned_event::{PinnedEvent, in_version, load_events, load_readable_events};
pub(crate) use plan::Planner;
pub(crate) use provider_health::{
    Availability, Permit, ProviderHealth, SendAttempt, change_health, load_healths, lock_healths, save_healths,
};
pub(crate) use quotas::{Quotas, used_of_quota};
pub(crate) use settle::{Changes, Next, cancel_unsent, settle};
pub(crate) use situation::{Envelope, Situation};
pub(crate) use target::{Personal, Target, is_erased};
pub(crate) use unsubscribe_link::{Claims, make_unsubscribe_url};
