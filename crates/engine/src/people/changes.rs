//! Records and describes changes to addresses, groups, preferences and deadlines, for a recipient's timeline.

use std::cmp::Reverse;

use domain::preferences::OptOut;
use domain::scenario::QuietHours;
use domain::template::Category;
use domain::wire::history::RecipientNote;
use domain::{Channel, OrganisationId, Phrase, Time, mask};
use i18n::Label;
use serde::{Deserialize, Serialize};
use store::deadlines::DeadlineRow;
use store::expansions::AudienceSpec;
use store::groups::Membership;
use store::history::objects::Object;
use store::notes::{NoteRow, many};
use store::recipients::RecipientRowId;
use store::{Reader, Transaction};

use super::{Recipient, Wording};
use crate::{Purpose, Result, Vault};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    Address {
        channel: Channel,
        masked: Option<String>,
    },
    AddressRemoved {
        channel: Channel,
        masked: String,
    },
    OptOut {
        of: OptOut,
        chosen: bool,
    },
    Digest {
        category: Category,
        chosen: bool,
    },
    QuietHours(Option<QuietHours>),
    /// It names the guardian by id, which stays after their erasure.
    Guardian {
        id: domain::PlatformId,
        linked: bool,
    },
    Extension {
        object: String,
        until: Option<Time>,
    },
    /// `at` is `None` if the deadline does not apply to them.
    OwnTime {
        object: String,
        at: Option<Time>,
    },
    Done {
        object: String,
        done: bool,
    },
    /// `at` is `None` if the deadline was cancelled. One row is stored for the whole audience.
    Deadline {
        object: String,
        at: Option<Time>,
        #[serde(rename = "crowd")]
        audience_spec: AudienceSpec,
    },
}

impl Change {
    pub fn of_addresses(before: &Recipient, after: &Recipient) -> impl Iterator<Item = (RecipientRowId, Self)> {
        let changed = Channel::EXTERNAL.iter().filter(|channel| before.address(**channel) != after.address(**channel));
        let fields = changed.map(|&channel| Self::Address {
            channel,
            masked: after.address(channel).map(|address| mask::address(channel, address)),
        });
        let only_in = |one: &Recipient, other: &Recipient| {
            let alone =
                one.added().iter().filter(|added| other.addresses(added.channel).all(|value| value != added.value));
            Vec::from_iter(alone.map(|added| (added.channel, mask::address(added.channel, &added.value))))
        };
        let removed =
            only_in(before, after).into_iter().map(|(channel, masked)| Self::AddressRemoved { channel, masked });
        let added =
            only_in(after, before).into_iter().map(|(channel, masked)| Self::Address { channel, masked: Some(masked) });
        fields.chain(removed).chain(added).map(|change| (after.id, change))
    }

    pub fn of_preferences(before: &Recipient, after: &Recipient) -> Vec<(RecipientRowId, Self)> {
        let (old, new) = (&before.preferences, &after.preferences);
        let opt_outs = old.opt_outs.symmetric_difference(&new.opt_outs);
        let opt_outs = opt_outs.map(|&of| Self::OptOut { of, chosen: new.opt_outs.contains(&of) });
        let digests = old.digests.symmetric_difference(&new.digests);
        let digests = digests.map(|&category| Self::Digest { category, chosen: new.digests.contains(&category) });
        let quiet_hours = (old.quiet_hours != new.quiet_hours).then(|| Self::QuietHours(new.quiet_hours.clone()));
        opt_outs.chain(digests).chain(quiet_hours).map(|change| (after.id, change)).collect()
    }

    pub fn of_deadline(organisation: OrganisationId, row: &DeadlineRow) -> (RecipientRowId, Self) {
        let (object, at) = (name_of(row.business_object()), (!row.cancelled).then_some(row.at));
        (many(organisation), Self::Deadline { object, at, audience_spec: row.audience_spec.0.clone() })
    }

    pub fn phrase(self, wording: &Wording) -> Phrase {
        match self {
            Self::Address { channel, masked: Some(address) } => {
                Phrase::new("timeline-address").nest("channel", channel.label()).with("address", address)
            }
            Self::Address { channel, masked: None } => {
                Phrase::new("timeline-address-removed").nest("channel", channel.label())
            }
            Self::AddressRemoved { channel, masked } => {
                Phrase::new("timeline-one-address-removed").nest("channel", channel.label()).with("address", masked)
            }
            Self::OptOut { of, chosen } => {
                let phrase = if chosen { Phrase::new("timeline-opted-out") } else { Phrase::new("timeline-opted-in") };
                phrase.nest("category", wording.categories.label(of.category)).nest("channel", of.channel.label())
            }
            Self::Digest { category, chosen } => {
                let phrase = if chosen { Phrase::new("timeline-digest") } else { Phrase::new("timeline-no-digest") };
                phrase.nest("category", wording.categories.label(category))
            }
            Self::QuietHours(Some(hours)) => {
                Phrase::new("timeline-quiet-hours").with("from", hours.from).with("to", hours.to)
            }
            Self::Guardian { id, linked: true } => Phrase::new("timeline-guardian-added").with("id", id),
            Self::Guardian { id, linked: false } => Phrase::new("timeline-guardian-removed").with("id", id),
            Self::QuietHours(None) => Phrase::new("timeline-no-quiet-hours"),
            Self::Extension { object, until: Some(at) } => {
                Phrase::new("timeline-extension").with("object", object).with("when", wording.when(at))
            }
            Self::Extension { object, until: None } => Phrase::new("timeline-extension-removed").with("object", object),
            Self::OwnTime { object, at: Some(at) } => {
                Phrase::new("timeline-own-time").with("object", object).with("when", wording.when(at))
            }
            Self::OwnTime { object, at: None } => Phrase::new("timeline-no-time").with("object", object),
            Self::Done { object, done: true } => Phrase::new("timeline-done").with("object", object),
            Self::Done { object, done: false } => Phrase::new("timeline-not-done").with("object", object),
            Self::Deadline { object, at: Some(at), .. } => {
                Phrase::new("timeline-moved").with("object", object).with("when", wording.when(at))
            }
            Self::Deadline { object, at: None, .. } => Phrase::new("timeline-cancelled").with("object", object),
        }
    }
}

/// For example, `exam 10086`.
pub(crate) fn name_of((biz_type, biz_id): Object<'_>) -> String {
    format!("{biz_type} {biz_id}")
}

pub(crate) fn group_name(membership: &Membership) -> &str {
    membership.name.as_deref().unwrap_or(&membership.key)
}

pub(crate) fn was_in(
    audience_spec: &AudienceSpec,
    recipient: &Recipient,
    memberships: &[Membership],
    at: Time,
) -> bool {
    let lasted =
        |membership: &Membership| (membership.added_at..membership.removed_at.unwrap_or(Time::NEVER)).contains(&at);
    (audience_spec.everyone && recipient.created_at <= at && !recipient.only_guardian)
        || audience_spec.listed.contains(&recipient.id)
        || memberships.iter().any(|membership| audience_spec.groups.contains(&membership.group) && lasted(membership))
}

pub(crate) async fn note_changes(
    vault: &Vault,
    tx: &mut Transaction,
    changes: impl IntoIterator<Item = (RecipientRowId, Change)>,
    at: Time,
) -> Result<()> {
    let row = |(recipient, change): (_, Change)| NoteRow {
        recipient,
        at,
        repeat: None,
        sealed_change: Some(vault.seal(Purpose::Change, &change)),
    };
    let rows: Vec<NoteRow> = changes.into_iter().map(row).collect();
    Ok(store::notes::add(tx, &rows).await?)
}

/// Returns the changes in `span` (start included, end excluded), newest first.
#[crate::boxed]
pub(crate) async fn describe_changes(
    vault: &Vault,
    db: &mut Reader,
    recipient: &Recipient,
    memberships: &[Membership],
    span: (Time, Time),
    limit: u32,
    wording: &Wording,
) -> Result<Vec<RecipientNote>> {
    let mut notes = store::notes::of(db, recipient.id, span, limit).await?;
    notes.extend(
        store::notes::of(db, many(recipient.organisation), (span.0.max(recipient.created_at), span.1), limit).await?,
    );
    let mut phrases = Vec::new();
    for NoteRow { at, sealed_change, .. } in notes {
        match vault.unseal_optional(Purpose::Change, &sealed_change)? {
            Some(Change::Deadline { audience_spec, .. }) if !was_in(&audience_spec, recipient, memberships, at) => {}
            Some(change) => phrases.push((at, change.phrase(wording))),
            None => phrases.push((at, Phrase::new("timeline-repeated"))),
        }
    }
    for membership in memberships.iter().rev() {
        phrases.extend(
            membership.removed_at.map(|at| (at, Phrase::new("timeline-left").with("group", group_name(membership)))),
        );
        phrases.push((membership.added_at, Phrase::new("timeline-joined").with("group", group_name(membership))));
    }
    phrases.retain(|(at, _)| (span.0..span.1).contains(at));
    phrases.sort_by_key(|(at, _)| Reverse(*at));
    Ok(phrases.into_iter().map(|(at, phrase)| RecipientNote { at, text: wording.say(&phrase) }).collect())
}
