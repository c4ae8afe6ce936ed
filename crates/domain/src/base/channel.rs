//! The channels, and the one table of what differs between them.

string_enum! {
    /// How a message arrives.
    // Links hold a channel's position, so a new one goes at the end.
    pub enum Channel { InApp, Email, Wechat, Sms, Push, Wecom, Dingtalk, Feishu, Whatsapp, Voice }
}

/// This decides how an address is checked and masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressKind {
    Mail,
    Phone,
    /// A push service's name, a colon, and the device's token there.
    Device,
    /// A person's id at the vendor.
    Account,
}

#[derive(Clone, Copy)]
pub struct Traits {
    pub address: AddressKind,
    /// For one recipient. A message goes to each.
    pub most_addresses: usize,
    /// Somebody with no address of their own on this channel is reached through their address on one of these.
    pub borrows: &'static [Channel],
    /// The part of a template that words it. `Push` stands for the title, body and link that default to the inbox's.
    pub wording: Channel,
    /// With that wording, the title and the body together are cut to this size.
    pub text_bytes: usize,
    /// Others may see it on a locked screen. So it shows no secret, and no body that was not written for it.
    pub is_public: bool,
    /// Vendors send only templates that they have approved, to which a version must be bound.
    pub is_bound: bool,
    pub has_digests: bool,
    /// It sends nothing to an address on the suppression list.
    pub has_suppressions: bool,
}

impl Channel {
    /// The external channels, which send through a provider.
    pub const EXTERNAL: &[Self] = Self::ALL.split_at(1).1;
    /// The channels that have a part of their own in a template.
    pub const WORDED: &[Self] = &[Self::InApp, Self::Email, Self::Wechat, Self::Sms, Self::Push];

    pub fn is_external(self) -> bool {
        self != Self::InApp
    }

    #[rustfmt::skip]
    pub fn traits(self) -> Traits {
        use AddressKind::{Account, Device, Mail, Phone};
        let own = Traits {
            address: Account, most_addresses: 1, borrows: &[], wording: self, text_bytes: usize::MAX,
            is_public: false, is_bound: false, has_digests: false, has_suppressions: false,
        };
        let short = Traits { wording: Self::Push, ..own };
        let by_phone = Traits { address: Phone, most_addresses: 5, borrows: &[Self::Sms], ..short };
        match self {
            Self::InApp => Traits { most_addresses: 0, ..own },
            Self::Email => Traits { address: Mail, most_addresses: 5, has_digests: true, has_suppressions: true, ..own },
            Self::Wechat => Traits { is_bound: true, ..own },
            Self::Sms => Traits { address: Phone, most_addresses: 5, is_bound: true, has_suppressions: true, ..own },
            Self::Push => Traits { address: Device, most_addresses: 10, text_bytes: 1_000, is_public: true, ..short },
            Self::Wecom => Traits { borrows: &[Self::Sms, Self::Email], text_bytes: 1_500, ..short },
            Self::Dingtalk => Traits { borrows: &[Self::Sms], text_bytes: 1_500, ..short },
            Self::Feishu => Traits { borrows: &[Self::Sms, Self::Email], text_bytes: 20_000, ..short },
            Self::Whatsapp => Traits { text_bytes: 700, has_suppressions: true, ..by_phone },
            Self::Voice => Traits { text_bytes: 1_500, ..by_phone },
        }
    }
}
