//! One connection: its test, its settings in short, and its syncs.

use domain::Code;
use domain::wire::connector::{Connector, ConnectorKind, ConnectorTest, Told};

use super::form::news;
use super::{find_connector, joined, lti, remarks, state, syncs, test_connector, upload};
use crate::prelude::*;

staff_fn! {
    #[at = "turn-off-connector"]
    async fn turn_off(engine, caller, name: Code) -> () {
        engine.enable_connector(caller, &name, false).await
    }

    #[at = "delete-connector"]
    async fn delete_connector(engine, caller, name: Code) -> () {
        engine.delete_connector(caller, &name).await
    }
}

/// It is kept outside the loads, so that a refresh does not hide its result.
#[derive(Clone, Copy)]
struct Test {
    name: StoredValue<Code>,
    running: Submission,
    result: RwSignal<Option<ConnectorTest>>,
    /// The settings have just been saved.
    is_wanted: StoredValue<bool>,
}

pub fn connection(name: Code) -> AnyView {
    let (name, is_wanted) =
        (StoredValue::new(name), StoredValue::new(!Query::here().get_untracked().get("test").is_empty()));
    let (test, fetch) =
        (Test { name, running: Submission::default(), result: RwSignal::new(None), is_wanted }, move || {
            find_connector(name.get_value())
        });
    view! {
        {load(fetch, head)}
        <div class="columns">
            <div class="stack">
                {load(fetch, move |connector| ways_in(connector, test))}
                {syncs::syncs(name)}
            </div>
            <div class="stack">
                {load(fetch, summary)}
                {lti::card(name)}
            </div>
        </div>
    }
    .into_any()
}

fn head(connector: Connector) -> AnyView {
    let (name, loads, stopping, badge) =
        (StoredValue::new(connector.name.clone()), Loads::here(), Submission::default(), state(&connector));
    let confirm = Confirm {
        button: t!("providers-delete"),
        question: t!("providers-delete-question", name = connector.name),
        consequence: t!("connections-delete-consequence"),
    };
    let delete = confirm.then(move || delete_connector(name.get_value()), || browser::open(CONNECTIONS));
    let stop = (connector.enabled && connector.host.is_some()).then(|| {
        let stop = move || stopping.run(turn_off(name.get_value()), move |()| loads.refresh());
        view! { <Button text=t!("connections-turn-off") submission=stopping on_click=stop /> }
    });
    let about = Vec::from_iter([word(connector.kind)].into_iter().chain(connector.host)).join(" · ");
    view! {
        <PageHeader title=connector.name.to_string() about back=(CONNECTIONS, t!("connections")) badge>{stop} {delete}</PageHeader>
        {stopping.note()}
    }
    .into_any()
}

/// The test of an address, and the upload of a file.
fn ways_in(connector: Connector, test: Test) -> AnyView {
    let upload = (connector.kind == ConnectorKind::Oneroster).then(|| upload::card(test.name));
    view! { {connector.host.map(|_| test.card())} {upload} }.into_any()
}

impl Test {
    fn run(self) {
        self.is_wanted.set_value(false);
        self.result.set(None);
        self.running.run(test_connector(self.name.get_value()), move |result| _ = self.result.try_set(Some(result)));
    }

    fn card(self) -> AnyView {
        Effect::new(move |_| _ = self.is_wanted.get_value().then(|| self.run()));
        let result = move || match self.result.get() {
            None if self.running.pending() => view! { <p class="muted">{t!("connections-testing")}</p> }.into_any(),
            None => view! { <p class="muted">{t!("connections-test-about")}</p> }.into_any(),
            Some(ConnectorTest { works: false, errors, warnings, .. }) => {
                remarks(Tone::Bad, t!("connections-fix"), [errors, warnings].concat())
            }
            Some(test) if test.warnings.is_empty() => remarks(Tone::Good, t!("connections-works"), Vec::new()),
            Some(test) => remarks(Tone::Warning, t!("connections-works-partly"), test.warnings),
        };
        let aside =
            view! { <Button text=t!("connections-run-test") submission=self.running on_click=move || self.run() /> }
                .into_any();
        view! { <Card title=t!("connections-test") aside>{self.running.note()} <div aria-live="polite">{result}</div></Card> }.into_any()
    }
}

fn summary(Connector { name, kind, settings, every, remind_before, remind_after, host, .. }: Connector) -> AnyView {
    let courses = match settings.courses.len() {
        0 => t!("connections-all-courses"),
        count => t!("connections-some-courses", #count = count),
    };
    let mut facts = Vec::from_iter(kind.is_platform().then(|| (t!("connections-courses"), courses)));
    facts.extend((!settings.groups.is_empty()).then(|| (t!("connections-groups"), joined(&settings.groups))));
    for (setting, label, told) in news(kind, settings.tell) {
        let offsets =
            [("deadlines", &remind_before), ("overdue", &remind_after)].into_iter().find(|(own, _)| *own == setting);
        facts.push((
            label,
            match offsets {
                Some((_, offsets)) if offsets.is_empty() => word(Told::Nobody),
                Some((_, offsets)) if told != Told::Nobody => format!("{} · {}", word(told), joined(offsets)),
                _ => word(told),
            },
        ));
    }
    facts.extend(host.map(|_| (t!("connections-every"), every.to_string())));
    facts.extend(
        kind.id_fields()
            .first()
            .map(|&first| (t!("connections-id-field"), settings.id_field.unwrap_or_else(|| first.to_owned()))),
    );
    facts.extend(settings.token_expires.map(|day| (t!("connections-token-expires"), day.to_string())));
    let text = if kind.is_platform() { t!("connections-choose") } else { t!("connections-change") };
    view! {
        <Card title=t!("connections-settings")>
            <Facts>{facts.into_iter().map(|(label, value)| view! { <Fact label>{value}</Fact> }).collect_view()}</Facts>
            <div class="row"><LinkButton text href=format!("{CONNECTIONS}/{name}/settings") /></div>
        </Card>
    }
    .into_any()
}
