//! Counts the changes that an import makes to stored recipients.

use domain::Channel;
use domain::text::search_key;
use domain::wire::roster::{FieldChange, Imported, RosterField};

use crate::people::{NewLink, Recipient, Saved};

const CHANGES_LISTED: usize = 50;

#[derive(Default)]
pub(super) struct Changes(Imported);

impl Changes {
    pub fn count(&mut self, saved: &Saved) {
        let Saved { recipients, created, previous, .. } = saved;
        let Self(counts) = self;
        let changed_before = counts.changed;
        for before in previous {
            let differences = differences(before, saved.get((before.organisation, &before.platform_id)));
            counts.changed += u32::from(!differences.is_empty());
            counts.replaced += u32::from(differences.iter().any(replaces));
            let room = CHANGES_LISTED - counts.changes.len();
            counts.changes.extend(differences.into_iter().take(room));
        }
        counts.created += created;
        counts.unchanged += recipients.len() as u32 - created - (counts.changed - changed_before);
    }

    /// A guardian's change is listed under their learner's id, which is the one in the file.
    pub fn count_guardians(&mut self, saved: &Saved, links: &[NewLink]) {
        for before in &saved.previous {
            let differences = differences(before, saved.get((before.organisation, &before.platform_id)));
            self.0.guardians_changed += u32::from(!differences.is_empty());
            self.0.replaced += u32::from(differences.iter().any(replaces));
            let listed = differences.into_iter().take(CHANGES_LISTED - self.0.changes.len()).filter_map(|change| {
                let field = *RosterField::ALL.iter().find(|field| field.of_guardian() == Some(Some(change.field)))?;
                Some(FieldChange { id: links.iter().find(|(_, one)| one.id == change.id)?.0.clone(), field, ..change })
            });
            self.0.changes.extend(listed);
        }
    }

    pub fn add_to(self, rows: Imported) -> Imported {
        let Imported { created, changed, replaced, unchanged, changes, guardians_changed, .. } = self.0;
        Imported { created, changed, replaced, unchanged, changes, guardians_changed, ..rows }
    }
}

fn differences(before: &Recipient, after: &Recipient) -> Vec<FieldChange> {
    let values = |recipient: &Recipient| {
        let address = |channel| (Some(channel), recipient.address(channel).map(str::to_owned));
        [
            (RosterField::Name, (None, recipient.name.clone())),
            (RosterField::Email, address(Channel::Email)),
            (RosterField::Phone, address(Channel::Sms)),
            (RosterField::WechatOpenid, address(Channel::Wechat)),
            (RosterField::Locale, (None, recipient.locale().map(ToString::to_string))),
            (RosterField::TimeZone, (None, recipient.time_zone().map(str::to_owned))),
        ]
    };
    let shown = |(channel, value): (Option<Channel>, Option<String>)| match channel {
        Some(channel) => value.map(|address| domain::mask::address(channel, &address)),
        None => value,
    };
    let changed = values(before).into_iter().zip(values(after)).filter(|(old, new)| old != new);
    let id = &after.platform_id;
    changed
        .map(|((field, old), (_, new))| FieldChange { id: id.clone(), field, from: shown(old), to: shown(new) })
        .collect()
}

fn replaces(FieldChange { field, from, to, .. }: &FieldChange) -> bool {
    match field {
        RosterField::Name => from.is_some() && from.as_deref().map(search_key) != to.as_deref().map(search_key),
        RosterField::Email | RosterField::Phone | RosterField::WechatOpenid => from.is_some(),
        _ => false,
    }
}
