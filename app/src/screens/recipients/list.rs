//! Lists all recipients, or the members of one group.

use domain::Permission;
use domain::wire::group::Group;
use domain::wire::recipient::Recipient;
use domain::wire::roster::RosterField;

use super::{form, group, is_offered, title};
use crate::prelude::*;
use crate::shared::locales::name_view;

staff_fn! {
    #[at = "recipients"]
    async fn find_recipients(engine, caller, query: Query) -> (Counted<Recipient>, Option<Group>) {
        let filter = |query: Query| domain::Loose::<domain::wire::recipient::RecipientFilter>::from_query(query.0);
        let (asked, fetch) = (filter(query.clone()).value, |query| engine.recipients(caller, filter(query)));
        let group = match asked.group {
            Some(key) => Some(engine.group(caller, &key).await?),
            None => None,
        };
        let page = match &group {
            _ if asked.search.is_some() => counted(query, fetch).await?,
            Some(group) => Counted::new(fetch(query).await?, group.members),
            None => Counted::new(fetch(query).await?, engine.count_recipients(caller).await?),
        };
        Ok((page, group))
    }
}

pub fn list() -> AnyView {
    let query = Query::here();
    let common = vec![Filter::text("search", t!("recipients-search"))];
    let import = move || {
        let href = Query::default().with("group", query.read().get("group")).at(IMPORT_PAGE);
        view! { <LinkButton text=t!("roster-import") href look=Look::Primary /> }
    };
    let offers = may(Permission::WriteRecipients).then(|| view! { {form::add_button()} {import} });
    view! {
        <PageHeader title=t!("recipients") about=t!("recipients-about")>
            {offers}
        </PageHeader>
        <Filtered common>{load(move || find_recipients(query.get()), always_rebuild(found))}</Filtered>
    }
    .into_any()
}

fn found((Counted { items, next, total }, group): (Counted<Recipient>, Option<Group>)) -> AnyView {
    let heading = group.as_ref().map(group::heading);
    if items.is_empty() {
        let (title, advice) = match &group {
            _ if !Query::here().get_untracked().get("search").is_empty() => {
                (t!("recipients-no-match"), t!("recipients-no-match-advice"))
            }
            Some(_) => (t!("group-empty"), t!("group-empty-advice")),
            None => (t!("recipients-none"), t!("recipients-none-advice")),
        };
        return view! { {heading} <EmptyState icon=Icon::PERSON title advice /> }.into_any();
    }
    let editable = group.map(|group| group.key).filter(|_| may(Permission::EditGroups));
    let fields = [RosterField::Email, RosterField::Phone, RosterField::WechatOpenid, RosterField::Locale];
    let cells = |one: &Recipient| {
        [one.email.clone(), one.phone.clone(), one.wechat_openid.clone(), one.locale.as_ref().map(ToString::to_string)]
    };
    let is_shown = |index: &usize| is_offered(fields[*index]) || items.iter().any(|one| cells(one)[*index].is_some());
    let shown = Vec::from_iter((0..fields.len()).filter(is_shown));
    let mut columns: Vec<String> =
        std::iter::once(t!("console-recipient")).chain(shown.iter().map(|index| word(fields[*index]))).collect();
    columns.extend(editable.as_ref().map(|_| t!("keys-actions")));
    let row = |recipient: Recipient| {
        let (name, href) = (title(&recipient), recipient_path(&recipient.id));
        let id = recipient.name.as_ref().map(|_| view! { <span class="beside">{recipient.id.to_string()}</span> });
        let removal =
            editable.as_ref().map(|key| view! { <td class="action">{group::remove_button(key, &recipient.id)}</td> });
        let cells = cells(&recipient);
        let cell = |index: usize| {
            cells[index]
                .clone()
                .map(|text| if fields[index] == RosterField::Locale { name_view(text) } else { text.into_any() })
        };
        view! {
            <tr>
                <td><a class="row-link" href=href>{name}</a>{id}</td>
                {shown.iter().map(|index| view! { <td class="muted">{cell(*index)}</td> }).collect_view()}
                {removal}
            </tr>
        }
    };
    let rows = items.into_iter().map(row).collect_view();
    view! {
        {heading}
        <Table label=t!("recipients") columns>{rows}</Table>
        <Pager next total />
    }
    .into_any()
}
