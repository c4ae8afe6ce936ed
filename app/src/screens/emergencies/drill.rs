use domain::history::Reason;
use domain::view::family::{Drill, Gap};
use domain::wire::recipient::Person;
use domain::{Channel, Permission};

use crate::prelude::*;

staff_fn! {
    #[at = "drill"]
    async fn run_drill(engine, caller) -> Drill {
        engine.drill(caller).await
    }
}

pub fn drill() -> AnyView {
    let loads = Loads::here();
    view! {
        <PageHeader title=t!("drill") about=t!("drill-about")>
            <Button text=t!("drill-again") on_click=move || loads.refresh() />
        </PageHeader>
        {load(run_drill, result)}
    }
    .into_any()
}

fn result(Drill { learners, unreachable, gaps }: Drill) -> AnyView {
    if unreachable == 0 {
        let (title, advice) = match learners {
            0 => (t!("drill-no-learners"), t!("drill-no-learners-advice")),
            _ => (t!("drill-all-reached"), t!("drill-all-reached-advice", #count = learners)),
        };
        return view! { <EmptyState icon=Icon::SHIELD title advice /> }.into_any();
    }
    let more = (unreachable > gaps.len() as u64)
        .then(|| view! { <p class="muted">{t!("drill-more", #count = gaps.len())}</p> });
    let columns = labels!["drill-learner", "drill-why", "drill-fix"];
    view! {
        <Note tone=Tone::Warning><p role="status">{t!("drill-found", #count = unreachable, #total = learners)}</p></Note>
        <Table label=t!("drill-list") columns>{gaps.into_iter().map(row).collect_view()}</Table>
        {more}
    }
    .into_any()
}

fn row(Gap { learner, guardians }: Gap) -> AnyView {
    let link = |text: String, person: &Person| match may(Permission::ReadRecipients) {
        true => view! { <a href=recipient_path(&person.id)>{text}</a> }.into_any(),
        false => text.into_any(),
    };
    let mut causes =
        Vec::from_iter(guardians.is_empty().then(|| (t!("drill-no-guardian"), t!("drill-add-guardian"), &learner)));
    for (guardian, obstacles) in &guardians {
        let name = guardian.label();
        causes.extend(
            obstacles
                .is_empty()
                .then(|| (t!("drill-no-address", name = name), t!("drill-add-address", name = name), guardian)),
        );
        causes.extend(
            obstacles
                .iter()
                .map(|&(channel, reason)| (obstacle(&name, channel, reason), fix(&name, channel, reason), guardian)),
        );
    }
    let why = causes.iter().map(|(why, ..)| view! { <p>{why.clone()}</p> }).collect_view();
    let fixes = causes.into_iter().map(|(_, fix, person)| view! { <p>{link(fix, person)}</p> }).collect_view();
    view! {
        <tr>
            <td><strong>{learner.label()}</strong> <span class="beside">{learner.id.to_string()}</span></td>
            <td class="prose">{why}</td>
            <td class="prose">{fixes}</td>
        </tr>
    }
    .into_any()
}

fn obstacle(name: &str, channel: Channel, reason: Reason) -> String {
    match reason {
        Reason::Suppressed => t!("drill-suppressed", name = name, channel = word(channel)),
        Reason::Unreachable => t!("drill-landline", name = name),
        _ => t!("drill-obstacle", name = name, channel = word(channel), reason = word(reason)),
    }
}

fn fix(name: &str, channel: Channel, reason: Reason) -> String {
    match reason {
        Reason::NotConfigured | Reason::NoProvider => t!("drill-set-up", channel = word(channel)),
        Reason::NotFollowing => t!("drill-ask-to-follow", name = name),
        _ => t!("drill-correct-address", name = name),
    }
}
