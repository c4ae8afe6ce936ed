//! One adapter per provider, chat robot and webhook. An adapter implements a vendor's protocol and classifies the
//! reply. It does not use the database, and never decides about retries.

mod adapter;
pub mod calendar;
mod callback;
mod china;
mod directory;
mod errcode;
mod google;
mod http;
mod jwt;
mod networks;
mod outgoing;
mod reply;
mod robot;
mod setting;
mod signing;
mod status;
mod tls;
mod token;
mod vendors;
mod webhook;

pub use adapter::{Adapter, Context, Vendor};
pub use callback::{Callback, CallbackEvent, CallbackRequest, Nonce, Refusal};
pub use http::{http_client, limited_client, retry_after};
pub use networks::Networks;
pub use outgoing::{Attachment, Lookup, Outgoing, Sender};
pub use reply::{Reply, root_cause};
pub use robot::Robot;
pub use setting::web_address;
pub use status::{Bounce, CarrierOutcome, Found, MailboxReading, Receipt, StatusReply};
pub use vendors::{
    SANDBOX, VENDORS, WechatBinder, WechatKeyword, WechatTemplate, classify_smtp_replies, read_bounces,
    read_forwarded_wechat_event, vendor,
};
pub use webhook::WebhookEndpoint;
