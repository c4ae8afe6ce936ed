//! What can be bound to a statement.

use domain::Time;
use serde::Serialize;

/// A NULL keeps its type, since PostgreSQL fixes a parameter's type when it first prepares the statement.
#[derive(Clone)]
pub(crate) enum Value {
    Integer(Option<i64>),
    Boolean(Option<bool>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

pub(crate) trait ToValue {
    const NULL: Value;

    fn value(&self) -> Value;
}

/// `values![a, b]` is one row of parameters.
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$($crate::sql::ToValue::value(&$value)),*] };
}

/// Kept in a text column as JSON.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Json<T>(pub T);

impl<T: Serialize> ToValue for Json<T> {
    const NULL: Value = Value::Text(None);

    fn value(&self) -> Value {
        Value::Text(Some(serde_json::to_string(&self.0).expect("stored types have string keys")))
    }
}

impl<T: ToValue> ToValue for Option<T> {
    const NULL: Value = T::NULL;

    fn value(&self) -> Value {
        self.as_ref().map_or(T::NULL, T::value)
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    const NULL: Value = T::NULL;

    fn value(&self) -> Value {
        T::value(self)
    }
}

macro_rules! to_value {
    ($($variant:ident($($type:ty),*) |$this:ident| $inner:expr;)*) => {$($(
        impl ToValue for $type {
            const NULL: Value = Value::$variant(None);

            fn value(&self) -> Value {
                let $this = self;
                Value::$variant(Some($inner))
            }
        }
    )*)*};
}

to_value! {
    Integer(i64) |number| *number;
    Integer(u32, u8) |number| i64::from(*number);
    Integer(Time) |time| time.millis();
    Boolean(bool) |truth| *truth;
    Text(str, String) |text| text.to_string();
    Bytes([u8], Vec<u8>) |bytes| bytes.to_vec();
}

/// Types that are stored as their inner integer, or as text through `Display` and `FromStr`.
macro_rules! stored {
    (as integers: $($integer:ty),*; as text: $($text:ty),* $(,)?) => {
        to_value! {
            Integer($($integer),*) |id| id.0;
            Text($($text),*) |word| word.to_string();
        }

        $(impl super::Column for $integer {
            fn read(columns: &mut super::Columns<'_>) -> crate::Result<Option<Self>> {
                Ok(i64::read(columns)?.map(Self))
            }
        })*

        $(impl super::Column for $text {
            fn read(columns: &mut super::Columns<'_>) -> crate::Result<Option<Self>> {
                let parse = |text: &str| text.parse().map_err(|_| crate::Error::Unreadable(stringify!($text)));
                columns.text()?.map(parse).transpose()
            }
        })*
    };
}

stored! {
    as integers: domain::OrganisationId, domain::EventId, domain::KeyId, domain::StaffId, domain::TaskId,
        domain::AlertId, domain::AnnouncementId, domain::Arrival, domain::AuditId, domain::CallId,
        domain::SuppressionId, crate::recipients::RecipientRowId, crate::deadlines::DeadlineRowId,
        crate::groups::GroupRowId, crate::webhooks::WebhookRowId, crate::connectors::ConnectorRowId, domain::WebhookMessageId;
    as text: domain::address::AddressState, domain::address::Source, domain::Channel, domain::scenario::DeliverTo, domain::Locale, domain::Actor, domain::AuditAction,
        domain::history::DeliveryStatus, domain::history::Reason, domain::history::TaskStatus, domain::Code, domain::FileId,
        domain::PlatformId, domain::provider::Outcome, domain::template::Category,
        domain::template::VersionStatus, domain::alert::AlertStage, domain::pause::PauseSubject,
        domain::wire::suppression::SuppressionCause, domain::statistics::Grain, domain::usage::Source, domain::statistics::Measure,
        domain::view::logs::CallResult, domain::view::node::NodeRole, domain::wire::webhook::WebhookMessageStatus,
        domain::wire::connector::ConnectorKind, domain::wire::connector::SyncStatus,
}
