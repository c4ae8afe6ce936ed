use serde_json::Value;

use crate::{Cursor, Locale, Parse, Patch, Period, PlatformId, Time};

request! {
    /// An omitted field keeps its value, and `null` clears it.
    pub struct RecipientChange {
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
        pub name: Patch<String> = default,
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
        pub email: Patch<String> = default,
        /// Stored as E.164. Without a country code it is read in the install's phone region.
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
        pub phone: Patch<String> = default,
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
        pub wechat_openid: Patch<String> = default,
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<bool>))]
        pub wechat_following: Patch<bool> = default,
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<Locale>))]
        pub locale: Patch<Locale> = default,
        /// An IANA name, such as `Asia/Shanghai`.
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
        pub time_zone: Patch<String> = default,
    }

    /// Either all recipients are stored, or none is.
    pub struct RecipientBulk {
        pub recipients: Vec<RecipientEntry>,
    }

    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct RecipientFilter {
        /// A full id or address. If nothing matches exactly, it matches part of an id or a name.
        #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
        pub search: Option<PlatformId> = default,
        /// Only the members of the group with this key.
        pub group: Option<PlatformId> = default,
        pub limit: Option<u32> = default,
        pub cursor: Option<PlatformId> = default,
    }

    pub struct TokenRequest {
        /// Defaults to one hour. The maximum is 30 days.
        pub expires_in: Option<Period> = default,
    }
}

answer! {
    /// A recipient's id and name.
    pub struct Person {
        pub id: PlatformId,
        pub name: Option<String>,
    }

    #[derive(Default)]
    pub struct RecipientEntry {
        pub id: PlatformId,
        #[serde(flatten)]
        pub change: RecipientChange,
    }

    /// Addresses are masked, except on `GET` with an `admin` key.
    pub struct Recipient {
        pub id: PlatformId,
        pub name: Option<String>,
        pub email: Option<String>,
        pub phone: Option<String>,
        pub wechat_openid: Option<String>,
        pub wechat_following: Option<bool>,
        pub locale: Option<Locale>,
        pub time_zone: Option<String>,
        pub created_at: Time,
    }

    pub struct BulkCounts {
        pub created: u32,
        pub updated: u32,
    }

    /// Gives access to one inbox only.
    pub struct RecipientToken {
        pub token: String,
        pub inbox_url: String,
        pub expires_at: Time,
    }
}

impl Parse for RecipientEntry {
    fn parse(value: Value, at: &mut Cursor) -> Self {
        let Some(mut fields) = at.fields(value) else { return Self::default() };
        Self { id: fields.required("id"), change: fields.the_rest() }
    }
}

impl Person {
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.id.to_string())
    }
}
