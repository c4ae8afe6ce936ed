//! The registry. A new vendor is a module here, and its line in [`VENDORS`].

mod aliyun;
mod apns;
mod dingtalk;
mod fcm;
mod feishu;
mod gateway;
mod sandbox;
mod smtp;
mod tencent;
mod twilio;
mod web_push;
mod wechat;
mod wecom;

use std::sync::LazyLock;

use domain::Phrase;
pub use sandbox::SANDBOX;
pub use smtp::{classify_smtp_replies, read_bounces};
pub use wechat::{WechatBinder, WechatKeyword, WechatTemplate, read_forwarded_wechat_event};

use crate::Vendor;

/// In the order in which the console offers them.
pub static VENDORS: LazyLock<Vec<Vendor>> = LazyLock::new(|| {
    vec![
        Vendor::of::<smtp::Smtp>(),
        Vendor::of::<wechat::Wechat>(),
        Vendor::of::<aliyun::Aliyun>(),
        Vendor::of::<tencent::Tencent>(),
        Vendor::of::<twilio::Sms>(),
        Vendor::of::<web_push::WebPush>(),
        Vendor::of::<fcm::Fcm>(),
        Vendor::of::<apns::Apns>(),
        Vendor::of::<wecom::Wecom>(),
        Vendor::of::<dingtalk::Dingtalk>(),
        Vendor::of::<feishu::Feishu>(),
        Vendor::of::<twilio::Whatsapp>(),
        Vendor::of::<twilio::Voice>(),
        Vendor::of::<gateway::Gateway>(),
        Vendor::of::<sandbox::Sandbox>(),
    ]
});

pub fn vendor(kind: &str) -> Result<&'static Vendor, Phrase> {
    VENDORS.iter().find(|vendor| vendor.kind.name == kind).ok_or_else(|| {
        let names = Vec::from_iter(VENDORS.iter().map(|vendor| &*vendor.kind.name));
        Phrase::new("fault-one-of").with("words", names.join(", "))
    })
}
