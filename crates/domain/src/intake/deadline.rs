//! When a deadline's reminders are due. It uses only instants, so time zones and clock changes have no effect.

use crate::{Period, Time};

/// Work that was overdue a week ago may be done by now, so that reminder is not sent late.
const OVERDUE_HOLDS_FOR: Period = Period::hours(24);

/// The offsets of a deadline's reminders, each list in the order in which they are due.
#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub before: &'a [Period],
    pub after: &'a [Period],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reminder {
    pub offset: Period,
    /// It comes `offset` after the deadline, and not before.
    pub is_overdue: bool,
    /// The time of the deadline.
    pub at: Time,
    /// When the next reminder is due. For the last reminder before the deadline, the deadline.
    pub expires_at: Time,
}

impl Schedule<'_> {
    /// The reminders of a deadline at `at`, in the order in which they are due.
    pub fn reminders(self, at: Time) -> impl Iterator<Item = Reminder> {
        let before = self.before.iter().enumerate().map(move |(index, &offset)| {
            let next = self.before.get(index + 1).copied().unwrap_or_default();
            Reminder { offset, is_overdue: false, at, expires_at: at - next }
        });
        let after = self.after.iter().enumerate().map(move |(index, &offset)| {
            let next = self.after.get(index + 1).map_or(Time::NEVER, |next| at + *next);
            Reminder { offset, is_overdue: true, at, expires_at: next.min(at + offset + OVERDUE_HOLDS_FOR) }
        });
        before.chain(after)
    }

    /// Returns the reminder that applies `now`, if any, and when the next reminder is due.
    pub fn current_and_next(self, at: Time, now: Time) -> (Option<Reminder>, Option<Time>) {
        let current = self.reminders(at).find(|reminder| (reminder.due_at()..reminder.expires_at).contains(&now));
        (current, self.reminders(at).map(Reminder::due_at).find(|due_at| *due_at > now))
    }
}

impl Reminder {
    pub fn due_at(self) -> Time {
        if self.is_overdue { self.at + self.offset } else { self.at - self.offset }
    }

    /// Includes the deadline's time: a moved exam gets new reminders, but moving it back does not repeat old ones.
    pub fn occasion(self) -> String {
        format!("T{}{}@{}", if self.is_overdue { '+' } else { '-' }, self.offset, self.at)
    }
}
