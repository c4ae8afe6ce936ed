use crate::shared::viewer::reload_viewer;
use crate::visit::may_span_organisations;
use domain::provider::kind::Kind;
use domain::wire::provider::{ConnectionTest, Provider};
use domain::{Code, Permission};
use leptos_router::NavigateOptions;
use serde_json::{Value, json};

use super::kinds;
use super::kinds::Section;
use crate::prelude::*;
use crate::shared::not_found::not_found;

staff_fn! {
    #[at = "provider"]
    async fn find_provider(engine, caller, name: Code) -> (Provider, Kind) {
        let provider = engine.provider(caller, &name)?;
        let kind = engine.provider_kinds(caller)?.into_iter().find(|kind| kind.name == provider.kind);
        Ok((provider, kind.ok_or_else(domain::Problem::internal)?))
    }

    #[at = "test-provider"]
    async fn test_provider(engine, caller, name: Option<Code>, request: Value) -> ConnectionTest {
        engine.test_unsaved_provider(caller, name.as_ref(), domain::Loose::parse(request)).await
    }

    #[at = "delete-provider"]
    async fn delete_provider(engine, caller, name: Code) -> () {
        engine.delete_provider(caller, &name).await
    }
}

staff_action! {
    #[at = "add-provider"]
    async fn add_provider(engine, caller, name: String, request: Value) -> Provider {
        engine.add_provider(caller, &name, domain::Loose::parse(request)).await
    }

    #[at = "save-provider"]
    async fn save_provider(engine, caller, name: Code, request: Value, seen: Option<Provider>) -> () {
        let save = async { engine.save_provider(caller, &name, domain::Loose::parse(request)).await.map(drop) };
        engine.save_unless_changed(caller, seen, || async { engine.provider(caller, &name) }, save).await.map(drop)
    }
}

pub fn new(kind: String) -> AnyView {
    let query = Query::here();
    let show = move |kinds: Vec<Kind>| {
        let Some(kind) = kinds.into_iter().find(|one| one.name == kind) else { return not_found() };
        let preset = kind.presets.iter().find(|preset| preset.name == query.read_untracked().get("preset"));
        let (label, about) = preset.map_or((&kind.label, &kind.about), |preset| (&preset.label, &preset.about));
        let (title, about, shown) =
            (t!("providers-new", kind = say(label)), say(about), json!(preset.map(|preset| &preset.request)));
        view! {
         <PageHeader title about back=(PROVIDERS, t!("providers")) />
         <div class="narrow">{form(kind, None, shown)}</div>
        }
        .into_any()
    };
    if may(Permission::ManageProviders) { load(kinds::list_kinds, show) } else { not_found() }
}

pub fn existing(name: Code) -> AnyView {
    let (toasts, go) = (Toasts::here(), go_to());
    let show = move |(provider, kind): (Provider, Kind)| {
        let name = provider.name.clone();
        if provider.inherited || (provider.shared && !may(Permission::ManageInstall)) {
            let (title, text) = (
                name.to_string(),
                if provider.inherited { t!("providers-inherited") } else { t!("providers-lent-by-install") },
            );
            return view! { <PageHeader title back=(PROVIDERS, t!("providers")) /> <Note tone=Tone::Info><p>{text}</p></Note> }.into_any();
        }
        let confirm = Confirm {
            button: t!("providers-delete"),
            question: t!("providers-delete-question", name = name),
            consequence: t!("providers-delete-consequence"),
        };
        let (title, badge) = (name.to_string(), view! { <Badge text=say(&kind.label) /> }.into_any());
        let deleted = move || {
            toasts.show(t!("providers-deleted"));
            reload_viewer();
            go.try_run(PROVIDERS.to_owned());
        };
        let delete = confirm.then(move || delete_provider(name.clone()), deleted);
        view! {
            <PageHeader title badge back=(PROVIDERS, t!("providers"))>
                {delete}
            </PageHeader>
            <div class="stack narrow">{callback(&provider, &kind)} {form(kind, Some(provider.clone()), json!(provider))}</div>
        }
        .into_any()
    };
    load(move || find_provider(name.clone()), show)
}

fn go_to() -> Callback<String> {
    let navigate = use_navigate();
    Callback::new(move |path: String| navigate(&path, NavigateOptions::default()))
}

fn callback(provider: &Provider, kind: &Kind) -> Option<AnyView> {
    let text = provider.callback_url.clone()?;
    let advice = say(kind.callback.as_ref()?);
    let card = view! {
        <Card title=t!("providers-callback")>
            <div class="shown-once">
                <Copyable text />
                <p>{advice}</p>
            </div>
        </Card>
    };
    Some(card.into_any())
}

fn request(kind: StoredValue<Kind>, fields: &Fields, was_shared: bool) -> Value {
    let shared = if may_span_organisations() { fields.checked("shared") } else { was_shared };
    let kind = kind.read_value();
    let mut request = json!({"kind": kind.name, "settings": {}, "shared": shared});
    for field in kinds::sections(&kind).iter().flat_map(|section| &section.fields) {
        field.read(fields, &mut request);
    }
    if let Some(Value::Object(rate)) = request.get_mut("rate") {
        rate.entry("per").or_insert_with(|| "1s".into());
    }
    request
}

/// `shown` has the values with which the fields begin.
fn form(kind: Kind, stored: Option<Provider>, shown: Value) -> AnyView {
    let kind = StoredValue::new(kind);
    let (saving, toasts, go) = (Submission::default(), Toasts::here(), go_to());
    let (testing, verdict, form) = (saving.alongside(), RwSignal::new(None), NodeRef::new());
    let name = StoredValue::new(stored.as_ref().map(|provider| provider.name.clone()));
    let (seen, shared) = (stored.clone(), stored.as_ref().is_some_and(|provider| provider.shared));
    let submit = move |fields: Fields| {
        let saved = move |path: String| {
            toasts.show(t!("providers-saved"));
            reload_viewer();
            go.try_run(path);
        };
        verdict.set(None);
        match name.get_value() {
            Some(name) => saving.run(save_provider(name, request(kind, &fields, shared), seen.clone()), move |()| {
                saved(PROVIDERS.to_owned())
            }),
            // If there is a callback URL, open the provider's page, because the user must give it to the vendor next.
            None => saving.run(add_provider(fields.text("name"), request(kind, &fields, shared)), move |added| {
                saved(
                    added.callback_url.map_or_else(|| PROVIDERS.to_owned(), |_| format!("{PROVIDERS}/{}", added.name)),
                );
            }),
        }
    };
    let test = move || {
        let Some(fields) = Fields::held_by(form) else { return };
        verdict.set(None);
        let call = test_provider(name.get_value(), request(kind, &fields, shared));
        testing.run(call, move |found| _ = verdict.try_set(Some(found)));
    };

    let card = move |Section { title, about, fields }, shown: &Value| {
        let fields = fields.into_iter().map(|field| field.view(shown)).collect_view();
        view! {
            <Card title>
                {about.map(|about| view! { <p class="muted">{about}</p> })}
                <div class="field-pairs">{fields}</div>
            </Card>
        }
    };
    let naming = move || view! { <TextField name="name" label=t!("providers-name") hint=t!("providers-name-hint") /> };
    let lending = move || {
        view! {
            <Card title=t!("providers-lending")>
                <Checkbox name="shared" label=t!("providers-shared") hint=t!("providers-shared-hint") checked=shared />
            </Card>
        }
    };
    // A closure, so that the fields are created inside `Form` and find its submission in the context.
    let content = move || {
        let cards = kinds::sections(&kind.read_value()).into_iter().map(|section| card(section, &shown));
        view! { {stored.is_none().then(naming)} {cards.collect_view()} {may_span_organisations().then(lending)} }
    };
    view! {
        <Form submission=saving on_submit=submit form>
            {content()}
            <div class="form-foot">
                <div aria-live="polite">{move || verdict.get().map(verdict_note)}</div>
                <div class="row">
                    <SubmitButton text=t!("providers-save") />
                    <Button text=t!("providers-test") submission=testing on_click=test />
                </div>
            </div>
        </Form>
    }
    .into_any()
}

fn verdict_note(test: ConnectionTest) -> AnyView {
    let (tone, text) = test.error.map_or_else(|| (Tone::Good, t!("providers-test-passed")), |error| (Tone::Bad, error));
    view! { <Note tone>{text}</Note> }.into_any()
}
