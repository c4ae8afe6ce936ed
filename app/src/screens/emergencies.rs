//! Sending an emergency, following who has acknowledged it, and the drill.

mod board;
mod drill;
mod send;

pub use board::board;
use domain::view::family::Emergency;
pub use drill::drill;
pub use send::send;

use crate::prelude::*;

staff_fn! {
    #[at = "emergencies"]
    async fn find_emergencies(engine, caller) -> Vec<Emergency> {
        engine.emergencies(caller).await
    }
}

fn badge(emergency: &Emergency) -> AnyView {
    let (tone, text) = if emergency.cleared_at.is_some() {
        (Tone::Good, t!("emergency-over"))
    } else {
        (Tone::Bad, t!("emergency-ongoing"))
    };
    view! { <Badge tone text /> }.into_any()
}
