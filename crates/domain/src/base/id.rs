//! The ids that Belfry assigns, and the ids that the platform chooses.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde_json::Value;

use crate::{Channel, Cursor, Parse, Phrase, limits};

fn malformed(example: &str) -> Phrase {
    Phrase::new("fault-text-like").with("example", example)
}

macro_rules! serial_ids {
    ($($(#[$meta:meta])* $name:ident up to $max:expr;)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub i64);

        as_string!($name, "1042");

        impl FromStr for $name {
            type Err = Phrase;

            fn from_str(text: &str) -> Result<Self, Phrase> {
                text.parse().ok().filter(|id| (0..=$max).contains(id)).map(Self).ok_or_else(|| malformed("1042"))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

serial_ids! {
    /// Increases in the order in which events are accepted.
    EventId up to i64::MAX >> TASK_NUMBER_BITS;
    /// Increases in the order in which items are added to one inbox.
    Arrival up to i64::MAX;
    OrganisationId up to i64::MAX;
    StaffId up to i64::MAX;
    KeyId up to i64::MAX;
    AnnouncementId up to i64::MAX;
    AlertId up to i64::MAX;
    SuppressionId up to i64::MAX;
    CallId up to i64::MAX;
    AuditId up to i64::MAX;
    WebhookMessageId up to i64::MAX;
}

impl OrganisationId {
    /// It holds what version 0.1 stored, and the other organisations inherit from it.
    pub const DEFAULT: Self = Self(1);

    pub fn is_default(self) -> bool {
        self == Self::DEFAULT
    }
}

/// Leaves room for 16 million recipients of one event, and 549 billion events.
const TASK_NUMBER_BITS: u32 = 24;

/// An event's id and the task's number in it, packed so that an event's tasks are one range of the
/// primary key and need no index. On the wire, `1042-1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId(pub i64);

as_string!(TaskId, "1042-1");

impl TaskId {
    pub const LAST_NUMBER: u32 = (1 << TASK_NUMBER_BITS) - 1;

    pub fn new(event: EventId, number: u32) -> Option<Self> {
        (number <= Self::LAST_NUMBER).then(|| Self(event.0 << TASK_NUMBER_BITS | i64::from(number)))
    }

    pub fn event(self) -> EventId {
        EventId(self.0 >> TASK_NUMBER_BITS)
    }

    pub fn on(self, channel: Channel) -> DeliveryId {
        DeliveryId { task: self, channel }
    }
}

impl EventId {
    pub fn tasks(self) -> RangeInclusive<TaskId> {
        let first = self.0 << TASK_NUMBER_BITS;
        TaskId(first)..=TaskId(first | i64::from(TaskId::LAST_NUMBER))
    }
}

impl FromStr for TaskId {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        let id = text.split_once('-').and_then(|(event, number)| Self::new(event.parse().ok()?, number.parse().ok()?));
        id.ok_or_else(|| malformed("1042-1"))
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.event(), self.0 & i64::from(Self::LAST_NUMBER))
    }
}

/// On the wire, `1042-1-email`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeliveryId {
    pub task: TaskId,
    pub channel: Channel,
}

as_string!(DeliveryId, "1042-1-email");

impl FromStr for DeliveryId {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        let parts = text.rsplit_once('-');
        let id = parts.and_then(|(task, channel)| Some(task.parse::<TaskId>().ok()?.on(channel.parse().ok()?)));
        id.ok_or_else(|| malformed("1042-1-email"))
    }
}

impl fmt::Display for DeliveryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.task, self.channel)
    }
}

/// Checks a name or an id that a person or a platform chose: one line, not blank, and short enough to index.
pub fn check_name(text: &str) -> Result<(), Phrase> {
    if text.trim().is_empty() {
        Err(Phrase::new("fault-empty"))
    } else if text.chars().nth(limits::NAME_CHARS).is_some() {
        Err(Phrase::new("fault-too-long").count("max", limits::NAME_CHARS))
    } else if text.chars().any(char::is_control) {
        Err(Phrase::new("fault-control-character"))
    } else {
        Ok(())
    }
}

fn check_code(text: &str) -> Result<(), Phrase> {
    check_name(text)?;
    let plain = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    if plain { Ok(()) } else { Err(Phrase::new("fault-code")) }
}

macro_rules! chosen_ids {
    ($($(#[$meta:meta])* $name:ident checked by $check:ident;)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(String);

        impl FromStr for $name {
            type Err = Phrase;

            fn from_str(text: &str) -> Result<Self, Phrase> {
                $check(text).map(|()| Self(text.to_owned()))
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

chosen_ids! {
    /// Names a scenario, a template or a provider, and is safe in a URL or a file name.
    Code checked by check_code;
    /// A recipient's id or a part of a business key. In a request it may be a JSON integer.
    PlatformId checked by check_name;
    /// Names an uploaded file. It is random, so that it cannot be guessed.
    FileId checked by check_code;
}

as_string!(Code, "exam.reminder");
as_string!(FileId, "f3a9c1d27b6e48059a1c3e5d7f902b46");
as_string!(@serde PlatformId);

impl Parse for PlatformId {
    fn parse(value: Value, at: &mut Cursor) -> Self {
        match value {
            Value::String(text) => text.parse().unwrap_or_else(|fault| at.refuse(fault)),
            Value::Number(number) if !number.is_f64() => Self(number.to_string()),
            _ => at.refuse(Phrase::new("fault-id")),
        }
    }
}

#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for PlatformId {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};
        ObjectBuilder::new()
            .schema_type(SchemaType::from_iter([Type::String, Type::Integer]))
            .description(Some("The platform's own id. `9527` and `\"9527\"` are the same; responses use a string."))
            .min_length(Some(1))
            .max_length(Some(limits::NAME_CHARS))
            .examples(["9527"])
            .into()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for PlatformId {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delivery_id_holds_its_task_and_event() {
        let delivery: DeliveryId = "1042-7-in_app".parse().unwrap();
        assert_eq!((delivery.task.event(), delivery.channel), (EventId(1042), Channel::InApp));
        assert_eq!(delivery.to_string(), "1042-7-in_app");
        assert!(EventId(1042).tasks().contains(&delivery.task));
        assert!(!EventId(1041).tasks().contains(&delivery.task));
    }

    #[test]
    fn an_id_that_would_overflow_into_another_is_refused() {
        assert!("1-16777216".parse::<TaskId>().is_err());
        assert!("549755813888-1".parse::<TaskId>().is_err());
    }
}
