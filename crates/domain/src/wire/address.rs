use crate::{Channel, Time};

request! {
    pub struct NewAddress {
        pub channel: Channel,
        /// A mail address, a phone number, or an id at the vendor. For `push`, see `NewDevice`.
        pub value: serde_json::Value,
        /// Tells one device from another, such as `Pixel 9`.
        pub label: Option<String> = default,
    }

    pub struct NewDevice {
        /// A browser's push subscription as JSON, or an app's token after `fcm:`, `fcm-fid:`, `apns:` or `apns-sandbox:`.
        pub value: serde_json::Value,
        /// Tells one device from another, such as `Pixel 9`.
        pub label: Option<String> = default,
    }
}

answer! {
    pub struct Address {
        pub id: String,
        pub channel: Channel,
        /// Masked, except on `GET` with an `admin` key.
        pub value: String,
        pub label: Option<String>,
        /// `null` for the recipient's `email`, `phone` and `wechat_openid`.
        pub added_at: Option<Time>,
    }

    pub struct Devices {
        pub items: Vec<Address>,
        /// The `applicationServerKey` with which a browser subscribes. `null` without a Web Push provider.
        pub browser_key: Option<String>,
    }

    pub struct CalendarFeed {
        /// Whoever has it can read the names and times of the deadlines. `null` while there is no feed.
        pub url: Option<String>,
    }
}
