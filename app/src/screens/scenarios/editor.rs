use domain::Permission;
use domain::scenario::{DeliverTo, Priority};
use domain::wire::scenario::ScenarioRevision;
use serde_json::Value;

use super::draft::Draft;
use super::template_choice::TemplateChoice;
use super::{channels, limits};
use crate::prelude::*;

staff_action! {
    #[at = "save-scenario"]
    async fn save_scenario(engine, caller, code: String, request: Value) -> domain::Code {
        let mut request = domain::Loose::parse(request);
        let code = request.faults.check("/code", code.trim().parse()).unwrap_or_default();
        engine.save_scenario(caller, &code, request).await.map(|stored| stored.value.code)
    }
}

/// `saved` is absent for a new scenario.
pub fn editor(draft: Draft, template: TemplateChoice, saved: Option<&ScenarioRevision>) -> AnyView {
    let (submission, loads, toasts) = (Submission::default(), Loads::here(), Toasts::here());
    let (is_new, revision) = (saved.is_none(), saved.map_or(0, |saved| saved.revision));
    let code = StoredValue::new(saved.map(|saved| saved.code.to_string()).unwrap_or_default());
    let (navigate, confirming) = (use_navigate(), RwSignal::new(false));
    let save = Callback::new(move |()| {
        let (mut request, navigate) = (draft.request(), navigate.clone());
        request["revision"] = revision.into();
        confirming.set(false);
        submission.run(save_scenario(code.get_value(), request), move |code| {
            toasts.show(t!("scenario-saved"));
            if is_new { navigate(&scenario_path(&code), Default::default()) } else { loads.refresh() }
        });
    });
    let submit = move |fields: Fields| {
        if is_new {
            code.set_value(fields.text("code"));
        }
        if untrack(|| template.warning()).is_some() { confirming.set(true) } else { save.run(()) }
    };
    // The form is disabled until hydration, because earlier typing would not update the draft.
    let (hydrated, may_edit) = (browser::hydrated(), may(Permission::EditContent));
    let actions = move || {
        let discard = (!is_new)
            .then(|| view! { <Button text=t!("scenario-reload") look=Look::Quiet on_click=move || loads.refresh() /> });
        view! {
            <div class="row save-bar">
                <SubmitButton text=if is_new { t!("scenario-create") } else { t!("scenario-save") } />
                {discard}
                <span class="muted">{t!("scenario-save-hint")}</span>
            </div>
        }
    };
    view! {
        <fieldset class="scenario-editor" data-read-only=!may_edit disabled=move || !(may_edit && hydrated.get())>
            <Form submission on_submit=submit>
                {basics(draft, template, is_new)}
                {channels::channels(draft)}
                {limits::retries(draft)}
                <fieldset>
                    <legend>{t!("scenario-expiry")}</legend>
                    <div class="pair">
                        {draft.period("expires_after", t!("scenario-expires-after"), false)} {template.expiry_select()}
                    </div>
                </fieldset>
                {limits::caps_and_quiet_hours(draft)}
                {may_edit.then(actions)}
            </Form>
        </fieldset>
        <Dialog open=confirming title=t!("scenario-switch-title")>
            {untrack(|| template.warning())}
            <div class="row ending">
                <Button text=t!("scenario-switch-not-yet") on_click=move || confirming.set(false) />
                <Button text=t!("scenario-switch") look=Look::Danger on_click=save />
            </div>
        </Dialog>
    }
    .into_any()
}

fn basics(draft: Draft, template: TemplateChoice, is_new: bool) -> AnyView {
    let code = is_new.then(
        || view! { <TextField name="code" label=t!("scenario-code") hint=t!("scenario-code-hint") required=true /> },
    );
    view! {
        <div class="pair">
            {code} {draft.input("name", t!("scenario-name"), "text")}
            {draft.select("priority", t!("console-priority"), choices(Priority::ALL))}
            {draft.select("deliver_to", t!("deliver-to"), choices(DeliverTo::ALL))}
        </div>
        {template.select()}
        {move || template.warning()}
    }
    .into_any()
}
