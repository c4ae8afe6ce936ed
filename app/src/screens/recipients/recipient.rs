use domain::view::family::Family;
use domain::wire::address::Address;
use domain::wire::group::Group;
use domain::wire::recipient::Recipient;
use domain::wire::roster::RosterField;
use domain::{Permission, PlatformId};

use super::{form, group_title, is_offered, title};
use crate::prelude::*;
use crate::shared::erase::erase_recipient;

staff_fn! {
    #[at = "recipient"]
    async fn find_recipient(engine, caller, id: String) -> (Recipient, Vec<Group>, Family, Vec<Address>) {
        let id = id.parse().map_err(|_| domain::Problem::not_found(domain::Phrase::new("problem-nothing-named")))?;
        Ok((engine.recipient(caller, &id).await?, engine.groups_of(caller, &id).await?, engine.family(caller, &id).await?, engine.addresses(caller, &id).await?.items))
    }
}

pub fn recipient() -> AnyView {
    let query = Query::here();
    view! {
        {tab_title(&t!("recipients"))}
        {load(move || find_recipient(query.read().get("id").to_owned()), always_rebuild(page))}
    }
    .into_any()
}

fn page((recipient, groups, family, addresses): (Recipient, Vec<Group>, Family, Vec<Address>)) -> AnyView {
    let family = super::guardians::cards(&recipient, family);
    let addresses = super::addresses::card(&recipient.id, addresses);
    let (id, title) = (recipient.id.clone(), title(&recipient));
    let href = Query::default().with("recipient", &id).at(TASKS);
    let explain = learner_path(&id, None);
    let erase = may(Permission::DeleteRecipients).then(|| erase_button(id.clone(), &title));
    let edit = may(Permission::WriteRecipients).then(|| form::edit_button(&id));
    let link = |group: &Group| view! { <li><a href=group_path(&group.key)>{group_title(group)}</a></li> };
    let groups = match groups.is_empty() {
        true => view! { <p class="muted">{t!("recipient-no-groups")}</p> }.into_any(),
        false => view! { <ul class="links">{groups.iter().map(link).collect_view()}</ul> }.into_any(),
    };
    view! {
        <PageHeader title back=(RECIPIENTS, t!("recipients"))>
            {erase}
            <LinkButton text=t!("support-explain") href=explain />
            <LinkButton text=t!("recipient-tasks") href />
            {edit}
        </PageHeader>
        <div class="columns"><div class="stack">{details(recipient)} {addresses} {family}</div> <Card title=t!("groups")>{groups}</Card></div>
    }
    .into_any()
}

fn details(recipient: Recipient) -> AnyView {
    let Recipient { id, email, phone, wechat_openid, wechat_following, locale, time_zone, created_at, .. } = recipient;
    let openid =
        |openid| if wechat_following == Some(false) { t!("recipient-not-following", openid = openid) } else { openid };
    let facts = [
        (RosterField::Id, Some(id.to_string())),
        (RosterField::Email, email),
        (RosterField::Phone, phone),
        (RosterField::WechatOpenid, wechat_openid.map(openid)),
        (RosterField::Locale, locale.map(|tag| tag.to_string())),
        (RosterField::TimeZone, time_zone),
    ];
    let fact = |(field, text): (RosterField, Option<String>)| {
        let class = text.is_none().then_some("muted");
        view! { <Fact label=word(field)><span class=class>{text.unwrap_or_else(|| t!("recipient-unset"))}</span></Fact> }
    };
    view! {
        <Card title=t!("console-details")>
            <Facts>{facts.into_iter().filter(|(field, text)| text.is_some() || is_offered(*field)).map(fact).collect_view()} <Fact label=t!("recipient-added")>{local_time(created_at)}</Fact></Facts>
        </Card>
    }
    .into_any()
}

fn erase_button(id: PlatformId, name: &str) -> AnyView {
    let (navigate, toasts) = (use_navigate(), Toasts::here());
    let question = t!("recipient-erase-question", name = name);
    let done = move || {
        toasts.show(t!("recipient-erased"));
        navigate(RECIPIENTS, Default::default());
    };
    Confirm { button: t!("recipient-erase"), question, consequence: t!("recipient-erase-consequence") }
        .then(move || erase_recipient(id.clone()), done)
}
