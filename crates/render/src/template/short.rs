//! Fits the inbox's wording, or the one written for push, to a push, a chat message or a call.

use domain::message::{InAppMessage, Message};
use domain::{Channel, mask};

use crate::{Input, Rendered, text};

/// A longer link would take the room of the text, so the message's own page stands in for it.
const LINK_BYTES: usize = 300;

pub(super) fn fit(Rendered { message, shortened }: Rendered, channel: Channel, input: &Input<'_>) -> Rendered {
    let (traits, is_inboxes) = (channel.traits(), message.channel() == Channel::InApp);
    let InAppMessage { title, mut body, mut link, .. } =
        message.as_plain().expect("its part is a title and a body").clone();
    if traits.is_public && is_inboxes {
        (body, link) = Default::default();
    }
    let is_usable = |link: &String| {
        let opens = traits.is_public || text::web_link(link).is_some();
        opens && link.len() <= LINK_BYTES && !link.contains(mask::HIDDEN) && !input.about.needs_page()
    };
    let link = link.filter(is_usable).unwrap_or_else(|| input.about.item_url.to_owned());
    let body = text::shorten_by(body, traits.text_bytes.saturating_sub(title.len()), "…", str::len);
    let words =
        InAppMessage { title, body: body.text, link: Some(link).filter(|_| channel != Channel::Voice), html: None };
    Rendered {
        message: Message::plain(channel, words).expect("the channel shares this wording"),
        shortened: shortened || body.cut_to.is_some(),
    }
}
