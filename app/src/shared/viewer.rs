use domain::view::access::Viewer;

use crate::visit::Visit;

staff_fn! {
    #[at = "viewer"]
    async fn find_viewer(engine, caller) -> Viewer {
        engine.viewer(caller).await
    }
}

/// For after a change to the organisation's channels, languages or categories.
pub fn reload_viewer() {
    leptos::task::spawn_local(async { find_viewer().await.into_iter().for_each(Visit::update) });
}
