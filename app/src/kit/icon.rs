use domain::Channel;
use leptos::prelude::*;

/// One stroked SVG path on a 16 by 16 grid. Screen readers ignore it, so it needs a text label.
#[derive(Clone, Copy)]
pub struct Icon(pub &'static str);

impl Icon {
    pub const BELL: Self = Self("M3 11.5c.9-1 1.2-2.3 1.2-5a3.8 3.8 0 0 1 7.6 0c0 2.7.3 4 1.2 5zM6.6 13.8h2.8");
    pub const HORN: Self = Self("M2.5 6v4h3l7 3V3l-7 3zm3 4 .8 3.5h1.6L7.5 11");
    pub const BUILDING: Self = Self("M3.5 13.5v-11h9v11M2 13.5h12M6 5h1m2 0h1M6 7.7h1m2 0h1M7 13.5v-3h2v3");
    pub const SWITCH: Self = Self("m5 6 3-3 3 3m-6 4 3 3 3-3");
    pub const CALENDAR: Self = Self("M2.5 3.5h11v10h-11zm0 3.2h11M5.5 2v3m5-3v3");
    pub const HOME: Self = Self("M2.5 7.5 8 2.5l5.5 5v6h-11zm4 6v-4h3v4");
    pub const PEN: Self = Self("m10.5 2.5 3 3-8 8h-3v-3zM9 4l3 3");
    pub const BACK: Self = Self("M10 3.5 5.5 8l4.5 4.5");
    pub const CLOSE: Self = Self("m4 4 8 8m0-8-8 8");
    pub const COPY: Self = Self("M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1");
    pub const ERROR: Self = Self("M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M6 6l4 4m0-4-4 4");
    pub const WARNING: Self = Self("M8 2.3 14.3 13H1.7zm0 4v3m0 1.8v.1");
    pub const INSERT: Self =
        Self("M6 2.5c-3 0-.5 5.5-3.5 5.5 3 0 .5 5.5 3.5 5.5m4-11c3 0 .5 5.5 3.5 5.5-3 0-.5 5.5-3.5 5.5");
    pub const PERSON: Self = Self("M8 2.5a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4M3 13.5c.3-4.6 9.7-4.6 10 0");
    pub const GROUP: Self = Self("M2 3.5h4l1.5 2H14v7.5H2z");
    pub const PLUS: Self = Self("M8 3v10M3 8h10");
    pub const HISTORY: Self = Self("M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 3v3.2l2 1.3");
    pub const KEY: Self = Self("M5.5 8a2.8 2.8 0 1 0 0 5.6 2.8 2.8 0 0 0 0-5.6m2 .7 6-6M11.5 4.7l2 2");
    pub const PEOPLE: Self = Self(
        "M6 2.8a2.4 2.4 0 1 0 0 4.8 2.4 2.4 0 0 0 0-4.8M1.8 13.2c.2-4.3 8.2-4.3 8.4 0M10.6 3c2.3.7 2.3 3.7 0 4.4m1.4 2.8q2 .8 2.2 3",
    );
    pub const PLUG: Self = Self("M6 2v3m4-3v3M4 5h8v2.5a4 4 0 0 1-8 0zm4 6.5V14");
    pub const LINK: Self =
        Self("M6.5 9.5l3-3M7 4.5l1-1a3.2 3.2 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 0 1 3.5 8l1-1");
    pub const PULSE: Self = Self("M1.8 8h2.7l2-5 3 10 2-5h2.7");
    pub const RACK: Self = Self("M2.5 2.5h11v4.5h-11zm0 6.5h11v4.5h-11zM5 4.75h1M5 11.25h1");
    pub const BARRED: Self = Self("M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M3.8 3.8l8.4 8.4");
    pub const SLIDERS: Self = Self("M2.5 5h6m3 0h2M10 3v4M2.5 11h2m3 0h6M6 9v4");
    pub const DROP: Self = Self("M8 2c2.7 3 4.3 5.2 4.3 7.6a4.3 4.3 0 0 1-8.6 0C3.7 7.2 5.3 5 8 2");
    pub const SEARCH: Self = Self("M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9m3.3 7.8 3.2 3.2");
    pub const SIGN_OUT: Self = Self("M6.5 2.5H3v11h3.5m4-8.5 3 3-3 3m3-3h-7");
    pub const BARS: Self = Self("M3.5 13.5v-5M8 13.5v-11m4.5 11V6");
    pub const TRAY: Self = Self("M2 9.5 4 3h8l2 6.5V13H2zm0 0h3.5l1 1.5h3l1-1.5H14");
    pub const EXCHANGE: Self = Self("M2.5 5.5h11L11 3m2.5 7.5h-11L5 13");
    pub const EYE: Self =
        Self("M1.8 8c3-5.5 9.4-5.5 12.4 0-3 5.5-9.4 5.5-12.4 0M8 6.3a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4");
    pub const OUTWARD: Self = Self("M7 3H2.5v10.5H13V9M9.5 2.5h4v4m0-4L7.5 8.5");
    pub const PAGE: Self = Self("M3.5 2h6l3 3v9h-9zM6 8h4m-4 3h4");
    pub const SIREN: Self = Self("M4.5 11.5V8a3.5 3.5 0 0 1 7 0v3.5M3 11.5h10v2H3zM8 1.5v1.2M2.7 3.7l.9.8m9.7-.8-.9.8");
    pub const SHIELD: Self = Self("M8 2 3 3.8V8c0 2.8 2 4.8 5 6 3-1.2 5-3.2 5-6V3.8zM5.8 8l1.6 1.6 2.8-3");
    pub const TICK: Self = Self("m3 8.5 3.2 3.2L13 4.5");
    pub const FORK: Self = Self("M2 8h3c3 0 2-4 5-4h3.5M5 8c3 0 2 4 5 4h3.5m-2-10 2 2-2 2m0 4 2 2-2 2");

    pub fn of(channel: Channel) -> Self {
        match channel {
            Channel::InApp => Self::BELL,
            Channel::Email => Self("M2 3.5h12v9H2zm0 1L8 9l6-4.5"),
            Channel::Wechat => Self(
                "M8 2.5c3.3 0 6 2.2 6 5s-2.7 5-6 5q-1 0-1.9-.3L3.5 13.5l.3-2.4C2.7 10.2 2 8.9 2 7.5c0-2.8 2.7-5 6-5M6 6.5v.2m4-.2v.2",
            ),
            Channel::Sms => Self("M4.5 2h7v12h-7zm2.7 9.8h1.6"),
            Channel::Push => Self("M9 2H4.5v12h7V7.5m-4.3 4.3h1.6M12 2a1.7 1.7 0 1 0 0 3.4A1.7 1.7 0 0 0 12 2"),
            Channel::Wecom | Channel::Dingtalk | Channel::Feishu => Self("M2 3h12v8H7.5l-3 2.5V11H2zm3 3h6M5 8.3h4"),
            Channel::Whatsapp => Self("M8 2a6 6 0 0 0-5.2 9L2 14l3-.8A6 6 0 1 0 8 2M6 5.5c0 2.5 2 4.5 4.5 4.5"),
            Channel::Voice => Self("M3 2.5h2.7l1 3-1.5 1.2a8 8 0 0 0 4.1 4.1l1.2-1.5 3 1V13c-6 1.5-12-4.5-10.5-10.5"),
        }
    }

    pub fn view(self) -> AnyView {
        view! {
            <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
                <path d=self.0 />
            </svg>
        }
        .into_any()
    }
}
