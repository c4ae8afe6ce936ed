//! Learners and their groups.

mod addresses;
mod form;
mod group;
mod groups;
mod guardians;
mod import;
mod list;
mod mapping;
mod recipient;

use crate::visit::is_in_use;
use domain::Channel;
use domain::wire::group::Group;
use domain::wire::recipient::Recipient;
use domain::wire::roster::RosterField;
pub use groups::groups;
pub use import::import;
pub use list::list;
pub use recipient::recipient;

fn title(recipient: &Recipient) -> String {
    recipient.name.clone().unwrap_or_else(|| recipient.id.to_string())
}

fn group_title(group: &Group) -> String {
    group.name.clone().unwrap_or_else(|| group.key.to_string())
}

/// An empty field is not shown for a channel that is not in use.
fn is_offered(field: RosterField) -> bool {
    match field {
        RosterField::Email => is_in_use(Channel::Email),
        RosterField::Phone => is_in_use(Channel::Sms),
        RosterField::WechatOpenid => is_in_use(Channel::Wechat),
        _ => true,
    }
}
