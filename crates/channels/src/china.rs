//! The conventions of vendors in mainland China. Their time zone is UTC+8 all year.

use domain::{Period, Time};
use jiff::civil::Date;
use jiff::tz::Offset;

const HOURS_AHEAD: i8 = 8;

pub(crate) fn date(time: Time) -> Date {
    Offset::constant(HOURS_AHEAD).to_datetime(time.timestamp()).date()
}

/// Returns the time until it is next `hour` o'clock in China.
pub(crate) fn until_hour(hour: i64, now: Time) -> Period {
    let in_utc = Period::hours(1).millis() * (hour - i64::from(HOURS_AHEAD));
    Period::from_millis((in_utc - now.millis()).rem_euclid(Period::days(1).millis()))
}

/// Vendors in mainland China write its numbers without their country code.
pub(crate) fn local_number(number: &str) -> &str {
    number.strip_prefix("+86").unwrap_or(number)
}
