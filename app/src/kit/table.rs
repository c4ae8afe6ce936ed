use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::{LinkButton, Query};
use crate::api::totals::Total;
use crate::words::grouped;

/// The children are `<tr>` rows. A link with the class `row-link` makes its whole row clickable.
#[component]
pub fn Table(#[prop(into)] label: String, columns: Vec<String>, children: Children) -> AnyView {
    let heads = columns.into_iter().map(|column| view! { <th scope="col">{column}</th> });
    view! {
        // Focusable, so that the keyboard can scroll it in a narrow window.
        <div class="table" role="region" aria-label=label tabindex="0">
            <table>
                <thead>
                    <tr>{heads.collect_view()}</tr>
                </thead>
                <tbody>{children()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// Pagination links. They change `cursor` in the URL and keep the filters.
#[component]
pub fn Pager(
    next: Option<String>,
    /// The list is not newest first.
    #[prop(optional)]
    in_order: bool,
    /// How many there are on all pages.
    #[prop(into)]
    total: Total,
) -> AnyView {
    let (first, further) =
        if in_order { (t!("kit-first-page"), t!("kit-next-page")) } else { (t!("kit-newest"), t!("kit-older")) };
    let (query, path) = (Query::here().get_untracked(), use_location().pathname.get_untracked());
    let link = |text: String, cursor: &str| {
        let href = query.clone().with("cursor", cursor).at(&path);
        view! { <LinkButton text href /> }
    };
    let newest = (!query.get("cursor").is_empty()).then(|| link(first, ""));
    let older = next.map(|cursor| link(further, &cursor));
    let total = match total {
        Total::Exactly(count) => t!("kit-total", total = grouped(count)),
        Total::Above(count) => t!("kit-total-above", total = grouped(count)),
    };
    view! {
        <nav class="pager" aria-label=t!("kit-pages")>
            <span class="muted">{total}</span>
            {newest}
            {older}
        </nav>
    }
    .into_any()
}
