//! Writes iCalendar (RFC 5545): an invitation in a mail, and a feed that a calendar app subscribes to.

use domain::Time;

const LINE_BYTES: usize = 75;

/// A deadline is a moment, so an entry has a start and no end.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The same for the deadline's whole life.
    pub uid: String,
    /// A calendar keeps the entry with the highest.
    pub sequence: u32,
    pub stamped_at: Time,
    pub at: Time,
    pub title: String,
    pub link: Option<String>,
    pub is_cancelled: bool,
}

impl Entry {
    pub(crate) fn method(&self) -> &'static str {
        if self.is_cancelled { "CANCEL" } else { "REQUEST" }
    }

    /// It asks for no reply, because nobody reads the sender's mailbox.
    pub(crate) fn invitation(&self, organiser: &str, attendee: &str) -> String {
        let people = [format!("ORGANIZER:mailto:{organiser}"), format!("ATTENDEE;RSVP=FALSE:mailto:{attendee}")];
        write([format!("METHOD:{}", self.method())].into_iter().chain(self.lines(&people)))
    }

    fn lines(&self, more: &[String]) -> Vec<String> {
        let utc = |time: Time| time.timestamp().strftime("%Y%m%dT%H%M%SZ").to_string();
        let mut lines = vec![
            "BEGIN:VEVENT".to_owned(),
            format!("UID:{}", self.uid),
            format!("SEQUENCE:{}", self.sequence),
            format!("DTSTAMP:{}", utc(self.stamped_at)),
            format!("DTSTART:{}", utc(self.at)),
            format!("SUMMARY:{}", escape(&self.title)),
            format!("STATUS:{}", if self.is_cancelled { "CANCELLED" } else { "CONFIRMED" }),
        ];
        lines.extend(self.link.as_deref().and_then(crate::web_address).map(|link| format!("URL:{link}")));
        lines.extend_from_slice(more);
        lines.push("END:VEVENT".to_owned());
        lines
    }
}

pub fn feed(name: &str, entries: &[Entry]) -> String {
    let head = [format!("X-WR-CALNAME:{}", escape(name)), "REFRESH-INTERVAL;VALUE=DURATION:PT1H".to_owned()];
    write(head.into_iter().chain(entries.iter().flat_map(|entry| entry.lines(&[]))))
}

fn write(lines: impl Iterator<Item = String>) -> String {
    let mut text = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Belfry//Belfry//EN\r\n".to_owned();
    for line in lines {
        let (mut rest, mut room) = (line.as_str(), LINE_BYTES);
        while rest.len() > room {
            let (start, after) = rest.split_at(rest.floor_char_boundary(room));
            text.extend([start, "\r\n "]);
            (rest, room) = (after, LINE_BYTES - 1);
        }
        text.extend([rest, "\r\n"]);
    }
    text + "END:VCALENDAR\r\n"
}

fn escape(text: &str) -> String {
    text.replace(char::is_control, " ").replace('\\', "\\\\").replace(',', "\\,").replace(';', "\\;")
}
