//! Parses the names of time zones and phone regions.

use domain::Phrase;
use jiff::tz::TimeZone;
use phonenumber::country;

pub fn phone_region(text: &str) -> Result<country::Id, Phrase> {
    text.trim().to_uppercase().parse().map_err(|_| Phrase::new("fault-region"))
}

pub fn time_zone(name: &str) -> Result<TimeZone, Phrase> {
    TimeZone::get(name.trim()).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| Phrase::new("fault-time-zone"))
}

pub(crate) fn zone_name(zone: &TimeZone) -> String {
    zone.iana_name().unwrap_or("UTC").to_owned()
}

pub fn time_zones() -> Vec<String> {
    jiff::tz::db().available().map(|name| name.to_string()).collect()
}
