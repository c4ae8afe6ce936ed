use crate::shared::descriptions::{inherited_badge, template_name};
use domain::Permission;
use domain::scenario::{ChannelStep, When};
use domain::wire::scenario::ScenarioRevision;

use super::title;
use crate::prelude::*;

staff_fn! {
    #[at = "scenarios"]
    async fn find_scenarios(engine, caller) -> Vec<ScenarioRevision> {
        engine.scenarios(caller).await.map(|page| page.items)
    }
}

pub fn list() -> AnyView {
    let new = || view! { <LinkButton text=t!("scenario-new") href=NEW_SCENARIO look=Look::Primary /> };
    view! {
        <PageHeader title=t!("scenarios") about=t!("scenarios-about")>
            {may(Permission::EditContent).then(new)}
        </PageHeader>
        {load(find_scenarios, table)}
    }
    .into_any()
}

/// Never empty: the built-in scenarios are always there.
fn table(scenarios: Vec<ScenarioRevision>) -> AnyView {
    let total = scenarios.len() as u64;
    let columns =
        labels!["console-scenario", "console-template", "scenario-channels", "console-priority", "scenario-changed"];
    view! {
        <Table label=t!("scenarios") columns>
            {scenarios.iter().map(row).collect_view()}
        </Table>
        <Pager next=None total />
    }
    .into_any()
}

fn row(revision: &ScenarioRevision) -> AnyView {
    let scenario = &revision.scenario;
    view! {
        <tr>
            <td>
                <a class="row-link" href=scenario_path(&revision.code)>
                    {title(revision)}
                </a>
                <code class="beneath">{revision.code.to_string()}</code>
            </td>
            <td>
                <a href=template_path(&scenario.template)>{template_name(&scenario.template)}</a>
            </td>
            <td>
                <div class="row">{scenario.channels.iter().filter(|step| is_in_use(step.channel)).map(chip).collect_view()}</div>
            </td>
            <td>
                {word(scenario.priority)}
                <span class="beneath">{scenario.mandatory.then(|| t!("scenario-mandatory"))}</span>
            </td>
            <td>{local_time(revision.updated_at)} <span class="beneath">{revision.author.clone()}{inherited_badge(revision.inherited)}</span></td>
        </tr>
    }
    .into_any()
}

fn chip(step: &ChannelStep) -> AnyView {
    let conditional = step.when != When::Always;
    view! {
        <span class="chip" data-tone=conditional.then_some("neutral")>
            {Icon::of(step.channel).view()}
            {word(step.channel)}
            {conditional.then(|| view! { <small>"· " {word(step.when)}</small> })}
        </span>
    }
    .into_any()
}
