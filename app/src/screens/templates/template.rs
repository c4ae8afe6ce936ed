//! One template: its versions, the scenarios that use it, and the button that disables it.

use domain::template::VersionStatus;
use domain::wire::template::{Template, VersionSummary};
use domain::{Code, Permission, Time};

use super::{actions, availability, scenario_links};
use crate::prelude::*;
use crate::shared::descriptions::shown_name;

staff_fn! {
    #[at = "template"]
    async fn template_and_latest_event(engine, caller, code: Code) -> (Template, Option<Time>) {
        let template = engine.template(caller, &code).await?;
        Ok((template, engine.recent_events(caller, &code).await?.first().map(|event| event.at)))
    }

    #[at = "set-template-disabled"]
    async fn set_disabled(engine, caller, code: Code, disabled: bool) -> () {
        let change = domain::wire::template::TemplateChange { disabled };
        engine.change_template(caller, &code, change.into()).await.map(drop)
    }
}

pub fn template(code: Code) -> AnyView {
    view! {
        {tab_title(&t!("templates"))}
        {load(move || template_and_latest_event(code.clone()), always_rebuild(page))}
    }
    .into_any()
}

fn page((template, latest_event): (Template, Option<Time>)) -> AnyView {
    let start_from = template.live_version.unwrap_or(template.versions[0].version);
    let drafting = Submission::default();
    let new_draft = actions::new_draft(&template.code, start_from, t!("template-new-draft"), Look::Primary, drafting);
    let columns = labels!["version", "console-status", "version-authors", "version-changed", "version-action"];
    let rows = template.versions.iter().map(row).collect_view();
    let refusing = template.disabled.then(|| {
        view! {
            <Note tone=Tone::Warning>
                <p>{t!("template-disabled-note")}</p>
            </Note>
        }
    });
    let (title, about, badge) =
        (shown_name(&template.code, &template.name), template.code.to_string(), availability(&template));
    let (usage, switch) = (usage(&template, latest_event), switch(&template, latest_event));
    view! {
        <PageHeader title about badge back=(TEMPLATES, t!("templates"))>
            {switch}
            {new_draft}
        </PageHeader>
        {drafting.note()}
        {refusing}
        {template.inherited.then(|| view! { <Note tone=Tone::Info><p>{t!("template-inherited")}</p></Note> })}
        <div class="columns">
            <Table label=t!("template-versions") columns>
                {rows}
            </Table>
            {usage}
        </div>
    }
    .into_any()
}

fn row(version: &VersionSummary) -> AnyView {
    let (code, number) = (&version.template, version.version);
    let action = match version.status {
        VersionStatus::Draft if may(Permission::EditContent) => {
            view! { <LinkButton text=t!("version-edit") href=edit_path(code, number) /> }.into_any()
        }
        VersionStatus::InReview if may(Permission::ApproveVersions) => {
            view! { <LinkButton text=t!("version-review") href=version_path(code, number) /> }.into_any()
        }
        VersionStatus::Superseded => actions::roll_back(code, number),
        _ => ().into_any(),
    };
    let verdict = version.reviewer.as_ref().map(|reviewer| match &version.comment {
        Some(comment) => t!("version-rejected-with", reviewer = reviewer, comment = comment),
        None => t!("version-approved-by", reviewer = reviewer),
    });
    view! {
        <tr>
            <td>
                <a href=version_path(code, number)>
                    {t!("version-number", version = number)}
                </a>
            </td>
            <td>{status_badge(version.status)}</td>
            <td class="prose">{listed(version.authors.clone())} <span class="beneath">{verdict}</span></td>
            <td class="muted prose">{local_time(version.updated_at)}</td>
            <td class="action">{action}</td>
        </tr>
    }
    .into_any()
}

fn usage(template: &Template, latest_event: Option<Time>) -> AnyView {
    let address = |path| Query::default().with("template", &template.code).at(path);
    let usable =
        (template.live_version.is_some() || template.inherited) && !template.disabled && may(Permission::EditContent);
    let new_scenario =
        usable.then(|| view! { <LinkButton text=t!("template-new-scenario") href=address(NEW_SCENARIO) /> });
    let (users, href) = (users(&template.scenarios, latest_event), address(TASKS));
    view! {
        <Card title=t!("template-used-by")>
            {users}
            <div class="row">{new_scenario} <LinkButton text=t!("scenario-see-tasks") href /></div>
        </Card>
    }
    .into_any()
}

fn users(scenarios: &[Code], latest_event: Option<Time>) -> AnyView {
    let scenarios =
        if scenarios.is_empty() { t!("template-no-scenario").into_any() } else { scenario_links(scenarios) };
    let latest_event = latest_event.map_or_else(|| t!("template-no-event").into_any(), local_time);
    view! {
        <Facts>
            <Fact label=t!("scenarios")>{scenarios}</Fact>
            <Fact label=t!("template-latest-event")>{latest_event}</Fact>
        </Facts>
    }
    .into_any()
}

fn switch(template: &Template, latest_event: Option<Time>) -> AnyView {
    if !may(Permission::SwitchVersions) || template.inherited {
        return ().into_any();
    }
    let (loads, toasts, submission) = (Loads::here(), Toasts::here(), Submission::default());
    let (code, scenarios, open) = (template.code.clone(), template.scenarios.clone(), RwSignal::new(false));
    let disable = !template.disabled;
    let (text, title, consequence, look) = if disable {
        (t!("template-disable"), t!("template-disable-question"), t!("template-disable-consequence"), Look::Danger)
    } else {
        (t!("template-enable"), t!("template-enable-question"), t!("template-enable-consequence"), Look::Primary)
    };
    let act = Callback::new(move |()| {
        submission.run(set_disabled(code.clone(), disable), move |()| {
            open.try_set(false);
            toasts.show(if disable { t!("template-now-disabled") } else { t!("template-now-enabled") });
            loads.refresh();
        });
    });
    let button = view! { <Button text=text.clone() on_click=move || open.set(true) /> };
    view! {
        {button}
        <Dialog open title>
            <p>{consequence.clone()}</p>
            {users(&scenarios, latest_event)}
            {dialog_footer(open, submission, text.clone(), look, act)}
        </Dialog>
    }
    .into_any()
}
