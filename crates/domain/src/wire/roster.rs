use crate::PlatformId;

string_enum! {
    /// What a roster's column can hold.
    pub enum RosterField { Id, Name, Email, Phone, WechatOpenid, Locale, TimeZone, GivenName, FamilyName,
        Class, Grade, GuardianName, GuardianGivenName, GuardianFamilyName, GuardianEmail, GuardianPhone, GuardianRelation, GuardianLocale }
}

impl RosterField {
    /// For a guardian's column: the field of the guardian that it holds, or `None` for the relation.
    pub fn of_guardian(self) -> Option<Option<Self>> {
        Some(match self {
            Self::GuardianName => Some(Self::Name),
            Self::GuardianGivenName => Some(Self::GivenName),
            Self::GuardianFamilyName => Some(Self::FamilyName),
            Self::GuardianEmail => Some(Self::Email),
            Self::GuardianPhone => Some(Self::Phone),
            Self::GuardianLocale => Some(Self::Locale),
            Self::GuardianRelation => None,
            _ => return None,
        })
    }

    /// Whether several columns may hold it.
    pub fn repeats(self) -> bool {
        self == Self::Class || self.of_guardian().is_some()
    }

    /// The fields stored for a recipient. `GivenName` and `FamilyName` are joined into `Name` on import.
    pub const STORED: &[Self] =
        &[Self::Id, Self::Name, Self::Email, Self::Phone, Self::WechatOpenid, Self::Locale, Self::TimeZone];
}

request! {
    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct RosterOptions {
        /// The key of a group to add all imported recipients to. The group is created if it does not exist.
        pub group: Option<PlatformId> = default,
        /// For CSV: `utf-8` (the default), `gb18030`, `utf-16` or another WHATWG label. A byte order mark overrides it.
        pub encoding: Option<String> = default,
        /// Such as `CN`, for phone numbers without a country code. Defaults to the install's phone region.
        pub region: Option<String> = default,
        /// Required when several sheets of a workbook contain a roster.
        pub sheet: Option<String> = default,
        /// The header's row number, from 1, or 0 if there is no header. Detected by default.
        pub header_row: Option<u32> = default,
        /// The field of each column, in order. An empty entry skips a column: `,id,name,,phone`. The fields are `id`,
        /// `name`, `given_name`, `family_name`, `email`, `phone`, `wechat_openid`, `locale`, `time_zone`, `class`,
        /// `grade`, and `guardian_` with `name`, `given_name`, `family_name`, `email`, `phone`, `relation` or `locale`. By default
        /// they are detected from the header.
        pub columns: Option<String> = default,
        /// Each group that the import fills loses the members whom the file does not put in it.
        pub replace_members: bool = default,
        /// Returns what the import would do, and stores nothing.
        pub dry_run: bool = default,
    }
}

answer! {
    #[derive(Default)]
    pub struct Imported {
        /// Rows that were stored, or that Belfry already had.
        pub imported: u32,
        /// Recipients who are new.
        pub created: u32,
        /// Existing recipients that the import changes.
        pub changed: u32,
        /// How many of `changed` and `guardians_changed` have a stored name or address overwritten.
        pub replaced: u32,
        pub unchanged: u32,
        /// The first 50 changes.
        pub changes: Vec<FieldChange>,
        /// The keys of the groups that the class columns make.
        pub groups_created: Vec<PlatformId>,
        pub guardians_created: u32,
pub guardians_changed: u32,
        /// New links between a learner and a guardian.
        pub links_created: u32,
        /// Links in the file that staff have removed, and that stay removed.
        pub links_refused: u32,
        /// With `replace_members`: how many members leave, and the first 1,000 of them.
        pub leaving: u32,
        pub leavers: Vec<Leaver>,
        /// A skipped column that seems to contain addresses, a guardian's cell that was left out, or an address that
/// several families share.
        pub warnings: Vec<String>,
        /// Rows that were skipped because of an error.
        pub failed: u32,
        /// The errors of the first 1,000 failed rows.
        pub errors: Vec<RowError>,
        /// The field that each column was imported as.
        pub columns: Vec<Option<RosterField>>,
    }

    /// Addresses are masked.
    pub struct FieldChange {
        pub id: PlatformId,
        pub field: RosterField,
        pub from: Option<String>,
        pub to: Option<String>,
    }

    pub struct Leaver {
        pub group: PlatformId,
        pub person: super::recipient::Person,
    }

    pub struct RowError {
        /// The row number, as a spreadsheet shows it.
        pub row: u32,
        pub detail: String,
    }
}

impl Imported {
    /// Whether too many values are overwritten to be corrections, as when a file lists parents under children's ids.
    pub fn replaces_many(&self) -> bool {
        self.replaced >= 10 || (self.replaced >= 2 && 2 * self.replaced >= self.changed + self.unchanged)
    }
}
