//! Uploads a OneRoster ZIP twice: as a dry run, and then to store it.

use domain::wire::connector::{SyncResult, SyncStatus};
use domain::{Code, Problem, limits};

use super::syncs::result;
use crate::api::Refusal;
use crate::prelude::*;

pub fn card(name: StoredValue<Code>) -> AnyView {
    // Rendered only after hydration, because the file is not `Send`.
    let hydrated = browser::hydrated();
    view! {
        <Card title=t!("connections-upload")>
            <p class="muted">{t!("connections-upload-about", #megabytes = limits::IMPORT_BYTES >> 20)}</p>
            {rebuild_on(move || hydrated.get(), move |hydrated| hydrated.then(|| picker(name)).into_any())}
        </Card>
    }
    .into_any()
}

async fn send(name: Code, file: Picked, options: Query) -> Result<SyncResult, Refusal> {
    if file.size() > limits::IMPORT_BYTES as f64 {
        return Err(Refusal(Problem::import_too_large()));
    }
    upload(
        &options.with("name", &name).at(UPLOAD_TO_CONNECTOR),
        &file,
        |_| (),
        |json| serde_json::from_slice(json.as_bytes()).ok(),
    )
    .await
}

fn picker(name: StoredValue<Code>) -> AnyView {
    let (loads, sending, input) = (Loads::here(), Submission::default(), NodeRef::<leptos::html::Input>::new());
    let previewed = RwSignal::new_local(None::<(Picked, SyncResult)>);
    let pick = move |event: leptos::ev::Event| {
        let Some(file) = Picked::take(&event_target(&event)).filter(|_| !untrack(|| sending.pending())) else { return };
        previewed.set(None);
        sending.run(send(name.get_value(), file.clone(), Query::of(&[("dry_run", "true")])), move |preview| {
            _ = previewed.try_set(Some((file, preview)))
        });
    };
    let import = move || {
        let Some((file, preview)) = previewed.get_untracked() else { return };
        let options = Query::of(&[("accept", &preview.accept.unwrap_or_default())]);
        sending.run(send(name.get_value(), file, options), move |_| {
            previewed.try_set(None);
            loads.refresh();
        });
    };
    let preview = move || {
        let (file, preview) = previewed.get()?;
        let is_useful = preview.status != SyncStatus::Failed || preview.changes.values().any(|count| *count > 0);
        let (text, look) = if preview.accept.is_some() {
            (t!("connections-accept"), Look::Danger)
        } else {
            (t!("connections-import"), Look::Primary)
        };
        let button =
            is_useful.then(|| view! { <div class="row"><Button text look submission=sending on_click=import /></div> });
        Some(view! { <h3>{file.name()}</h3> {result(preview)} {button} })
    };
    view! {
        <input type="file" accept=".zip" hidden node_ref=input on:change=pick />
        <div class="row">
            <Button text=t!("roster-pick") submission=sending on_click=move || _ = input.get_untracked().map(|input| input.click()) />
        </div>
        {sending.note()}
        {preview}
    }
    .into_any()
}
