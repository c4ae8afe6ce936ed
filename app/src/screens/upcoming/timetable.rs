//! Imports deadlines from a spreadsheet, after showing what it would do.

use domain::view::announcement::Announceable;
use domain::view::letter::Sheet;
use domain::view::upcoming::{Timetable, TimetableEntry};

use super::form::{kind_field, read_reminders, reminder_fields};
use crate::api::Refusal;
use crate::prelude::*;
use crate::shared::sheets::{numbered, sheet_picker};

staff_fn! {
    #[at = "import-timetable"]
    async fn import_timetable(engine, caller, timetable: Timetable, is_confirmed: bool) -> Vec<TimetableEntry> {
        engine.import_timetable(caller, &timetable, is_confirmed).await
    }
}

pub fn timetable() -> AnyView {
    let sheet = RwSignal::new(None);
    view! {
        <PageHeader title=t!("timetable-import") about=t!("timetable-about") back=(UPCOMING, t!("upcoming")) />
        <div class="stack narrow">{sheet_picker(t!("sheet-choose"), true, Callback::new(move |(chosen,)| sheet.set(Some(chosen))))}</div>
        {rebuild_on(move || sheet.get(), |sheet| sheet.map(form).into_any())}
    }
    .into_any()
}

fn form(sheet: Sheet) -> AnyView {
    let (submission, chosen, checked) =
        (Submission::default(), RwSignal::new(None::<Announceable>), RwSignal::new(None));
    let columns = sheet.columns.clone();
    let column = move |name: &'static str, label: String, headings: &[&str]| {
        let found =
            columns.iter().position(|column| headings.iter().any(|heading| column.to_lowercase().contains(heading)));
        let none = Choice { value: String::new(), label: t!("timetable-no-column") };
        let choices = [vec![none], numbered(&columns)].concat();
        view! { <Select name label choices value=found.map(|index| index.to_string()).unwrap_or_default() /> }
    };
    let submit = move |fields: Fields| {
        let (column, (remind_before, deliver_to)) = (|name| fields.text(name).parse().ok(), read_reminders(&fields));
        let [name, date, groups] = ["name", "date", "groups"].map(|name| column(name).unwrap_or(usize::MAX));
        let scenario = chosen.get_untracked().map(|one| one.code).unwrap_or_default();
        let timetable = Timetable {
            sheet: sheet.clone(),
            name,
            date,
            time: column("time"),
            groups,
            scenario,
            remind_before,
            deliver_to,
        };
        let call = async move {
            Ok((import_timetable(timetable.clone(), false).await.map_err(|Refusal(problem)| problem), timetable))
        };
        submission.run(call, move |result| _ = checked.try_set(Some(result)));
    };
    let result = |checked: Option<(Result<Vec<TimetableEntry>, domain::Problem>, Timetable)>| match checked {
        None => ().into_any(),
        Some((Ok(entries), timetable)) => preview(entries, timetable),
        Some((Err(problem), _)) if problem.faults.is_empty() => problem_note(&problem, None),
        Some((Err(problem), _)) => {
            let (title, rows) = (
                t!("sheet-faults", #count = problem.faults.len()),
                problem.faults.iter().map(|fault| view! { <li>{say(&fault.detail)}</li> }).collect_view(),
            );
            view! { <Note tone=Tone::Bad><div><p>{title}</p><ul>{rows}</ul></div></Note> }.into_any()
        }
    };
    view! {
        <div class="narrow" on:input=move |_| checked.set(None)>
            <Form submission on_submit=submit may_be_left=true>
                <div class="field-pairs">
                    {column("name", t!("timetable-name"), &["exam", "subject", "paper", "name", "title", "科目", "课程", "名称"])}
                    {column("groups", t!("timetable-groups"), &["class", "group", "班", "分组"])}
                    {column("date", t!("timetable-date"), &["date", "日期"])}
                    {column("time", t!("timetable-time"), &["time", "start", "时间"])}
                </div>
                {kind_field(chosen)}
                {reminder_fields()}
                <SubmitButton text=t!("timetable-check") look=Look::Plain />
            </Form>
        </div>
        <div class="stack" aria-live="polite">{rebuild_on(move || checked.get(), result)}</div>
    }
    .into_any()
}

fn preview(entries: Vec<TimetableEntry>, timetable: Timetable) -> AnyView {
    let (submission, navigate, text) =
        (Submission::default(), use_navigate(), t!("timetable-confirm", #count = entries.len()));
    let row = |TimetableEntry { name, at, groups, earlier }| {
        let change = match earlier {
            None => t!("timetable-new").into_any(),
            Some(earlier) if earlier == at => t!("timetable-same").into_any(),
            Some(earlier) => view! { {t!("timetable-moved")} " " {planned_time(earlier)} }.into_any(),
        };
        view! { <tr><td>{name}</td><td>{planned_time(at)}</td><td>{listed(groups)}</td><td>{change}</td></tr> }
    };
    let on_click = move || {
        let navigate = navigate.clone();
        submission.run(import_timetable(timetable.clone(), true), move |_| navigate(UPCOMING, Default::default()));
    };
    let columns = labels!["upcoming-what", "upcoming-at", "announcement-audience", "console-status"];
    view! {
        <div class="stacked"><Table label=t!("timetable-import") columns>{entries.into_iter().map(row).collect_view()}</Table></div>
        {submission.note()}
        <div class="row"><Button text look=Look::Primary submission on_click /></div>
    }
    .into_any()
}
