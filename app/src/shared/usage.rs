//! What one organisation has sent this month.

use domain::wire::organisation::{ChannelUsage, Usage};
use domain::{Channel, Code};

use crate::prelude::*;

staff_fn! {
    #[at = "usage"]
    async fn find_usage(engine, caller, key: Code) -> Usage {
        engine.usage(caller, &key, domain::wire::organisation::UsageFilter::default().into()).await
    }
}

pub fn usage_card(key: Code) -> AnyView {
    let show = |usage: Usage| {
        let row = |(channel, used): (Channel, ChannelUsage)| {
            let sandbox = (used.sandbox > 0).then(|| t!("usage-sandbox", #count = used.sandbox));
            view! {
                <tr>
                    <td><strong>{word(channel)}</strong></td>
                    <td>{sent(&used)} <span class="beside">{sandbox}</span></td>
                    <td>{grouped(used.lent)}</td>
                </tr>
            }
        };
        let shown = usage.channels.into_iter().filter(|(channel, used)| used.sent > 0 || is_in_use(*channel));
        let (columns, rows) = (labels!["console-channel", "usage-sent", "usage-lent"], shown.map(row).collect_view());
        view! { <Table label=t!("usage-by-channel") columns>{rows}</Table> }.into_any()
    };
    view! { <Card title=t!("usage-this-month")>{load(move || find_usage(key.clone()), show)}</Card> }.into_any()
}

pub fn sent(used: &ChannelUsage) -> String {
    match used.parts.filter(|parts| *parts > used.sent) {
        Some(parts) => t!("usage-in-parts", sent = grouped(used.sent), parts = grouped(parts)),
        None => grouped(used.sent),
    }
}
