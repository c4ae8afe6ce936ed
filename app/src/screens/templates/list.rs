use crate::shared::descriptions::category_name;
use domain::Permission;
use domain::template::VersionStatus;
use domain::wire::template::{Template, VersionSummary};

use super::queue::rejections;
use super::{availability, scenario_links};
use crate::prelude::*;
use crate::shared::descriptions::shown_name;

staff_fn! {
    #[at = "templates"]
    async fn find_templates(engine, caller) -> Vec<Template> {
        engine.templates(caller).await
    }
}

pub fn list() -> AnyView {
    let new = || view! { <LinkButton text=t!("templates-new") href=NEW_TEMPLATE look=Look::Primary /> };
    view! {
        <PageHeader title=t!("templates") about=t!("templates-about")>
            {may(Permission::EditContent).then(new)}
        </PageHeader>
        {rejections()}
        {load(find_templates, table)}
    }
    .into_any()
}

/// Never empty: the built-in templates are always there.
fn table(templates: Vec<Template>) -> AnyView {
    let total = templates.len() as u64;
    let columns =
        labels!["console-template", "place-category", "console-status", "templates-under-way", "template-used-by"];
    view! {
        <Table label=t!("templates") columns>
            {templates.iter().map(row).collect_view()}
        </Table>
        <Pager next=None total />
    }
    .into_any()
}

fn row(template: &Template) -> AnyView {
    let under_way = template.versions.iter().filter(|version| version.status != VersionStatus::Live);
    view! {
        <tr>
            <td>
                <a class="row-link" href=template_path(&template.code)>
                    {shown_name(&template.code, &template.name)}
                </a>
                <code class="beneath">{template.code.to_string()}</code>
            </td>
            <td>{category_name(template.category)}</td>
            <td>{availability(template)}</td>
            <td class="under-way">{under_way.map(chip).collect_view()}</td>
            <td>{scenario_links(&template.scenarios)}</td>
        </tr>
    }
    .into_any()
}

fn chip(version: &VersionSummary) -> AnyView {
    view! {
        <a class="chip" data-tone=version.status.tone().name() href=version_path(&version.template, version.version)>
            {t!("version-number", version = version.version)}
            <small>{word(version.status)}</small>
        </a>
    }
    .into_any()
}
