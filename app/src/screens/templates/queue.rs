//! The versions and announcements that are waiting for approval.

use domain::view::announcement::Announcement;
use domain::wire::template::VersionSummary;

use crate::prelude::*;
use crate::shared::descriptions::shown_name;

staff_fn! {
    #[at = "reviews"]
    async fn review_queue(engine, caller) -> (Vec<VersionSummary>, Vec<Announcement>) {
        Ok((engine.review_queue(caller).await?, engine.announcements_to_approve(caller).await?))
    }

    #[at = "rejections"]
    async fn find_rejections(engine, caller) -> Vec<VersionSummary> {
        engine.rejections(caller).await
    }
}

pub fn queue() -> AnyView {
    let show = |(versions, announcements): (Vec<VersionSummary>, Vec<Announcement>)| {
        let mut rows = Vec::from_iter(versions.into_iter().map(|one| (one.updated_at, version_row(one))));
        rows.extend(announcements.into_iter().map(|one| (one.created_at, announcement_row(one))));
        rows.sort_by_key(|(submitted_at, _)| *submitted_at);
        if rows.is_empty() { nothing() } else { table(rows.into_iter().map(|(_, row)| row).collect()) }
    };
    view! {
        <PageHeader title=t!("reviews") about=t!("reviews-about") />
        {rejections()}
        {load(review_queue, show)}
    }
    .into_any()
}

/// Shows a note for each rejected version, until somebody starts a newer version.
pub fn rejections() -> AnyView {
    let note = |VersionSummary { template, version, name, reviewer, comment, .. }| {
        let title = t!("version-was-rejected", name = name, version = version, reviewer = reviewer.unwrap_or_default());
        view! {
            <Note tone=Tone::Warning>
                <div><a href=version_path(&template, version)>{title}</a><p class="source">{comment}</p></div>
            </Note>
        }
    };
    load(find_rejections, move |rejected: Vec<VersionSummary>| rejected.into_iter().map(note).collect_view().into_any())
}

fn nothing() -> AnyView {
    view! {
        <EmptyState icon=Icon::TICK title=t!("reviews-none") advice=t!("reviews-none-advice")>
            <LinkButton text=t!("reviews-see-templates") href=TEMPLATES />
        </EmptyState>
    }
    .into_any()
}

fn table(rows: Vec<AnyView>) -> AnyView {
    let columns = labels!["reviews-name", "reviews-kind", "version-authors", "reviews-submitted"];
    view! {
        <Table label=t!("reviews") columns>
            {rows}
        </Table>
    }
    .into_any()
}

fn announcement_row(Announcement { id, title, author, forecast, created_at, .. }: Announcement) -> AnyView {
    view! {
        <tr>
            <td><a class="row-link" href=announcement_path(id)>{title}</a></td>
            <td>{t!("reviews-announcement", #count = forecast.people)}</td>
            <td>{author}</td>
            <td class="muted">{local_time(created_at)}</td>
        </tr>
    }
    .into_any()
}

fn version_row(version: VersionSummary) -> AnyView {
    view! {
        <tr>
            <td>
                <a class="row-link" href=version_path(&version.template, version.version)>
                    {shown_name(&version.template, &version.name)}
                </a>
                <code class="beneath">{version.template.to_string()}</code>
            </td>
            <td>{t!("version-number", version = version.version)}</td>
            <td>{listed(version.authors)}</td>
            <td class="muted">{local_time(version.updated_at)}</td>
        </tr>
    }
    .into_any()
}
