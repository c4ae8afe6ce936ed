//! One adapter per provider, chat robot and webhook. An adapter implements a vendor's protocol and classifies the
//! reply. It does not use the database, and never decides about retries.

mod adapter;
mod aliyun;
mod callback;
mod china;
mod http;
mod networks;
mod reply;
mod robot;
mod setting;
mod signing;
mod smtp;
mod status;
mod tencent;
mod tls;
mod twilio;
mod webhook;
mod wechat;

pub use adapter::{Adapter, Outgoing, Sender};
pub use callback::{Callback, CallbackEvent, CallbackRequest, Nonce, Refusal};
pub use http::{http_client, limited_client, retry_after};
pub use networks::Networks;
pub use reply::{Reply, root_cause};
pub use robot::Robot;
pub use setting::web_address;
pub use status::{CarrierOutcome, Found, Receipt, StatusReply};
pub use webhook::WebhookEndpoint;
pub use wechat::{WechatBinder, WechatKeyword, WechatTemplate, read_forwarded_wechat_event};
