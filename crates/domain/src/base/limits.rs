//! Size limits. A request that exceeds one is rejected.

/// Idempotency keys are guaranteed to work for this long.
pub const SHORTEST_RETENTION: crate::Period = crate::Period::days(7);
/// Recipients named in one event, items in a bulk call, rows in a page.
pub const ITEMS: usize = 1_000;
pub const REQUEST_BYTES: usize = 2 * 1024 * 1024;
/// The total size of the messages in a dry run's response. A page of long items also ends at this size.
pub const RESPONSE_BYTES: usize = 8 * 1024 * 1024;
/// Recipients named in all the dry runs of one batch.
pub const DRY_RUN_RECIPIENTS: usize = 10_000;
/// Ids in one call to a group.
pub const MEMBERS: usize = 200_000;
pub const MEMBERS_BYTES: usize = 16 * 1024 * 1024;
/// Reminders of one deadline.
pub const REMINDERS: usize = 20;
/// How long after a deadline its work may be chased.
pub const OVERDUE: crate::Period = crate::Period::days(90);
/// One set of variables, as JSON.
pub const VARIABLES_BYTES: usize = 64 * 1024;
pub const NESTING: usize = 16;
/// Ids, codes and names. Four of them make one index entry, which PostgreSQL limits to 2,704 bytes.
pub const NAME_CHARS: usize = 128;
pub const IDEMPOTENCY_KEY_CHARS: usize = 255;
/// Errors listed in one response.
pub const FAULTS: usize = 1_000;
pub const PASSWORD_CHARS: std::ops::RangeInclusive<usize> = 10..=256;
/// Small, because the logo is downloaded each time a mail is opened.
pub const LOGO_BYTES: usize = 512 * 1024;
/// A roster file, and the uncompressed size of a workbook.
pub const IMPORT_BYTES: u64 = 100 * 1024 * 1024;
pub const GUARDIANS: usize = 10;
pub const COMMENT_CHARS: usize = 1_000;
/// The files of a OneRoster ZIP that Belfry reads, unpacked.
pub const UNPACKED_BYTES: u64 = 200 * 1024 * 1024;

pub const FILE_BYTES: usize = 20 * 1024 * 1024;
/// The files of an event, and those of one of its recipients.
pub const FILES: usize = 10;

/// The words of a letter in all its languages, as JSON.
pub const LETTER_BYTES: usize = 400 * 1024;
/// A spreadsheet of fields or dates, which travels in each request with its letter.
pub const SHEET_ROWS: usize = 5_000;
pub const SHEET_BYTES: usize = 1024 * 1024;
