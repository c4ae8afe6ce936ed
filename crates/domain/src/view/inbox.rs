//! What the learner's pages show.

use crate::wire::recipient::Person;
use jiff::tz::TimeZone;

use crate::brand::Brand;
use crate::category::{Categories, Category};
use crate::wire::Page;
use crate::wire::address::Devices;
use crate::wire::file::File;
use crate::wire::inbox::InboxItem;
use crate::wire::preferences::RecipientPreferences;
use crate::{Arrival, Channel, Language, Time};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InboxState {
    pub unread: u64,
    /// Increases with every change to the inbox.
    pub version: u64,
}

/// The data for the layout that all inbox pages share.
#[derive(Clone, Debug)]
pub struct InboxChrome {
    pub brand: Brand,
    pub categories: Categories,
    pub name: Option<String>,
    /// Distinguishes this learner from others who use the same browser.
    pub whose: String,
    pub language: Language,
    pub zone: TimeZone,
    /// Read before the rest of the page.
    pub inbox: InboxState,
    /// A channel that has stopped working for this learner.
    pub broken: Option<Channel>,
    /// The learners whose guardian they are.
    pub learners: Vec<Person>,
    /// For a session that began with a code: the others who hold that address.
    pub others: Option<Vec<Person>>,
}

#[derive(Clone, Debug)]
pub struct InboxPage {
    pub items: Page<InboxItem>,
    /// The latest arrival in the whole inbox, read before `items`.
    pub latest: Arrival,
}

#[derive(Clone, Debug)]
pub struct ItemPage {
    pub item: InboxItem,
    pub archived: bool,
}

/// One message, as its link shows it.
#[derive(Clone, Debug)]
pub struct LinkedItem {
    pub brand: Brand,
    pub language: Language,
    pub zone: TimeZone,
    pub words: crate::message::InAppMessage,
    pub subjects: Vec<Person>,
    pub question: Option<crate::wire::question::ItemQuestion>,
    pub attachments: Vec<File>,
    /// It tells of an emergency that has had its all-clear.
    pub is_over: bool,
    /// `None` if it has no inbox item.
    pub is_read: Option<bool>,
    /// The way into the whole inbox, if that is on.
    pub sign_in_url: Option<String>,
}

#[derive(Clone, Debug)]
pub struct PreferencesPage {
    pub chosen: RecipientPreferences,
    /// Differs from `chosen` when the submitted form was rejected.
    pub stored: RecipientPreferences,
    /// For each category, the channels that have optional messages.
    pub optional: Vec<(Category, Vec<Channel>)>,
    /// The time zone used unless the learner chooses another.
    pub school_zone: String,
    pub time_zones: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct UnsubscribePage {
    pub brand: Brand,
    pub language: Language,
    pub names: Categories,
    pub categories: Vec<Category>,
    /// The categories whose mail is turned off.
    pub off: Vec<Category>,
    /// The categories that "Subscribe again" would turn on.
    pub restorable: Vec<Category>,
}

#[derive(Clone, Debug)]
pub struct ReachPage {
    pub addresses: Vec<OwnAddress>,
    /// `None` if the organisation has no push provider.
    pub devices: Option<Devices>,
    pub calendar_url: Option<String>,
    pub can_bind_wechat: bool,
    /// The content of the QR code that has not been scanned yet, and when it expires.
    pub wechat_code: Option<(String, Time)>,
    /// The latest cause first.
    pub misses: Vec<Misses>,
}

#[derive(Clone, Debug)]
pub struct OwnAddress {
    pub channel: Channel,
    /// Empty if they have none.
    pub masked: Vec<String>,
    /// Why nothing can be sent to this address.
    pub obstacle: Option<MissCause>,
}

/// Recent messages that did not arrive on one channel, for one cause.
#[derive(Clone, Debug)]
pub struct Misses {
    pub channel: Channel,
    pub cause: MissCause,
    pub count: u32,
    /// The latest few messages, each with its title if it has one.
    pub messages: Vec<(Time, Category, Option<String>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissCause {
    NoAddress,
    NotFollowing,
    /// The address does not exist, or does not accept messages.
    Refused,
    MailboxFull,
    ReportedAsSpam,
    /// The address has been changed or added since.
    Corrected,
    OptedOut,
    Capped,
    /// An error at the school or its provider, which the learner cannot fix.
    Fault,
}
