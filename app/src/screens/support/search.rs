use domain::view::support::{BusinessObject, Found};
use domain::wire::recipient::Recipient;
use leptos_router::NavigateOptions;

use super::case::{case, name_of};
use crate::prelude::*;
use crate::shared::tasks::task_table;

staff_fn! {
    #[at = "look-up"]
    async fn look_up(engine, caller, text: String) -> Found {
        engine.look_up(caller, &text).await
    }
}

pub fn search() -> AnyView {
    let (query, navigate, loads) = (Query::here(), use_navigate(), Loads::here());
    let typed = Signal::derive(move || query.read().get("q").to_owned());
    let submit = move |fields: Fields| match fields.text("q") {
        same if same == typed.get_untracked() => loads.refresh(),
        text => navigate(&Query::of(&[("q", &text)]).at(SUPPORT), NavigateOptions::default()),
    };
    view! {
        <PageHeader title=t!("support") about=t!("support-about")>
            <LinkButton text=t!("support-history") href=TASKS />
        </PageHeader>
        <div class="search-box" role="search">
            <Form submission=Submission::default() on_submit=submit may_be_left=true>
                <TextField name="q" label=t!("support-what") kind="search" value=typed autofocus=true />
                <SubmitButton text=t!("support-search") />
            </Form>
        </div>
        {load(move || look_up(typed.get()), move |found| results(found, typed.read().trim().is_empty()))}
    }
    .into_any()
}

fn results(found: Found, untyped: bool) -> AnyView {
    if found == Found::default() {
        let (title, advice) = match untyped {
            true => (t!("support-begin"), t!("support-begin-advice")),
            false => (t!("support-nothing"), t!("support-nothing-advice")),
        };
        return view! { <EmptyState icon=Icon::SEARCH title advice /> }.into_any();
    }
    let Found { recipients, more_recipients, objects, tasks, case: only } = found;
    let learners = match only {
        Some(only) => {
            let href = learner_path(&recipients[0].id, None);
            Some(case(only, view! { <LinkButton text=t!("support-other-messages") href /> }.into_any()))
        }
        None => (!recipients.is_empty()).then(|| learners(recipients, more_recipients)),
    };
    let tasks = (!tasks.is_empty()).then(|| {
        view! {
            <Section title=t!("console-tasks") about=t!("support-tasks-about")>
                {task_table(tasks)}
            </Section>
        }
    });
    view! { <div class="stack">{learners} {(!objects.is_empty()).then(|| business_objects(objects))} {tasks}</div> }
        .into_any()
}

fn learners(recipients: Vec<Recipient>, more: bool) -> AnyView {
    let about = if more { t!("support-too-many") } else { t!("support-which-learner") };
    let columns = labels!["console-recipient", "console-recipient-id", "console-email", "console-phone"];
    let row = |recipient: Recipient| {
        let (href, name) = (learner_path(&recipient.id, None), name_of(&recipient));
        view! {
            <tr>
                <td>
                    <a class="row-link" href=href>
                        {name}
                    </a>
                </td>
                <td>{recipient.id.to_string()}</td>
                <td>{recipient.email}</td>
                <td>{recipient.phone}</td>
            </tr>
        }
    };
    view! {
        <Section title=t!("support-learners") about>
            <Table label=t!("support-learners") columns>
                {recipients.into_iter().map(row).collect_view()}
            </Table>
        </Section>
    }
    .into_any()
}

fn business_objects(objects: Vec<BusinessObject>) -> AnyView {
    let link = |BusinessObject { biz_type, biz_id }| {
        view! { <LinkButton text=format!("{biz_type} {biz_id}") href=object_path((&biz_type, &biz_id)) /> }
    };
    view! {
        <Section title=t!("support-objects") about=t!("support-object-about")>
            <div class="row">{objects.into_iter().map(link).collect_view()}</div>
        </Section>
    }
    .into_any()
}
