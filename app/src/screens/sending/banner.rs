use domain::wire::sending::Pause;
use leptos_router::hooks::use_location;

use super::switches::subject_name;
use crate::prelude::*;

const MOST_NAMED: usize = 3;

staff_fn! {
    #[at = "paused"]
    async fn list_paused(engine, caller) -> Vec<Pause> {
        engine.pauses(caller).await.map(|page| page.items)
    }
}

/// Shows active pauses on every screen except Sending, so that staff do not forget them.
pub fn banner() -> AnyView {
    let path = use_location().pathname;
    let fetch = move || {
        let elsewhere = *path.read() != SENDING;
        // Errors are ignored here, because the screen below the banner shows its own.
        async move { Ok(if elsewhere { list_paused().await.unwrap_or_default() } else { Vec::new() }) }
    };
    load(fetch, |paused: Vec<Pause>| (!paused.is_empty()).then(|| note(&paused)).into_any())
}

fn note(paused: &[Pause]) -> AnyView {
    let name = |pause: &Pause| {
        pause
            .title
            .as_ref()
            .map_or_else(|| subject_name(&pause.subject), |title| t!("sending-subject-event", title = title))
    };
    let names: Vec<String> = paused.iter().take(MOST_NAMED).map(name).collect();
    let text = t!("sending-banner", subjects = names.join(" · "), #more = paused.len() - names.len());
    view! {
        <Note tone=Tone::Warning>
            <p>{text}</p>
            <a class="button" href=SENDING>
                {t!("sending-banner-link")}
            </a>
        </Note>
    }
    .into_any()
}
