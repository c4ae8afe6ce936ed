use domain::scenario::{ChannelStep, Scenario};
use domain::view::scenario::{LiveTemplate, ScenarioPage};
use domain::{Code, Permission};

use super::draft::Draft;
use super::editor::editor;
use super::history::history;
use super::sentences::sentences;
use super::template_choice::TemplateChoice;
use super::title;
use crate::prelude::*;

staff_fn! {
    #[at = "scenario"]
    async fn find_scenario(engine, caller, code: Code) -> ScenarioPage {
        engine.scenario_page(caller, &code).await
    }

    #[at = "live-templates"]
    async fn live_templates(engine, caller) -> Vec<LiveTemplate> {
        engine.live_templates(caller)
    }
}

pub fn scenario(code: Code) -> AnyView {
    view! {
        {tab_title(&t!("scenarios"))}
        {load(move || find_scenario(code.clone()), always_rebuild(page))}
    }
    .into_any()
}

/// `?template=CODE` preselects that template.
pub fn new_scenario() -> AnyView {
    let wanted = Query::here().get_untracked().get("template").to_owned();
    let show = move |templates: Vec<LiveTemplate>| {
        let template = templates.iter().find(|template| *template.code == *wanted);
        let channel = template.and_then(|template| template.channels.first().copied()).unwrap_or_default();
        let draft = Draft::new(&Scenario {
            name: template.map(|template| template.name.clone()),
            template: template.map(|template| template.code.clone()).unwrap_or_default(),
            channels: vec![ChannelStep { channel, ..ChannelStep::default() }],
            ..Scenario::default()
        });
        beside_sentences(draft, editor(draft, TemplateChoice::new(draft, templates, None), None))
    };
    view! {
        <PageHeader title=t!("scenario-new") about=t!("scenarios-about") back=(SCENARIOS, t!("scenarios")) />
        {read_only()}
        {load(live_templates, show)}
    }
    .into_any()
}

fn page(ScenarioPage { revisions, templates, curl }: ScenarioPage) -> AnyView {
    let saved = &revisions[0];
    let (draft, template) = (Draft::new(&saved.scenario), saved.scenario.template.clone());
    let disabled = curl.is_none().then(|| {
        let href = template_path(&template);
        view! {
            <Note tone=Tone::Warning>
                <p>{t!("scenario-refuses")}</p>
                <LinkButton text=t!("scenario-open-template") href />
            </Note>
        }
    });
    let editor = editor(draft, TemplateChoice::new(draft, templates, Some(template)), Some(saved));
    let call = curl.map(|text| {
        view! {
            <Card title=t!("scenario-call")>
                <p class="muted">{t!("scenario-call-about")}</p>
                <div class="command">
                    <Copyable text />
                </div>
            </Card>
        }
    });
    let inherited = saved.inherited.then(|| view! { <Note tone=Tone::Info><p>{t!("scenario-inherited")}</p></Note> });
    let history = (!saved.inherited)
        .then(|| history(&revisions))
        .map(|history| view! { <Card title=t!("scenario-history")>{history}</Card> });
    let main = view! {
        {editor}
        {call}
        {history}
    };
    let href = Query::default().with("scenario", &saved.code).at(TASKS);
    let (title, about) = (title(saved), saved.code.to_string());
    view! {
        <PageHeader title about back=(SCENARIOS, t!("scenarios"))>
            <LinkButton text=t!("scenario-see-tasks") href />
        </PageHeader>
        {disabled}
        {inherited}
        {read_only()}
        {beside_sentences(draft, main.into_any())}
    }
    .into_any()
}

fn read_only() -> AnyView {
    let note = || {
        view! {
            <Note>
                <p>{t!("scenario-read-only")}</p>
            </Note>
        }
    };
    (!may(Permission::EditContent)).then(note).into_any()
}

fn beside_sentences(draft: Draft, main: AnyView) -> AnyView {
    let said = move || {
        let mut scenario = draft.scenario();
        scenario.channels.retain(|step| is_in_use(step.channel));
        sentences(&scenario).into_iter().map(|text| view! { <p>{text}</p> }).collect_view()
    };
    view! {
        <div class="columns">
            <div class="stack">{main}</div>
            <div class="policy-words in-sight">
                <Card title=t!("scenario-in-words")>{said}</Card>
            </div>
        </div>
    }
    .into_any()
}
