//! What a platform needs to put the bell and the inbox in its own pages.

use domain::Secret;
use domain::view::install::EmbeddingPage;

use crate::prelude::*;

staff_fn! {
    #[at = "embedding"]
    async fn find_embedding(engine, caller) -> EmbeddingPage {
        engine.embedding(caller)
    }

    #[at = "remove-signing-secret"]
    async fn remove_signing_secret(engine, caller) -> () {
        engine.remove_signing_secret(caller).await
    }
}

staff_action! {
    #[at = "save-origins"]
    async fn save_origins(engine, caller, origins: String, seen: Option<Vec<String>>) -> Vec<String> {
        let stored = || async { Ok(engine.embedding(caller)?.origins) };
        engine.save_unless_changed(caller, seen, stored, engine.save_origins(caller, &origins)).await
    }

    #[at = "make-signing-secret"]
    async fn make_signing_secret(engine, caller) -> Secret {
        engine.make_signing_secret(caller).await
    }
}

pub fn screen() -> AnyView {
    let open = RwSignal::new(false);
    let cards = move |page: EmbeddingPage| view! { {bell(&page)} {signing(&page, open)} }.into_any();
    view! {
        <PageHeader title=t!("embedding") about=t!("embedding-about") />
        <div class="narrow stack">{load(find_embedding, cards)}</div>
        <Dialog open title=t!("embedding-new-secret")>
            {new_secret()}
        </Dialog>
    }
    .into_any()
}

fn bell(page: &EmbeddingPage) -> AnyView {
    let (submission, toasts, loads) = (Submission::default(), Toasts::here(), Loads::here());
    let seen = Seen::new(page.origins.clone());
    let submit = move |fields: Fields| {
        submission.save(seen, save_origins(fields.text("origins"), seen.get()), move |()| {
            toasts.show(t!("embedding-saved"));
            loads.refresh();
        });
    };
    let (script, origins) =
        (format!("<script src=\"{}/widget.js\" defer></script>", page.public_url), page.origins.join("\n"));
    view! {
        <Card title=t!("embedding-bell")>
            <p class="muted">{t!("embedding-bell-about")}</p>
            <Copyable text=script />
            <Copyable text="<belfry-bell token=\"TOKEN\"></belfry-bell>" />
            <Form submission on_submit=submit>
                <TextArea name="origins" label=t!("embedding-origins") hint=t!("embedding-origins-hint") value=origins />
                <SubmitButton text=t!("embedding-save") />
            </Form>
        </Card>
    }
    .into_any()
}

fn signing(page: &EmbeddingPage, open: RwSignal<bool>) -> AnyView {
    let (loads, previous_until) = (Loads::here(), page.previous_until);
    let facts = page.secret_since.map(|since| {
        let previous =
            previous_until.map(|until| view! { <Fact label=t!("embedding-previous-until")>{local_time(until)}</Fact> });
        view! {
            <Facts>
                <Fact label=t!("embedding-secret-since")>{local_time(since)}</Fact>
                {previous}
            </Facts>
        }
    });
    let remove = page.secret_since.map(|_| {
        let (question, consequence) = (t!("embedding-remove-question"), t!("embedding-remove-consequence"));
        Confirm { button: t!("embedding-remove"), question, consequence }
            .then(remove_signing_secret, move || loads.refresh())
    });
    view! {
        <Card title=t!("embedding-signing")>
            <p class="muted">{t!("embedding-signing-about")}</p>
            {(!organisation().is_default).then(|| view! { <p class="muted">{t!("embedding-claim", key = organisation().key)}</p> })}
            {facts}
            <div class="row">
                <Button text=t!("embedding-new-secret") on_click=move || open.set(true) />
                {remove}
            </div>
        </Card>
    }
    .into_any()
}

fn new_secret() -> AnyView {
    let (submission, loads, made) = (Submission::default(), Loads::here(), RwSignal::new(None));
    let submit = move |_: Fields| {
        submission.run(make_signing_secret(), move |secret| {
            made.try_set(Some(secret));
            loads.refresh();
        });
    };
    let form = move || {
        view! {
            <Form submission on_submit=submit>
                <p>{t!("embedding-new-secret-about")}</p>
                <SubmitButton text=t!("embedding-make") />
            </Form>
        }
        .into_any()
    };
    let shown = |secret: Secret| {
        view! {
            <ShownOnce label=t!("embedding-signing") text=secret.expose().to_owned()>
                <p>{t!("embedding-shown-once")}</p>
            </ShownOnce>
        }
        .into_any()
    };
    (move || made.get().map_or_else(form, shown)).into_any()
}
