//! Imports a roster in three steps: choose the file, preview it, and import it with a progress bar.

use domain::view::roster::{ImportUpdate, RosterPreview};
use domain::wire::group::Group;
use domain::wire::roster::{FieldChange, Imported, Leaver, RowError};
use domain::{Permission, Phrase, Problem, limits};

use super::{group_title, mapping};
use crate::api::Refusal;
use crate::prelude::*;

staff_fn! {
    #[at = "groups-called"]
    async fn groups_called(engine, caller, typed: String) -> Vec<Group> {
        let typed = typed.parse().map_err(|fault| Problem::invalid_at("/group", fault))?;
        engine.groups_called(caller, &typed).await
    }
}

#[derive(Clone, Copy)]
struct Import {
    file: RwSignal<Option<Picked>, LocalStorage>,
    /// The options for reading the file, as API query parameters.
    options: RwSignal<Query>,
    preview: RwSignal<Option<Result<RosterPreview, Problem>>>,
    /// True while a new preview is loading, so the preview on screen is out of date.
    checking: RwSignal<bool>,
    /// The result of the import, and the key of the group that it imported into.
    result: RwSignal<Option<(Imported, String)>>,
}

pub fn import() -> AnyView {
    let header =
        view! { <PageHeader title=t!("roster-import") about=t!("roster-about") back=(RECIPIENTS, t!("recipients")) /> };
    if !may(Permission::WriteRecipients) {
        return view! { {header} <Note tone=Tone::Bad>{t!("problem-role")}</Note> }.into_any();
    }
    // Rendered only after hydration: the file's signal is not `Send`, so it cannot be used on the server.
    let (hydrated, group) = (browser::hydrated(), Query::here().get_untracked().get("group").to_owned());
    view! { {header} {rebuild_on(move || hydrated.get(), move |hydrated| hydrated.then(|| screen(group.clone())).into_any())} }.into_any()
}

fn screen(group: String) -> AnyView {
    let (options, preview, checking, result) = Default::default();
    let import = Import { file: RwSignal::new_local(None), options, preview, checking, result };
    let group = RwSignal::new(group);
    import.keep_previewing(group);
    let reading = move |preview: Option<RosterPreview>| {
        let Some(preview) = preview else { return ().into_any() };
        let forecast = match preview.forecast.clone() {
            Ok(forecast) => import.offer(forecast, group),
            Err(doubt) => view! { <Note tone=Tone::Warning>{say(&doubt)}</Note> }.into_any(),
        };
        view! { <div class="stack">{forecast}</div> }.into_any()
    };
    let sound = move || preview.get().and_then(Result::ok);
    let steps = move |result: Option<(Imported, String)>| match result {
        Some((imported, group)) => ended(imported, &group),
        None => view! { {mapping::card(Signal::derive(sound), options)} {rebuild_on(sound, reading)} }.into_any(),
    };
    view! {
        {import.file_card(group)}
        <div class="stack roster" aria-busy=move || checking.get().to_string()>
            {rebuild_on(move || result.get(), steps)}
        </div>
    }
    .into_any()
}

impl Import {
    fn keep_previewing(self, group: RwSignal<String>) {
        let asked = StoredValue::new(0_u32);
        Effect::new(move || {
            let (Some(file), options) = (self.file.get(), self.options.get()) else { return };
            // The group matters to the preview only if it loses members.
            let group =
                if options.get("replace_members").is_empty() { String::new() } else { group.read().trim().to_owned() };
            asked.update_value(|asked| *asked += 1);
            let turn = asked.get_value();
            self.checking.set(true);
            self.result.set(None);
            leptos::task::spawn_local(async move {
                let (key, _) = find_group(group).await.unwrap_or_default();
                let address = options.with("group", &key).at(PREVIEW_ROSTER);
                let answer = match file.size() > limits::IMPORT_BYTES as f64 {
                    true => Err(Refusal(Problem::import_too_large())),
                    false => upload(&address, &file, |_| (), |json| serde_json::from_slice(json.as_bytes()).ok()).await,
                };
                if asked.try_get_value() == Some(turn) {
                    self.preview.set(Some(answer.map_err(|Refusal(problem)| problem)));
                    self.checking.set(false);
                }
            });
        });
    }

    fn file_card(self, group: RwSignal<String>) -> AnyView {
        let choose = move |name: &'static str, value: String| {
            self.options.set(self.options.get_untracked().with(name, value.trim()))
        };
        let input = NodeRef::<leptos::html::Input>::new();
        let open = move || _ = input.get_untracked().map(|input| input.click());
        let pick = move |event: leptos::ev::Event| {
            if let Some(file) = Picked::take(&event_target(&event)) {
                self.options.update(|options| {
                    options.0.retain(|(name, _)| ["encoding", "region", "replace_members"].contains(&name.as_str()))
                });
                self.preview.set(None);
                self.file.set(Some(file));
            }
        };
        let encodings =
            [("utf-8", "UTF-8".to_owned()), ("gb18030", t!("roster-gb18030")), ("utf-16", "UTF-16".to_owned())];
        let choices = encodings.map(|(value, label)| Choice { value: value.to_owned(), label }).to_vec();
        // A single letter is an incomplete region code, so it is not validated yet.
        let take_region = move |region: String| _ = (region.trim().len() != 1).then(|| choose("region", region));
        let error_note = move || {
            let mut problem = self.preview.get()?.err()?;
            problem.faults.retain(|fault| fault.detail != problem.detail);
            Some(problem_note(&problem, None))
        };
        let status = view! { <span class="muted" role="status">{move || self.checking.get().then(|| t!("roster-checking"))}</span> };
        view! {
            <Card title=t!("roster-file") aside=status.into_any()>
                <div class="roster-fields">
                    <div class="field">
                        <label for="roster-file">{t!("roster-choose")}</label>
                        <input id="roster-file" type="file" accept=".csv,.tsv,.txt,.xlsx,.xls,.ods" hidden node_ref=input on:change=pick />
                        <div class="row">
                            <Button text=t!("roster-pick") on_click=open />
                            {move || self.file.get().map(|file| file.name())}
                        </div>
                        <div class="remarks"><p>{t!("roster-choose-hint", #megabytes = limits::IMPORT_BYTES >> 20)}</p></div>
                    </div>
                    <Select name="encoding" label=t!("roster-encoding") hint=t!("roster-encoding-hint") choices on_change=move |name| choose("encoding", name) />
                    <TextField name="region" label=t!("console-phone-region") hint=t!("console-phone-region-hint") on_input=take_region />
                    // Not next to the import button: each preview rebuilds that part, which would lose typed text.
                    <TextField name="group" label=t!("roster-group") hint=t!("roster-group-hint") value=group on_input=move |key| group.set(key) />
                    <Checkbox name="replace_members" label=t!("roster-replace") hint=t!("roster-replace-hint") on_change=move |on: bool| choose("replace_members", if on { "true" } else { "" }.to_owned()) />
                </div>
                {error_note}
            </Card>
        }
        .into_any()
    }

    fn offer(self, forecast: Imported, group: RwSignal<String>) -> AnyView {
        let (submission, progress) = (Submission::default(), RwSignal::new(None));
        // `plan` holds the group's key and the questions that the user must confirm before the import.
        let (asking, plan) = (RwSignal::new(false), StoredValue::new((String::new(), Vec::<String>::new())));
        let start = Callback::new(move |()| {
            let Some(file) = self.file.get_untracked().filter(|_| !self.checking.get_untracked()) else { return };
            let (key, _) = plan.get_value();
            asking.set(false);
            let address = self.options.get_untracked().with("group", &key).at(IMPORT_ROSTER);
            let watch = move |report: &str| {
                if let Some(ImportUpdate::Progress { done, rows }) = latest(report) {
                    progress.try_set(Some((done, rows)));
                }
            };
            let end = |report: &str| if let ImportUpdate::Ended(end) = latest(report)? { Some(end) } else { None };
            let call = async move { upload(&address, &file, watch, end).await?.map_err(Refusal) };
            submission.run(call, move |imported| _ = self.result.try_set(Some((imported, key))));
        });
        let doubts = [
            forecast.replaces_many().then(|| t!("roster-replaces", #count = forecast.replaced)),
            (forecast.leaving > 0).then(|| t!("roster-leaving", #count = forecast.leaving)),
            classes_made(&forecast),
        ];
        let families = families(&forecast);
        let submit = move |_: Fields| {
            let doubts = doubts.clone();
            submission.run(find_group(group.get_untracked().trim().to_owned()), move |(key, is_new)| {
                let new_group = is_new.then(|| t!("roster-makes-group", key = key));
                let questions = Vec::from_iter(doubts.into_iter().flatten().chain(new_group));
                let is_harmless = questions.is_empty();
                if plan.try_set_value((key, questions)).is_none() {
                    if is_harmless { start.run(()) } else { asking.set(true) }
                }
            });
        };
        let bar = move || {
            let (done, rows) = progress.get().unzip();
            let words = done
                .zip(rows)
                .map_or_else(|| t!("roster-sending"), |(done, rows)| t!("roster-progress", #done = done, #rows = rows));
            submission
                .pending()
                .then(|| view! { <label class="roster-progress"><progress value=done max=rows />{words}</label> })
        };
        let Imported { imported, created, changed, unchanged, failed, errors, changes, warnings, .. } = forecast;
        let form = (imported > 0).then(|| {
            view! {
                <Form submission on_submit=submit>
                    <div class="row">
                        // These counts are out of date until the new preview has loaded.
                        <fieldset disabled=move || self.checking.get()><SubmitButton text=t!("roster-start", #count = imported) /></fieldset>
                        {bar}
                    </div>
                </Form>
            }
        });
        view! {
            <Card title=t!("roster-forecast")>
                <p>{t!("roster-will", #good = imported, #bad = failed)}</p>
                <p>{t!("roster-people", #new = created, #changed = changed, #unchanged = unchanged)}</p>
                {families}
                {warning_notes(warnings)}
                {left_out(failed, errors)}
                {changes_table(changes)}
                {form}
            </Card>
            <Dialog open=asking title=t!("roster-confirm")>
                {plan.get_value().1.into_iter().map(|question| view! { <p>{question}</p> }).collect_view()}
                {dialog_footer(asking, submission, t!("roster-confirm-yes"), Look::Primary, start)}
            </Dialog>
        }
        .into_any()
    }
}

/// Finds a group by key or name. Returns its key, and whether it is a new group that must be created.
async fn find_group(typed: String) -> Result<(String, bool), Refusal> {
    if typed.is_empty() {
        return Ok((typed, false));
    }
    match &groups_called(typed.clone()).await?[..] {
        [] => Ok((typed, true)),
        [group] => Ok((group.key.to_string(), false)),
        several => {
            let groups = listed(several.iter().map(|group| format!("{} ({})", group_title(group), group.key)));
            Err(Refusal(Problem::conflict(Phrase::new("roster-several-groups").with("groups", groups))))
        }
    }
}

fn classes_made(imported: &Imported) -> Option<String> {
    let (count, names) =
        (imported.groups_created.len(), imported.groups_created.iter().take(12).map(ToString::to_string));
    (count > 0).then(|| t!("roster-makes-classes", names = Vec::from_iter(names.chain((count > 12).then(|| "…".to_owned()))).join(", "), #count = count))
}

/// What the import does to classes and guardians.
fn families(imported: &Imported) -> AnyView {
    let &Imported { guardians_created, guardians_changed, links_created, links_refused, leaving, .. } = imported;
    let sentences = [
        classes_made(imported),
        (links_created > 0).then(|| t!("roster-guardians", #new = guardians_created, #links = links_created)),
        (guardians_changed > 0).then(|| t!("roster-guardians-changed", #count = guardians_changed)),
        (links_refused > 0).then(|| t!("roster-links-refused", #count = links_refused)),
        (leaving > 0).then(|| t!("roster-leaving", #count = leaving)),
    ];
    let row = |Leaver { group, person }: &Leaver| view! { <tr><td>{person.id.to_string()}</td><td>{person.name.clone()}</td><td>{group.to_string()}</td></tr> };
    let leavers = (leaving > 0).then(|| {
        let (columns, rows) = (
            labels!["roster-field-id", "roster-field-name", "roster-leaves"],
            imported.leavers.iter().map(row).collect_view(),
        );
        view! { <div class="stack left-out"><Table label=t!("roster-leavers") columns>{rows}</Table></div> }
    });
    view! { {sentences.into_iter().flatten().map(|text| view! { <p>{text}</p> }).collect_view()} {leavers} }.into_any()
}

fn warning_notes(warnings: Vec<String>) -> Option<AnyView> {
    let lines = warnings.iter().map(|warning| view! { <p>{warning.clone()}</p> }).collect_view();
    (!warnings.is_empty())
        .then(|| view! { <Note tone=Tone::Warning><div class="stack">{lines}</div></Note> }.into_any())
}

fn changes_table(changes: Vec<FieldChange>) -> Option<AnyView> {
    let row = |FieldChange { id, field, from, to }| {
        view! { <tr><td>{id.to_string()}</td><td>{word(field)}</td><td class="muted">{from}</td><td>{to}</td></tr> }
    };
    let columns = labels!["roster-field-id", "roster-change-field", "roster-change-from", "roster-change-to"];
    (!changes.is_empty()).then(|| {
        let rows = changes.into_iter().map(row).collect_view();
        view! { <div class="stack left-out"><Table label=t!("roster-changes") columns>{rows}</Table></div> }.into_any()
    })
}

/// Parses the last complete event in a stream of server-sent events.
fn latest(report: &str) -> Option<ImportUpdate> {
    let (whole, _) = report.rsplit_once("\n\n")?;
    serde_json::from_slice(whole.lines().next_back()?.strip_prefix("data:")?.as_bytes()).ok()
}

fn ended(result: Imported, group: &str) -> AnyView {
    let (families, Imported { imported, created, failed, errors, warnings, .. }) = (families(&result), result);
    let (tone, href) = (if failed == 0 { Tone::Good } else { Tone::Warning }, group_path(group));
    view! {
        <Note tone>
            <p role="status">{t!("roster-ended", #good = imported, #new = created, #bad = failed)}</p>
            <LinkButton text=t!("roster-see") href look=Look::Primary />
        </Note>
        {families}
        {warning_notes(warnings)}
        {left_out(failed, errors)}
    }
    .into_any()
}

fn left_out(failed: u32, errors: Vec<RowError>) -> Option<AnyView> {
    let more = (errors.len() < failed as usize)
        .then(|| view! { <p class="muted">{t!("roster-first-errors", #count = errors.len())}</p> });
    let row = |RowError { row, detail }| view! { <tr><td>{row}</td><td>{detail}</td></tr> };
    let table = view! {
        <div class="stack left-out">
            <Table label=t!("roster-left-out") columns=vec![t!("roster-row"), t!("roster-why")]>
                {errors.into_iter().map(row).collect_view()}
            </Table>
            {more}
        </div>
    };
    (failed > 0).then(|| table.into_any())
}
